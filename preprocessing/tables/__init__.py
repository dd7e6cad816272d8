"""Sentences, with labels or without, from tables as users save them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from preprocessing.tables.labelled import LabelledTexts, read_labelled
    from preprocessing.tables.texts import read_texts

__all__ = ["LabelledTexts", "read_labelled", "read_texts"]


def __getattr__(name: str) -> Any:
    """A reader is imported when it is first used, because every command imports `options` from here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'texts' if name == 'read_texts' else 'labelled'}"), name)
