"""Our server under load from wrk: speed beside a plain ASGI handler, fairness, swaps, overload and limits.

python -m benchmarks.serving saved_models/emojify/1 trainer/data/sample-test.csv
"""

import json
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal
from urllib.parse import urlsplit

import cyclopts
import numpy as np
import psutil

from benchmarks.measure import print_table
from benchmarks.servers.load import bodies_of, run_load, under_load
from benchmarks.servers.running import Running, baseline, ours
from benchmarks.servers.stalling import stalled_clients
from preprocessing.tables import read_texts
from serving.server.options import Options

Part = Literal["speed", "fairness", "stalls", "swaps", "overload", "limits"]

CONNECTIONS = 64
# A shared machine's speed drifts by the second, so turns are short. These are rounds, and seconds a turn.
TURNS = {CONNECTIONS: (9, 2.0), 1: (40, 0.25)}
STALLED_CLIENTS = 500
SWAPS = 20
OVERLOAD = 10
OVERLOAD_ROWS = 100
OVERLOAD_CONNECTIONS = 512
MEMORY_CAP = 2 * 10**9
_ANSWER_COLUMNS = ["One-row requests answered", "p50 ms", "p99 ms", "Slowest ms"]


@dataclass(frozen=True)
class Setting:
    version: Path
    base_path: Path
    sentences: list[str]
    earlier: Path | None

    def prose(self, size: int) -> str:
        """Text of `size` bytes, none of which JSON escapes."""
        plain = " ".join(text for text in self.sentences if json.dumps(text) == f'"{text}"')
        return (plain * (size // len(plain) + 1))[:size]

    def largest_request(self) -> str:
        """The most rows, filling the body."""
        size, rows = Options().max_request_bytes, Options().max_batch_size
        prose, width = self.prose(size), size // rows - 5
        return json.dumps({"instances": [prose[row * width :][:width] for row in range(rows)]})

    def longest_sentence(self) -> str:
        return json.dumps({"instances": [self.prose(Options().max_request_bytes - 100)]})

    def add_version(self, number: int) -> Path:
        return shutil.copytree(self.version, self.base_path / "draft").rename(self.base_path / str(number))


def speed(server: Running, setting: Setting) -> None:
    """The servers take turns, and each figure is the median of the rounds."""
    bodies, rows = bodies_of(setting.sentences), []
    with ExitStack() as others:
        servers = {"baseline": others.enter_context(baseline(setting.version)), "ours": server}
        if setting.earlier:
            servers["earlier"] = others.enter_context(ours(setting.base_path, setting.earlier))
        for running in servers.values():
            running.post(bodies[0])
            run_load(running.url, bodies, CONNECTIONS, 1)
        for connections, (round_count, seconds) in TURNS.items():
            loads = defaultdict(list)
            for _ in range(round_count):
                for name, running in servers.items():
                    loads[name].append(run_load(running.url, bodies, connections, seconds))
                    running.post(bodies[0])  # Waits for the requests that wrk left behind.
            rates = {name: median(load.answered_per_second for load in loads[name]) for name in loads}
            rows += [
                [
                    connections,
                    name,
                    f"{rates[name]:,.0f}",
                    f"{rates[name] / rates['baseline']:.2f}",
                    f"{median(load.p50_ms for load in rounds):.2f}",
                    f"{median(load.p99_ms for load in rounds):.2f}",
                    sum(load.failed for load in rounds),
                ]
                for name, rounds in loads.items()
            ]
    print_table(["Connections", "Server", "Requests/s", "Ratio", "p50 ms", "p99 ms", "Failed"], rows)


def fairness(server: Running, setting: Setting, seconds: float = 30) -> None:
    """One caller asks for one row at a time, while others keep sending large requests."""
    (sentence,) = bodies_of(setting.sentences[:1])
    crowds = {
        "8 clients, the largest request": (8, setting.largest_request()),
        "30 clients, 1,000 sentences": (30, bodies_of(setting.sentences, 1000)[0]),
    }
    table = [["None", "", "", *_answers([server.post(sentence) for _ in range(200)])]]
    for name, (clients, body) in crowds.items():
        server.wait_until(lambda: server.metric("emojify_body_bytes") == 0)
        alone = median(server.post(body)[1] for _ in range(3))
        with under_load(server.url, [body], clients) as load:
            replies, end = [], time.monotonic() + seconds
            while time.monotonic() < end:
                replies.append(server.post(sentence))
                time.sleep(0.02)
        table.append(
            [name, f"{alone:,.0f}", f"{load.replies - load.refused} of {load.replies}", *_answers(replies)]
        )
    print_table(["Load", "One alone, ms", "Answered", *_ANSWER_COLUMNS], table)


def stalls(server: Running, setting: Setting) -> None:
    """One caller asks for one row at a time, until the clients that stall have timed out and hold nothing."""
    (sentence,) = bodies_of(setting.sentences[:1])
    body = setting.longest_sentence()  # The reply repeats it.
    head = f"POST {urlsplit(server.url).path} HTTP/1.1\r\ncontent-length: {len(body)}\r\n\r\n"
    request = (head + body).encode()
    server.post(body)
    before = server.megabytes()

    def measure(data: bytes) -> list[str]:
        held, sizes, replies, started = [], [], [], time.monotonic()
        with stalled_clients(server.port, data, STALLED_CLIENTS):
            while (seconds := time.monotonic() - started) < Options().timeout_seconds or held[-1]:
                replies.append(server.post(sentence))
                held.append(server.metric("emojify_body_bytes"))
                sizes.append(server.megabytes())
                time.sleep(0.02)
            large = f"{server.post(body)[0]} after {seconds:.0f} s"
        return [f"{max(held) / 2**20:.0f}", f"{max(sizes) - before:.0f}", *_answers(replies), large]

    kinds = {"Never read": request, "Never end the body": request[:-1], "Never end the headers": request[:20]}
    print_table(
        ["Clients", "Most MiB held", f"Most MB over {before:.0f}", *_ANSWER_COLUMNS, "A large request"],
        [[name, *measure(data)] for name, data in kinds.items()],
    )


def _answers(replies: list[tuple[int, float]]) -> list[str]:
    statuses, times = zip(*replies, strict=True)
    percentiles = (f"{taken:.1f}" for taken in np.percentile(times, [50, 99, 100]))
    return [f"{statuses.count(200):,} of {len(statuses):,}", *percentiles]


def swaps(server: Running, setting: Setting) -> None:
    """A good version, a broken one and a rollback under load. Then the memory after each of many swaps."""
    with under_load(server.url, bodies_of(setting.sentences), CONNECTIONS) as load:
        good = setting.add_version(2)
        server.wait_for_states({2: "AVAILABLE", 1: "END"})
        broken = shutil.copytree(setting.version, setting.base_path / "draft")
        for weights in broken.glob("variables/*.data-*"):
            weights.write_bytes(b"cut short")
        broken.rename(setting.base_path / "3")
        server.wait_for_states({3: "END", 2: "AVAILABLE"})
        shutil.rmtree(good)
        server.wait_for_states({2: "END", 1: "AVAILABLE"})
    print_table(
        ["Requests across the swaps", "Failed", "p50 ms", "p99 ms"],
        [[f"{load.replies:,}", load.failed, f"{load.p50_ms:.1f}", f"{load.p99_ms:.1f}"]],
    )
    shutil.rmtree(setting.base_path / "3")
    sizes, serving = [server.megabytes()], 1
    for number in range(4, 4 + SWAPS):
        setting.add_version(number)
        server.wait_for_states({number: "AVAILABLE", serving: "END"})
        shutil.rmtree(setting.base_path / str(serving))
        sizes.append(server.megabytes())
        serving = number
    shown = [0, 1, *range(5, SWAPS + 1, 5)]
    print_table(["Swaps", *map(str, shown)], [["Resident MB", *(f"{sizes[swap]:.0f}" for swap in shown)]])


def overload(server: Running, setting: Setting, seconds: float = 60) -> None:
    """wrk cannot time refusals apart from answers, so one more caller does."""
    bodies = bodies_of(setting.sentences, OVERLOAD_ROWS)
    (sentence,) = bodies_of(setting.sentences[:1])
    capacity = run_load(server.url, bodies, CONNECTIONS, 5).answered_per_second
    time.sleep(2)  # The requests that wrk left in the queue.
    before = median(server.post(sentence)[1] for _ in range(100))
    # A connection also waits for its replies, so the pause aims above the target.
    pause_ms = 1000 * OVERLOAD_CONNECTIONS / (1.5 * OVERLOAD * capacity)
    times, sizes = defaultdict(list), []
    with under_load(server.url, bodies, OVERLOAD_CONNECTIONS, pause_ms) as load:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            status, milliseconds = server.post(bodies[0])
            times[status].append(milliseconds)
            sizes.append(server.megabytes())
            time.sleep(0.02)
    after = [server.post(sentence) for _ in range(100)]
    peaks = [f"{part.max():.0f}" for part in np.array_split(sizes, 6)]
    offered = load.replies / load.seconds
    print_table(
        [f"Overload, {OVERLOAD_ROWS} sentences a request", "Measured"],
        [
            ["Requests/s that it can hold", f"{capacity:,.0f}"],
            ["Requests/s offered", f"{offered:,.0f} ({offered / capacity:.1f} times)"],
            ["Requests/s answered", f"{load.answered_per_second:,.0f}"],
            ["Requests with no reply", load.dropped],
            *(
                [f"Status {status}: p50, p99 ms", "{:.1f}, {:.1f}".format(*np.percentile(taken, [50, 99]))]
                for status, taken in sorted(times.items())
            ),
            ["Most resident MB in each sixth of the run", ", ".join(peaks)],
            ["Next 100 requests: answered", sum(status == 200 for status, _ in after)],
            ["The first of them, ms", f"{after[0][1]:.0f}"],
            ["Their p50 ms, and before", f"{median(taken for _, taken in after):.1f}, {before:.1f}"],
        ],
    )


def limits(server: Running, setting: Setting) -> None:
    """Requests at and over each default limit, many at once, with a cap on the server's data segment."""
    server.process.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    cases = {
        "A body of 10 times the limit": json.dumps(
            {"instances": [setting.prose(10 * Options().max_request_bytes)]}
        ),
        "One sentence that fills the body": setting.longest_sentence(),
        "The most rows, filling the body": setting.largest_request(),
        "A million rows": '{"instances":[' + ",".join(['""'] * 10**6) + "]}",
        "A million empty lists": '{"instances":[' + ",".join(["[]"] * 10**6) + "]}",
        "A million levels of nesting": '{"instances":' + "[" * 10**6,
    }
    table = []
    with ThreadPoolExecutor(32) as callers:
        for name, body in cases.items():
            status, milliseconds = server.post(body)
            statuses = Counter(status for status, _ in callers.map(server.post, [body] * 32))
            together = ", ".join(f"{count} × {status}" for status, count in sorted(statuses.items()))
            table.append([name, status, f"{milliseconds:,.0f}", together, f"{server.peak_megabytes():,.0f}"])
    print_table(["Request", "Status alone", "ms", "32 at once", "Peak resident MB so far"], table)


PARTS = {
    "speed": speed,
    "fairness": fairness,
    "stalls": stalls,
    "swaps": swaps,
    "overload": overload,
    "limits": limits,
}


def main(
    version: Path, sentences: Path, *, only: list[Part] | None = None, earlier: Path | None = None
) -> None:
    """Measure the server, which is started afresh for each part.

    Args:
        version: One version of an export.
        sentences: A file of sentences to send.
        only: A part to run. The default is all of them.
        earlier: A checkout of another commit, whose server takes turns with this one's in the part `speed`.
    """
    texts = list(read_texts(sentences))
    for part in only or PARTS:
        with tempfile.TemporaryDirectory() as base_path:
            setting = Setting(version, Path(base_path), texts, earlier)
            setting.add_version(1)
            with ours(setting.base_path) as server:
                PARTS[part](server, setting)


if __name__ == "__main__":
    cyclopts.run(main)
