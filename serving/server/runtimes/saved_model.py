"""A version's SavedModel, run by TensorFlow."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from google.protobuf.json_format import MessageToDict

from preprocessing.errors import UserError
from serving.export.warmup import read_warmup
from serving.saved_model import ExportedModel
from serving.server.errors import Code, RestError
from serving.server.options import Options
from serving.server.tensor_specs import Arrays, Signature, Tensor
from serving.versions import has_graph

_CODES = {
    tf.errors.FailedPreconditionError: Code.INVALID_ARGUMENT,
    tf.errors.InvalidArgumentError: Code.INVALID_ARGUMENT,
    tf.errors.OutOfRangeError: Code.INVALID_ARGUMENT,
    tf.errors.NotFoundError: Code.NOT_FOUND,
    tf.errors.ResourceExhaustedError: Code.RESOURCE_EXHAUSTED,
    tf.errors.UnimplementedError: Code.UNIMPLEMENTED,
    tf.errors.UnavailableError: Code.UNAVAILABLE,
    tf.errors.DeadlineExceededError: Code.DEADLINE_EXCEEDED,
}


class LoadedSavedModel:
    def __init__(self, folder: str, options: Options) -> None:
        # ExportedModel would also take a folder of versions, which a version must not be.
        if not has_graph(folder):
            raise FileNotFoundError(f"{folder} has no saved_model.pb.")
        self._model = ExportedModel(
            folder,
            intra_op_threads=options.tensorflow_intra_op_parallelism,
            inter_op_threads=options.tensorflow_inter_op_parallelism,
        )
        try:
            if options.enable_model_warmup:
                self._warm_up()
            self.card = self._read_card()
        except BaseException:
            self.close()
            raise
        self.signatures = {
            name: Signature(name, _tensors(definition.inputs), _tensors(definition.outputs))
            for name, definition in self._model.signatures.items()
            if not name.startswith("__saved_model_")  # These set the model up, and are not for callers.
        }
        self.signature_defs = {
            name: MessageToDict(
                definition, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )
            for name, definition in self._model.signatures.items()
        }

    def run(self, signature_name: str, inputs: Arrays) -> Arrays:
        try:
            return self._model.run(signature_name, inputs)
        except tuple(_CODES) as error:
            raise RestError(error.message, _CODES[type(error)]) from None

    def close(self) -> None:
        self._model.close()

    def _warm_up(self) -> None:
        try:
            for signature_name, inputs in read_warmup(self._model.local_folder):
                self._model.run(signature_name, inputs)
        except tf.errors.OpError as error:
            # Warm-up requests may be users' text, which the graph's own errors can quote.
            raise UserError(f"Its warm-up failed with {type(error).__name__}.") from None

    def _read_card(self) -> dict[str, Any]:
        try:
            return self._model.card
        except UserError:  # Any SavedModel can be served, and only the page reads the card.
            return {}


def _tensors(definitions: Mapping[str, Any]) -> dict[str, Tensor]:
    tensors = {}
    for name, definition in definitions.items():
        shape = tf.TensorShape(definition.tensor_shape)
        # A sparse or ragged tensor has no name to be fed or fetched by.
        dtype = tf.as_dtype(definition.dtype).name if definition.name else "a composite tensor"
        tensors[name] = Tensor(dtype, None if shape.rank is None else tuple(shape.as_list()))
    return tensors
