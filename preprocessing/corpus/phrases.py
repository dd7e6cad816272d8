"""Finding the words that belong together, by normalised pointwise mutual information (Bouma, 2009)."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from preprocessing.corpus.bigrams import Pieces, frequent_bigrams
from preprocessing.corpus.interner import Bytes, Interner
from preprocessing.corpus.joining import Joiner
from preprocessing.errors import named
from preprocessing.native import Longs
from preprocessing.resources import Resources
from preprocessing.text.phrases import JOINER, MOST_WORDS

logger = logging.getLogger(__name__)

LEAST_COUNT = 10
LEAST_NPMI = 0.5
LEAST_NPMI_OF_HAN = 0.4  # A character is in many words, so none of them scores as a phrase does.
# In any language the commonest words serve grammar, and pair with everything: `my card`, `such as`.
# So a word with more than this share of the tokens joins only a pair that has a good part of its uses.
COMMON_SHARE = 0.002
LEAST_PART_OF_A_COMMON_WORD = 1 / 3

_NEVER_JOINS, _WORD, _HAN = range(3)
_HAN_CHARACTERS = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]+")
_INSIDE_WORDS = re.compile("(?<=.)[-\u200c\u200d](?=.)")
_LONGEST_WORD = 100
_BYTES_A_TYPE = 48
_LEAST_ROOM_A_TYPE = 16  # For the pairs. With next to none, the passes over the corpus would have no end.
_BYTES_A_PHRASE = 500
_SPELLINGS_AT_ONCE = 10_000
_EXAMPLES = 5


def npmi(together: Longs, first: Longs, second: Longs, total: int) -> NDArray[np.float64]:
    """ln(p(ab) / (p(a) p(b))) / -ln p(ab): 0 for words that meet by chance, and 1 for two that never part."""
    return np.log(together / first * (total / second)) / np.log(total / together)


def find_phrases(
    words: Interner,
    counts: Longs,
    pieces: Pieces,
    min_count: int,
    choose: Callable[[Longs], Longs],
    resources: Resources,
) -> tuple[Joiner, Longs]:
    """A joiner of just those phrases that `choose` takes into the vocabulary, and the counts that it leaves.

    The phrases are added to `words`.
    """
    least = max(LEAST_COUNT, min_count)
    finder = _Finder(words, least, resources)
    marked = words.holding(JOINER)
    # The classifier would find these in `new york` too, so the corpus must.
    finder.keep_joined_tokens(marked[counts[marked] >= min_count])
    finder.add_pairs(pieces, counts, fewest_parts=2)
    short = Joiner(finder.phrases, words)
    finder.add_pairs(lambda: short.joined(pieces()), short.counts(pieces()), fewest_parts=3)
    joiner = Joiner(finder.phrases, words)

    # A phrase that is given up frees its words for others, which changes the counts again.
    while True:
        joined = joiner.counts(pieces())
        is_kept = joined[joiner.phrases] >= np.where(np.isin(joiner.phrases, marked), min_count, least)
        if is_kept.all():
            is_kept = np.isin(joiner.phrases, choose(joined))
        if is_kept.all():
            break
        joiner.phrases = joiner.phrases[is_kept]
    _report(words, joiner.phrases.astype(np.int64), joined, least)
    return joiner, joined


def _report(words: Interner, phrases: Longs, counts: Longs, least: int) -> None:
    if not len(phrases):
        logger.warning(f"Found no phrases. One must occur at least {least} times, and make the vocabulary.")
        return
    examples = words.spellings(phrases[np.argsort(-counts[phrases], kind="stable")[:_EXAMPLES]])
    if len(phrases) == 1:
        logger.info(f"Found 1 phrase, {examples[0]}")
    else:
        logger.info(f"Found {len(phrases):,} phrases, such as {', '.join(examples)}")


class _Finder:
    def __init__(self, words: Interner, least: int, resources: Resources) -> None:
        self._words, self._least, self._resources = words, least, resources
        self._phrases: set[str] = set()

    @property
    def phrases(self) -> list[str]:
        return sorted(self._phrases)

    def keep_joined_tokens(self, numbers: Longs) -> None:
        self._spare_memory(len(numbers))
        self._phrases.update(word for word in self._spellings(numbers) if _kind(word))

    def add_pairs(self, pieces: Pieces, counts: Longs, fewest_parts: int) -> None:
        kinds, is_character = self._kinds(counts)
        total = int(counts.sum())
        room = self._spare_memory() * 3 // 4 + _LEAST_ROOM_A_TYPE * len(counts)
        for first, second, together in frequent_bigrams(pieces, counts, kinds, self._least, room):
            score = npmi(together, counts[first], counts[second], total)
            most = np.maximum(counts[first], counts[second])
            # Two Chinese words would otherwise become one wherever a topic sets them side by side.
            is_guarded = (most > COMMON_SHARE * total) | (kinds[first] == _HAN)
            is_free = ~is_guarded | (together >= LEAST_PART_OF_A_COMMON_WORD * most)
            are_characters = is_character[first] & is_character[second]
            belong = np.where(are_characters, score >= LEAST_NPMI_OF_HAN, is_free & (score >= LEAST_NPMI))
            self._spare_memory(int(belong.sum()))
            for left, right in zip(*map(self._spellings, (first[belong], second[belong])), strict=True):
                is_han = _HAN_CHARACTERS.fullmatch(left)
                phrase = left + right if is_han else left + JOINER + right
                if fewest_parts <= (len(phrase) if is_han else phrase.count(JOINER) + 1) <= MOST_WORDS:
                    self._phrases.add(phrase)

    def _kinds(self, counts: Longs) -> tuple[Bytes, NDArray[np.bool_]]:
        """Each word's kind, and whether it is one Han character."""
        frequent = np.flatnonzero(counts >= self._least)
        kinds, is_character = np.zeros(len(counts), np.uint8), np.zeros(len(counts), np.bool_)
        kinds[frequent] = np.fromiter(map(_kind, self._spellings(frequent)), np.uint8)
        han = np.flatnonzero(kinds == _HAN)
        is_character[han] = [len(word) == 1 for word in self._spellings(han)]
        return kinds, is_character

    def _spellings(self, numbers: Longs) -> Iterator[str]:
        for start in range(0, len(numbers), _SPELLINGS_AT_ONCE):
            yield from self._words.spellings(numbers[start : start + _SPELLINGS_AT_ONCE])

    def _spare_memory(self, more_phrases: int = 0) -> int:
        needed = self._words.peak_bytes + (_BYTES_A_TYPE + _LEAST_ROOM_A_TYPE) * self._words.size
        needed += _BYTES_A_PHRASE * (len(self._phrases) + more_phrases)
        remedy = f"leave out {named('phrases')}"
        self._resources.require_memory(needed, "The table of distinct tokens and phrases", remedy)
        return self._resources.memory - needed


def _kind(token: str) -> int:
    """Only words of one kind are joined. Punctuation, emoji, numbers and `n't` are none."""
    if len(token) > _LONGEST_WORD or token.count(JOINER) >= MOST_WORDS:
        return _NEVER_JOINS
    if token.isalpha():
        return _HAN if _HAN_CHARACTERS.fullmatch(token) else _WORD
    return _WORD if all(map(_is_word, token.split(JOINER))) else _NEVER_JOINS


def _is_word(token: str) -> bool:
    categories = {unicodedata.category(character)[0] for character in _INSIDE_WORDS.sub("", token)}
    return "L" in categories and categories <= set("LMN")
