"""Reading 100,000 labelled rows in each format, beside an earlier release if one is given.

python -m benchmarks.tables --table banking77.csv --earlier FOLDER
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cyclopts
import pandas as pd

from benchmarks.measure import PYTHON, print_table
from preprocessing.tables import read_labelled

ROWS = 100_000
REPEATS = 3
# Workbooks and Parquet are read in a child process, whose time counts too.
TIMED_READ = """
import os, sys
from preprocessing.tables import read_labelled, read_texts
started = sum(os.times()[:4])
rows = len(read_labelled(sys.argv[2]) if sys.argv[1] == "labelled" else list(read_texts(sys.argv[2])))
print(rows, sum(os.times()[:4]) - started)
"""
EARLIER_FORMATS = ("CSV", "TSV with no header", "JSON Lines")


def write_files(frame: pd.DataFrame, folder: Path) -> dict[str, Path]:
    fasttext = "__label__" + frame["label"].str.replace(" ", "_") + " " + frame["text"] + "\n"
    writers: dict[str, tuple[str, Callable[[Path], Any]]] = {
        "CSV": ("csv", lambda path: frame.to_csv(path, index=False)),
        "TSV with no header": ("tsv", lambda path: frame.to_csv(path, index=False, header=False, sep="\t")),
        "JSON Lines": ("jsonl", lambda path: frame.to_json(path, orient="records", lines=True)),
        "JSON array": ("json", lambda path: frame.to_json(path, orient="records")),
        "fastText": ("txt", lambda path: path.write_text("".join(fasttext), encoding="utf-8")),
        "CSV in Zstandard": ("csv.zst", lambda path: path.write_bytes(packed(frame.to_csv(index=False)))),
        "Parquet": ("parquet", frame.to_parquet),
        "Excel": ("xlsx", lambda path: frame.to_excel(path, index=False)),
    }
    for suffix, write in writers.values():
        write(folder / f"rows.{suffix}")
    return {name: folder / f"rows.{suffix}" for name, (suffix, _) in writers.items()}


def packed(text: str) -> bytes:
    import pyarrow

    return bytes(pyarrow.compress(text.encode(), "zstd", asbytes=True))


def cpu_seconds(project: Path, use: str, path: Path) -> float:
    command = [PYTHON, "-P", "-c", TIMED_READ, use, str(path)]
    environment = os.environ | {"PYTHONPATH": str(project)}
    rows, seconds = subprocess.run(command, env=environment, capture_output=True, check=True).stdout.split()
    assert int(rows) == ROWS, f"{path} gave {int(rows):,} rows."
    return float(seconds)


def cells(projects: list[Path], use: str, path: Path) -> list[str]:
    rounds = [[cpu_seconds(project, use, path) for project in projects] for _ in range(REPEATS)]
    return [*(f"{min(times):.2f} s" for times in zip(*rounds, strict=True)), ""][:2]


def main(*, table: Path, earlier: Path | None = None) -> None:
    """Print the least CPU time of three reads, each in a fresh process.

    Args:
        table: Labelled sentences, which are repeated to make up the rows.
        earlier: A checkout of an earlier release.
    """
    found = read_labelled(table)
    pairs = zip((" ".join(text.split()) for text in found.texts), found.labels, strict=True)
    frame = pd.DataFrame(islice(cycle(pairs), ROWS), columns=["text", "label"])
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for name, path in write_files(frame, Path(folder)).items():
            projects = [Path(__file__).parent.parent]
            projects += [earlier] if earlier and name in EARLIER_FORMATS else []
            rows.append([name, *cells(projects, "labelled", path), *cells(projects, "texts", path)])
    print_table(["Format", "With labels", "Earlier", "Texts alone", "Earlier"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
