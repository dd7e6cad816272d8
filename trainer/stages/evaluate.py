"""Scoring an export, as a server would run it, on labelled sentences."""

import numpy as np

from preprocessing.files.staging import local_files
from preprocessing.tables import read_labelled
from serving.saved_model import ExportedModel
from trainer.classifier.report import Report, make_report
from trainer.configs.classify import EvaluateConfig

__all__ = ["evaluate"]


def evaluate(config: EvaluateConfig) -> Report:
    """>>> evaluate(EvaluateConfig(export_dir="saved_models/emojify", test="test.csv"))["macro_f1"]"""
    with ExportedModel(config.export_dir) as model, local_files(config) as local:
        table = read_labelled(local.test, known_labels=model.labels, **local.labelled_options())
        probabilities = model.predict(table.texts, "probabilities")["probabilities"]
        columns = {label: column for column, label in enumerate(model.labels)}
        targets = np.array([columns[label] for label in table.labels])
        return {"export": model.path, **make_report(model.labels, table.texts, targets, probabilities)}
