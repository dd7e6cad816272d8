"""What the benchmarks of `embed` share."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.measure import EMOJIFY, Measured, measure

OURS = (*EMOJIFY, "embed", "--tokenizer", "whitespace")
# The defaults are the peers' settings, but for the size of Stanford's demo.
PEER_SETTINGS = {
    "glove": ("--model", "glove", "--dim", "50"),
    "skipgram": ("--model", "skipgram"),
    "cbow": ("--model", "cbow"),
}
COLUMNS = ("Seconds", "Peak MB", "Analogy", "WordSim", "MEN")


def warm_up(
    corpus: Path, flags: Sequence[object], folder: Path, env: Mapping[str, str] | None = None
) -> None:
    """Fill Numba's cache by a run on the corpus's first lines."""
    start = folder / "start.txt"
    with corpus.open("rb") as lines:
        start.write_bytes(b"".join(islice(lines, 300)))
    measure([*OURS, "--corpus", start, *flags], cwd=folder, env=env)


def figures(measured: Measured, vectors: Path, word_tests: Path) -> list[str]:
    return [
        f"{measured.seconds:.1f}",
        f"{measured.peak_bytes / 1e6:,.0f}",
        *shown(quality(vectors, word_tests)),
    ]


def quality(vectors: Path, word_tests: Path) -> list[float]:
    """Analogy, WordSim and MEN. Another process scores them, so that this one stays small."""
    tests = ["--analogies", word_tests / "google-analogies.txt"]
    tests += ["--pairs", word_tests / "wordsim353.txt", word_tests / "men3000.txt"]
    printed = measure([*EMOJIFY, "evaluate", "--vectors", vectors, *tests]).stdout
    return list(map(float, re.findall(r"(-?\d\.\d+) on ", printed)))


def shown(scores: Iterable[float]) -> list[str]:
    analogy, *pairs = scores
    return [f"{100 * analogy:.1f}", *(f"{score:.3f}" for score in pairs)]


@dataclass(frozen=True)
class Run:
    """One `embed`, with each line of its log and the second at which that came."""

    measured: Measured
    log: list[tuple[float, str]]
    vectors: Path

    def when(self, text: str) -> float:
        return next(second for second, line in self.log if text in line)

    def number(self, noun: str) -> int:
        found = re.search(rf"([\d,]+) {noun}", "".join(line for _, line in self.log))
        return int(found[1].replace(",", ""))

    @property
    def epoch_lines(self) -> list[tuple[float, str]]:
        return [(second, line) for second, line in self.log if ", epoch " in line]

    @property
    def epoch_seconds(self) -> float:
        """The mean of all epochs but the first, which loads the kernel. It includes their checkpoints."""
        ends = [second for second, _ in self.epoch_lines]
        return (ends[-1] - ends[0]) / (len(ends) - 1)

    @property
    def training_seconds(self) -> float:
        """All epochs, with their checkpoints."""
        (first_end, first_line), (last_end, _) = self.epoch_lines[0], self.epoch_lines[-1]
        return last_end - first_end + float(re.search(r"\(([\d.]+) s\)", first_line)[1])


def run_embed(job: Path, *flags: object, core: int | None = None, **variables: str) -> Run:
    """Run `embed` in `job`, held to one `core` if that is given, with more environment `variables`."""
    command = [*(() if core is None else ("taskset", "--cpu-list", core)), *OURS, *flags, "--job-dir", job]
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as pool, os.fdopen(reading) as lines:
        started = time.perf_counter()
        log = pool.submit(lambda: [(time.perf_counter() - started, line) for line in lines])
        try:
            measured = measure(command, stderr=writing, env=os.environ | variables)
        except subprocess.CalledProcessError:
            measured = None
        os.close(writing)
        if measured is None:
            sys.exit("".join(line for _, line in log.result()))
        return Run(measured, log.result(), job / "vectors.bin")
