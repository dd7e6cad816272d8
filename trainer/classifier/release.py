"""From a fitted model to its export: all the words or fewer, in 32 bits or in 8, with its card."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from preprocessing.console import progress_bar
from preprocessing.files.addresses import folder_bytes
from preprocessing.tokenizer import RESERVED_IDS
from serving.export.exporting import save
from serving.saved_model import text_tensor
from trainer.classifier.data import Sentences, batches
from trainer.classifier.layers.pooling import RANKED_WORDS
from trainer.classifier.model import SentenceClassifier
from trainer.classifier.report import Report, make_report, scores_of
from trainer.classifier.tasks.base import Task
from trainer.configs.classify import ClassifyConfig

REPORTS = ("validation", "test")


def probabilities_of(model: SentenceClassifier, texts: Sequence[str]) -> np.ndarray:
    blocks = [np.zeros((0, len(model.labels)), np.float32)]
    with progress_bar() as bar:
        blocks += bar.track(
            (model(text_tensor(batch)) for batch in batches(texts)),
            total=-(-len(texts) // 512),
            description="Answering",
        )
    return np.concatenate(blocks)


def score(model: SentenceClassifier, task: Task, sentences: Sentences) -> Report:
    probabilities = probabilities_of(model, sentences.texts)
    return make_report(task, model.decision, sentences.texts, sentences.targets, probabilities)


def shrunk(model: SentenceClassifier, config: ClassifyConfig, texts: Sequence[str]) -> SentenceClassifier:
    """A copy with the config's `export_vocab` and `quantize`, or else the model itself.

    The words and phrases of `texts` stay in any case.
    """
    if not config.quantize and config.export_vocab is None:
        return model
    lookup, words = model.encoder, model.encoder.words
    kept = np.arange(RESERVED_IDS + len(words))
    if config.export_vocab is not None:
        used = (lookup.ids_in(text_tensor(batch)) for batch in batches(texts))
        commonest = kept[: RESERVED_IDS + max(config.export_vocab, RANKED_WORDS)]
        kept = np.unique(np.concatenate([commonest, *used]))
    kept_words = [words[word_id - RESERVED_IDS] for word_id in kept[RESERVED_IDS:]]
    model = model.with_vocabulary(kept_words, model.embedding.get_weights()[0][kept])
    if config.quantize:
        model.quantize_tables()
    return model


def size_if_exported(model: SentenceClassifier, examples: Sequence[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="emojify-") as folder:
        save(model, Path(folder), {}, examples)
        return folder_bytes(folder)


def model_card(
    model: SentenceClassifier, config: ClassifyConfig, metrics: Mapping[str, Any], digests: Mapping[str, str]
) -> dict[str, Any]:
    """The card travels with the model, so it holds none of the user's sentences or paths."""
    shown = ("rows", "standard_error", "majority", "abstaining", "labels")
    reports = {name: metrics[name] for name in REPORTS if name in metrics}
    changeable = ("epochs", "min_precision", "quantize", "export_vocab")
    return {
        "scores": {
            name: scores_of(report) | {key: report[key] for key in shown if key in report}
            for name, report in reports.items()
        },
        "data_sha256": dict(digests),
        "settings": config.result_settings() | {name: getattr(config, name) for name in changeable},
        "training": metrics["training"],
        "vocabulary": {
            "words": len(model.encoder.words),
            "cuts_chinese": model.encoder.cut_chinese,
            "joins_phrases": model.encoder.join_phrases,
        },
        "versions": {"tokenizer": model.encoder.tokenizer.version},
    }
