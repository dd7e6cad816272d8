"""The classifier stage: labelled sentences and word vectors to a SavedModel."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from preprocessing.errors import UserError
from preprocessing.files.addresses import default_export_dir, exists
from preprocessing.files.staging import check_destinations, mirrored_logs, refuse_as_output
from preprocessing.native import keep_freed_memory
from serving.export.exporting import export
from serving.versions import copy_light_model, has_light_model, saved_model_bytes
from trainer.checkpoints import CheckpointStore
from trainer.classifier.board import curves_in, write_report
from trainer.classifier.comparison import compare
from trainer.classifier.data import Data, Sentences, prepare
from trainer.classifier.emoji_inputs import keep_emoji
from trainer.classifier.fitting import fit
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.classifier.model import SentenceClassifier
from trainer.classifier.predictions import PREDICTIONS_FILE, write_predictions
from trainer.classifier.release import REPORTS, model_card, probabilities_of, score, shrunk, size_if_exported
from trainer.classifier.report import scores_of
from trainer.classifier.starter import or_starter_vectors
from trainer.configs.classify import CHAT_NAME, ClassifyConfig
from trainer.embedding.roles import is_chief
from trainer.job import Job, open_job
from trainer.models.stored import load_classifier, save_classifier

__all__ = ["ClassifyResult", "classify"]

logger = logging.getLogger(__name__)

_EXAMPLES = 5
_QUOTED_CHARACTERS = 200
# The settings that may change from one run of a job to the next, and then call for a new fit or export.
_FOR_FITTING = ("epochs", "min_precision")
_FOR_EXPORTING = ("export_dir", "quantize", "export_vocab")
_OF_A_FIT = ("training", "validation", "doubtful", "comparison")


@dataclass(frozen=True)
class ClassifyResult:
    """`export_path` is the new version's folder, and `metrics` this stage's part of metrics.json.

    Both are empty in a process that is not its cluster's chief. `onnx` is the light model's file, if any.
    """

    job_dir: Path
    export_path: str
    metrics: dict[str, Any]
    onnx: str | None = None


def classify(config: ClassifyConfig, inputs: Inputs | None = None) -> ClassifyResult:
    """Train, score and export. In a job folder that has begun, go on from where it stopped.

    `inputs` take the place of the files that `config` names, for a caller that has read them.

    >>> classify(HybridConfig(train="train.csv", vectors="glove.6B.50d")).metrics["validation"]["accuracy"]
    """
    if not is_chief():
        logger.info("Only the chief of TF_CONFIG trains a classifier, so this task has nothing to do.")
        return ClassifyResult(Path(config.job_dir or ""), "", {})
    usual = default_export_dir(CHAT_NAME) if config.uses_chat else default_export_dir()
    config = replace(config, export_dir=config.export_dir or usual)
    check_destinations(config)
    refuse_as_output(config, config.onnx)
    # Read before the job begins, so that mending a refused file does not count as changing it.
    inputs = or_starter_vectors(inputs or read_inputs(config), config.job_dir)
    with open_job(config.job_dir, "classify") as job, mirrored_logs(job.log_root):
        config = job.continuing(config)
        job.begin(config, inputs.training_digests)
        keep_emoji(inputs.emoji, job.path)
        request = {name: getattr(config, name) for name in (*_FOR_FITTING, *_FOR_EXPORTING)}
        request["test"] = inputs.digests.get("test")
        metrics = job.read_metrics() or {"request": {}}
        changed = {name for name, value in request.items() if metrics["request"].get(name) != value}
        if not changed and (has_light_model if config.onnx else exists)(metrics["export"]["path"]):
            logger.info("The classifier in %s is already trained and exported.", job.path)
            return _delivered(metrics, config, job)

        data = prepare(inputs, config)
        # The models that a student is compared with are not kept, so a new test table needs them again.
        is_fitted = changed.isdisjoint(_FOR_FITTING) and not (data.teacher and "test" in changed)
        model = load_classifier(job.path) if is_fitted else None
        if model is None:
            model, metrics = _train(data, config, job)
        of_fit = {name: metrics[name] for name in _OF_A_FIT if name in metrics}
        metrics = _release(model, of_fit, data, config, inputs.digests) | {"request": request}
        for name in metrics.keys() & REPORTS:
            write_report(job.logs / name, metrics[name], metrics["training"].get("epochs", 0))
        job.write_metrics(metrics)
        return _delivered(metrics, config, job)


def _delivered(metrics: dict[str, Any], config: ClassifyConfig, job: Job) -> ClassifyResult:
    if config.onnx:
        copy_light_model(metrics["export"]["path"], config.onnx)
    return ClassifyResult(job.path, metrics["export"]["path"], metrics, config.onnx)


def _train(data: Data, config: ClassifyConfig, job: Job) -> tuple[SentenceClassifier, dict[str, Any]]:
    """Fit, and leave in the job folder all that an export needs."""
    keep_freed_memory()
    try:
        fitted = fit(data, config, CheckpointStore(job.checkpoints), curves_in(job.logs))
    except UserError:
        # With nothing to protect, the folder stays free for the corrected command.
        if not (job.read_metrics() or any(job.checkpoints.glob("*"))):
            job.forget()
        raise
    compared = (
        {"comparison": compare(fitted, data, config, CheckpointStore(job.checkpoints))}
        if data.teacher
        else {}
    )
    job.write_metrics({"request": {}})  # Until the model is replaced, no record may vouch for it.
    save_classifier(fitted.model, job.path)
    write_predictions(fitted.predictions, job.path / PREDICTIONS_FILE)
    doubtful = [row for row in fitted.predictions[:_EXAMPLES] if row.answer != row.label]
    metrics = {
        "training": fitted.choices,
        "validation": fitted.validation,
        "doubtful": [row._asdict() | {"text": row.text[:_QUOTED_CHARACTERS]} for row in doubtful],
        "request": {name: getattr(config, name) for name in _FOR_FITTING},
        **compared,
    }
    job.write_metrics(metrics)
    return fitted.model, metrics


def _release(
    whole: SentenceClassifier,
    metrics: dict[str, Any],
    data: Data,
    config: ClassifyConfig,
    digests: Mapping[str, str],
) -> dict[str, Any]:
    """Export the model as `config` asks, and return `metrics` with what is known of the export."""
    shown = data.test or data.valid or data.train.take(np.arange(len(data.row_numbers)))
    examples = _one_of_each_label(shown)
    model = shrunk(whole, config, data.rows.texts)
    if data.test:
        metrics["test"] = score(model, data.task, data.test)
    if model is not whole:
        metrics["shrinking"] = {
            "scored_on": "test" if data.test else "validation" if data.valid else "training",
            "before": {
                "bytes": size_if_exported(whole, examples),
                **scores_of(score(whole, data.task, shown)),
            },
            "after": scores_of(metrics.get("test") or score(model, data.task, shown)),
        }
    card = model_card(model, config, metrics, digests)
    path = export(model, str(config.export_dir), card, shown.texts, light=bool(config.onnx))
    answers = model.decision.spell(probabilities_of(model, examples), model.labels).numpy()
    return metrics | {
        "examples": [
            f"{text} {answer.decode() or '(no label)'}"
            for text, answer in zip(examples, answers, strict=True)
        ],
        "export": {"path": path, "bytes": saved_model_bytes(path)},
    }


def _one_of_each_label(sentences: Sentences) -> list[str]:
    _, first_rows = np.unique(sentences.targets.argmax(axis=1), return_index=True)
    return [sentences.texts[row][:_QUOTED_CHARACTERS] for row in np.sort(first_rows)[:_EXAMPLES]]
