"""One version of the model, loaded and warm, with the queue in front of it."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any, Self

import tensorflow as tf
from google.protobuf.json_format import MessageToDict

from serving.export.warmup import read_warmup
from serving.saved_model import ExportedModel
from serving.server.batching import Batcher
from serving.server.errors import Code, RestError
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.tensor_specs import Arrays, Signature, Tensor, row_count
from serving.versions import has_graph

logger = logging.getLogger(__name__)

_CODES = {
    tf.errors.FailedPreconditionError: Code.INVALID_ARGUMENT,
    tf.errors.InvalidArgumentError: Code.INVALID_ARGUMENT,
    tf.errors.OutOfRangeError: Code.INVALID_ARGUMENT,
    tf.errors.NotFoundError: Code.NOT_FOUND,
    tf.errors.ResourceExhaustedError: Code.RESOURCE_EXHAUSTED,
    tf.errors.UnimplementedError: Code.UNIMPLEMENTED,
    tf.errors.UnavailableError: Code.UNAVAILABLE,
    tf.errors.DeadlineExceededError: Code.DEADLINE_EXCEEDED,
    MemoryError: Code.RESOURCE_EXHAUSTED,
}


class Servable:
    def __init__(self, version: int, model: ExportedModel, options: Options, metrics: Metrics) -> None:
        self.version = version
        self.metadata = _metadata(options.model_name, version, model.signatures)
        self._signatures = {
            name: Signature(name, _tensors(definition.inputs), _tensors(definition.outputs))
            for name, definition in model.signatures.items()
            if not name.startswith("__saved_model_")  # These set the model up, and are not for callers.
        }
        self._model = model
        self._metrics = metrics
        self.batcher = Batcher(
            self._run,
            max_batch_size=options.max_batch_size,
            max_enqueued_batches=options.max_enqueued_batches,
            merge=options.enable_batching,
        )

    @classmethod
    async def load(cls, version: int, folder: str, options: Options, metrics: Metrics) -> Self:
        return cls(version, await asyncio.to_thread(_load_warm, folder, options), options, metrics)

    async def close(self) -> None:
        """Answer the requests that are in the queue, and then let the model go."""
        await self.batcher.drain()
        await asyncio.to_thread(self._model.close)
        del self._model  # A request that is still writing its reply must not keep the graph alive.

    def signature(self, name: str) -> Signature:
        if name not in self._signatures:
            raise RestError(
                f'Serving signature name: "{name}" not found in signature def. '
                f"The model has {sorted(self._signatures)}."
            )
        return self._signatures[name]

    def _run(self, signature_name: str, inputs: Arrays) -> Arrays:
        started = time.perf_counter()
        try:
            outputs = self._model.run(signature_name, inputs)
        except Exception as error:
            code = _CODES.get(type(error), Code.INTERNAL)
            if code is Code.INTERNAL:  # Only the type is logged, since the message may quote a request.
                logger.error("Version %d failed with %s.", self.version, type(error).__name__)
            raise RestError(getattr(error, "message", None) or repr(error), code) from None
        self._metrics.runtime_latency.observe((time.perf_counter() - started) * 1e6)
        self._metrics.batch_rows.observe(row_count(inputs) or 1)
        return outputs


def _load_warm(folder: str, options: Options) -> ExportedModel:
    # ExportedModel would also take a folder of versions, which a version must not be.
    if not has_graph(folder):
        raise FileNotFoundError(f"{folder} has no saved_model.pb.")
    model = ExportedModel(
        folder,
        intra_op_threads=options.tensorflow_intra_op_parallelism,
        inter_op_threads=options.tensorflow_inter_op_parallelism,
    )
    try:
        for signature_name, inputs in read_warmup(model.local_folder) if options.enable_model_warmup else ():
            model.run(signature_name, inputs)
    except BaseException:
        model.close()
        raise
    return model


def _tensors(definitions: Mapping[str, Any]) -> dict[str, Tensor]:
    tensors = {}
    for name, definition in definitions.items():
        shape = tf.TensorShape(definition.tensor_shape)
        # A sparse or ragged tensor has no name to be fed or fetched by.
        dtype = tf.as_dtype(definition.dtype).name if definition.name else "a composite tensor"
        tensors[name] = Tensor(dtype, None if shape.rank is None else tuple(shape.as_list()))
    return tensors


def _metadata(model_name: str, version: int, definitions: Mapping[str, Any]) -> dict[str, Any]:
    signatures = {
        name: MessageToDict(
            definition, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )
        for name, definition in definitions.items()
    }
    return {
        "model_spec": {"name": model_name, "signature_name": "", "version": str(version)},
        "metadata": {"signature_def": {"signature_def": signatures}},  # The stock server doubles the key.
    }
