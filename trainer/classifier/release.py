"""From a fitted model to the one that is exported: all the words, or fewer, in 32 bits or in 8."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from preprocessing.files.addresses import folder_bytes
from preprocessing.tokenizer import RESERVED_IDS
from serving.export.exporting import save
from serving.saved_model import text_tensor
from trainer.classifier.data import Data, Sentences, batches
from trainer.classifier.report import Report, make_report
from trainer.models.classifier import Classifier


def with_words(fitted: Classifier, data: Data, first: int | None = None) -> Classifier:
    """A copy that also knows the `first` words of the vectors, or all. Fine-tuned words stay as trained."""
    count = len(data.vectors) if first is None else min(first, len(data.vectors))
    rows = np.union1d(np.arange(count), data.used_rows)
    words, table = data.vocabulary(rows)
    trained = np.append(np.arange(RESERVED_IDS), RESERVED_IDS + np.searchsorted(rows, data.used_rows))
    table[trained] = fitted.embedding.get_weights()[0]
    return fitted.with_vocabulary(words, table)


def score(model: Classifier, sentences: Sentences) -> Report:
    probabilities = np.concatenate([model(text_tensor(texts)) for texts in batches(sentences.texts)])
    return make_report(model.labels, sentences.texts, sentences.targets, probabilities)


def size_if_exported(model: Classifier, examples: Sequence[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="emojify-") as folder:
        save(model, Path(folder), {}, examples)
        return folder_bytes(folder)
