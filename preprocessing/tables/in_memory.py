"""Sentences that a caller has in memory: a list, an array, a Series or a generator."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from preprocessing.errors import UserError


def checked_texts(texts: Iterable[Any]) -> Iterator[str]:
    """The texts as plain strings, one at a time. Bytes are read as UTF-8.

    A table is refused at once, and an entry that is no text when it is reached.
    """
    if isinstance(texts, str | bytes):
        raise TypeError("texts must be a list of sentences, but it is one string.")
    # Going through a table gives its column names, or whole rows.
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns") or len(getattr(texts, "shape", ())) > 1:
        raise UserError(
            f"texts must be one column of sentences, but it is a whole {type(texts).__name__}. "
            'Give the column, as in table["text"] or array[:, 0].'
        )
    return (_checked(text, row) for row, text in enumerate(texts))


def _checked(text: object, row: int) -> str:
    if isinstance(text, str):
        return str.__str__(text)  # NumPy's strings are a subclass, which JSON encoders refuse.
    if isinstance(text, bytes):
        return text.decode(errors="replace")
    raise UserError(
        f"Row {row} of texts, counting from 0, is {text!r:.60} and not a string. "
        'Leave the row out, or give "" for a missing text.'
    )
