"""Whether `tune classify` mends defaults that were spoiled on purpose, and what the search leaves on disk.

python -m benchmarks.tune --train train.csv --test test.csv --vectors glove.6B.50d.txt --work-dir DIR
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.measure import print_table
from preprocessing.console import command, import_tensorflow_quietly, stdout
from preprocessing.flags import as_flags
from preprocessing.tables import read_labelled
from trainer.configs.classify import EvaluateConfig, HybridConfig
from trainer.configs.tune import SearchConfig

SPOILED = {
    "learning_rate": 0.3,
    "lstm_units": 4,
    "dropout": 0.9,
    "word_ngrams": 1,
    "char_ngrams": 2,
    "max_ngrams": 50,
}


def write_sample(table: str, rows: int, path: Path) -> None:
    read = read_labelled(table)
    sample = pd.DataFrame({"text": read.texts, "label": read.labels}).sample(rows, random_state=0)
    sample.to_csv(path, index=False)


def compare(options: argparse.Namespace, folder: Path) -> None:
    from trainer.stages.classify import classify
    from trainer.stages.evaluate import evaluate
    from trainer.stages.tune import tune_classify

    write_sample(options.train, options.rows, folder / "train.csv")

    def settings(name: str) -> HybridConfig:
        places = {"job_dir": str(folder / name), "export_dir": str(folder / "exports" / name)}
        return HybridConfig(
            train=str(folder / "train.csv"), vectors=options.vectors, seed=options.seed, **places
        )

    search = SearchConfig(algorithm=options.algorithm, max_trials=options.trials)
    tuned = tune_classify(replace(settings("search"), **SPOILED), search, fixed=())
    results = {
        "Spoiled defaults": classify(replace(settings("spoiled"), **SPOILED)),
        "The search's winner": tuned.trained,
        "Real defaults": classify(settings("defaults")),
    }
    rows = []
    for name, result in results.items():
        test = evaluate(EvaluateConfig(export_dir=result.export_path, test=options.test))
        scores = (f"{100 * report['macro_f1']:.1f}" for report in (result.metrics["validation"], test))
        size = sum(path.stat().st_size for path in result.job_dir.rglob("*") if path.is_file())
        rows.append([name, *scores, f"{size / 1e6:.0f} MB"])
    print_table(["Settings", "Validation macro-F1", "Test macro-F1", "Job folder"], rows)
    stdout.print("The winner:", as_flags(tuned.findings.best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--train", "--test", "--vectors"):
        parser.add_argument(name, required=True)
    parser.add_argument("--rows", type=int, default=5000, help="How many rows of --train to draw.")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--algorithm", default="bayesian")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work-dir", type=Path, required=True, help="Name it again to continue.")
    options = parser.parse_args()
    options.work_dir.mkdir(parents=True, exist_ok=True)
    import_tensorflow_quietly()
    with command():
        compare(options, options.work_dir)


if __name__ == "__main__":
    main()
