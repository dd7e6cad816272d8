"""Counting the rows that a reader leaves out, so that none goes unmentioned."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Tally:
    """How many rows were left out for each reason, and where the first of them is."""

    def __init__(self, name: str, unit: str = "line", item: str = "row") -> None:
        self.name = name
        self.unit = unit
        self.item = item
        self.counts: Counter[str] = Counter()
        self.first: dict[str, int | str] = {}

    def add(self, reason: str, place: int | str) -> None:
        """`reason` completes "left out 2 rows ..."."""
        self.counts[reason] += 1
        self.first.setdefault(reason, place)

    def report(self) -> None:
        for reason, count in self.counts.items():
            items = (
                f"1 {self.item} {reason}," if count == 1 else f"{count:,} {self.item}s {reason}, the first"
            )
            place = f"{self.unit} {self.first[reason]}".lstrip()
            logger.warning("%s: left out %s at %s.", self.name, items, place)
