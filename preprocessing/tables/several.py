"""Cells that hold several labels."""

import ast
from collections.abc import Collection, Iterable
from contextlib import suppress

from preprocessing.tables.rows import Listed

_SEPARATORS = "|#;,"
_ALSO_IN_ONE_LABEL = " /+&"


def listed_labels(cell: str) -> tuple[str, ...] | None:
    """The items of a list, which pandas writes to CSV as `['a', 'b']`. None for any other cell."""
    if isinstance(cell, Listed):
        return cell.items
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy leaves out the commas, and Python would then join the strings.
            items = ast.literal_eval(cell.replace("' '", "', '") if "," not in cell else cell)
            if isinstance(items, list) and all(isinstance(item, str | int) for item in items):
                return tuple(map(str, items))
    return None


def split_labels(cell: str, separator: str) -> tuple[str, ...]:
    return tuple(label for part in cell.split(separator) if (label := part.strip()))


def hidden_separator(labels: Collection[str], usual: str, known: Iterable[str]) -> tuple[str, str] | None:
    """A separator and a label that has it, if its parts are labels of their own and not mere words."""
    alone = {*labels, *known}
    for separator in dict.fromkeys([usual, *_SEPARATORS, *_ALSO_IN_ONE_LABEL]):
        parts = {label: split for label in labels if len(split := split_labels(label, separator)) > 1}
        joined = [label for label, split in parts.items() if alone.issuperset(split)]
        if separator in _ALSO_IN_ONE_LABEL:
            # "card payment" may be a label beside "card" and "payment", but not most of the longer ones.
            joined = joined if 2 * len(joined) > len(parts) and len(joined) > 1 else []
        elif not joined:
            leading = alone | {split[0] for split in parts.values()}
            joined = [label for label, split in parts.items() if split[-1] in leading]
        if joined:
            return separator, joined[0]
    return None
