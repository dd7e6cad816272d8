"""What the text and binary readers share: the header, the limits, and the growing matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from preprocessing.errors import UserError
from preprocessing.files.tally import Tally
from preprocessing.vectors.word_vectors import Matrix, WordVectors

MAX_DIM = 10_000
MAX_WORD_CHARACTERS = 10_000


@dataclass(frozen=True)
class Header:
    """The first line of a word2vec or fastText file. Nothing is allocated on its word."""

    count: int
    dim: int

    @staticmethod
    def parse(line: str) -> "Header | None":
        found = re.fullmatch(r"\s*(\d{1,30})\s+(\d{1,30})\s*", line, re.ASCII)
        return Header(int(found[1]), int(found[2])) if found else None


def check_dim(dim: int, name: object) -> None:
    if not 1 <= dim <= MAX_DIM:
        raise UserError(f"{name} has vectors of {dim:,} dimensions, but the limit is 1 to {MAX_DIM:,}.")


class Collector:
    """Gathers blocks of rows, and keeps the first row of each word."""

    def __init__(
        self, name: str, unit: Literal["line", "record"], header: Header | None, max_vocab: int | None
    ) -> None:
        self.name = name
        self.unit = unit
        self.header = header
        self.max_vocab = max_vocab
        self.rows_read = 0
        self.tally = Tally(name, unit)
        self._words: dict[str, None] = {}
        self._numbers = bytearray()  # It grows in place, where joining the blocks would hold them twice.

    @property
    def room(self) -> int | None:
        """How many more rows are wanted, if there is a bound."""
        return None if self.max_vocab is None else self.max_vocab - self.rows_read

    def add(self, words: list[str], block: Matrix, places: Sequence[int]) -> None:
        """An empty word stands for one that could not be read."""
        self.rows_read += len(words)
        # Stanford's `glove -write-header 1` does not count the <unk> that it adds at the end.
        if self.header and self.rows_read > self.header.count + (words[-1] == "<unk>"):
            raise self.wrong_count("more follow")
        if not (finite := np.isfinite(block).all(axis=1)).all():
            raise self.error(
                places[int(finite.argmin())], "has a number that is not finite. Remove that row."
            )
        if len(longest := max(words, key=len)) > MAX_WORD_CHARACTERS:
            raise self.long_word(places[words.index(longest)])
        fresh = dict.fromkeys(words)
        if len(fresh) == len(words) and "" not in fresh and self._words.keys().isdisjoint(words):
            self._words |= fresh
        else:
            block = block[[self._admit(word, place) for word, place in zip(words, places, strict=True)]]
        self._numbers += block.tobytes()

    def _admit(self, word: str, place: int) -> bool:
        if word and word not in self._words:
            self._words[word] = None
            return True
        self.tally.add("with a repeated word" if word else "with no readable word", place)
        return False

    def finish(self) -> WordVectors:
        if self.header and self.rows_read < self.header.count and self.room != 0:
            raise self.wrong_count(f"it ends after {self.rows_read:,}")
        if not self._words:
            raise UserError(f"{self.name} holds no vectors. Check that this is the right file.")
        self.tally.report()
        words, self._words = list(self._words), {}
        return WordVectors(words, np.frombuffer(self._numbers, np.float32).reshape(len(words), -1))

    def error(self, place: int, problem: str) -> UserError:
        return UserError(f"{self.name}, {self.unit} {place:,}, {problem}")

    def long_word(self, place: int) -> UserError:
        return self.error(place, f"has a word longer than the limit of {MAX_WORD_CHARACTERS:,} characters.")

    def wrong_count(self, finding: str) -> UserError:
        assert self.header
        return UserError(
            f"The header of {self.name} promises {self.header.count:,} words of {self.header.dim:,} numbers, "
            f"but {finding}. The file is cut off or its header is wrong: copy it again, or mend the header."
        )
