"""The classifier as a scikit-learn estimator, for texts and labels in memory."""

import inspect
import os
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from preprocessing.errors import UserError, named
from preprocessing.files.staging import check_destinations, refuse_as_output
from preprocessing.flags import configure
from preprocessing.settings import about
from preprocessing.tables import LabelledTexts
from preprocessing.tables.in_memory import checked_texts
from preprocessing.vectors import WordVectors
from serving.export.exporting import export
from serving.versions import copy_light_model
from trainer.classifier.data import prepare
from trainer.classifier.fitting import fit
from trainer.classifier.inputs import Inputs, check_label_count, read_inputs
from trainer.classifier.labellings import Labellings
from trainer.classifier.predictions import PREDICTIONS_FILE, RowPrediction
from trainer.classifier.release import model_card, probabilities_of, shrunk
from trainer.classifier.starter import or_starter_vectors
from trainer.configs.classify import ARCHITECTURES, ClassifyConfig
from trainer.job import Job
from trainer.models.stored import load_classifier

__all__ = ["TextClassifier"]

# The arguments of `fit` and `export` take the place of these settings.
_OF_THE_STAGE = {"train", "valid", "test", "labels", "label_column", "first_label", "emoji_as_labels"}
_OF_THE_STAGE |= {"job_dir", "export_dir"}


def _default_settings() -> dict[str, Any]:
    """None stands for a default that depends on the architecture."""
    defaults: dict[str, Any] = {"architecture": "hybrid"}
    for config in ARCHITECTURES.values():
        for field in fields(config):
            if field.name not in _OF_THE_STAGE and about(config, field.name).has_flag:
                agrees = defaults.get(field.name, field.default) == field.default
                defaults[field.name] = field.default if agrees else None
    return defaults


_DEFAULTS = _default_settings()


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Learns labels from sentences. It writes nothing to disk until `export`.

    Args:
        **settings: Those of `HybridConfig`, or of `ClassicConfig` with `architecture="classic"`. `vectors`
            may also be `WordVectors`, and `out_of_scope` and `unlabelled` lists of sentences.

    Attributes:
        classes_: The labels as they were given, in the order of `predict_proba`'s columns.
        model_: The Keras model, from strings to probabilities.
        report_: The scores on held-out rows.
        predictions_: Every training row's held-out answer, the most doubtful first.

    Example:
        >>> model = TextClassifier(min_precision=0.95).fit(frame["text"], frame["team"])
        >>> model.predict(["I was charged twice"])
        array(['billing'])
        >>> model.export("saved_models/tickets")
    """

    def __init__(self, **settings: Any) -> None:
        for name in settings.keys() - _DEFAULTS.keys():
            raise TypeError(f"TextClassifier has no setting {name!r}. It has {', '.join(sorted(_DEFAULTS))}.")
        for name, value in (_DEFAULTS | settings).items():
            setattr(self, name, value)

    # scikit-learn finds an estimator's settings in this signature.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
            *(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
                for name, default in _DEFAULTS.items()
            ),
        ]
    )

    def fit(self, texts: Iterable[str], labels: Any) -> Self:
        """`labels` has one label for each text, or a list of them, or is an indicator matrix."""
        config, sentences = self._config(), _sentences(texts)
        given = self._labellings(labels)
        if len(sentences) != len(given.rows):
            raise UserError(f"There are {len(sentences):,} texts and {len(given.rows):,} rows of labels.")
        if len(given.classes) > 2 * len(set(sentences)) and not given.is_multi_label:
            raise UserError("There are far more labels than distinct texts. Give the texts first.")
        if not config.exact_labels:
            given.warn_of_joined_labels(config.label_separator)
        config = replace(config, multi_label=given.is_multi_label)
        inputs = self._inputs(sentences, given, config)
        fitted = fit(prepare(inputs, config), config)
        self.model_, self.report_, self.classes_ = fitted.model, fitted.validation, np.array(given.classes)
        self.predictions_ = pd.DataFrame(fitted.predictions)
        metrics = {"training": fitted.choices, "validation": fitted.validation}
        self._card = model_card(fitted.model, config, metrics, inputs.digests)
        return self

    @classmethod
    def from_job(cls, job_dir: str | os.PathLike[str]) -> Self:
        """The classifier that `classify`, `run` or `tune classify` left in a job folder."""
        job = Job(Path(job_dir).expanduser(), "classify")
        metrics, record = job.read_metrics() or {}, job.read_record()
        if not record or "training" not in metrics or (model := load_classifier(job.path)) is None:
            raise UserError(f"{job.path} holds no finished classifier. Name the job folder of one.")
        settings = record["settings"] | metrics["request"]
        for name in metrics["training"].keys() & {"encoder", "teacher"}:
            settings[name] = metrics["training"][name]["name"]
        self = cls(**{name: value for name, value in settings.items() if name in _DEFAULTS})
        self.model_, self.report_, self.classes_ = model, metrics["validation"], np.array(model.labels)
        self.predictions_ = _read_predictions(job.path / PREDICTIONS_FILE)
        self._card = model_card(model, self._config(), metrics, record["inputs"])
        return self

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """A row for each text, with a probability for each of `classes_`."""
        check_is_fitted(self)
        return probabilities_of(self.model_, _sentences(texts))

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's label or, where a row may have several, an indicator matrix. It never abstains."""
        return self._answers(self.predict_proba(texts))

    def predict_or_abstain(self, texts: Iterable[str]) -> np.ndarray:
        """As `predict`, but a text that scores below the threshold gets None, or a row of zeros."""
        probabilities = self.predict_proba(texts)
        answers, is_answered = (
            self._answers(probabilities),
            self.model_.decision.answers(probabilities).numpy(),
        )
        if self.model_.decision.gives_several:
            return answers * is_answered[:, np.newaxis]
        return np.where(is_answered, answers.astype(object), np.array(None))

    def score(self, texts: Iterable[str], labels: Any, sample_weight: Any = None) -> float:
        """The accuracy. Where a row may have several labels, all of them must be right."""
        answers = self.predict(texts)
        if self.model_.decision.gives_several:
            given = self._labellings(labels)
            labels = given.indicators(given.classes if given.is_matrix else self.classes_.tolist())
        return float(accuracy_score(labels, answers, sample_weight=sample_weight))

    def export(self, folder: str | os.PathLike[str]) -> str:
        """Add the model as the next version in a folder that a server watches, and return its path."""
        check_is_fitted(self)
        config, texts = (
            replace(self._config(), export_dir=os.fspath(folder)),
            self.predictions_["text"].tolist(),
        )
        check_destinations(config)
        refuse_as_output(config, config.onnx)
        model = shrunk(self.model_, config, texts)
        card = self._card | {
            "settings": self._card["settings"]
            | {"quantize": config.quantize, "export_vocab": config.export_vocab},
            "vocabulary": self._card["vocabulary"] | {"words": len(model.encoder.words)},
        }
        version = export(model, str(config.export_dir), card, texts, light=bool(config.onnx))
        if config.onnx:
            copy_light_model(version, config.onnx)
        return version

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        return tags

    def _config(self) -> ClassifyConfig:
        settings = self.get_params().items()
        in_memory = self._in_memory()
        given = {name: value for name, value in settings if name not in in_memory and value is not None}
        changed = {name: value for name, value in given.items() if not np.array_equal(value, _DEFAULTS[name])}
        return configure(ARCHITECTURES, "architecture", changed)

    def _in_memory(self) -> dict[str, Any]:
        """What was given as an object where the config takes a file's name."""
        given = {name: getattr(self, name) for name in ("vectors", "out_of_scope", "unlabelled")}
        return {
            name: value for name, value in given.items() if not isinstance(value, str | os.PathLike | None)
        }

    def _labellings(self, labels: Any) -> Labellings:
        config = self._config()
        return Labellings.of(labels, config.label_separator if config.multi_label else None)

    def _inputs(self, texts: list[str], given: Labellings, config: ClassifyConfig) -> Inputs:
        names = {label: str(label) for label in given.classes}
        check_label_count(list(names.values()), "labels")
        rows = [tuple(names[label] for label in labels) for labels in given.rows]
        table = LabelledTexts(texts, rows if given.is_multi_label else [label for (label,) in rows])
        in_memory = self._in_memory()
        if not isinstance(in_memory.get("vectors"), WordVectors | None):
            raise UserError(f"{named('vectors')} must be a file's name or WordVectors.")
        if "out_of_scope" in in_memory:
            in_memory["out_of_scope"] = _sentences(in_memory["out_of_scope"])
        unlabelled = _sentences(in_memory.pop("unlabelled")) if "unlabelled" in in_memory else None
        inputs = read_inputs(config, {"train": table}, unlabelled)
        return or_starter_vectors(replace(inputs, label_order=list(names.values()), **in_memory))

    def _answers(self, probabilities: np.ndarray) -> np.ndarray:
        if self.model_.decision.gives_several:
            return self.model_.decision.choose(probabilities).numpy().astype(int)
        return self.classes_[probabilities.argmax(axis=1)]


def _sentences(texts: Any) -> list[str]:
    """scikit-learn's transformers hand on a lone column as a table."""
    is_one_column = getattr(texts, "shape", ())[1:] == (1,)
    return list(checked_texts(np.asarray(texts)[:, 0] if is_one_column else texts))


def _read_predictions(path: Path) -> pd.DataFrame:
    if not path.exists():  # The first release wrote none.
        return pd.DataFrame(columns=RowPrediction._fields)
    return pd.read_csv(path, keep_default_na=False, dtype=dict.fromkeys(("text", "label", "answer"), str))
