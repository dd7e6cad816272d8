"""The classifier stage: labelled sentences and word vectors to a SavedModel."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from preprocessing.files.addresses import default_export_dir, exists, folder_bytes
from preprocessing.files.atomic import replacing
from preprocessing.files.staging import check_destinations, mirrored_logs
from serving.export.exporting import export
from serving.saved_model import text_tensor
from trainer.checkpoints import CheckpointStore
from trainer.classifier.board import Curves, write_report
from trainer.classifier.data import Data, Sentences, prepare
from trainer.classifier.fitting import Fitted, fit
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.classifier.release import score, size_if_exported, with_words
from trainer.classifier.report import SCORES
from trainer.classifier.splits import Split
from trainer.classifier.starter import or_starter_vectors
from trainer.configs.classify import ClassifyConfig
from trainer.job import Job, open_job
from trainer.models.classifier import Classifier
from trainer.progress import Progress

__all__ = ["ClassifyResult", "classify"]

logger = logging.getLogger(__name__)

_REPORTS = ("validation", "test")
_EXAMPLES = 5


@dataclass(frozen=True)
class ClassifyResult:
    """`export_path` is the new version's folder, and `metrics` this stage's part of metrics.json."""

    job_dir: Path
    export_path: str
    metrics: dict[str, Any]


def classify(config: ClassifyConfig, inputs: Inputs | None = None) -> ClassifyResult:
    """Train, score and export. In a job folder that has begun, go on from where it stopped.

    `inputs` take the place of the files that `config` names, for a caller that has read them.

    >>> classify(HybridConfig(train="train.csv", vectors="glove.6B.50d")).metrics["validation"]["accuracy"]
    """
    config = replace(config, export_dir=config.export_dir or default_export_dir())
    check_destinations(config)
    # Read before the job begins, so that mending a refused file does not count as changing it.
    inputs = or_starter_vectors(inputs or read_inputs(config))
    with open_job(config.job_dir, "classify") as job, mirrored_logs(job.log_root):
        config = job.continuing(config)
        job.begin(config, inputs.training_digests)
        # What may change from one run of a job to the next, and then calls for a new export.
        request = {
            name: getattr(config, name) for name in ("epochs", "export_dir", "quantize", "export_vocab")
        }
        request["test"] = inputs.digests.get("test")
        metrics = job.read_metrics()
        if metrics and metrics["request"] == request and exists(metrics["export"]["path"]):
            logger.info("The classifier in %s is already trained and exported.", job.path)
        else:
            data = prepare(inputs, config)
            metrics = _release(_train(config, data, job), config, data, job, inputs.digests)
            job.write_metrics(metrics := metrics | {"request": request})
        return ClassifyResult(job.path, metrics["export"]["path"], metrics)


def _train(config: ClassifyConfig, data: Data, job: Job) -> Fitted:
    def watchers(split: Split) -> list[keras.callbacks.Callback]:
        lines = 2 if split.name.startswith("fold") else 20
        return [Progress(f"LSTM, {split.name}", lines), Curves(job.logs / split.name)]

    return fit(data, config, CheckpointStore(job.checkpoints), watchers)


def _release(
    fitted: Fitted, config: ClassifyConfig, data: Data, job: Job, digests: Mapping[str, str]
) -> dict[str, Any]:
    """Save the whole model in the job folder, export it as `config` asks, and return the metrics."""
    model = with_words(fitted.model, data)
    with replacing(job.path / "model.keras") as partial:
        model.save(partial)
    shown = data.test or data.valid or data.train
    examples = _one_of_each_label(shown)
    metrics: dict[str, Any] = {"training": fitted.choices, "validation": fitted.validation}
    if data.test:
        metrics["test"] = score(model, data.test)

    if config.quantize or config.export_vocab is not None:
        before = {
            "bytes": size_if_exported(model, examples),
            **_scores(metrics.get("test") or score(model, shown)),
        }
        if config.export_vocab is not None:
            model = with_words(fitted.model, data, config.export_vocab)
        if config.quantize:
            model.quantize_tables()
        after = score(model, shown)
        scored_on = "test" if data.test else "validation" if data.valid else "training"
        metrics["shrinking"] = {"scored_on": scored_on, "before": before, "after": _scores(after)}
        if data.test:
            metrics["test"] = after

    path = export(model, str(config.export_dir), _card(model, config, metrics, digests), shown.texts)
    for name in metrics.keys() & _REPORTS:
        write_report(job.logs / name, metrics[name], fitted.choices["epochs"])
    answers = np.argmax(model(text_tensor(examples)), axis=1)
    return metrics | {
        "examples": [f"{text} {model.labels[at]}" for text, at in zip(examples, answers, strict=True)],
        "export": {"path": path, "bytes": folder_bytes(path)},
    }


def _card(
    model: Classifier, config: ClassifyConfig, metrics: Mapping[str, Any], digests: Mapping[str, str]
) -> dict[str, Any]:
    """The card travels with the model, so it holds none of the user's sentences or paths."""
    reports = {name: metrics[name] for name in _REPORTS if name in metrics}
    export_settings = {
        "epochs": config.epochs,
        "quantize": config.quantize,
        "export_vocab": config.export_vocab,
    }
    return {
        "scores": {
            name: {key: report[key] for key in ("rows", *SCORES, "majority", "labels")}
            for name, report in reports.items()
        },
        "data_sha256": dict(digests),
        "settings": config.result_settings() | export_settings,
        "training": metrics["training"],
        "vocabulary": {"words": len(model.encoder.words), "cuts_chinese": model.encoder.cut_chinese},
        "versions": {"tokenizer": config.tokenizer_version},
    }


def _scores(report: Mapping[str, Any]) -> dict[str, float]:
    return {name: report[name] for name in SCORES}


def _one_of_each_label(sentences: Sentences) -> list[str]:
    _, first_rows = np.unique(sentences.targets, return_index=True)
    return [sentences.texts[row][:200] for row in np.sort(first_rows)[:_EXAMPLES]]
