"""The labelled sentences and word vectors of a job, tokenised once for any number of fits."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.embedding_layers import usable_vectors
from preprocessing.errors import named
from preprocessing.text.chinese import needs_cutting
from preprocessing.text.phrases import has_phrases, with_phrases
from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID
from preprocessing.vectors import WordVectors
from serving.saved_model import text_tensor
from trainer.checkpoints import CheckpointStore
from trainer.classifier.composing import with_composed
from trainer.classifier.inputs import Inputs
from trainer.classifier.layers.pooling import RANKED_WORDS
from trainer.classifier.layers.word_lookup import MAX_BYTES, WordLookup, spaced_tokens
from trainer.classifier.tasks.base import Labelling, Task
from trainer.classifier.tasks.choice import task_for
from trainer.configs.classify import ClassifyConfig
from trainer.encoders.pretrained import Pretrained

logger = logging.getLogger(__name__)

_WARN_ABOVE_UNKNOWN_SHARE = 0.15
_WARN_ABOVE_LONG_SHARE = 0.05


@dataclass(frozen=True)
class Sentences:
    """`tokens` holds each of `texts` as its tokens between single spaces. `targets` are the task's."""

    texts: list[str]
    tokens: list[bytes]
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Sentences") -> "Sentences":
        targets = np.concatenate([self.targets, other.targets])
        return Sentences(self.texts + other.texts, self.tokens + other.tokens, targets)

    def take(self, rows: np.ndarray) -> "Sentences":
        texts, tokens = [self.texts[row] for row in rows], [self.tokens[row] for row in rows]
        return Sentences(texts, tokens, self.targets[rows])


@dataclass(frozen=True)
class Data:
    """`train` is the training table, whose rows have `row_numbers`, and then any out-of-scope rows."""

    task: Task
    train: Sentences
    row_numbers: Sequence[int]
    valid: Sentences | None
    test: Sentences | None
    vectors: WordVectors
    cut_chinese: bool
    # The rows of `vectors` that a fit needs: the commonest words, and those of training and validation.
    used_rows: np.ndarray
    encoder: Pretrained | None = None
    teacher: Pretrained | None = None
    unlabelled: Sentences | None = None
    join_phrases: bool = False

    @property
    def rows(self) -> Sentences:
        """All that a fit may see: the training rows, then the validation table."""
        return self.train + self.valid if self.valid else self.train

    def in_scope(self, rows: np.ndarray) -> np.ndarray:
        return (rows < len(self.row_numbers)) | (rows >= len(self.train))

    def keep_encodings(self, store: CheckpointStore) -> None:
        """Encode the rows ahead of fits that keep no checkpoints, as a search's trials do not."""
        if self.encoder:
            self.encoder.encode(self.rows.texts, store)
        if self.teacher and self.unlabelled:
            self.teacher.encode(self.train.texts + self.unlabelled.texts, store)

    def vocabulary(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Some words and their Embedding table, which starts with zero padding and the mean for unknown."""
        table = np.zeros((RESERVED_IDS + len(rows), self.vectors.dim), np.float32)
        table[UNKNOWN_ID] = self.vectors.matrix.mean(axis=0, dtype=np.float64)
        np.take(self.vectors.matrix, rows, axis=0, out=table[RESERVED_IDS:], mode="clip")
        return [self.vectors.words[row] for row in rows], table


def prepare(inputs: Inputs, config: ClassifyConfig) -> Data:
    """Tokenise the sentences. The result serves any config with the same tokeniser and `max_vocab`."""
    assert inputs.vectors is not None
    table, given, rules = inputs.tables["train"], inputs.vectors, config.tokenizer_rules
    if config.max_vocab and config.max_vocab < len(given):
        given = WordVectors(given.words[: config.max_vocab], given.matrix[: config.max_vocab])
    vectors = usable_vectors(given, rules)
    cut_chinese = needs_cutting(table.texts, vectors.words)
    tokenize: Callable[[tf.Tensor], tf.Tensor] = partial(spaced_tokens, tokenizer=rules)
    if cut_chinese:
        logger.info("Chinese is cut into the longest words that have a vector.")
        tokenize = WordLookup(vectors.words, rules, 1, cut_chinese).tokenize
    task = inputs.task or task_for(
        inputs.labels, config.multi_label, config.label_separator, bool(inputs.out_of_scope)
    )

    def sentences(texts: Sequence[str], labellings: Sequence[Labelling]) -> Sentences:
        lines = (line for batch in batches(texts) for line in tokenize(text_tensor(batch)).numpy())
        return Sentences(list(texts), [b" ".join(line.split()) for line in lines], task.targets(labellings))

    sets = {name: sentences(each.texts, each.labels) for name, each in inputs.tables.items()}
    logger.info(f"{len(table):,} training sentences, {len(task.labels):,} labels.")
    _warn_of_overlap(sets)
    train = sets["train"] + sentences(inputs.out_of_scope, [()] * len(inputs.out_of_scope))
    valid, unlabelled = sets.get("valid"), sentences(inputs.unlabelled, [()] * len(inputs.unlabelled))
    # Only rows that teach may shape the vocabulary, so that the others score as new text will.
    teaching = train.tokens + unlabelled.tokens
    join_phrases = config.finds_phrases and has_phrases(given.words, rules, map(_words, teaching))
    if join_phrases:
        logger.info("Words are joined into the phrases that have a vector.")
        vectors = usable_vectors(given, rules, phrases=True)
    vectors = with_composed(vectors, inputs.vectors, teaching)
    lines = teaching + (valid.tokens if valid else [])
    looked_up = joined_lines(lines, vectors) if join_phrases else lines
    _warn_of_length(table.texts, looked_up[: len(table)], config.max_length)
    return Data(
        task,
        train,
        table.rows,
        valid,
        sets.get("test"),
        vectors,
        cut_chinese,
        _used_rows(vectors, lines, looked_up, are_needed=not inputs.encoder),
        inputs.encoder,
        inputs.teacher,
        unlabelled,
        join_phrases,
    )


def joined_lines(lines: Sequence[bytes], known: Container[str]) -> list[bytes]:
    """Lines of spaced tokens, with each known phrase as one token."""
    return [" ".join(with_phrases(_words(line), known)).encode(errors="surrogateescape") for line in lines]


def _words(line: bytes) -> list[str]:
    return line.decode(errors="surrogateescape").split(" ")


def batches(rows: Any, size: int = 512) -> Iterator[Any]:
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def _used_rows(
    vectors: WordVectors, lines: list[bytes], looked_up: list[bytes], are_needed: bool
) -> np.ndarray:
    """`looked_up` is `lines` with any phrases joined. Familiarity also asks for the words inside those."""
    counts = Counter(token for line in looked_up for token in line.split())
    used = {token for line in lines for token in line.split()}.union(counts)
    found = {row: counts[token] for row, word in enumerate(vectors.words) if (token := word.encode()) in used}
    unknown_share = 1 - sum(found.values()) / max(counts.total(), 1)
    logger.info(f"{1 - unknown_share:.1%} of the tokens have a vector.")
    if are_needed and unknown_share > _WARN_ABOVE_UNKNOWN_SHARE:
        logger.warning(
            f"{unknown_share:.0%} of the tokens have no vector. Check that {named('vectors')} suit this "
            f"language and {named('tokenizer')}, or train some on text like this with `emojify embed`."
        )
    return np.union1d(np.arange(min(RANKED_WORDS, len(vectors))), np.fromiter(found, int))


def _warn_of_overlap(sets: dict[str, Sentences]) -> None:
    trained_on = set(sets["train"].tokens)
    for name in ("valid", "test"):
        if name in sets and (shared := sum(line in trained_on for line in sets[name].tokens)):
            logger.warning(
                f"{shared} of the {len(sets[name])} {named(name)} sentences are also in the training set, "
                "which flatters their score."
            )


def _warn_of_length(texts: Sequence[str], lines: list[bytes], max_length: int) -> None:
    by_bytes = sum(len(text.encode(errors="replace")) > MAX_BYTES for text in texts)
    by_tokens = sum(line.count(b" ") >= max_length for line in lines)
    for count, limit, effect in (
        (by_bytes, f"{MAX_BYTES:,} bytes", "The model reads only that much of each"),
        (by_tokens, f"{max_length} tokens", f"Only the n-gram head reads past {named('max_length')}"),
    ):
        if count:
            level = logging.WARNING if count > _WARN_ABOVE_LONG_SHARE * len(texts) else logging.INFO
            logger.log(
                level, f"{count:,} of the {len(texts):,} training sentences are over {limit}. {effect}."
            )
