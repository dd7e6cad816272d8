"""Our classifier beside its baselines, on the same files in one run.

    python -m benchmarks.classify suite/sst2 suite/banking77 --systems run ngram-svm fasttext

Each folder holds train.csv and test.csv, and may hold valid.csv and labels.txt. `run`, `hybrid` and `classic`
are our commands, and `first-run` is `emojify` with no arguments. `run@FOLDER` is that command in another
checkout. We are scored on the export, by `evaluate`. Our time is that of the whole command, export included,
and a baseline's includes its answers to the test rows.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.measure import EMOJIFY, PYTHON, Measured, measure, print_table

COMMANDS = {
    "run": ["run"],
    "hybrid": ["classify"],
    "classic": ["classify", "--architecture", "classic"],
    "first-run": ["run"],
}
Run = tuple[Measured, dict[str, float]]


def file_flags(task: Path, *names: str) -> list[str]:
    paths = [task.resolve() / name for name in names]
    return [part for path in paths if path.exists() for part in (f"--{path.stem}", str(path))]


def run_ours(system: str, task: Path, flags: list[str]) -> Run:
    name, _, checkout = system.partition("@")
    where = {"cwd": checkout, "env": os.environ | {"PYTHONPATH": checkout}} if checkout else {}
    files = [] if name == "first-run" else file_flags(task, "train.csv", "valid.csv", "labels.txt")
    with tempfile.TemporaryDirectory() as job:
        folders = ["--job-dir", job, "--export-dir", f"{job}/export"]
        measured = measure([*EMOJIFY, *COMMANDS[name], *files, *folders, *flags], **where)
        measure([*EMOJIFY, "evaluate", *folders, *file_flags(task, "test.csv", "labels.txt")], **where)
        metrics = json.loads(Path(job, "metrics.json").read_bytes())
    return measured, metrics["evaluate"] | {"bytes": metrics["classify"]["export"]["bytes"]}


def run_baseline(system: str, task: Path, flags: list[str]) -> Run:
    files = [task / "train.csv", task / "test.csv"]
    measured = measure([PYTHON, "-m", "benchmarks.baselines", system, *files, *flags])
    return measured, json.loads(measured.stdout)


def summary(runs: list[Run]) -> list[str]:
    def spread(name: str) -> str:
        values = [100 * scores[name] for _, scores in runs if name in scores]
        if len(values) < 2:
            return "".join(f"{value:.1f}" for value in values)
        return f"{mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    size = runs[0][1].get("bytes")
    return [
        *map(spread, ("accuracy", "macro_f1", "calibration_error")),
        f"{mean(measured.cpu_seconds for measured, _ in runs):.0f} s",
        f"{max(measured.peak_bytes for measured, _ in runs) / 1e9:.2f} GB",
        f"{size / 1e6:.1f} MB" if size else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--systems", nargs="+", default=["run", "ngram-svm", "fasttext"])
    parser.add_argument("--vectors", help="By default ours are the starter vectors.")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--flags", default="", help="More flags for our command: --flags=--quantize")
    options = parser.parse_args()
    vectors = ["--vectors", options.vectors] if options.vectors else []
    rows = []
    for task in options.tasks:
        for system in options.systems:
            if system.partition("@")[0] in COMMANDS:
                flags = [*vectors, *shlex.split(options.flags), "--seed"]
                runs = [run_ours(system, task, [*flags, str(seed)]) for seed in range(options.seeds)]
            else:
                runs = [run_baseline(system, task, vectors)]
            rows.append([task.name, system, *summary(runs)])
            print(*rows[-1], sep=" | ", file=sys.stderr)
    scores = ["Accuracy", "Macro-F1", "Calibration error"]
    print_table(["Task", "System", *scores, "CPU time", "Peak memory", "Export"], rows)


if __name__ == "__main__":
    main()
