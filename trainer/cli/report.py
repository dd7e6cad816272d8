"""A classifier's report as tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table

from preprocessing.console import stdout
from preprocessing.escaping import for_terminal

_MOST_LABELS = 30
_MOST_MISTAKES = 5


def show_scores(reports: Mapping[str, Mapping[str, Any]]) -> None:
    """A row for each named report, then the last one's baseline, labels and mistakes."""
    rows = [
        [name, f"{report['rows']:,}", *percents(report, "accuracy", "macro_f1", "top_3", "calibration_error")]
        for name, report in reports.items()
    ]
    *_, report = reports.values()
    majority = report["majority"]
    rows.append([f"Always {majority['label']}", "", *percents(majority, "accuracy", "macro_f1")])
    show_table(["", "Rows", "Accuracy", "Macro-F1", "Top 3", "Calibration error"], rows)

    by_label = report["labels"]
    worst = set(sorted(by_label, key=lambda label: by_label[label]["f1"])[:_MOST_LABELS])
    show_table(
        ["Label" if len(worst) == len(by_label) else "Worst labels", "Rows", "Precision", "Recall", "F1"],
        (
            [label, f"{scores['rows']:,}", *percents(scores, "precision", "recall", "f1")]
            for label, scores in by_label.items()
            if label in worst
        ),
    )
    if mistakes := report["mistakes"][:_MOST_MISTAKES]:
        show_table(
            ["Most confident mistakes", "Label", "Answer", "Score"],
            ([row["text"], row["label"], row["answer"], *percents(row, "score")] for row in mistakes),
        )


def percents(scores: Mapping[str, float], *names: str) -> list[str]:
    return [f"{scores[name]:.1%}" for name in names]


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*map(for_terminal, row))
    stdout.print(table)
    stdout.print()
