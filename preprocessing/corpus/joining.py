"""Joins the phrases in a stream of token ids, as `text.phrases.with_phrases` does in a list of strings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from preprocessing.corpus.interner import LINE_END, Interner, add_counts
from preprocessing.native import Ints, Longs, bare_kernel
from preprocessing.text.phrases import JOINER, MOST_WORDS


class Joiner:
    """Each phrase, and each start of one, gets a number in `words`: that of a token which is spelled alike.

    An edge leads from such a start, by the next token, to the longer start. A phrase with no underscore is
    made of Han characters.
    """

    def __init__(self, phrases: Sequence[str], words: Interner) -> None:
        self.phrases = words.add(" ".join(phrases).encode())
        edges = words.add(" ".join(map(_edges, phrases)).encode()).reshape(-1, 3)
        starts, nexts, targets = np.unique(edges, axis=0).T
        self._bounds = np.searchsorted(starts, np.arange(words.size + 1)).astype(np.int32)
        self._nexts, self._targets = nexts.copy(), targets.copy()

    def joined(self, pieces: Iterable[Ints]) -> Iterator[Ints]:
        """The ids, with each of `self.phrases` in place of its words. A caller may drop some from it."""
        is_phrase = np.zeros(len(self._bounds) - 1, np.bool_)
        is_phrase[self.phrases] = True
        graph = self._bounds, self._nexts, self._targets, is_phrase
        rest = np.empty(0, np.int32)
        for piece in pieces:
            ids = np.concatenate([rest, piece])
            written, read = _join(ids, len(ids) - MOST_WORDS + 1, *graph)
            rest = ids[read:]
            yield ids[:written]
        yield rest[: _join(rest, len(rest), *graph)[0]]

    def counts(self, pieces: Iterable[Ints]) -> Longs:
        """How often each word and phrase occurs, once the phrases are joined."""
        counts = np.zeros(len(self._bounds) - 1, np.int64)
        for ids in self.joined(pieces):
            add_counts(ids, counts)
        return counts


def _edges(phrase: str) -> str:
    """Three spellings for each. The whitespace tokeniser may give several of the parts as one token."""
    glue, parts = (JOINER, phrase.split(JOINER)) if JOINER in phrase else ("", list(phrase))
    spans = combinations(range(1, len(parts) + 1), 2)
    return " ".join(glue.join(each) for a, b in spans for each in (parts[:a], parts[a:b], parts[:b]))


@bare_kernel
def _join(
    ids: Ints, stop: int, bounds: Ints, nexts: Ints, targets: Ints, is_phrase: NDArray[np.bool_]
) -> tuple[int, int]:
    """In place, for the phrases that start before `stop`. Returns how many ids were written and read."""
    written = read = 0
    while read < stop:
        longest = start = ids[read]
        place = read = read + 1
        while start != LINE_END and place < len(ids):
            low, high = bounds[start], bounds[start + 1]
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if nexts[middle] <= ids[place] else (low, middle)
            if low == high or nexts[low] != ids[place]:
                break
            start = targets[low]
            place += 1
            if is_phrase[start]:
                longest, read = start, place
        ids[written] = longest
        written += 1
    return written, read
