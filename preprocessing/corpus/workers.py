"""Processes that call functions for this one, since pure Python uses one core at a time.

Each is a fresh interpreter. A fork is not safe once TensorFlow runs, and `multiprocessing` would run the
user's script again. Each ends when its pipe closes, so none outlives a parent that was killed, as loky's do.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from preprocessing.errors import UserError, named

Result = TypeVar("Result")


class Workers:
    """Up to `count` processes, which start when they are needed and end with the `with` block."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)  # Each waits for one process.
        self._all: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._all:
            process.kill()
        self._threads.shutdown()
        for process in self._all:
            with suppress(BrokenPipeError), process:  # This closes its pipes, and waits.
                process.kill()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """`function` must be importable."""
        return self._threads.submit(self._call, function, arguments)

    def _call(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        try:
            process = self._idle.pop()
        except IndexError:
            process = self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            process.kill()
            raise UserError(
                f"A process that was reading the corpus ended with status {process.wait()}, "
                f"perhaps for lack of memory. Lower {named('threads')}."
            ) from None
        self._idle.append(process)
        if error:
            raise error
        return result

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            process_group=0,  # Ctrl-C is for the parent.
        )
        self._all.append(process)
        return process


def work() -> None:
    """A worker's life, which the EOFError of a closed pipe ends."""
    answer: tuple[Any, Exception | None]
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = function(*arguments), None
        except Exception as error:
            answer = None, error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
