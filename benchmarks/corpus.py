"""Reading a corpus into token ids: each tokeniser, phrases, and a dump on one core and on all.

python -m benchmarks.corpus --cut wiki-en.tok --raw wiki-en.txt --dump enwiki.xml
"""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import cyclopts

from benchmarks.measure import print_table
from preprocessing.resources import Resources
from trainer.configs.embed import GloveConfig
from trainer.embedding.corpus import Corpus

REPEATS = 3


def seconds(path: Path, threads: int, **settings: Any) -> float:
    """From the file's digest to the vocabulary's ids on disk."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        Corpus([str(path)], Path(folder), Resources.of(threads)).tokens(GloveConfig(**settings))
        return time.perf_counter() - started


def row(name: str, path: Path, threads: int = 1, **settings: Any) -> list[object]:
    seconds(path, threads, **settings)  # This run imports the libraries and loads the kernels.
    taken, megabytes = (
        median(seconds(path, threads, **settings) for _ in range(REPEATS)),
        path.stat().st_size / 1e6,
    )
    return [name, threads, f"{megabytes:,.0f} MB", f"{taken:.2f} s", f"{megabytes / taken:,.1f} MB/s"]


def main(*, cut: Path | None = None, raw: Path | None = None, dump: Path | None = None) -> None:
    """Print the median time of three reads of each corpus that is given. None should be compressed.

    Args:
        cut: Text that is already cut into words.
        raw: Text as it was written.
        dump: MediaWiki XML, of 20 MB or more, since its start is always read on one core.
    """
    rows = []
    if cut:
        rows.append(row("The whitespace tokeniser", cut, tokenizer="whitespace"))
    if raw:
        rows.append(row("The standard tokeniser", raw))
        rows.append(row("The standard tokeniser, with phrases", raw, phrases=True))
    if dump:
        rows += [row("A MediaWiki dump", dump, threads) for threads in sorted({1, Resources.of().threads})]
    print_table(["Reading", "Cores", "File", "Time", "Speed"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
