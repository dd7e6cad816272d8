"""From each spelling in a file to the label that it stands for."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from preprocessing.errors import UserError, named
from preprocessing.tables.labels import label_key, read_label_names, tidy
from preprocessing.tables.options import LabelOptions
from preprocessing.tables.rows import Row
from preprocessing.tables.table import Table

logger = logging.getLogger(__name__)

ROWS_THAT_MUST_REPEAT = 20


class Naming:
    """Merges spellings, gives numbers their names, and holds labels to the `known` ones if there are any."""

    def __init__(self, options: LabelOptions, known: Sequence[str] | None, encoding: str) -> None:
        self.options, self.known = options, known
        # A model that was trained to tell us from US is tested on the same.
        is_exact = options.exact_labels or len(set(map(label_key, known or ()))) < len(set(known or ()))
        self.key = str.strip if is_exact else label_key
        self.listed = read_label_names(options.labels, encoding, self.key) if options.labels else []
        self.numbered = {str(at): name for at, name in enumerate(self.listed, options.first_label or 0)}
        self.keys = set(map(label_key, [*self.listed, *self.numbered, *(known or ())]))

    def names(self, table: Table, counts: Counter[str], first_rows: dict[str, Row]) -> dict[str, str]:
        names = self._merged(table.name, counts)
        if self.listed:
            names = self._named(table, names, first_rows)
        if self.known is not None:
            return self._as_known(table, names, first_rows, self.known)
        if not self.listed:
            _warn_of_strays(table, names, counts, first_rows)
        return names

    def _merged(self, name: str, counts: Counter[str]) -> dict[str, str]:
        """For each spelling, in the order of the file, the most frequent spelling of the same label."""
        chosen: dict[str, str] = {}
        for label, _ in counts.most_common():
            chosen.setdefault(self.key(label), label)
        merged = {label: chosen[self.key(label)] for label in counts}
        for label, other in merged.items():
            if label != other:
                logger.warning(
                    "%s: read the label %r as %r in %d of the rows. %s keeps them apart.",
                    name,
                    label,
                    other,
                    counts[label],
                    named("exact_labels", True),
                )
        return {
            label: (tidy if self.key is label_key else str.strip)(other) for label, other in merged.items()
        }

    def _named(self, table: Table, names: dict[str, str], first_rows: dict[str, Row]) -> dict[str, str]:
        by_key = {self.key(name): name for name in self.listed} | self.numbered
        numbers = {int(name) for name in names.values() if name.isdecimal()}
        # A test table may lack label 0 by chance, but then the training table has settled the question.
        if numbers and 0 not in numbers and self.options.first_label is None and self.known is None:
            raise UserError(
                f"{table.name} has no label 0, so {self.listed[0]!r}, the first name in "
                f"{self.options.labels}, may be that of label 1. "
                f"Give {named('first_label', 1)} if so, or else {named('first_label', 0)}."
            )
        first, *_, last = [*self.numbered, *self.numbered]
        for label, name in names.items():
            if self.key(name) not in by_key:
                raise table.error(
                    first_rows[label],
                    f"has the label {name!r}, but {self.options.labels} names only {first} to {last}. "
                    f"Its first line names label {first}, unless {named('first_label')} says otherwise.",
                )
        return {label: by_key[self.key(name)] for label, name in names.items()}

    def _as_known(
        self, table: Table, names: dict[str, str], first_rows: dict[str, Row], known: Sequence[str]
    ) -> dict[str, str]:
        by_key = {self.key(label): label for label in known}
        if unknown := [label for label, name in names.items() if self.key(name) not in by_key]:
            raise table.error(
                first_rows[unknown[0]],
                f"has a label that training never had: {_listed(names[label] for label in unknown)}. "
                f"Use only {_listed(known)}, or give {named('labels')} to name numbered labels.",
            )
        return {label: by_key[self.key(name)] for label, name in names.items()}


def _warn_of_strays(
    table: Table, names: dict[str, str], counts: Counter[str], first_rows: dict[str, Row]
) -> None:
    """Among labels that recur, one that does not is often a slip, such as `joy.` or `#N/A`."""
    spellings = Counter(names.values())
    strays = [label for label, count in counts.items() if count == 1 and spellings[names[label]] == 1]
    if strays and counts.total() >= ROWS_THAT_MUST_REPEAT:
        place = f"{table.grid.unit} {first_rows[strays[0]].place}"
        logger.warning(
            "%s: labels with only one row: %s, the first at %s.", table.name, _listed(strays), place
        )


def _listed(labels: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    more = f" and {len(distinct) - 20:,} more" if distinct[20:] else ""
    return ", ".join(map(repr, distinct[:20])) + more
