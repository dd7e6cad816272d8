"""The default model, an encoder and a teacher, beside the frozen encoder under logistic regression.

    python -m benchmarks.encoders suite/sst2 suite/clinc-10 --work runs --systems default encoder baseline

Each folder holds train.csv and test.csv, and may hold valid.csv and out-of-scope.csv. Out-of-scope rows are
only scored. Our time is that of the whole command, and our answers are the export's. Jobs and figures stay
in --work, and a system that has its figures there is not run again.
"""

import argparse
import json
import random
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV

from benchmarks.classify import file_flags
from benchmarks.measure import EMOJIFY, measure, print_table
from preprocessing.tables import read_labelled, read_texts
from serving.saved_model import ExportedModel
from trainer.checkpoints import CheckpointStore
from trainer.encoders.errors import ENGLISH
from trainer.encoders.pretrained import Pretrained

SYSTEMS = ("default", "encoder", "fine-tuned", "teacher", "baseline")
COLUMNS = {
    "accuracy": ("Accuracy", "{:.1%}"),
    "macro_f1": ("Macro-F1", "{:.1%}"),
    "auroc": ("AUROC", "{:.3f}"),
    "cpu_seconds": ("Training, CPU time", "{:.0f} s"),
    "megabytes": ("Export", "{:.0f} MB"),
    "milliseconds": ("A row, CPU time", "{:.1f} ms"),
}
TIMED_ROWS, TURNS = 200, 10
Answer = Callable[[Sequence[str]], tuple[np.ndarray, np.ndarray]]  # Each text's best label, and its score.


def run_ours(system: str, task: Path, options: argparse.Namespace) -> dict[str, float]:
    flags = {
        "default": [],
        "encoder": ["--encoder", options.encoder],
        "fine-tuned": ["--encoder", options.encoder, "--fine-tune-encoder"],
        "teacher": ["--teacher", options.encoder, "--unlabelled", options.unlabelled],
    }[system]
    job = options.work / task.name / system
    shutil.rmtree(job, ignore_errors=True)  # A resumed job would seem quick.
    folders = ["--job-dir", job, "--export-dir", job / "export"]
    measured = measure([*EMOJIFY, "run", *file_flags(task, "train.csv", "valid.csv"), *folders, *flags])
    export = json.loads((job / "metrics.json").read_bytes())["classify"]["export"]
    with ExportedModel(export["path"]) as model:

        def answer(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
            outputs = model.predict(texts, "labels")
            return outputs["label"], outputs["score"]

        return scores(answer, task, options.test_rows) | {
            "cpu_seconds": measured.cpu_seconds,
            "megabytes": export["bytes"] / 1e6,
        }


def run_baseline(task: Path, options: argparse.Namespace) -> dict[str, float]:
    """The penalty is chosen by cross-validation. Vectors that the encoder's job has kept are used again."""
    encoder, train = Pretrained.find(options.encoder), read_labelled(task / "train.csv")
    kept = CheckpointStore(options.work / task.name / "encoder" / "checkpoints" / "classify")
    valid = read_labelled(task / "valid.csv").texts if (task / "valid.csv").exists() else []
    vectors = encoder.encode([*train.texts, *valid], kept)[: len(train)]
    model = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 10, 100]}, cv=3)
    model.fit(vectors, train.labels)

    def answer(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        probabilities = model.predict_proba(encoder.encode(texts))
        return model.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)

    return scores(answer, task, options.test_rows)


def test_rows(task: Path, most: int | None) -> tuple[list[str], list[str]]:
    test = read_labelled(task / "test.csv")
    rows = random.Random(0).sample(range(len(test)), min(most or len(test), len(test)))
    rows.sort(key=lambda row: len(test.texts[row]))
    return [test.texts[row] for row in rows], [test.labels[row] for row in rows]


def scores(answer: Answer, task: Path, most_rows: int | None) -> dict[str, float]:
    texts, labels = test_rows(task, most_rows)
    answers, in_scope = answer(texts)
    found = {
        "accuracy": accuracy_score(labels, answers),
        "macro_f1": f1_score(labels, answers, average="macro"),
    }
    if (task / "out-of-scope.csv").exists():
        _, others = answer(list(read_texts(task / "out-of-scope.csv")))
        found["auroc"] = roc_auc_score([1] * len(in_scope) + [0] * len(others), [*in_scope, *others])
    return found


def milliseconds(task: Path, options: argparse.Namespace) -> dict[str, float]:
    """Each export's median for a call with one row. They take turns, so all meet the same load."""
    ours = [system for system in options.systems if system != "baseline"]
    seconds: dict[str, list[float]] = {system: [] for system in ours}
    with ExitStack() as stack:
        models = [
            stack.enter_context(ExportedModel(options.work / task.name / name / "export")) for name in ours
        ]
        for texts in np.array_split(test_rows(task, TIMED_ROWS)[0], TURNS):
            for system, model in zip(ours, models, strict=True):
                for text in texts.tolist():
                    started = time.process_time()
                    model.predict([text], "labels")
                    seconds[system].append(time.process_time() - started)
    return {system: 1000 * statistics.median(each) for system, each in seconds.items()}


def figures(system: str, task: Path, options: argparse.Namespace) -> dict[str, float]:
    record = options.work / task.name / f"{system}.json"
    if not record.exists():
        found = run_baseline(task, options) if system == "baseline" else run_ours(system, task, options)
        record.write_text(json.dumps(found))
    print(task.name, system, record.read_text(), file=sys.stderr)
    return json.loads(record.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["default", "encoder", "baseline"])
    parser.add_argument("--encoder", default=ENGLISH)
    parser.add_argument("--unlabelled", type=Path, help="The text that the teacher labels.")
    parser.add_argument("--test-rows", type=int, help="Score a fixed random sample of this many rows.")
    parser.add_argument("--latency", action="store_true", help="Time the exports on one row at a time.")
    options = parser.parse_args()
    if "teacher" in options.systems and not options.unlabelled:
        parser.error("The teacher needs --unlabelled.")
    rows = []
    for task in options.tasks:
        results = {system: figures(system, task, options) for system in options.systems}
        if options.latency:
            for system, median in milliseconds(task, options).items():
                results[system]["milliseconds"] = median
        for system, found in results.items():
            cells = [form.format(found[key]) if key in found else "" for key, (_, form) in COLUMNS.items()]
            rows.append([task.name, system, *cells])
    print_table(["Task", "System", *(title for title, _ in COLUMNS.values())], rows)


if __name__ == "__main__":
    main()
