"""Timing a whole command, and printing the figures."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.table import Table

from preprocessing.console import stdout

PYTHON = sys.executable
EMOJIFY = (PYTHON, "-m", "trainer.task")


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    stdout: str


def measure(command: Sequence[object], **options: Any) -> Measured:
    """Run `command` to its end. The peak is the resident size of its largest process.

    Linux starts a child's peak at its parent's size, so call this from a small process.
    """
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], **{"stdout": output, **options})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Measured(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output.read().decode()
        )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    stdout.width = 200
    stdout.print(table)
