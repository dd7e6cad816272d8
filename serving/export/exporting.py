"""A trained classifier becomes the next version in a folder that TensorFlow Serving watches."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np
import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.files.addresses import local_path
from preprocessing.files.transfer import reporting_failure, upload_folder
from serving.card import read_card, write_card
from serving.export.signatures import Classifier, decision_of, trace_signatures
from serving.export.warmup import read_warmup, write_warmup
from serving.saved_model import ExportedModel, text_tensor
from serving.versions import GRAPH_FILE, ONNX_FILE, draft_version, find_version, publish

__all__ = ["ExportMismatchError", "export", "save"]

logger = logging.getLogger(__name__)

# The warm-up file travels with the model, so it holds none of the user's sentences.
_WARMUP_SENTENCE = "Don't wait, we are going out for pizza tonight! 🍕 好吃"
_WARMUP_BATCH_SIZES = (1, 32)
_AWKWARD_TEXTS = (b"", b"not \xff UTF-8")
_MAX_EXAMPLES = 64
# Wide enough for a GPU's reduced-precision products, and far below what a wrong weight or word id does.
_TOLERANCE = 2e-3


class ExportMismatchError(RuntimeError):
    """An export, loaded back, did not give the trained model's answers."""


def export(
    model: Classifier, export_dir: str, card: Mapping[str, Any], examples: Sequence[str], light: bool = False
) -> str:
    """Add `model` as the next version under `export_dir`, and return that version's folder.

    `export_dir` is a path or an address such as s3://bucket/models. `card` holds the scores, data digests
    and settings for the model card. The version appears only after it has been loaded back and has given
    the model's own answers to `examples`. With `light`, it also holds the model as an ONNX file.
    """
    export_dir = str(export_dir)
    _warn_of_another_model(model, export_dir)
    with reporting_failure(f"export to {export_dir}"), draft_version(export_dir) as draft:
        save(model, draft, card, examples)
        if light:
            _add_light(model, draft, examples)
        version = publish(draft, export_dir)
        if export_dir == os.environ.get("AIP_MODEL_DIR"):
            # Vertex AI registers this folder as the model, and does not look for a graph below it.
            upload_folder(local_path(version) or draft, export_dir, last=GRAPH_FILE)
    logger.info("Exported %s", version)
    return version


def save(model: Classifier, folder: Path, card: Mapping[str, Any], examples: Sequence[str]) -> None:
    """Write and check one SavedModel in `folder` itself, for a caller that numbers the versions."""
    signatures = trace_signatures(model)
    # Tracking the Keras model would store each weight twice, or leave a session without its variables.
    root = tf.Module()
    used = {id(variable): variable for function in signatures.values() for variable in function.variables}
    root.weights = list(used.values())
    root.tables = list(model.lookup_tables)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(folder), signatures, options)

    batches = [{"text": text_tensor([_WARMUP_SENTENCE] * size)} for size in _WARMUP_BATCH_SIZES]
    write_warmup(folder, [(name, inputs) for name in signatures for inputs in batches])
    write_card(folder, model.labels, {**card, "decision": asdict(decision_of(model))})
    text = _text_to_check(examples)
    with ExportedModel(folder) as loaded:
        for signature_name, inputs in read_warmup(folder):
            loaded.run(signature_name, inputs)
        _check(model, text, lambda signature_name: loaded.run(signature_name, {"text": text}), "export")


def _add_light(model: Classifier, folder: Path, examples: Sequence[str]) -> None:
    from emojify_lite import Model  # With the converter it takes a second, and most exports need neither.
    from serving.export.light import LightClassifier, write_light

    write_light(cast(LightClassifier, model), folder / ONNX_FILE, read_card(str(folder)))
    loaded, text = Model(folder / ONNX_FILE), _text_to_check([_WARMUP_SENTENCE, *examples])
    _check(model, text, lambda signature_name: loaded.run(signature_name, text.tolist()), "ONNX file")


def _text_to_check(examples: Sequence[str]) -> np.ndarray:
    return text_tensor([*list(examples)[:_MAX_EXAMPLES], *_AWKWARD_TEXTS])


def _warn_of_another_model(model: Classifier, export_dir: str) -> None:
    try:
        earlier = find_version(export_dir)
        labels = set(read_card(earlier)["labels"])
    except UserError:
        return
    if 2 * len(labels.intersection(model.labels)) < len(labels):
        logger.warning(
            f"{earlier} is a model with other labels, and a server will now replace it with this one. "
            "If that is not meant, delete the new version and export to a folder of its own."
        )


def _check(
    model: Classifier, text: np.ndarray, ask: Callable[[str], dict[str, np.ndarray]], what: str
) -> None:
    outputs = ask("labels") | ask("embed") | ask("probabilities")
    probabilities = np.asarray(model(tf.constant(text)))
    # Labels that nearly tie may swap places, so each is held to its own score and not to its rank.
    columns = {
        spelt: column for column, label in enumerate(model.labels) for spelt in (label, label.encode())
    }
    top_columns = np.vectorize(columns.__getitem__)(outputs["top_labels"])
    expected = {
        "probabilities": probabilities,
        "top_scores": np.take_along_axis(probabilities, top_columns, axis=1),
        "embedding": np.asarray(model.sentence_vectors(tf.constant(text))),
    }
    for name, wanted in expected.items():
        if not np.allclose(outputs[name], wanted, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise ExportMismatchError(
                f"Loaded back, the {what}'s {name} differ from the trained model's by up to "
                f"{np.abs(outputs[name] - wanted).max():.3g}, so no version was added."
            )
