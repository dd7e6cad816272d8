"""Other trainers of word vectors, each from the text file to the vector file. None is part of the project."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import PYTHON, Measured, measure

Trained = tuple[Measured, Path]

_GENSIM = """
import sys
from gensim.models import Word2Vec
corpus, output, model, threads, seed = sys.argv[1:]
Word2Vec(
    corpus_file=corpus, sg=model == "skipgram", workers=int(threads), seed=int(seed),
    vector_size=100, window=5, min_count=5, negative=5, sample=1e-4, epochs=5,
).wv.save_word2vec_format(output, binary=True)
"""
_FASTTEXT = """
import sys, fasttext
corpus, output, threads = sys.argv[1:]
fasttext.train_unsupervised(corpus, thread=int(threads), verbose=0).save_model(output)
"""


@dataclass(frozen=True)
class Task:
    """`folder` is empty, and is removed after the run."""

    corpus: Path
    folder: Path
    threads: int
    seed: int


def stanford(programs: Path, task: Task) -> Trained:
    vocabulary, cells, shuffled = (task.folder / name for name in ("vocabulary", "cells", "shuffled"))
    train = f"-vector-size 50 -x-max 10 -iter 15 -threads {task.threads} -binary 0 -save-file stanford"
    steps = [
        ("vocab_count -min-count 5", task.corpus, vocabulary),
        ("cooccur -memory 4.0 -vocab-file vocabulary -window-size 15", task.corpus, cells),
        ("shuffle -memory 4.0", cells, shuffled),
        (f"glove -input-file shuffled -vocab-file vocabulary {train}", shuffled, task.folder / "log"),
    ]
    parts = []
    for line, source, target in steps:
        program, *flags = line.split()
        with source.open("rb") as stdin, target.open("wb") as stdout:
            command = [programs.resolve() / program, *flags, "-verbose", "0"]
            parts.append(measure(command, stdin=stdin, stdout=stdout, cwd=task.folder))
    seconds, cpu_seconds = sum(part.seconds for part in parts), sum(part.cpu_seconds for part in parts)
    whole = Measured(seconds, cpu_seconds, max(part.peak_bytes for part in parts), "")
    return whole, task.folder / "stanford.txt"


def gensim(model: str, task: Task) -> Trained:
    output = task.folder / "gensim.bin"
    return measure([PYTHON, "-c", _GENSIM, task.corpus, output, model, task.threads, task.seed]), output


def pword2vec(program: Path, task: Task) -> Trained:
    output = task.folder / "pword2vec.bin"
    settings = "-size 100 -window 5 -negative 5 -sample 1e-4 -iter 5 -min-count 5 -batch-size 11 -binary 1"
    files = "-train", task.corpus, "-output", output
    return measure([program, *files, *settings.split(), "-threads", task.threads, "-debug", 0]), output


def fasttext(task: Task) -> Trained:
    output = task.folder / "fasttext.bin"
    return measure([PYTHON, "-c", _FASTTEXT, task.corpus, output, task.threads]), output
