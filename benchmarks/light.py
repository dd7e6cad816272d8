"""What each way of serving costs, and how closely the light model follows the SavedModel.

python -m benchmarks.light costs suite/banking77-10 saved_models/banking
python -m benchmarks.light agreement saved_models/banking suite/banking77-10/test.csv suite/*/test.csv
python -m benchmarks.light install . serving/lite fasttext

Each export must have been made with --onnx.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.baselines import train_fast_text
from benchmarks.measure import PYTHON, print_table
from benchmarks.servers.running import on_runtime
from emojify_lite import Model
from preprocessing.tables import read_labelled
from serving.versions import ONNX_FILE, find_version

ROWS = 500
_KEPT_BY_FASTTEXT = 50_000


class Cost(NamedTuple):
    peak_bytes: float
    start_seconds: float
    row_seconds: float


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def in_process(way: str, path: object, texts: Sequence[str]) -> Cost:
    command, started = [PYTHON, "-m", "benchmarks.one_model", way, str(path)], time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        if not process.stdout.readline():
            raise RuntimeError(f"{command} failed.")
        start_seconds = time.perf_counter() - started
        seconds, peak = json.loads(process.communicate(json.dumps(texts))[0])
    return Cost(peak, start_seconds, np.median(seconds))


def served(runtime: str, export_dir: Path, texts: Sequence[str]) -> Cost:
    started = time.perf_counter()
    with on_runtime(export_dir, runtime) as server:
        server.post('{"instances": ["I was charged twice"]}')
        start_seconds = time.perf_counter() - started
        statuses, times = np.transpose([server.post(json.dumps({"instances": [text]})) for text in texts])
        if (statuses != 200).any():
            raise RuntimeError("A request failed.")
        return Cost(server.peak_megabytes() * 1e6, start_seconds, np.median(times) / 1000)


def costs(task: Path, exports: Sequence[Path], rounds: int) -> None:
    """The ways take turns, so that a busy moment falls on all of them. Each figure is a median of rounds."""
    texts = read(task / "test.csv")["text"].sample(ROWS, random_state=0).tolist()
    ways: dict[tuple[str, str], Callable[[Sequence[str]], Cost]] = {}
    for export in exports:
        version = Path(find_version(export))
        name = f"{export.name}, {(version / ONNX_FILE).stat().st_size / 1e6:.1f} MB"
        ways[name, "ExportedModel"] = partial(in_process, "saved_model", version)
        ways[name, "emojify_lite"] = partial(in_process, "light", version / ONNX_FILE)
        for runtime in ("tensorflow", "onnx") if export == exports[0] else ():
            ways[name, f"Server, {runtime}"] = partial(served, runtime, export)
    with tempfile.TemporaryDirectory() as folder:
        for file in _fast_text_files(task, Path(folder)):
            name = f"{file.name}, {file.stat().st_size / 1e6:.1f} MB"
            ways[name, "fastText"] = partial(in_process, "fast_text", file)
        medians = np.median([[measure(texts) for measure in ways.values()] for _ in range(rounds)], axis=0)
    print_table(
        ["Model", "Way", "Peak memory", "First answer", "One row"],
        (
            [*names, f"{peak / 1e6:.0f} MB", f"{start:.2f} s", f"{row * 1000:.2f} ms"]
            for names, (peak, start, row) in zip(ways, medians, strict=True)
        ),
    )


def _fast_text_files(task: Path, folder: Path) -> list[Path]:
    whole, small = folder / "whole.bin", folder / "quantised.ftz"
    model = train_fast_text(read_labelled(task / "train.csv"))
    model.save_model(str(whole))
    model.quantize(cutoff=_KEPT_BY_FASTTEXT)
    model.save_model(str(small))
    return [whole, small]


def agreement(export: Path, tables: Sequence[Path]) -> None:
    """On the distinct sentences of all the tables. The accuracy is that on the first."""
    from serving.saved_model import ExportedModel

    own, texts = read(tables[0]), pd.concat(map(read, tables))["text"].unique().tolist()
    with ExportedModel(export) as saved:
        models = saved, Model(Path(saved.path, ONNX_FILE))
        first, second = (each.predict(texts, "probabilities")["probabilities"] for each in models)
        answers = [pd.Series(each.predict(texts, "labels")["label"], texts) for each in models]
    right = [map(_are_the_same, each[own["text"]], own["label"]) for each in answers]
    figures = {
        "Sentences": f"{len(texts):,}",
        "Largest difference": f"{np.abs(first - second).max():.1e}",
        "Other answers": (answers[0] != answers[1]).sum(),
        "Accuracy, SavedModel and light": ", ".join(f"{np.mean(list(each)):.2%}" for each in right),
    }
    print_table(list(figures), [list(figures.values())])


def _are_the_same(answer: str, label: str) -> bool:
    return set(answer.split("|")) == set(label.split("|"))


def install(requirements: Sequence[str]) -> None:
    """The size of a fresh environment, which has pip in it, before and after one `pip install`."""
    rows = []
    for requirement in requirements:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([PYTHON, "-m", "venv", folder], check=True)
            empty = _size(Path(folder))
            subprocess.run([f"{folder}/bin/pip", "install", "--quiet", requirement], check=True)
            rows.append([requirement, empty, _size(Path(folder))])
    print_table(["Installed", "Before", "After"], rows)


def _size(folder: Path) -> str:
    return f"{sum(file.lstat().st_size for file in folder.rglob('*')) / 1e6:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    trials = {each.__name__: each for each in (costs, agreement, install)}
    commands = parser.add_subparsers(dest="trial", required=True)
    of_costs, of_agreement, of_install = map(commands.add_parser, trials)
    of_costs.add_argument("task", type=Path, help="A folder whose tables have the columns text and label.")
    of_costs.add_argument("exports", nargs="+", type=Path, help="The first is also served over HTTP.")
    of_costs.add_argument("--rounds", type=int, default=5)
    of_agreement.add_argument("export", type=Path)
    of_agreement.add_argument("tables", nargs="+", type=Path)
    of_install.add_argument("requirements", nargs="+")
    options = vars(parser.parse_args())
    trials[options.pop("trial")](**options)


if __name__ == "__main__":
    main()
