"""Labels that a caller has in memory, in any form that scikit-learn's users give them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from preprocessing.errors import UserError, named
from preprocessing.tables.several import hidden_separator, listed_labels, split_labels

logger = logging.getLogger(__name__)

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Labellings:
    """Each row's labels, as they were given, and the distinct ones in order."""

    rows: list[tuple[Any, ...]]
    classes: list[Any]
    is_multi_label: bool
    is_matrix: bool = False

    @classmethod
    def of(cls, given: Any, separator: str | None = None) -> Self:
        """From a label or a list of them for each row, or an indicator matrix. `separator` parts strings."""
        if isinstance(given, str) or not (isinstance(given, Iterable) or hasattr(given, "__array__")):
            raise UserError(f"labels must have an entry for each text, but it is {given!r:.60}.")
        cells = _cells(given)
        if _is_indicator_matrix(cells):
            classes = list(getattr(given, "columns", range(len(cells[0]))))
            return cls(
                [tuple(classes[at] for at in np.flatnonzero(cell)) for cell in cells], classes, True, True
            )
        rows = [_labels_of(cell, row, separator) for row, cell in enumerate(cells)]
        is_multi_label = bool(separator) or any(isinstance(cell, _COLLECTIONS) for cell in cells)
        return cls(rows, _sorted({label for labels in rows for label in labels}), is_multi_label)

    def warn_of_joined_labels(self, separator: str) -> None:
        """Labels are taken as they are given, so one that looks like several gets no more than a warning."""
        spelled = [label for label in self.classes if isinstance(label, str)]
        listed = next((label for label in spelled if listed_labels(label)), None)
        if found := (separator, listed) if listed else hidden_separator(spelled, separator, ()):
            logger.warning(
                f"{found[1]!r} counts as one label. If it is several, give {named('multi_label', True)} "
                f"and {named('label_separator', found[0])}."
            )

    def indicators(self, classes: Sequence[Any]) -> np.ndarray:
        """1 where a row has one of `classes`."""
        return np.array([[label in labels for label in classes] for labels in self.rows], int)


def _cells(given: Any) -> list[Any]:
    if sparse.issparse(given):
        given = given.toarray()
    if not hasattr(given, "__array__"):
        return list(given)
    array = np.asarray(given)
    return (array[:, 0] if array.shape[1:] == (1,) else array).tolist()


def _is_indicator_matrix(cells: list[Any]) -> bool:
    if not all(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return False
    widths = {len(cell) for cell in cells}
    return len(widths) == 1 and min(widths) > 1 and all(each in (0, 1) for cell in cells for each in cell)


def _labels_of(cell: Any, row: int, separator: str | None) -> tuple[Any, ...]:
    if separator and isinstance(cell, str):
        listed = listed_labels(cell.strip())
        cell = split_labels(cell, separator) if listed is None else listed
    elif separator and pd.api.types.is_scalar(cell) and pd.isna(cell):  # An empty cell, as pandas reads it.
        cell = ()
    labels = tuple(cell) if isinstance(cell, _COLLECTIONS) else (cell,)
    if not all(pd.api.types.is_scalar(label) and not pd.isna(label) for label in labels):
        raise UserError(
            f"Row {row} of labels, counting from 0, is {cell!r:.60}. Give it a label, or leave the row out."
        )
    return tuple(dict.fromkeys(label.item() if isinstance(label, np.generic) else label for label in labels))


def _sorted(labels: set[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels}))
        raise UserError(f"labels mixes {kinds}. Convert them to one type.") from None
