"""The labelled sentences and word vectors of a job, read and tokenised once for any number of fits."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.embedding_layers import usable_vectors
from preprocessing.errors import UserError, named
from preprocessing.tables import LabelledTexts, read_labelled
from preprocessing.text.chinese import needs_cutting
from preprocessing.tokenizer import RESERVED_IDS, UNKNOWN_ID
from preprocessing.vectors import WordVectors, locate_vectors, read_vectors
from serving.saved_model import text_tensor
from trainer.classifier.layers.pooling import RANKED_WORDS
from trainer.classifier.layers.word_lookup import WordLookup, spaced_tokens
from trainer.configs.classify import ClassifyConfig
from trainer.data import SAMPLE_TEST, SAMPLE_TRAIN, STARTER_VECTORS

__all__ = ["Data", "input_files", "load_data"]

logger = logging.getLogger(__name__)

MAX_LABELS = 1_000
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


def input_files(config: ClassifyConfig) -> dict[str, Path]:
    """The file behind each setting that names one, with the bundled files standing in."""
    given = {
        "train": config.train or SAMPLE_TRAIN,
        "valid": config.valid,
        "test": config.test or (None if config.train else SAMPLE_TEST),
        "labels": config.labels,
    }
    files = {name: Path(path) for name, path in given.items() if path}
    for name, path in files.items():
        if not path.is_file():
            raise UserError(f"There is no file {path}. Check {named(name)}.")
    return files | {"vectors": locate_vectors(config.vectors or STARTER_VECTORS)}


def load_data(config: ClassifyConfig) -> Data:
    """Read what `config` names. The result serves any config with the same files and tokeniser."""
    tables = read_tables(config, input_files(config))
    labels = sorted(set(tables["train"].labels))
    vectors = read_vectors(config.vectors or STARTER_VECTORS, max_vocab=config.max_vocab)
    vectors = usable_vectors(vectors, config.tokenizer)
    cut_chinese = needs_cutting(tables["train"].texts, vectors.words)
    tokenize: Callable[[tf.Tensor], tf.Tensor] = partial(spaced_tokens, tokenizer=config.tokenizer)
    if cut_chinese:
        logger.info("Chinese is cut into the longest words that have a vector.")
        tokenize = WordLookup(vectors.words, config.tokenizer, 1, cut_chinese).tokenize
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


def read_tables(config: ClassifyConfig, files: dict[str, Path]) -> dict[str, LabelledTexts]:
    def read(name: str, known_labels: Sequence[str] | None) -> LabelledTexts:
        if files[name] in (SAMPLE_TRAIN, SAMPLE_TEST):  # The flags describe the user's files.
            return read_labelled(files[name], known_labels=known_labels)
        return read_labelled(files[name], known_labels=known_labels, **config.labelled_options())

    train = read("train", None)
    labels = sorted(set(train.labels))
    if "??" in labels:
        raise UserError(
            f"{files['train']} has the label '??', which is what Excel's plain CSV makes of an emoji. "
            "Save the sheet as CSV UTF-8 or, if the label is meant, rename it."
        )
    if len(labels) < 2:
        raise UserError(
            f"Every row of {files['train']} has the label {labels[0]!r}. "
            f"Add rows of a second label, or check {named('label_column')}."
        )
    if len(labels) > MAX_LABELS:
        raise UserError(
            f"{files['train']} has {len(labels):,} labels, and the limit is {MAX_LABELS:,}. "
            f"Check {named('label_column')}, or merge the rare ones."
        )
    return {"train": train} | {name: read(name, labels) for name in ("valid", "test") if name in files}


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
                "%d of the %d --%s sentences are also in the training set, which flatters their score.",
                *(shared, len(sets[name]), name),
            )
