"""Doing work on another core while this process imports, which threads cannot do in Python."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from preprocessing.errors import UserError

_PR_SET_PDEATHSIG = 1


@contextmanager
def head_start(work: Callable[[], None]) -> Iterator[None]:
    """Run `work` in a copy of this process during the block, and wait for it. Its `UserError` is raised here.

    The work must leave its results in files, and the caller must go on to do whatever it finds undone: where
    a fork is not safe, or the copy fails in another way, nothing is said.
    """
    if sys.platform != "linux" or threading.active_count() > 1 or "tensorflow" in sys.modules:
        yield
        return
    receiver, sender = multiprocessing.Pipe(duplex=False)
    copy = multiprocessing.get_context("fork").Process(target=_run, args=(work, sender, os.getpid()))
    copy.start()
    sender.close()
    try:
        yield
        with suppress(EOFError):
            if mistake := receiver.recv():
                raise UserError(mistake)
    finally:
        copy.kill()
        copy.join()
        receiver.close()


def _run(work: Callable[[], None], sender: Connection, parent: int) -> None:
    # The copy holds the parent's locks, so it must not outlive a parent that is killed.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    mistake = None
    with suppress(Exception):
        try:
            if os.getppid() == parent:
                work()
        except UserError as error:
            mistake = str(error)
    sender.send(mistake)
