"""The classifier that a job folder holds, in any version of `model.keras`."""

import json
import zipfile
from pathlib import Path

import keras

from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing
from trainer.classifier.model import SentenceClassifier
from trainer.models.classic import ClassicClassifier
from trainer.models.hybrid import HybridClassifier

MODEL_FILE = "model.keras"
_CLASSES = {each.__name__ for each in (SentenceClassifier, ClassicClassifier, HybridClassifier)}


def save_classifier(model: SentenceClassifier, job_folder: Path) -> None:
    with replacing(job_folder / MODEL_FILE) as partial:
        model.save(partial)


def load_classifier(job_folder: Path) -> SentenceClassifier | None:
    """None if the folder has no model, or if `embed` has since left its own there."""
    path = job_folder / MODEL_FILE
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            class_name = json.loads(archive.read("config.json"))["class_name"]
    except zipfile.BadZipFile:
        raise UserError(f"{path} is damaged. Remove it, and run the job again.") from None
    return keras.saving.load_model(path) if class_name in _CLASSES else None
