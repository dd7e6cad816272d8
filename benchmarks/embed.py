"""GloVe, skip-gram and CBOW beside Stanford's programs and gensim, each from the text file to the vectors."""

import tempfile
from pathlib import Path
from typing import Literal

from cyclopts import App, Parameter

from benchmarks.embedding import COLUMNS, OURS, PEER_SETTINGS, figures, warm_up
from benchmarks.measure import PYTHON, Measured, measure, print_table

Model = Literal["glove", "skipgram", "cbow"]
app = App(default_parameter=Parameter(consume_multiple=True))

_GENSIM = """
import sys
from gensim.models import Word2Vec
corpus, output, model, threads = sys.argv[1:]
Word2Vec(
    corpus_file=corpus, sg=model == "skipgram", workers=int(threads),
    vector_size=100, window=5, min_count=5, negative=5, sample=1e-4, epochs=5,
).wv.save_word2vec_format(output, binary=True)
"""


def stanford(programs: Path, corpus: Path, folder: Path, threads: int) -> tuple[Measured, Path]:
    vocabulary, cells, shuffled = folder / "vocabulary", folder / "cells", folder / "shuffled"
    train = f"-vector-size 50 -x-max 10 -iter 15 -threads {threads} -binary 0 -save-file stanford"
    steps = [
        ("vocab_count -min-count 5", corpus, vocabulary),
        ("cooccur -memory 4.0 -vocab-file vocabulary -window-size 15", corpus, cells),
        ("shuffle -memory 4.0", cells, shuffled),
        (f"glove -input-file shuffled -vocab-file vocabulary {train}", shuffled, folder / "log"),
    ]
    parts = []
    for line, source, target in steps:
        program, *flags = line.split()
        with source.open("rb") as stdin, target.open("wb") as stdout:
            command = [programs.resolve() / program, *flags, "-verbose", "0"]
            parts.append(measure(command, stdin=stdin, stdout=stdout, cwd=folder))
    seconds, cpu_seconds = sum(part.seconds for part in parts), sum(part.cpu_seconds for part in parts)
    whole = Measured(seconds, cpu_seconds, max(part.peak_bytes for part in parts), "")
    return whole, folder / "stanford.txt"


def gensim(model: Model, corpus: Path, folder: Path, threads: int) -> tuple[Measured, Path]:
    output = folder / f"gensim-{model}.bin"
    return measure([PYTHON, "-c", _GENSIM, corpus, output, model, threads]), output


@app.default
def compare(
    corpus: Path,
    word_tests: Path,
    *,
    models: tuple[Model, ...] = ("glove", "skipgram", "cbow"),
    stanford_programs: Path | None = None,
    threads: int = 2,
) -> None:
    """Print each system's time, ratio, peak memory and quality.

    Args:
        corpus: Lower-case words between spaces.
        word_tests: A folder with google-analogies.txt, wordsim353.txt and men3000.txt.
        models: Which to compare.
        stanford_programs: The folder of vocab_count, cooccur, shuffle and glove. Without it, ours runs alone.
        threads: For every system.
    """
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in models:
            flags = [*PEER_SETTINGS[model], "--threads", threads]
            flags += ["--learning-rate", 0.05] if model == "glove" else []  # Stanford's.
            warm_up(corpus, flags, folder)
            job = folder / model
            ours = measure([*OURS, "--corpus", corpus, *flags, "--job-dir", job])
            ratio = ""
            if model != "glove" or stanford_programs:
                name, (peer, vectors) = (
                    ("Stanford", stanford(stanford_programs, corpus, folder, threads))
                    if model == "glove"
                    else ("gensim", gensim(model, corpus, folder, threads))
                )
                rows.append([f"{model}, {name}", *figures(peer, vectors, word_tests), "1"])
                ratio = f"{peer.seconds / ours.seconds:.1f}"
            rows.append([f"{model}, Emojify", *figures(ours, job / "vectors.bin", word_tests), ratio])
    print_table(["System", *COLUMNS, "Times as fast"], rows)


if __name__ == "__main__":
    app()
