"""A corpus that is given as strings. It waits on disk, a text a line, because a generator is read once."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing

_CHARACTERS_AT_ONCE = 1 << 17


def save_texts(texts: Iterable[str], path: Path) -> None:
    if hasattr(texts, "columns") or isinstance(texts, Mapping):
        raise UserError(f"{named('texts')} is a whole table. Give one column, such as table['text'].")
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise UserError(
            f"{named('texts')} must be a list or another iterable of strings, but it is "
            f"{reprlib.repr(texts)}. Put one text in a list, or name a file as the config's corpus."
        )
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        file.writelines(_line(text, row) for row, text in enumerate(texts, 1))


def _line(text: object, row: int) -> bytes:
    if not isinstance(text, str):
        remedy = "Join its tokens with spaces" if isinstance(text, list | tuple) else "Leave it out"
        raise UserError(f"Row {row} of {named('texts')} is {reprlib.repr(text)}, not a string. {remedy}.")
    try:
        return (" ".join(text.splitlines()) + "\n").encode()
    except UnicodeEncodeError:
        raise UserError(
            f"Row {row} of {named('texts')} has a lone surrogate. Read it again with the right encoding."
        ) from None


def saved_chunks(path: Path) -> Iterator[str]:
    """What `save_texts` wrote, as plain text whatever it looks like."""
    with path.open(encoding="utf-8") as file:
        yield from iter(partial(file.read, _CHARACTERS_AT_ONCE), "")
