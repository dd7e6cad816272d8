"""What a format's reader is given, and how a format is declared."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Literal

from preprocessing.files.reading import MAX_LINE_CHARACTERS, Member, split_lines
from preprocessing.tables.options import LabelOptions, TableOptions
from preprocessing.tables.rows import Grid


@dataclass(frozen=True)
class Wanted:
    """What the caller wants of a table, and knows of it. `label_keys` may be empty."""

    use: Literal["labelled", "texts", "corpus"]
    options: TableOptions
    labels: LabelOptions = field(default_factory=LabelOptions)
    label_keys: Collection[str] = ()

    @property
    def labelled(self) -> bool:
        return self.use == "labelled"

    @property
    def given_columns(self) -> list[str]:
        return [column for column in (*self.options.text_columns, self.labels.label_column) if column]


class Source:
    """An open file. Its start may be looked at any number of times, and then all of it read once."""

    def __init__(self, member: Member, wanted: Wanted) -> None:
        self.member, self.wanted = member, wanted
        self.name, self.options = member.name, wanted.options
        self.suffix = PurePosixPath(re.sub(r"\.(gz|bz2|xz|zst|zstd)$", "", self.name.lower())).suffix
        self._chunks = member.chunks(self.options.encoding)
        self._held: list[str] = []

    @cached_property
    def start(self) -> str:
        """The first text, which is enough to hold the longest row."""
        size = 0
        while size <= MAX_LINE_CHARACTERS and (chunk := next(self._chunks, "")):
            self._held.append(chunk)
            size += len(chunk)
        return "".join(self._held)

    def first_lines(self, count: int | None = None, characters: int = MAX_LINE_CHARACTERS) -> list[str]:
        """Whole lines from the start, without their ends."""
        lines = self.start[:characters].split("\n", count or -1)
        if len(self.start) > characters or not lines[-1]:
            lines.pop()
        return lines[:count]

    def chunks(self) -> Iterator[str]:
        return chain(self._held, self._chunks)

    def lines(self) -> Iterator[str]:
        return split_lines(self.chunks(), self.name)


@dataclass(frozen=True)
class Format:
    """`names` are its values of `input_format`. `shows` tells whether a file's start is of this format."""

    names: tuple[str, ...]
    suffixes: tuple[str, ...]
    shows: Callable[[Source], bool]
    read: Callable[[Source], Grid]
