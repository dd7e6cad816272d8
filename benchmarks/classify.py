"""Our classifiers beside ten lines of scikit-learn, on the same files in one run.

    python -m benchmarks.classify --train train.csv --test test.csv --vectors glove.6B.50d --seeds 5

We are scored on the export, by `evaluate`. Our time is that of the whole command, export included, and a
baseline's includes its answers to the test rows.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.measure import EMOJIFY, PYTHON, Measured, measure, print_table

OURS = ("hybrid", "classic", "first-run")  # first-run is `emojify` with no arguments.
BASELINES = ("mean-vector", "ngram-svm")


def flags(options: argparse.Namespace, *names: str) -> list[str]:
    return [part for name in names if (value := vars(options)[name]) for part in (f"--{name}", value)]


def run_ours(system: str, seed: int, options: argparse.Namespace) -> tuple[Measured, dict[str, float]]:
    with tempfile.TemporaryDirectory() as job:
        command = ["run"]
        if system != "first-run":
            files = flags(options, "train", "valid", "labels", "vectors")
            command = ["classify", "--architecture", system, *files]
        folders = ["--job-dir", job, "--export-dir", f"{job}/export"]
        measured = measure([*EMOJIFY, *command, *folders, "--seed", seed, *shlex.split(options.flags)])
        measure([*EMOJIFY, "evaluate", *folders, *flags(options, "test", "labels")])
        metrics = json.loads(Path(job, "metrics.json").read_bytes())
    return measured, metrics["evaluate"] | {"bytes": metrics["classify"]["export"]["bytes"]}


def run_baseline(system: str, options: argparse.Namespace) -> tuple[Measured, dict[str, float]]:
    files = flags(options, "train", "test", "vectors")
    measured = measure([PYTHON, "-m", "benchmarks.classify", *files, "--be", system])
    return measured, json.loads(measured.stdout)


def be_baseline(options: argparse.Namespace) -> None:
    """Runs in a process of its own, so that its time and memory are its own."""
    import re

    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import accuracy_score, f1_score
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.svm import LinearSVC

    from preprocessing.tables import read_labelled
    from preprocessing.vectors import read_vectors

    if options.be == "ngram-svm":
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        model = make_pipeline(make_union(characters, words), LinearSVC(C=0.1, class_weight="balanced"))
    else:
        vectors = read_vectors(options.vectors)

        def mean_vector(text: str) -> np.ndarray:
            known = [vectors[word] for word in re.findall(r"\w+|\S", text.lower()) if word in vectors]
            return np.mean(known or [np.zeros(vectors.dim)], axis=0)

        pooling = FunctionTransformer(lambda texts: np.array([mean_vector(text) for text in texts]))
        model = make_pipeline(pooling, LogisticRegression(C=10, max_iter=1000))
    train = read_labelled(options.train)
    test = read_labelled(options.test, known_labels=sorted(set(train.labels)))
    answers = model.fit(train.texts, train.labels).predict(test.texts)
    macro_f1 = f1_score(test.labels, answers, average="macro")
    print(json.dumps({"accuracy": accuracy_score(test.labels, answers), "macro_f1": macro_f1}))


def summary(runs: list[tuple[Measured, dict[str, float]]]) -> list[str]:
    def spread(name: str) -> str:
        values = [100 * scores[name] for _, scores in runs if name in scores]
        if len(values) < 2:
            return "".join(f"{value:.1f}" for value in values)
        return f"{mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    size = runs[0][1].get("bytes")
    return [
        *map(spread, ("accuracy", "macro_f1", "top_3", "calibration_error")),
        f"{mean(measured.seconds for measured, _ in runs):.0f} s",
        f"{max(measured.peak_bytes for measured, _ in runs) / 1e9:.2f} GB",
        f"{size / 1e6:.1f} MB" if size else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("train", "valid", "test", "labels"):
        parser.add_argument(f"--{name}", required=name == "test")
    parser.add_argument("--vectors", default="glove.6B.50d")
    parser.add_argument("--systems", nargs="+", choices=OURS + BASELINES, default=["hybrid", *BASELINES])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--flags", default="", help="More flags for our command: --flags=--quantize")
    parser.add_argument("--be", choices=BASELINES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.train and options.systems != ["first-run"]:
        parser.error("Only first-run needs no --train.")
    if options.be:
        be_baseline(options)
        return
    rows = []
    for system in options.systems:
        if system in OURS:
            runs = [run_ours(system, seed, options) for seed in range(options.seeds)]
        else:
            runs = [run_baseline(system, options)]
        rows.append([system, *summary(runs)])
        print(*rows[-1], file=sys.stderr)
    scores = ["Accuracy", "Macro-F1", "Top 3", "Calibration error"]
    print_table(["System", *scores, "Time", "Peak memory", "Export"], rows)


if __name__ == "__main__":
    main()
