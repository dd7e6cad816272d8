"""A picture of some words among their neighbours."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.vectors.word_vectors import Matrix, UnknownWordError, WordVectors, unit_rows

logger = logging.getLogger(__name__)

MAX_PLOTTED_WORDS = 500
_SUFFIXES = (".png", ".svg", ".pdf")


def plot_neighbors(vectors: WordVectors, words: Sequence[str], path: str | Path, k: int = 10) -> None:
    """Draw `words` and the `k` neighbours of each, a colour a word, on their first two principal axes."""
    plot_groups(vectors, [([word], vectors.neighbors(word, k)) for word in words], path)


def plot_groups(
    vectors: WordVectors,
    queries: Sequence[tuple[Sequence[str], Sequence[tuple[str, float]]]],
    path: str | Path,
) -> None:
    """Draw each query's words in bold and its answers, a colour a query."""
    import matplotlib as mpl  # It takes longer to import than a query takes to answer.
    from matplotlib.figure import Figure

    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise UserError(f"{path} does not name a kind of picture. End it with one of {', '.join(_SUFFIXES)}.")
    asked = {_spelling(vectors, word): group for group, (words, _) in enumerate(queries) for word in words}
    groups = dict(asked)
    for group, (_, nearest) in enumerate(queries):
        for neighbor, _ in nearest:
            groups.setdefault(neighbor, group)
    if len(groups) > MAX_PLOTTED_WORDS:
        raise UserError(
            f"A plot has a limit of {MAX_PLOTTED_WORDS} words, not {len(groups):,}. Lower {named('top')}."
        )

    figure = Figure(figsize=(10, 7.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    points = _project(np.stack([vectors.vector(word) for word in groups]))
    for (word, group), point in zip(groups.items(), points, strict=True):
        color, weight = f"C{group % 10}", "bold" if word in asked else "normal"
        axes.scatter(point[0], point[1], color=color, s=50 if word in asked else 12)
        axes.annotate(
            word, point, (4, 4), textcoords="offset points", color=color, weight=weight, parse_math=False
        )
    axes.set(xticks=[], yticks=[], xlabel="First principal axis", ylabel="Second principal axis")
    axes.margins(0.1)
    # An SVG keeps its words as text, so the viewer's fonts draw the scripts that Matplotlib's font lacks.
    with (
        replacing(path) as partial,
        mpl.rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure.savefig(partial)
    if suffix != ".svg" and any("missing from" in str(warning.message) for warning in caught):
        logger.warning("The font lacks some of these characters. Plot to an .svg file to see them.")


def _spelling(vectors: WordVectors, word: str) -> str:
    """The vocabulary's, so that a word which is both asked and an answer is drawn once."""
    try:
        return vectors.words[vectors.row(word)]
    except UnknownWordError:
        return word  # Its vector is composed from subwords.


def _project(matrix: Matrix) -> Matrix:
    unit = unit_rows(matrix)
    left, scales, _ = np.linalg.svd(unit - unit.mean(axis=0), full_matrices=False)
    points = (left * scales)[:, :2]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
