"""How `embed` spends its time, and how it does with less memory, more text, more workers and kills."""

import filecmp
import json
import random
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from pathlib import Path
from typing import Literal, get_args

from cyclopts import App, Parameter

from benchmarks.embedding import COLUMNS, OURS, PEER_SETTINGS, Run, figures, run_embed, warm_up
from benchmarks.measure import PYTHON, measure, print_table

Part = Literal["stages", "memory", "workers", "dims", "kills"]
GLOVE = PEER_SETTINGS["glove"]
app = App(default_parameter=Parameter(consume_multiple=True))


@dataclass
class Bench:
    corpus: Path
    word_tests: Path
    folder: Path

    def embed(self, *flags: object, corpus: Path | None = None, threads: int = 2, **options: object) -> Run:
        job = Path(tempfile.mkdtemp(dir=self.folder))
        return run_embed(job, "--corpus", corpus or self.corpus, "--threads", threads, *flags, **options)

    @cached_property
    def glove(self) -> Run:
        warm_up(self.corpus, GLOVE, self.folder)
        return self.embed(*GLOVE)

    @cached_property
    def tiny(self) -> Run:
        """A run on a few lines, which costs what the idle process does."""
        return self.embed(*GLOVE, "--epochs", 1, corpus=self.folder / "start.txt")

    def stages(self) -> None:
        run = self.glove
        cold = self.embed(
            *GLOVE,
            "--epochs",
            1,
            corpus=self.folder / "start.txt",
            NUMBA_CACHE_DIR=str(self.folder / "numba"),
        )
        seconds = {
            "Start-up and reading": run.when("tokens"),
            "Counting and tiling": run.when("co-occurrence") - run.when("tokens"),
            "15 epochs": run.when("epoch 15/") - run.when("co-occurrence"),
            "Writing and exit": run.measured.seconds - run.when("epoch 15/"),
            "The whole": run.measured.seconds,
            "The whole, on a few lines": self.tiny.measured.seconds,
            "Compiling, on the first run": cold.measured.seconds - self.tiny.measured.seconds,
        }
        print_table(["Stage", "Seconds"], [[stage, f"{value:.2f}"] for stage, value in seconds.items()])

    def memory(self) -> None:
        free, idle, large = self.glove, self.tiny, self.folder / "large.txt"
        capped = self.embed(*GLOVE, "--memory", "1G")
        measure([PYTHON, "-m", "benchmarks.grow_corpus", self.corpus, large])
        tenfold = self.embed(*GLOVE, "--memory", "2G", "--epochs", 2, corpus=large)
        rows = []
        for name, run in {"No cap": free, "1G": capped, "Ten times, 2G, two epochs": tenfold}.items():
            tokens, cells = run.number("tokens"), run.number("co-occurrence")
            sizes = (f"{number:,}" for number in (tokens, run.number("words"), cells))
            costs = f"{run.when('co-occurrence'):.1f}", f"{1e9 * run.epoch_seconds / cells:.1f}"
            rows.append([name, *sizes, f"{run.measured.seconds:.1f}", run.measured.peak_bytes >> 20, *costs])
        print_table(
            ["Run", "Tokens", "Words", "Entries", "Seconds", "Peak MiB", "Until training", "ns an entry"],
            rows,
        )
        same = filecmp.cmp(free.vectors, capped.vectors, shallow=False)
        print(f"The idle process: {idle.measured.peak_bytes >> 20} MiB. The same bytes with 1G: {same}")

    def workers(self) -> None:
        """Each layout runs three times, in turns, and its median run counts."""
        layouts = {
            "one thread": lambda flags: self.embed(*flags, threads=1, core=0),
            "two threads": lambda flags: self.embed(*flags),
            "two workers": self._two_workers,
        }
        rows = []
        for model in ("glove", "skipgram"):
            warm_up(self.corpus, PEER_SETTINGS[model], self.folder)
            turns = [[run(PEER_SETTINGS[model]) for run in layouts.values()] for _ in range(3)]
            medians = [
                sorted(runs, key=lambda run: run.training_seconds)[1] for runs in zip(*turns, strict=True)
            ]
            for name, run in zip(layouts, medians, strict=True):
                speed = (
                    f"{run.training_seconds:.1f}",
                    f"{medians[0].training_seconds / run.training_seconds:.2f}",
                )
                rows.append([model, name, *speed, *figures(run.measured, run.vectors, self.word_tests)])
        print_table(["Model", "Layout", "Training seconds", "Times as fast", *COLUMNS], rows)

    def _two_workers(self, flags: tuple[str, ...]) -> Run:
        with ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]}
        tasks = [json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}}) for n in range(2)]
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(self.embed, *flags, threads=1, core=n, TF_CONFIG=tasks[n]) for n in range(2)]
        chief, _ = (run.result() for run in runs)
        return chief

    def dims(self) -> None:
        rows = []
        for model, dim in product(("glove", "skipgram"), (50, 100, 300)):
            run = self.embed("--model", model, "--dim", dim, "--epochs", 2)
            rows.append([model, dim, f"{run.epoch_seconds:.2f}", run.measured.peak_bytes >> 20])
        print_table(["Model", "Dimensions", "Epoch seconds", "Peak MiB"], rows)

    def kills(self) -> None:
        """SIGKILL at random moments. Whenever a job gets to its end, it is checked and another begins."""
        moments, kills, same = random.Random(0), 0, []
        for number in count():
            job = self.folder / f"killed-{number}"
            command = [*OURS, "--corpus", str(self.corpus), *GLOVE, "--job-dir", str(job)]
            while True:
                patience = moments.uniform(0.15, 0.5) * self.glove.measured.seconds if kills < 20 else None
                with suppress(subprocess.TimeoutExpired):
                    subprocess.run(command, timeout=patience, capture_output=True, check=True)
                    break
                kills += 1
            same.append(filecmp.cmp(job / "vectors.bin", self.glove.vectors, shallow=False))
            if kills == 20:
                break
        print(
            f"{kills} kills over {len(same)} jobs, of which {sum(same)} ended with the unbroken run's bytes"
        )


@app.default
def main(corpus: Path, word_tests: Path, *, only: tuple[Part, ...] = get_args(Part)) -> None:
    """Print a table for each part. The arguments are those of benchmarks.embed."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(corpus, word_tests, Path(scratch))
        for part in only:
            getattr(bench, part)()


if __name__ == "__main__":
    app()
