"""A SavedModel in a session, which is how TensorFlow Serving runs one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the ops that the stock server links)
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from preprocessing.errors import UserError
from preprocessing.files.addresses import local_path
from preprocessing.files.transfer import mirror, reporting_failure
from preprocessing.tables.in_memory import checked_texts
from serving.card import read_card
from serving.versions import find_version

__all__ = ["ExportedModel"]

PREDICT_BATCH_SIZE = 256

# TensorFlow calls its only loader for a session deprecated, and a user can do nothing about that.
tf.get_logger().addFilter(lambda record: "saved_model.loader_impl" not in record.getMessage())


class ExportedModel:
    """One version of any SavedModel. `path` is its folder, or a folder of versions, meaning the highest.

    Example:
        with ExportedModel("saved_models/emojify") as model:
            model.predict(["pizza tonight?"])["emoji"]

    `run` and `predict` may be called from several threads. A thread count of 0 lets TensorFlow choose.
    """

    def __init__(self, path: str | Path, *, intra_op_threads: int = 0, inter_op_threads: int = 0) -> None:
        self.path = find_version(path)
        self._copies = ExitStack()
        self.local_folder = local_path(self.path) or self._copy()
        config = tf.compat.v1.ConfigProto(
            allow_soft_placement=True,
            intra_op_parallelism_threads=intra_op_threads,
            inter_op_parallelism_threads=inter_op_threads,
        )
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        self._callables: dict[str, tuple[Callable[..., list[Any]], dict[str, Any], list[str]]] = {}
        try:
            with self._session.graph.as_default():
                graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(self.local_folder))
        except (tf.errors.OpError, DecodeError, OSError, RuntimeError, ValueError) as error:
            self.close()
            cause = str(error).removeprefix("Graph execution error:").strip().partition("\n")[0]
            raise UserError(f"{self.path} is not a SavedModel that can be loaded: {cause}") from error
        # A message keeps its parent alive, so copies let the whole graph's proto go.
        self.signatures: dict[str, Any] = {
            name: type(signature).FromString(signature.SerializeToString())
            for name, signature in graph.signature_def.items()
        }

    def _copy(self) -> Path:
        """It stays until `close`, since a graph may read its assets at any time."""
        scratch = self._copies.enter_context(TemporaryDirectory(prefix="emojify-"))
        with reporting_failure(f"read {self.path}"):
            return mirror(self.path, Path(scratch))

    @cached_property
    def card(self) -> dict[str, Any]:
        return read_card(self.path)

    @property
    def labels(self) -> list[str]:
        """The labels, in the order of the `probabilities` signature's columns."""
        return self.card["labels"]

    def run(self, signature_name: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Run a signature once. Strings come back as `bytes`, and the graph's errors as `tf.errors`."""
        call, input_types, output_names = self._callables.get(signature_name) or self._prepare(signature_name)
        if inputs.keys() != input_types.keys():
            raise UserError(f"{signature_name} takes {sorted(input_types)}, but was given {sorted(inputs)}.")
        outputs = call(*(np.asarray(inputs[name], dtype, order="C") for name, dtype in input_types.items()))
        return {
            name: np.asarray(output, object if isinstance(output, bytes) else None)
            for name, output in zip(output_names, outputs, strict=True)
        }

    def predict(
        self, texts: Iterable[str | bytes], signature: str = "serving_default"
    ) -> dict[str, np.ndarray]:
        """Answer any number of sentences, a row for each. Strings come back as `str`."""
        rows = list(checked_texts(texts))
        batches = [
            self.run(signature, {"text": text_tensor(rows[start : start + PREDICT_BATCH_SIZE])})
            for start in range(0, max(len(rows), 1), PREDICT_BATCH_SIZE)
        ]
        outputs = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
        return {name: _decode(array) if array.dtype == object else array for name, array in outputs.items()}

    def _prepare(self, signature_name: str) -> tuple[Callable[..., list[Any]], dict[str, Any], list[str]]:
        if signature_name not in self.signatures:
            known = ", ".join(sorted(name for name in self.signatures if not name.startswith("__")))
            raise UserError(f"{self.path} has no signature {signature_name!r}. It has {known}.")
        signature = self.signatures[signature_name]
        inputs, outputs = dict(signature.inputs), dict(signature.outputs)
        options = CallableOptions(
            feed=[tensor.name for tensor in inputs.values()],
            fetch=[tensor.name for tensor in outputs.values()],
        )
        # The public `make_callable` falls back to `Session.run` as soon as there is anything to feed.
        prepared = self._callables[signature_name] = (
            self._session._make_callable_from_options(options),
            {name: tf.as_dtype(tensor.dtype).as_numpy_dtype for name, tensor in inputs.items()},
            list(outputs),
        )
        return prepared

    def close(self) -> None:
        """Free the weights and tables. Call it only once no `run` is under way."""
        self._callables.clear()
        self._session.close()
        self._copies.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def text_tensor(texts: Sequence[str | bytes]) -> np.ndarray:
    """Sentences as the graph takes them. A lone surrogate passes as bad UTF-8, which the graph replaces."""
    encoded = [text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text for text in texts]
    return np.array(encoded, object)


_decode = np.frompyfunc(bytes.decode, 1, 1)
