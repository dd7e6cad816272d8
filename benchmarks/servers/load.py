"""Load from wrk, on one thread."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path


@dataclass
class Load:
    """`refused` counts replies with an error status, and `dropped` the requests that got no reply."""

    seconds: float = 0
    replies: int = 0
    refused: int = 0
    dropped: int = 0
    p50_ms: float = 0
    p99_ms: float = 0

    @property
    def answered_per_second(self) -> float:
        return (self.replies - self.refused) / self.seconds

    @property
    def failed(self) -> int:
        return self.refused + self.dropped


def bodies_of(sentences: Sequence[str], rows: int = 1) -> list[str]:
    """Predict requests of `rows` sentences each, which use all of `sentences`."""
    endless = cycle(sentences)
    return [json.dumps({"instances": list(islice(endless, rows))}) for _ in range(0, len(sentences), rows)]


@contextmanager
def under_load(url: str, bodies: Sequence[str], connections: int, pause_ms: float = 0) -> Iterator[Load]:
    """Post `bodies` until the block ends, when the figures are filled in. `pause_ms` is a mean."""
    script = Path(__file__).with_suffix(".lua")
    command = ["wrk", "-t1", f"-c{connections}", "-d1h", "--timeout=30s", f"--script={script}", url]
    with tempfile.NamedTemporaryFile("w") as file:
        print(*bodies, sep="\n", file=file, flush=True)
        environment = os.environ | {"BODIES": file.name, "PAUSE_MS": str(round(pause_ms))}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as wrk:
            try:
                yield (load := Load())
            finally:
                wrk.send_signal(signal.SIGINT)
            vars(load).update(json.loads(wrk.communicate()[0].splitlines()[-1]))


def run_load(url: str, bodies: Sequence[str], connections: int, seconds: float) -> Load:
    with under_load(url, bodies, connections) as load:
        time.sleep(seconds)
    return load
