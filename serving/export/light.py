"""The light model: a classifier's numeric part as an ONNX graph, with the rules that make its inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnx
import orjson
import tensorflow as tf

from emojify_lite.network import FORMAT_VERSION, PREFIX
from preprocessing.errors import UserError, named
from serving.export.converting import Tensors, to_onnx
from serving.export.signatures import Classifier, best_of, decision_of, without_cudnn

_MOST_BYTES = 2 * 10**9  # A protocol buffer holds 2 GiB.
# A name is an axis of any size.
_SHAPES: dict[str, tuple[str, str | int]] = {
    "tokens": ("batch", "tokens"),
    "phrases": ("batch", "tokens"),
    "ngrams": ("{name}_count", 3),
    "familiarity": ("words", 5),
    "subwords": ("batch", "subwords"),
}


class LightClassifier(Classifier, Protocol):
    @property
    def weights(self) -> Sequence[Any]: ...

    @property
    def light_rules(self) -> Mapping[str, Any]:
        """The file's `tokenizer` and `inputs`."""

    def from_ids(self, inputs: Mapping[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        """The probabilities and the sentence vectors."""


def write_light(model: LightClassifier, path: Path, card: Mapping[str, Any]) -> None:
    _check_size(model)
    rules, decision = model.light_rules, decision_of(model)
    shapes = {name: _SHAPES[each["kind"]] for name, each in rules["inputs"].items()}

    def outputs(inputs: Tensors) -> Tensors:
        probabilities, embedding = model.from_ids(inputs)
        top_scores, top_ids = best_of(probabilities, len(model.labels))
        answers = decision.answers(probabilities)
        return {
            "probabilities": probabilities,
            "embedding": embedding,
            "top_ids": top_ids,
            "top_scores": top_scores,
            "answers": answers,
            "given": decision.choose(probabilities) & answers[:, tf.newaxis],
        }

    specs = {
        name: tf.TensorSpec([size if isinstance(size, int) else None for size in shape], tf.int32, name)
        for name, shape in shapes.items()
    }
    with without_cudnn(model):
        light = to_onnx(outputs, specs)
    _name_axes(light.graph, shapes)
    metadata = {"format_version": FORMAT_VERSION, "card": card, **rules}
    for key, value in metadata.items():
        light.metadata_props.add(key=PREFIX + key, value=orjson.dumps(value))
    path.write_bytes(light.SerializeToString())


def _check_size(model: LightClassifier) -> None:
    size = sum(np.prod(each.shape) * np.dtype(each.dtype).itemsize for each in model.weights)
    if size > _MOST_BYTES:
        raise UserError(
            f"The model has {size / 1e9:.1f} GB of weights, and an ONNX file holds 2 GB. "
            f"Shrink it with {named('quantize')} or {named('export_vocab')}."
        )


def _name_axes(graph: onnx.GraphProto, shapes: Mapping[str, tuple[str, str | int]]) -> None:
    for tensor in [*graph.input, *graph.output]:
        for axis, size in zip(
            tensor.type.tensor_type.shape.dim, shapes.get(tensor.name, ["batch"]), strict=False
        ):
            if isinstance(size, str):
                axis.dim_param = size.format(name=tensor.name)
