"""From labelled sentences to a calibrated model.

Each head learns alone, so that none leans on another's memory of the training rows. Their logits on
held-out rows then decide how they are mixed, and where rows are scarce they learn again from all of them.
"""

import logging
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from trainer.checkpoints import CheckpointStore
from trainer.classifier.calibration import calibrate
from trainer.classifier.data import Data, Sentences, batches
from trainer.classifier.heads import LinearHeads
from trainer.classifier.layers.ngrams import count_ngrams, hash_ngrams
from trainer.classifier.lstm import LstmTrainer, Watchers
from trainer.classifier.report import Report, make_report
from trainer.classifier.splits import Split, stratified_splits
from trainer.configs.classify import ClassifyConfig, HybridConfig
from trainer.models.classic import ClassicClassifier
from trainer.models.classifier import Classifier
from trainer.models.hybrid import HybridClassifier

__all__ = ["Fitted", "fit", "objective"]

logger = logging.getLogger(__name__)

REFIT_BELOW = 10_000
# Classes are far from even when the largest has this many times the rows of the smallest.
UNEVEN_RATIO = 4
# Hundreds of labels get fewer n-grams, and not a table of gigabytes.
MOST_NGRAM_WEIGHTS = 20_000_000


@dataclass(frozen=True)
class Fitted:
    """`model` knows only the words of `Data.used_rows`. `choices` is what the held-out rows decided."""

    model: Classifier
    validation: Report
    choices: dict[str, Any]


def objective(config: ClassifyConfig, data: Data) -> str:
    """The key of the report's score that a fit aims at: `accuracy` or `macro_f1`."""
    if config.optimize != "auto":
        return config.optimize.replace("-", "_")
    counts = np.bincount(data.train.targets)
    return "macro_f1" if counts.max() >= UNEVEN_RATIO * counts.min() else "accuracy"


def fit(
    data: Data,
    config: ClassifyConfig,
    checkpoints: CheckpointStore,
    watchers: Watchers = lambda split: (),
    refit: bool = True,
) -> Fitted:
    rows, splits = rows_and_splits(data, config.seed)
    model = _new_model(config, data)
    ids = _word_ids(model, rows)
    lstm = LstmTrainer(model, ids, rows.targets, config, checkpoints, watchers)
    linear = None
    if isinstance(model, HybridClassifier) and isinstance(config, HybridConfig):
        linear = LinearHeads(model, rows, ids, config, checkpoints)

    def fit_lstm(split: Split, epochs: int) -> int:
        best_epoch = lstm.fit(split, epochs)
        if linear:
            linear.pool(split)
        return best_epoch

    best_epochs, lstm_logits = zip(
        *((fit_lstm(split, config.epochs), lstm.logits(split.held_out)) for split in splits), strict=True
    )
    log_prior = np.log(np.bincount(data.train.targets) / len(data.train))
    logits = [np.concatenate(lstm_logits), *(linear.validate(splits, log_prior) if linear else ())]
    # Each head has learnt the prior, so a sum of heads has it too often. A lone head has it right.
    mixed_prior = log_prior if linear else np.zeros_like(log_prior)
    held_out = rows.take(np.concatenate([split.held_out for split in splits]))
    mix = calibrate(logits, held_out.targets, mixed_prior, objective(config, data) == "macro_f1")
    model.mixture.set_weights(mix)
    validation = make_report(data.labels, held_out.texts, held_out.targets, model.mixture(logits).numpy())

    final, epochs = splits[-1], int(np.ceil(np.median(best_epochs)))
    if refit and data.valid is None and (len(splits) > 1 or len(rows) < REFIT_BELOW):
        final = Split("all-rows", np.arange(len(rows)), np.arange(0))
        fit_lstm(final, epochs)
    choices = {
        "objective": objective(config, data),
        "folds": len(splits),
        "rows": len(final.train),
        "epochs": epochs,
        "batch_size": lstm.batch_size,
        "head_scales": dict(zip(model.heads, mix.scales.tolist(), strict=True)),
    }
    return Fitted(model, validation, choices | (linear.finish(final) if linear else {}))


def rows_and_splits(data: Data, seed: int) -> tuple[Sentences, list[Split]]:
    if data.valid is None:
        return data.train, stratified_splits(data.train.tokens, data.train.targets, seed)
    rows = data.train + data.valid
    return rows, [Split("validated", *np.split(np.arange(len(rows)), [len(data.train)]))]


def _new_model(config: ClassifyConfig, data: Data) -> Classifier:
    keras.utils.set_random_seed(config.seed)
    words, table = data.vocabulary(data.used_rows)
    shared: dict[str, Any] = {
        "name": config.architecture,
        "labels": data.labels,
        "words": words,
        "dim": data.vectors.dim,
        "tokenizer": config.tokenizer,
        "tokenizer_version": config.tokenizer_version,
        "max_length": config.max_length,
        "cut_chinese": data.cut_chinese,
        "lstm_units": config.lstm_units,
        "dropout": config.dropout,
    }
    model: Classifier
    if isinstance(config, HybridConfig):
        lengths = {"word_ngrams": config.word_ngrams, "char_ngrams": config.char_ngrams}
        hashed = (hash_ngrams(tf.constant(batch), **lengths)[1] for batch in batches(data.train.tokens))
        keys, counts = count_ngrams(hashed, min(config.max_ngrams, MOST_NGRAM_WEIGHTS // len(data.labels)))
        model = HybridClassifier(ngram_count=len(keys), **lengths, **shared)
        model.ngram_head.set_ngrams(keys, counts, len(data.train))
    else:
        model = ClassicClassifier(**shared)
    model.embedding.set_weights([table])
    return model


def _word_ids(model: Classifier, rows: Sentences) -> np.ndarray:
    blocks = [model.encoder.look_up(tf.constant(batch)).numpy() for batch in batches(rows.tokens)]
    width = max(block.shape[1] for block in blocks)
    padded = [np.pad(block, [(0, 0), (0, width - block.shape[1])]) for block in blocks]
    return np.concatenate(padded, dtype=np.int32)
