"""A queue in front of a model, and the thread that works through it.

There is no batching timer. The thread takes what is waiting when it comes free, so a lone request starts at
once, and batches grow with the load. A large request runs a slice at a time. Turns go to the oldest request
and to the one with the least left to do, alternately, so neither the large nor the small can starve.
"""

import asyncio
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, cycle, pairwise

from serving.server.errors import Code, RestError
from serving.server.slices import Slice, can_join, cut, fits, rows_of, stack, whole
from serving.server.tensor_specs import Arrays, Signature, row_count

Run = Callable[[str, Arrays], Arrays]
Outcome = Arrays | Exception


@dataclass(eq=False, slots=True)
class _Job:
    signature_name: str
    request: Slice
    slices: list[Slice]
    kind: Hashable | None  # Jobs of one kind can be stacked and cut. One with no kind runs as it came.
    answer: asyncio.Future[Outcome]
    outputs: list[Arrays] = field(default_factory=list)  # Those of the slices that have run.

    @property
    def next_slice(self) -> Slice:
        return self.slices[len(self.outputs)]

    def work_left(self) -> tuple[int, int]:
        return len(self.slices) - len(self.outputs), self.next_slice.text_bytes


class Batcher:
    """Call `submit` and `drain` on the event loop."""

    def __init__(self, run: Run, *, max_waiting_rows: int, merge: bool) -> None:
        self._run = run
        self._max_waiting_rows = max_waiting_rows
        self._merge = merge
        self._waiting: dict[_Job, int] = {}  # Oldest first, each with its rows that have yet to start.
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

    def submit(self, signature: Signature, inputs: Arrays) -> asyncio.Future[Outcome]:
        """Join the queue. Cancelling the future drops whatever of the request has not yet run."""
        request = whole(inputs)
        self.check_room(request.rows)
        kind: Hashable | None = None
        if self._merge and signature.batchable and row_count(inputs):
            kind = (signature.name, *(inputs[name].shape[1:] for name in signature.inputs))
        job = _Job(
            signature.name, request, cut(request) if kind else [request], kind, self._loop.create_future()
        )
        with self._changed:
            self._waiting[job] = request.rows
            self.waiting_rows += request.rows
            self._changed.notify()
        return job.answer

    async def drain(self) -> None:
        """Answer all that is waiting, and end the thread."""
        with self._changed:
            self._draining = True
            self._changed.notify()
        await asyncio.to_thread(self._thread.join)

    def _work(self) -> None:
        for oldest_first in cycle([True, False]):
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._draining)
                if not self._waiting:
                    return
            self._take_turn(oldest_first)

    def _take_turn(self, oldest_first: bool) -> None:
        with self._changed:
            batch = self._next_batch(oldest_first)
        answers = {}
        for job, outcome in zip(batch, self._outcomes(batch), strict=True):
            if (answer := self._answer(job, outcome)) is not None:
                answers[job] = answer
        if answers:
            with self._changed:
                self._remove(list(answers))
            self._loop.call_soon_threadsafe(_deliver, answers)

    def _remove(self, jobs: list[_Job]) -> None:
        self.waiting_rows -= sum(self._waiting.pop(job) for job in jobs)

    def _next_batch(self, oldest_first: bool) -> list[_Job]:
        """The job whose turn it is, and those of its kind whose next slices fit with its own."""
        self._remove([job for job in self._waiting if job.answer.cancelled()])
        batch: list[_Job] = []
        rows = text_bytes = 0
        for job in self._waiting if oldest_first else sorted(self._waiting, key=_Job.work_left):
            part = job.next_slice
            if batch and (job.kind is None or job.kind != batch[0].kind):
                continue
            if batch and not fits(rows + part.rows, text_bytes + part.text_bytes):
                break
            batch.append(job)
            rows += part.rows
            text_bytes += part.text_bytes
            self._waiting[job] -= part.rows
        self.waiting_rows -= rows
        return batch

    def _outcomes(self, batch: Sequence[_Job]) -> list[Outcome]:
        """Halve a batch that fails until the fault stands alone, so that no caller fails another."""
        if not batch:
            return []
        try:
            return list(self._run_together(batch[0].signature_name, [job.next_slice for job in batch]))
        except Exception as error:
            if len(batch) == 1:
                return [error]
        half = len(batch) // 2
        return self._outcomes(batch[:half]) + self._outcomes(batch[half:])

    def _run_together(self, signature_name: str, slices: Sequence[Slice]) -> list[Arrays]:
        if len(slices) == 1:
            return [self._run(signature_name, slices[0].inputs)]
        outputs = self._run(signature_name, stack([part.inputs for part in slices]))
        bounds = list(accumulate((part.rows for part in slices), initial=0))
        if row_count(outputs) != bounds[-1]:
            raise ValueError("The outputs cannot be shared out by rows.")
        return [rows_of(outputs, start, end) for start, end in pairwise(bounds)]

    def _answer(self, job: _Job, outcome: Outcome) -> Outcome | None:
        """Record the outcome of the job's next slice. The result is None while the job has more."""
        if isinstance(outcome, Exception) or len(job.slices) == 1:
            return outcome
        job.outputs.append(outcome)
        if len(job.outputs) < len(job.slices):
            return None
        try:
            if can_join(job.slices, job.outputs):
                return stack(job.outputs)
            return self._run(job.signature_name, job.request.inputs)
        except Exception as error:
            return error


def _deliver(answers: dict[_Job, Outcome]) -> None:
    for job, outcome in answers.items():
        if not job.answer.cancelled():
            job.answer.set_result(outcome)
