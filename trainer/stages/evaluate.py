"""Scoring an export, as a server would run it, on labelled sentences."""

from dataclasses import replace

from preprocessing.files.addresses import default_export_dir
from preprocessing.files.staging import local_files
from preprocessing.tables import read_labelled
from preprocessing.tables.messages import read_answers, restricted
from preprocessing.text.emoji_list import EmojiList
from serving.export.decision import Decision
from serving.saved_model import ExportedModel
from trainer.classifier.report import Report, make_report
from trainer.classifier.tasks.base import Task
from trainer.classifier.tasks.choice import task_for
from trainer.classifier.tasks.suggestion import Suggestion
from trainer.configs.classify import EvaluateConfig

__all__ = ["evaluate"]


def evaluate(config: EvaluateConfig) -> Report:
    """>>> evaluate(EvaluateConfig(export_dir="saved_models/emojify", test="test.csv"))["macro_f1"]"""
    folder = config.export_dir or default_export_dir()
    with ExportedModel(folder) as model, local_files(config) as local:
        decision = Decision(**model.card.get("decision", {}))
        if decision.gives_several and not config.multi_label:
            separator = config.changed_settings().get("label_separator", decision.separator)
            local = replace(local, multi_label=True, label_separator=separator)
        config.warn_unless_joined(model.card.get("settings", {}).get("text_column"))
        task: Task
        if decision.least_total is None:
            table = read_labelled(local.test, known_labels=model.labels, **local.labelled_options())
            task = task_for(model.labels, local.multi_label, local.label_separator)
        else:
            answers = read_answers(local.test, local, EmojiList.installed(), local.label_column)
            table, task = restricted(answers, model.labels, config.test), Suggestion(model.labels)
        probabilities = model.predict(table.texts, "probabilities")["probabilities"]
        report = make_report(task, decision, table.texts, task.targets(table.labels), probabilities)
        return {"export": model.path, **report}
