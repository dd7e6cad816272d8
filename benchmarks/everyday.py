"""What else a user asks of the classifier: a quick fit, abstaining, finding wrong labels, and growth.

python -m benchmarks.everyday fit-time suite/banking77-10
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.baselines import svm_pipeline
from benchmarks.measure import EMOJIFY, measure, print_table

CHANGED_SHARE = 0.05
Figures = dict[str, str]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def fit_time(task: Path) -> Figures:
    """CPU seconds of `fit` with the linear heads, after imports: the first fit, then the least of three."""
    from trainer import TextClassifier

    train, figures = read(task / "train.csv"), {}
    for name, model in {"Emojify": TextClassifier(heads="pooled,ngrams"), "SVM": svm_pipeline()}.items():
        seconds = []
        for _ in range(4):
            started = time.process_time()
            model.fit(train["text"], train["label"])
            seconds.append(time.process_time() - started)
        figures |= {f"{name}, first": f"{seconds[0]:.2f} s", f"{name}, later": f"{min(seconds[1:]):.2f} s"}
    return figures


def abstaining(task: Path) -> Figures:
    """The folder also holds out-of-scope.csv, which is not trained on."""
    from trainer import TextClassifier

    train, test, other = (read(task / f"{name}.csv") for name in ("train", "test", "out-of-scope"))
    model = TextClassifier(min_precision=0.95).fit(train["text"], train["label"])
    answers = pd.Series(model.predict_or_abstain(test["text"]))
    scores = model.predict_proba([*test["text"], *other["text"]]).max(axis=1)
    return {
        "In scope, answered": f"{answers.notna().mean():.1%}",
        "Of those, right": f"{(answers == test['label'])[answers.notna()].mean():.1%}",
        "Out of scope, refused": f"{pd.isna(model.predict_or_abstain(other['text'])).mean():.1%}",
        "AUROC": f"{roc_auc_score(np.arange(len(scores)) < len(test), scores):.3f}",
    }


def wrong_labels(task: Path) -> Figures:
    """Give some rows another label at random, and count those among as many of the most doubtful rows."""
    from trainer import TextClassifier

    train, random = read(task / "train.csv"), np.random.default_rng(0)
    labels = train["label"].unique()
    changed = random.choice(len(train), round(CHANGED_SHARE * len(train)), replace=False)
    train.loc[changed, "label"] = [random.choice(labels[labels != old]) for old in train["label"][changed]]
    model = TextClassifier(heads="pooled,ngrams").fit(train["text"], train["label"])
    return {"Found": f"{model.predictions_['row'][: len(changed)].isin(changed + 1).mean():.1%}"}


def growth(task: Path) -> Figures:
    """The whole command on more rows, then on more labels. Rows past the table's own join halves of two."""
    table, random = read(task / "train.csv"), np.random.default_rng(0)
    words = table["text"].str.split()

    def rows(count: int) -> pd.DataFrame:
        firsts = np.resize(random.permutation(len(table)), count)
        seconds = table.groupby("label").indices
        texts = [
            table["text"][row]
            if at < len(table)
            else halves(row, random.choice(seconds[table["label"][row]]))
            for at, row in enumerate(firsts)
        ]
        return pd.DataFrame({"text": texts, "label": table["label"].to_numpy()[firsts]})

    def halves(first: int, second: int) -> str:
        return " ".join(words[first][: len(words[first]) // 2] + words[second][len(words[second]) // 2 :])

    tables = {f"{count:,} rows": rows(count) for count in (1_000, 10_000, 100_000)}
    base = tables["10,000 rows"]
    parts = random.integers(10, size=len(base)).astype(str)
    tables["10,000 rows, ten times the labels"] = base.assign(label=base["label"] + "-" + parts)
    figures = {}
    for name, rows_of_table in tables.items():
        with tempfile.TemporaryDirectory() as job:
            rows_of_table.to_csv(f"{job}/train.csv", index=False)
            files = [
                "--train",
                f"{job}/train.csv",
                "--job-dir",
                f"{job}/job",
                "--export-dir",
                f"{job}/export",
            ]
            measured = measure([*EMOJIFY, "run", *files])
        figures[name] = f"{measured.cpu_seconds:.0f} s, {measured.peak_bytes / 1e9:.2f} GB"
        print(name, figures[name], sep=" | ", file=sys.stderr)
    return figures


def main() -> None:
    trials = {each.__name__.replace("_", "-"): each for each in (fit_time, abstaining, wrong_labels, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("task", type=Path, help="A folder whose tables have the columns text and label.")
    options = parser.parse_args()
    figures = trials[options.trial](options.task)
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()
