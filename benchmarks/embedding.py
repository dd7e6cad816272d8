"""What the benchmarks of `embed` share."""

import re
from collections.abc import Sequence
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


def warm_up(corpus: Path, flags: Sequence[object], folder: Path) -> None:
    """Fill Numba's cache by a run on the corpus's first lines."""
    start = folder / "start.txt"
    with corpus.open("rb") as lines:
        start.write_bytes(b"".join(islice(lines, 300)))
    measure([*OURS, "--corpus", start, *flags], cwd=folder)


def figures(measured: Measured, vectors: Path, word_tests: Path) -> list[str]:
    return [f"{measured.seconds:.1f}", f"{measured.peak_bytes / 1e6:,.0f}", *quality(vectors, word_tests)]


def quality(vectors: Path, word_tests: Path) -> list[str]:
    """Analogy, WordSim and MEN. Another process scores them, so that this one stays small."""
    tests = ["--analogies", word_tests / "google-analogies.txt"]
    tests += ["--pairs", word_tests / "wordsim353.txt", word_tests / "men3000.txt"]
    printed = measure([*EMOJIFY, "evaluate", "--vectors", vectors, *tests]).stdout
    analogy, *pairs = map(float, re.findall(r"(-?\d\.\d+) on ", printed))
    return [f"{100 * analogy:.1f}", *(f"{score:.3f}" for score in pairs)]
