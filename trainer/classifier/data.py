"""The labelled sentences and word vectors of a job, read and tokenised once for any number of fits."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.embedding_layers import usable_vectors
from preprocessing.errors import named
from preprocessing.tables import LabelledTexts
from preprocessing.text.chinese import needs_cutting
from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID
from preprocessing.vectors import WordVectors
from serving.saved_model import text_tensor
from trainer.classifier.inputs import Inputs
from trainer.classifier.layers.pooling import RANKED_WORDS
from trainer.classifier.layers.word_lookup import WordLookup, spaced_tokens
from trainer.configs.classify import ClassifyConfig

logger = logging.getLogger(__name__)

_WARN_ABOVE_UNKNOWN_SHARE = 0.15


@dataclass(frozen=True)
class Sentences:
    """`tokens` holds each of `texts` as its tokens between single spaces, and `targets` its label's index."""

    texts: list[str]
    tokens: list[bytes]
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Sentences") -> "Sentences":
        targets = np.append(self.targets, other.targets)
        return Sentences(self.texts + other.texts, self.tokens + other.tokens, targets)

    def take(self, rows: np.ndarray) -> "Sentences":
        texts, tokens = [self.texts[row] for row in rows], [self.tokens[row] for row in rows]
        return Sentences(texts, tokens, self.targets[rows])


@dataclass(frozen=True)
class Data:
    labels: list[str]
    train: Sentences
    valid: Sentences | None
    test: Sentences | None
    vectors: WordVectors
    cut_chinese: bool
    # The rows of `vectors` that a fit needs: the commonest words, and those of training and validation.
    used_rows: np.ndarray

    def vocabulary(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Some words and their Embedding table, which starts with zero padding and the mean for unknown."""
        table = np.zeros((RESERVED_IDS + len(rows), self.vectors.dim), np.float32)
        table[UNKNOWN_ID] = self.vectors.matrix.mean(axis=0, dtype=np.float64)
        np.take(self.vectors.matrix, rows, axis=0, out=table[RESERVED_IDS:], mode="clip")
        return [self.vectors.words[row] for row in rows], table


def prepare(inputs: Inputs, config: ClassifyConfig) -> Data:
    """Tokenise the sentences. The result serves any config with the same tokeniser and `max_vocab`."""
    tables, vectors = inputs.tables, inputs.vectors
    assert vectors is not None
    labels = sorted(set(tables["train"].labels))
    if config.max_vocab and config.max_vocab < len(vectors):
        vectors = WordVectors(vectors.words[: config.max_vocab], vectors.matrix[: config.max_vocab])
    vectors = usable_vectors(vectors, config.tokenizer_rules)
    cut_chinese = needs_cutting(tables["train"].texts, vectors.words)
    tokenize: Callable[[tf.Tensor], tf.Tensor] = partial(spaced_tokens, tokenizer=config.tokenizer_rules)
    if cut_chinese:
        logger.info("Chinese is cut into the longest words that have a vector.")
        tokenize = WordLookup(vectors.words, config.tokenizer_rules, 1, cut_chinese).tokenize
    sets = {name: _sentences(table, labels, tokenize) for name, table in tables.items()}
    _warn_of_overlap(sets)

    counts = Counter(
        token for name in sets.keys() - {"test"} for line in sets[name].tokens for token in line.split()
    )
    found = np.array([counts[word.encode()] for word in vectors.words])
    unknown_share = 1 - found.sum() / max(counts.total(), 1)
    logger.info(
        "%d training sentences, %d labels; %.1f%% of the tokens have a vector.",
        *(len(sets["train"]), len(labels), 100 * (1 - unknown_share)),
    )
    if unknown_share > _WARN_ABOVE_UNKNOWN_SHARE:
        logger.warning(
            "%.0f%% of the tokens have no vector. "
            f"Check that {named('vectors')} suit this language and {named('tokenizer')}, "
            "or train some on text like this with `emojify embed`.",
            100 * unknown_share,
        )
    used_rows = np.union1d(np.arange(min(RANKED_WORDS, len(vectors))), np.flatnonzero(found))
    return Data(labels, sets["train"], sets.get("valid"), sets.get("test"), vectors, cut_chinese, used_rows)


def batches(rows: Any, size: int = 512) -> Iterator[Any]:
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def _sentences(
    table: LabelledTexts, labels: list[str], tokenize: Callable[[tf.Tensor], tf.Tensor]
) -> Sentences:
    lines = (line for texts in batches(table.texts) for line in tokenize(text_tensor(texts)).numpy())
    index = {label: target for target, label in enumerate(labels)}
    targets = np.array([index[label] for label in table.labels])
    return Sentences(table.texts, [b" ".join(line.split()) for line in lines], targets)


def _warn_of_overlap(sets: dict[str, Sentences]) -> None:
    trained_on = set(sets["train"].tokens)
    for name in ("valid", "test"):
        if name in sets and (shared := sum(line in trained_on for line in sets[name].tokens)):
            logger.warning(
                "%d of the %d sentences of %s are also in the training set, which flatters their score.",
                *(shared, len(sets[name]), named(name)),
            )
