"""`embed` beside an earlier version of itself and other trainers, from the text file to the vectors."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median
from typing import Literal, get_args

from cyclopts import App, Parameter

from benchmarks import peers
from benchmarks.embedding import COLUMNS, OURS, PEER_SETTINGS, quality, shown, warm_up
from benchmarks.measure import Measured, measure, print_table
from benchmarks.peers import Task, Trained

Work = Literal["glove", "glove300", "skipgram", "cbow", "subwords"]
System = Callable[[Task], Trained]
Result = tuple[Measured, list[float]]

app = App(default_parameter=Parameter(consume_multiple=True))

_FLAGS = PEER_SETTINGS | {
    "glove": (*PEER_SETTINGS["glove"], "--learning-rate", 0.05),  # Stanford's rate.
    "glove300": ("--model", "glove", "--dim", 300),
    "subwords": ("--model", "skipgram", "--subwords", "3-6"),
}


def emojify(work: Work, source: Path, task: Task) -> Trained:
    flags = *_FLAGS[work], "--threads", task.threads, "--seed", task.seed
    options = {"cwd": task.folder, "env": os.environ | {"PYTHONPATH": str(source.resolve())}}
    if task.seed == 0:
        warm_up(task.corpus, flags, task.folder, options["env"])
    measured = measure([*OURS, "--corpus", task.corpus, *flags, "--job-dir", "job"], **options)
    return measured, next(task.folder.glob("job/vectors.*"))


@app.default
def compare(
    corpus: Path,
    word_tests: Path,
    *,
    only: tuple[Work, ...] = get_args(Work),
    earlier: Path | None = None,
    stanford_programs: Path | None = None,
    pword2vec_program: Path | None = None,
    threads: int = 2,
    runs: int = 3,
    peer_runs: int = 3,
) -> None:
    """Print each system's median time and peak memory, and its mean scores. The systems take turns.

    Args:
        corpus: Lower-case words between spaces.
        word_tests: A folder with google-analogies.txt, wordsim353.txt and men3000.txt.
        only: Which work to compare. fastText takes part if it is installed.
        earlier: A checkout of another version of this project.
        stanford_programs: The folder of vocab_count, cooccur, shuffle and glove.
        pword2vec_program: Intel's pWord2Vec.
        threads: For every system.
        runs: How often each version of this project runs, each time with another seed.
        peer_runs: How often the other systems run, at most.
    """
    others: dict[Work, dict[str, System | None]] = {
        "glove": {"Stanford": stanford_programs and partial(peers.stanford, stanford_programs)},
        "skipgram": {
            "gensim": partial(peers.gensim, "skipgram"),
            "pWord2Vec": pword2vec_program and partial(peers.pword2vec, pword2vec_program),
        },
        "cbow": {"gensim": partial(peers.gensim, "cbow")},
        "subwords": {"fastText": find_spec("fasttext") and peers.fasttext},
    }
    for work in only:
        versions = {"Emojify": partial(emojify, work, Path(__file__).parents[1])}
        if earlier and work != "subwords":
            versions["Earlier"] = partial(emojify, work, earlier)
        results: dict[str, list[Result]] = {}
        for seed in range(runs):
            for name, system in (versions | (others.get(work, {}) if seed < peer_runs else {})).items():
                if system:
                    with tempfile.TemporaryDirectory() as folder:
                        measured, vectors = system(Task(corpus.resolve(), Path(folder), threads, seed))
                        results.setdefault(name, []).append((measured, quality(vectors, word_tests)))
        _report(work, results)


def _report(work: Work, results: dict[str, list[Result]]) -> None:
    rows, ours = [], median(measured.seconds for measured, _ in results["Emojify"])
    for name, runs in results.items():
        measures, scores = zip(*runs, strict=True)
        seconds, peak = (
            median(each.seconds for each in measures),
            median(each.peak_bytes for each in measures),
        )
        figures = f"{seconds:.1f}", f"{peak / 1e6:,.0f}", *shown(map(mean, zip(*scores, strict=True)))
        each_run = ", ".join(f"{measured.seconds:.1f} s {shown(own)[0]}" for measured, own in runs)
        rows.append([work, name, *figures, f"{seconds / ours:.2f}", each_run])
    print_table(["Work", "System", *COLUMNS, "Times ours", "Each run, with its analogy score"], rows)


if __name__ == "__main__":
    app()
