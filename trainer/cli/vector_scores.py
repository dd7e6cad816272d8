"""The scores of word vectors, for the terminal."""

from collections.abc import Iterator, Sequence

from preprocessing.console import stdout
from preprocessing.escaping import for_terminal
from trainer.cli.report import show_table
from trainer.stages.score_vectors import Result

_MEASURES = {"accuracy": "accuracy", "spearman": "spearman", "macro_f1": "macro-F1"}


def show_line(result: Result) -> None:
    (name, score), (_, covered), (_, total) = result.scores.items()
    share = f"{covered:,} of {total:,} questions ({covered / total:.1%})"
    stdout.print(f"{for_terminal(result.questions)}: {name} {score:.4f} on {share}")


def show_side_by_side(results: Sequence[Result]) -> None:
    """A column for each file of vectors. All were given the same tests, in the same order."""
    columns: dict[str, list[tuple[str, str]]] = {}
    for result in results:
        columns.setdefault(result.vectors, []).extend(_cells(result))
    titles = [title for title, _ in next(iter(columns.values()))]
    # Files that do not fit beside the others go into another table, so that no name is broken.
    room, names = stdout.width - min(max(map(len, titles)), stdout.width // 2), list(columns)
    at_once = max(2, room // (max(7, *map(len, names)) + 3))
    for some in (names[first : first + at_once] for first in range(0, len(names), at_once)):
        cells = ([cell for _, cell in columns[name]] for name in some)
        show_table(["", *map(for_terminal, some)], zip(titles, *cells, strict=True))


def _cells(result: Result) -> Iterator[tuple[str, str]]:
    """Each row's title and figure."""
    scores = result.scores
    yield result.questions + ", cross-validated" * result.is_cross_validated, ""
    for name, title in _MEASURES.items():
        if name in scores:
            yield f"  {title}", "-" if scores[name] is None else f"{scores[name]:.4f}"
    if "covered" in scores:
        yield "  questions covered", f"{scores['covered'] / scores['total']:.1%}"
    else:
        yield "  tokens known", f"{scores['coverage']:.1%}"
