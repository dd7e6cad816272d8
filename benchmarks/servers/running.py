"""Our server or the baseline as a process on loopback."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.measure import PYTHON


class Running:
    def __init__(self, process: psutil.Popen, port: int, http: httpx.Client) -> None:
        self.process = process
        self.port = port
        self._http = http
        self._model_url = f"http://127.0.0.1:{port}/v1/models/emojify"
        self.url = f"{self._model_url}:predict"

    def post(self, body: str) -> tuple[int, float]:
        """The reply's status, and the milliseconds that it took."""
        started = time.perf_counter()
        status = self._http.post(self.url, content=body).status_code
        return status, 1000 * (time.perf_counter() - started)

    def metric(self, name: str) -> float:
        lines = self._http.get(
            f"http://127.0.0.1:{self.port}/monitoring/prometheus/metrics"
        ).text.splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(name + "{"))

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def wait_for_states(self, wanted: dict[int, str]) -> None:
        def reached() -> bool:
            rows = self._http.get(self._model_url).json()["model_version_status"]
            return wanted.items() <= {int(row["version"]): row["state"] for row in rows}.items()

        self.wait_until(reached)

    def wait_until(self, condition: Callable[[], bool], seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.process.args} has ended or is stuck.")
            time.sleep(0.1)


@contextmanager
def _running(*arguments: object, checkout: Path | None = None) -> Iterator[Running]:
    """The port is added as the last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [PYTHON, "-m", *map(str, arguments), str(port)]
    with (
        psutil.Popen(command, cwd=checkout) as process,
        # A pool with limits closes connections that other threads are about to use.
        httpx.Client(timeout=60, trust_env=False, limits=httpx.Limits(keepalive_expiry=None)) as http,
    ):
        try:
            server = Running(process, port, http)
            server.wait_until(listens)
            yield server
        finally:
            if process.poll() is None:
                process.terminate()


def ours(base_path: Path, checkout: Path | None = None) -> AbstractContextManager[Running]:
    """`checkout` is a folder with another commit's code."""
    return _running("serving", "--model_base_path", base_path, "--rest_api_port", checkout=checkout)


def on_runtime(base_path: Path, runtime: str) -> AbstractContextManager[Running]:
    return _running("serving", "--model_base_path", base_path, "--runtime", runtime, "--rest_api_port")


def baseline(version_folder: Path) -> AbstractContextManager[Running]:
    return _running("benchmarks.servers.baseline", version_folder)
