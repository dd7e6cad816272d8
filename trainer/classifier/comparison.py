"""What a teacher gained: its own model, its student and the model without a teacher, side by side."""

import logging
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.errors import named
from serving.saved_model import text_tensor
from trainer.checkpoints import CheckpointStore
from trainer.classifier.data import Data
from trainer.classifier.fitting import Fitted, fit
from trainer.classifier.model import SentenceClassifier
from trainer.classifier.release import score
from trainer.classifier.report import scores_of
from trainer.classifier.teacher import teacher_config
from trainer.configs.classify import ClassifyConfig, HybridConfig

logger = logging.getLogger(__name__)

_TIMED_ROWS = 50


def compare(
    student: Fitted, data: Data, config: ClassifyConfig, checkpoints: CheckpointStore
) -> dict[str, Any]:
    """Each model's scores, the bytes of its weights, and the milliseconds that it takes for one row."""
    assert isinstance(config, HybridConfig)
    logger.info("Fitting the teacher's model and one without a teacher, to compare them with the student.")
    untaught = replace(data, teacher=None, unlabelled=None)
    apart = CheckpointStore(checkpoints.folder and checkpoints.folder / "without-teacher")
    models = {
        "teacher": fit(replace(untaught, encoder=data.teacher, valid=None), teacher_config(config)),
        "student": student,
        "without_teacher": fit(untaught, replace(config, teacher=None, unlabelled=None), apart),
    }
    rows: dict[str, Any] = {}
    for name, fitted in models.items():
        model = fitted.model
        validation = score(model, data.task, data.valid) if data.valid else fitted.validation
        rows[name] = {
            "validation": scores_of(validation),
            **({"test": scores_of(score(model, data.task, data.test))} if data.test else {}),
            "weight_bytes": sum(weight.numpy().nbytes for weight in model.weights),
            "milliseconds": _milliseconds(model, data.train.texts),
        }
    objective = student.choices["objective"]
    if rows["student"]["validation"][objective] < rows["without_teacher"]["validation"][objective]:
        logger.warning(
            f"The model scores better without a teacher. Give {named('unlabelled')} text that is more like "
            f"the labelled rows, or leave out {named('teacher')}."
        )
    return rows


def _milliseconds(model: SentenceClassifier, texts: Sequence[str]) -> float:
    """The median, so that the first call's set-up does not count."""
    answer = tf.function(lambda text: model(text), autograph=False).get_concrete_function(
        tf.TensorSpec([None], tf.string)
    )
    seconds = []
    for row in np.linspace(0, len(texts) - 1, _TIMED_ROWS, dtype=int):
        text, started = tf.constant(text_tensor([texts[row]])), time.perf_counter()
        answer(text).numpy()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)
