"""A classifier's report as tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table

from preprocessing.console import stdout
from preprocessing.escaping import for_terminal

_MOST_LABELS = 30
_WORST_LABELS = 10  # Where there are more.
_MOST_MISTAKES = 5
_LONGEST_TEXT = 70
HEADINGS = {
    "accuracy": "Accuracy",
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "top_3": "Top 3",
    "top_5": "Top 5",
    "calibration_error": "Calibration error",
}


def show_scores(reports: Mapping[str, Mapping[str, Any]]) -> None:
    """A row for each named report, then the last one's baseline, labels, mistakes and thresholds."""
    *_, report = reports.values()
    names = [name for name in HEADINGS if name in report]
    rows = [[title, f"{each['rows']:,}", *_with_spread(each, names)] for title, each in reports.items()]
    rows.append([f"Always {report['majority']['label']}", "", *_with_spread(report["majority"], names)])
    show_table(["", "Rows", *map(HEADINGS.__getitem__, names)], rows)

    by_label = report["labels"]
    lost = {label: (each["f1"], -each["rows"]) for label, each in by_label.items() if each["rows"]}
    worst = by_label if len(by_label) <= _MOST_LABELS else sorted(lost, key=lost.__getitem__)[:_WORST_LABELS]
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
            (
                [shortened(row["text"]), row["label"], row["answer"], *percents(row, "score")]
                for row in mistakes
            ),
        )
    if "abstaining" in report:
        _show_thresholds(**report["abstaining"])


def _with_spread(scores: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """Each score, with its standard error if that is known."""
    spreads = {name: f" ±{100 * error:.1f}" for name, error in scores.get("standard_error", {}).items()}
    return [f"{scores[name]:.1%}{spreads.get(name, '')}" if name in scores else "" for name in names]


def _show_thresholds(threshold: float, table: Sequence[Mapping[str, Any]]) -> None:
    columns = {
        "answered": "Answered",
        "precision": "Precision",
        "out_of_scope_refused": "Out of scope refused",
    }
    names = [name for name in columns if name in table[0]]
    show_table(
        ["Threshold", *map(columns.__getitem__, names)],
        (
            [
                f"{row['threshold']:.3f}{' (chosen)' * (row['threshold'] == threshold > 0)}",
                *percents(row, *names),
            ]
            for row in table
            if row["precision"] is not None
        ),
    )


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"


def percents(scores: Mapping[str, float], *names: str) -> list[str]:
    return [f"{scores[name]:.1%}" for name in names]


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, column in enumerate(table.columns):
        # Folded and not cut, because long labels often differ only at their ends.
        column.overflow, column.justify = "fold", "right" if place else "left"
    for row in rows:
        table.add_row(*map(for_terminal, row))
    stdout.print(table)
    stdout.print()
