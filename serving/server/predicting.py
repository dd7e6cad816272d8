"""A predict request, from its body to its reply."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import NamedTuple

from serving.server.batching import Outcome
from serving.server.codec import decode_inputs, encode_reply, parse_request
from serving.server.errors import Code, RestError
from serving.server.memory import SMALL_BYTES, Claim
from serving.server.options import Options
from serving.server.servable import Servable
from serving.server.tensor_specs import Signature, row_count
from serving.server.watcher import Watcher

SMALL_ROWS = 16


class _Queued(NamedTuple):
    answer: asyncio.Future[Outcome]
    signature: Signature
    in_rows: bool


class Predictor:
    def __init__(self, options: Options, watcher: Watcher) -> None:
        self._options = options
        self._watcher = watcher
        self._large_json = asyncio.Lock()

    async def predict(self, body: bytearray, claim: Claim, find_servable: Callable[[], Servable]) -> bytes:
        """The reply, whose size `claim` then holds. The body is emptied."""
        seconds = self._options.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                async with self._turn(claim):
                    queued = self._submit(body, find_servable)
                outputs = await queued.answer
        except TimeoutError:
            message = f"The model did not answer within {seconds:g} s (--rest_api_timeout_in_ms)."
            raise RestError(message, Code.DEADLINE_EXCEEDED) from None
        if isinstance(outputs, Exception):
            raise outputs
        claim.resize(max(claim.size, sum(array.nbytes for array in outputs.values())))
        async with self._turn(claim):
            reply = encode_reply(outputs, queued.signature, queued.in_rows)
        claim.resize(len(reply))
        return reply

    def _submit(self, body: bytearray, find_servable: Callable[[], Servable]) -> _Queued:
        """This never yields, so no swap comes between choosing a version and joining its queue.

        The parsed JSON can be many times the body's size, and lives only as long as this call.
        """
        is_small = len(body) <= SMALL_BYTES
        if self._watcher.current and not is_small:
            self._watcher.current.large_requests.check_room()  # Under overload, refusing must cost little.
        request = parse_request(body)
        body.clear()
        servable = find_servable()
        signature = servable.signature(request.signature_name)
        inputs = decode_inputs(request, signature, self._options.max_batch_size)
        is_small = is_small and (row_count(inputs) or 1) <= SMALL_ROWS
        queue = servable.small_requests if is_small else servable.large_requests
        return _Queued(queue.submit(signature, inputs), signature, request.in_rows)

    def _turn(self, claim: Claim) -> AbstractAsyncContextManager[None]:
        return self._large_turn() if claim.size > SMALL_BYTES else nullcontext()

    @asynccontextmanager
    async def _large_turn(self) -> AsyncIterator[None]:
        """JSON holds the interpreter's lock, so no thread can take it off the event loop.

        Instead each large document is followed by a pause as long, which leaves half the time to the small.
        """
        await self._large_json.acquire()
        started = time.thread_time()
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(time.thread_time() - started, self._large_json.release)
