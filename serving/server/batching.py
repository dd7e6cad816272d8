"""The queue in front of a model, and the one thread that runs it.

There is no batching timer. The thread takes whatever is waiting when it comes free, so a lone request
starts at once, and batches grow with the load.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from serving.server.errors import Code, RestError
from serving.server.pieces import run_in_pieces
from serving.server.tensor_specs import Arrays, Signature, row_count

Run = Callable[[str, Arrays], Arrays]
Outcome = Arrays | Exception


@dataclass(frozen=True, slots=True)
class _Job:
    signature_name: str
    inputs: Arrays
    rows: int
    kind: Hashable | None  # Jobs of one kind can be stacked and cut. One with no kind runs as it came.
    answer: asyncio.Future[Outcome]


class Batcher:
    """Call `submit` and `drain` on the event loop."""

    def __init__(self, run: Run, *, max_batch_size: int, max_enqueued_batches: int, merge: bool) -> None:
        self._run = run
        self._max_batch_size = max_batch_size
        self._max_waiting_rows = max_batch_size * max_enqueued_batches
        self._merge = merge
        self._waiting: deque[_Job] = deque()
        self.waiting_rows = 0
        self._draining = False
        self._changed = threading.Condition()
        self._loop = asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._work, name="model", daemon=True)
        self._thread.start()

    def check_room(self, rows: int = 1) -> None:
        if self.waiting_rows + rows > self._max_waiting_rows:
            raise RestError(
                f"The server is busy: its queue of {self._max_waiting_rows:,} rows is full "
                "(--max_enqueued_batches). Try again shortly.",
                Code.UNAVAILABLE,
            )

    async def submit(self, signature: Signature, inputs: Arrays) -> Arrays:
        """Wait for the model's outputs. A job that is cancelled while it waits is never run."""
        rows = row_count(inputs)
        kind: Hashable | None = None
        if rows and self._merge and signature.batchable:
            kind = (signature.name, *(inputs[name].shape[1:] for name in signature.inputs))
        job = _Job(signature.name, inputs, rows or 1, kind, self._loop.create_future())
        with self._changed:
            self.check_room(job.rows)
            self._waiting.append(job)
            self.waiting_rows += job.rows
            self._changed.notify()
        outcome = await job.answer
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def drain(self) -> None:
        """Answer all that is waiting, and end the thread."""
        with self._changed:
            self._draining = True
            self._changed.notify()
        await asyncio.to_thread(self._thread.join)

    def _work(self) -> None:
        while batch := self._next_batch():
            if wanted := [job for job in batch if not job.answer.cancelled()]:
                self._loop.call_soon_threadsafe(_deliver, wanted, self._outcomes(wanted))

    def _next_batch(self) -> list[_Job]:
        """The oldest job, and those of its kind that fit with it. Others keep their places."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._draining)
            if not self._waiting:
                return []
            batch = [self._waiting.popleft()]
            rows = batch[0].rows
            passed_over: list[_Job] = []
            while batch[0].kind and self._waiting and len(passed_over) < self._max_batch_size:
                if rows + self._waiting[0].rows > self._max_batch_size:
                    break
                job = self._waiting.popleft()
                if job.kind == batch[0].kind:
                    batch.append(job)
                    rows += job.rows
                else:
                    passed_over.append(job)
            self._waiting.extendleft(reversed(passed_over))
            self.waiting_rows -= rows
            return batch

    def _outcomes(self, batch: Sequence[_Job]) -> list[Outcome]:
        """Halve a batch that fails until the fault stands alone, so that no caller fails another."""
        try:
            return list(self._run_together(batch))
        except Exception as error:
            if len(batch) == 1:
                return [error]
        half = len(batch) // 2
        return self._outcomes(batch[:half]) + self._outcomes(batch[half:])

    def _run_together(self, batch: Sequence[_Job]) -> list[Arrays]:
        first = batch[0]
        run = partial(self._run, first.signature_name)
        if len(batch) == 1:
            return [run_in_pieces(run, first.inputs) if first.kind else run(first.inputs)]
        stacked = {name: np.concatenate([job.inputs[name] for job in batch]) for name in first.inputs}
        outputs = run_in_pieces(run, stacked)
        if row_count(outputs) != row_count(stacked):
            raise ValueError("The outputs cannot be shared out by rows.")
        shares, start = [], 0
        for job in batch:
            shares.append({name: array[start : start + job.rows] for name, array in outputs.items()})
            start += job.rows
        return shares


def _deliver(batch: Sequence[_Job], outcomes: Sequence[Outcome]) -> None:
    for job, outcome in zip(batch, outcomes, strict=True):
        if not job.answer.cancelled():
            job.answer.set_result(outcome)
