"""The words that a model learns, and how often each was seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preprocessing.native import Longs

__all__ = ["Vocabulary"]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A word's id is its place in `words`."""

    words: Sequence[str]
    counts: Longs

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def ranking(self) -> Longs:
        """The ids from the most frequent word down. Ties go by code point."""
        by_spelling = np.array(sorted(range(len(self)), key=self.words.__getitem__), np.int64)
        return by_spelling[np.argsort(-np.asarray(self.counts)[by_spelling], kind="stable")]

    def take(self, ids: Longs) -> "Vocabulary":
        return Vocabulary([self.words[word] for word in ids.tolist()], np.asarray(self.counts)[ids])

    def to_text(self) -> str:
        """A word and its count on each line."""
        counts = np.asarray(self.counts).tolist()
        return "".join(f"{word} {count}\n" for word, count in zip(self.words, counts, strict=True))

    @classmethod
    def from_text(cls, text: str) -> "Vocabulary":
        # Not splitlines: the whitespace tokeniser leaves characters such as U+2028 inside words.
        rows = [line.rpartition(" ") for line in text.split("\n")[:-1]]
        return cls([row[0] for row in rows], np.array([int(row[2]) for row in rows], np.int64))
