"""The version number that each of this project's own files carries."""

from collections.abc import Mapping
from typing import Any

from preprocessing.errors import UserError


def check_format(content: Mapping[str, Any], newest: int, path: object) -> None:
    """Refuse a file whose `format_version` is not one from 1 to `newest`."""
    version = content.get("format_version") if isinstance(content, Mapping) else None
    if version is None:
        raise UserError(f"{path} is damaged, or was not written by Emojify. Name another folder.")
    if version not in range(1, newest + 1):
        raise UserError(f"{path} has format {version}, which this release cannot read. Upgrade Emojify.")
