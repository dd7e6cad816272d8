"""The ways to give a sentence logits. `trainer.configs.classify.HEADS` lists them."""

import pkgutil
from typing import Any

from trainer.configs.classify import HEADS


def head_class(name: str) -> Any:
    """The subclass of `Head` that has this name."""
    return pkgutil.resolve_name(HEADS[name])
