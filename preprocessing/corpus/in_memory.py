"""A corpus that is given as strings. It waits on disk, a text a line, because a generator is read once."""

import reprlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.tables.in_memory import checked_texts

_CHARACTERS_AT_ONCE = 1 << 17


def save_texts(texts: Iterable[str], path: Path) -> None:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise UserError(
            f"{named('texts')} must be a list or another iterable of strings, but it is "
            f"{reprlib.repr(texts)}. Put one text in a list, or name a file as the config's corpus."
        )
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        file.writelines(_line(text, row) for row, text in enumerate(checked_texts(texts)))


def _line(text: str, row: int) -> bytes:
    try:
        return (" ".join(text.splitlines()) + "\n").encode()
    except UnicodeEncodeError:
        raise UserError(
            f"Row {row} of {named('texts')}, counting from 0, has a lone surrogate. "
            "Read it again with the right encoding."
        ) from None


def saved_chunks(path: Path) -> Iterator[str]:
    """What `save_texts` wrote, as plain text whatever it looks like."""
    with path.open(encoding="utf-8") as file:
        yield from iter(partial(file.read, _CHARACTERS_AT_ONCE), "")
