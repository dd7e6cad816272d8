"""One version of the model, loaded and warm, with the queues in front of it."""

import asyncio
import logging
import time

from serving.server.batching import Batcher
from serving.server.errors import Code, RestError
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.runtimes import LoadedModel
from serving.server.tensor_specs import Arrays, Signature, row_count

logger = logging.getLogger(__name__)


class Servable:
    """Small requests have a queue and a thread of their own, so no large one keeps them out or waiting."""

    def __init__(self, version: int, model: LoadedModel, options: Options, metrics: Metrics) -> None:
        self.version = version
        self.signatures = model.signatures
        self.signature_defs = model.signature_defs
        self.card = model.card
        self._model = model
        self._metrics = metrics
        max_rows = options.max_batch_size * options.max_enqueued_batches
        self.small_requests = Batcher(self._run, max_waiting_rows=max_rows, merge=options.enable_batching)
        self.large_requests = Batcher(self._run, max_waiting_rows=max_rows, merge=options.enable_batching)

    @property
    def waiting_rows(self) -> int:
        return self.small_requests.waiting_rows + self.large_requests.waiting_rows

    async def close(self) -> None:
        """Answer the requests that are in the queues, and then let the model go."""
        await asyncio.gather(self.small_requests.drain(), self.large_requests.drain())
        await asyncio.to_thread(self._model.close)
        del self._model  # A request that is still writing its reply must not keep the graph alive.

    def signature(self, name: str) -> Signature:
        if name not in self.signatures:
            raise RestError(
                f'Serving signature name: "{name}" not found in signature def. '
                f"The model has {sorted(self.signatures)}."
            )
        return self.signatures[name]

    def _run(self, signature_name: str, inputs: Arrays) -> Arrays:
        started = time.perf_counter()
        try:
            outputs = self._model.run(signature_name, inputs)
        except RestError:
            raise
        except MemoryError as error:
            raise RestError(repr(error), Code.RESOURCE_EXHAUSTED) from None
        except Exception as error:
            # Only the type is logged, since the message may quote a request.
            logger.error("Version %d failed with %s.", self.version, type(error).__name__)
            raise RestError(getattr(error, "message", None) or repr(error), Code.INTERNAL) from None
        self._metrics.runtime_latency.observe((time.perf_counter() - started) * 1e6)
        self._metrics.batch_rows.observe(row_count(inputs) or 1)
        return outputs
