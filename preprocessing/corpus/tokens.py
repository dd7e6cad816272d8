"""A corpus as a file of token ids, with its vocabulary."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from preprocessing.console import progress_bar
from preprocessing.corpus.cutting import numbered
from preprocessing.corpus.interner import LINE_END, Interner, add_counts, grown
from preprocessing.corpus.phrases import find_phrases
from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.native import Ints, Longs, bare_kernel
from preprocessing.resources import Resources, require_disk
from preprocessing.text.rules import Tokenizer

logger = logging.getLogger(__name__)

UNKNOWN_WORD = "UNK"
_DROPPED = -2
_IDS_AT_ONCE = 1 << 21
_IDS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class VocabularyLimits:
    """Which words get a vector. With `keep_unknown`, UNK is word 0 and stands in for all the others."""

    min_count: int = 1
    max_vocab: int | None = None
    coverage: float = 1.0
    keep_unknown: bool = False
    phrases: bool = False


@dataclass(frozen=True)
class Tokens:
    """A folder with `ids`, int32 with LINE_END between lines, and `vocabulary.txt`, which is written last."""

    folder: Path

    @property
    def exists(self) -> bool:
        return (self.folder / "vocabulary.txt").exists()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.from_text((self.folder / "vocabulary.txt").read_bytes().decode())

    def __len__(self) -> int:
        return (self.folder / "ids").stat().st_size // 4

    def read(self, start: int, stop: int, margin: int = 0) -> Ints:
        """Ids `start` to `stop` with `margin` more on each side. Beyond the corpus these are LINE_END."""
        ids = np.full(min(stop, len(self)) - start + 2 * margin, LINE_END, np.int32)
        with (self.folder / "ids").open("rb") as file:
            file.seek(4 * max(0, start - margin))
            file.readinto(ids[max(0, margin - start) :].data)
        return ids

    def pieces(self, size: int = _IDS_AT_ONCE, margin: int = 0) -> Iterator[Ints]:
        return (self.read(start, start + size, margin) for start in range(0, len(self), size))


def scan(chunks: Iterable[str], tokenizer: Tokenizer, folder: Path, resources: Resources) -> None:
    """Tokenise the text once, and keep in `folder` all that `select` needs to choose any vocabulary."""
    remedy = f"use {named('tokenizer')} standard or a cleaner corpus"
    require = partial(resources.require_memory, what="The table of distinct tokens", remedy=remedy)
    interner, counts = Interner(require=require), np.empty(0, np.int64)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "ids").open("wb") as file, progress_bar() as bar:
        task = bar.add_task("Reading the corpus", total=None)
        for ids in numbered(chunks, tokenizer, interner, resources.memory):
            file.write(ids.data)
            counts = grown(counts, len(counts), interner.size - len(counts))
            add_counts(ids, counts)
            bar.update(task, description=f"Reading the corpus: {file.tell() // 4:,} tokens")
    if not interner.size:
        raise UserError(f"The corpus has no words. Give {named('corpus')} some text.")
    with replacing(folder / "types.npz") as unfinished:
        interner.save(unfinished, counts[: interner.size])


def is_scanned(folder: Path) -> bool:
    return (folder / "types.npz").exists()


def select(
    scanned: Path, limits: VocabularyLimits, folder: Path, resources: Resources | None = None
) -> Tokens:
    """Choose the vocabulary, and write the corpus in its ids without the other words."""
    interner, counts = Interner.load(scanned / "types.npz")
    read = partial(Tokens(scanned).pieces, _IDS_IN_CACHE)
    pieces, no_phrases = read(), ""
    if limits.phrases:
        joiner, counts = find_phrases(
            interner,
            counts,
            read,
            limits.min_count,
            lambda joined: _choose_words(interner, joined, limits)[0],
            resources or Resources.of(),
        )
        pieces = joiner.joined(pieces)
        no_phrases = f" Or leave out {named('phrases')}." if len(joiner.phrases) else ""
    numbers, vocabulary = _choose_words(interner, counts, limits)
    if len(vocabulary) + limits.keep_unknown < 2:
        raise UserError(
            "The vocabulary would hold only one word, which leaves nothing to learn. "
            f"Give more text, lower {named('min_count')} or raise {named('coverage')}.{no_phrases}"
        )
    total, covered = counts.sum(), vocabulary.counts.sum()
    logger.info(f"{total:,} tokens; {len(vocabulary):,} words cover {covered / total:.1%} of them")
    if counts[counts < limits.min_count].sum() > total / 2:
        logger.warning(
            f"The corpus is small: most of its tokens are of words seen fewer than {limits.min_count} times, "
            f"which get no vector. Give more text, or lower {named('min_count')}."
        )

    new_ids = np.full(interner.size + 1, 0 if limits.keep_unknown else _DROPPED, np.int32)
    new_ids[numbers] = np.arange(len(numbers)) + limits.keep_unknown
    new_ids[LINE_END] = LINE_END
    if limits.keep_unknown:
        vocabulary = Vocabulary([UNKNOWN_WORD, *vocabulary.words], np.r_[total - covered, vocabulary.counts])

    folder.mkdir(parents=True, exist_ok=True)
    require_disk(folder, 4 * len(Tokens(scanned)), "The corpus's token ids")
    last_id, has_pair = LINE_END, False
    with (folder / "ids").open("wb") as file:
        for piece in pieces:
            ids = piece[: _renumber(piece, new_ids)]
            file.write(ids.data)
            if not has_pair:
                joined = np.r_[last_id, ids]
                last_id, has_pair = joined[-1], (np.minimum(joined[1:], joined[:-1]) != LINE_END).any()
    if not has_pair:
        raise UserError(
            "No line of the corpus has two words of the vocabulary, and no window crosses a line's end. "
            f"Put a sentence or more on each line, or lower {named('min_count')} from {limits.min_count}."
            + no_phrases
        )
    with replacing(folder / "vocabulary.txt") as unfinished:
        unfinished.write_bytes(vocabulary.to_text().encode())
    return Tokens(folder)


def _choose_words(interner: Interner, counts: Longs, limits: VocabularyLimits) -> tuple[Longs, Vocabulary]:
    """The interner's numbers of the chosen words, and those words, most frequent first."""
    if counts.max() < limits.min_count:
        raise UserError(
            f"{named('min_count')} is {limits.min_count}, "
            f"but no word is seen more than {'once' if counts.max() == 1 else f'{counts.max()} times'}. "
            "Lower it, or give more text."
        )
    falling = np.sort(counts[counts >= limits.min_count])[::-1]
    size = int(np.searchsorted(np.cumsum(falling) / counts.sum(), limits.coverage)) + 1
    if limits.max_vocab:
        size = min(size, limits.max_vocab - limits.keep_unknown)
    # Only words that may make the cut become Python strings: most distinct tokens are rare.
    numbers = np.flatnonzero(counts >= falling[:size][-1])
    candidates = Vocabulary(interner.spellings(numbers), counts[numbers])
    chosen = candidates.ranking
    if limits.keep_unknown and UNKNOWN_WORD in candidates.words:
        chosen = chosen[chosen != candidates.words.index(UNKNOWN_WORD)]
    return numbers[chosen[:size]], candidates.take(chosen[:size])


@bare_kernel
def _renumber(ids: Ints, new_ids: Ints) -> int:
    """In place, and without the ids that are dropped. Returns how many are left."""
    kept = np.uint64(0)
    for place in range(len(ids)):
        ids[kept] = new_id = new_ids[ids[place]]
        kept += np.uint64(new_id != _DROPPED)
    return int(kept)
