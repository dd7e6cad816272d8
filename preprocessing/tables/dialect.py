"""How delimited text parts and quotes its cells.

The csv module does the cutting. Unlike `pandas.read_csv`, it refuses a stray quote, which would otherwise
swallow the rows after it, and it takes rows of any width.
"""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from preprocessing.files.reading import MAX_LINE_CHARACTERS
from preprocessing.tables.options import spelled

if TYPE_CHECKING:
    from _csv import Reader

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS + 1))


@dataclass(frozen=True)
class Dialect:
    """`quote` and `escape` are empty where there is no such character."""

    delimiter: str
    quote: str = '"'
    escape: str = ""

    def __str__(self) -> str:
        settings = {name: spelled(value) for name, value in vars(self).items() if value or name == "quote"}
        return ", ".join(
            f"{name} {value if value.isalpha() else repr(value)}" for name, value in settings.items()
        )

    def reader(self, lines: Iterable[str], *, strict: bool = False, trims: bool = True) -> "Reader":
        return csv.reader(
            map(self._protected, lines) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=trims,
            strict=strict,
        )

    def _protected(self, line: str) -> str:
        """R and Spark write the \\ of C:\\temp as it is, and the csv module would drop it."""
        if self.escape not in line:
            return line
        escapable = self.delimiter + self.quote + self.escape + "\n"
        pairs = re.compile(re.escape(self.escape) + "(.)", re.DOTALL)
        return pairs.sub(lambda pair: pair[0] if pair[1] in escapable else self.escape + pair[0], line)

    def outside_quotes(self, text: str) -> str:
        """The text without the cells that are properly quoted."""
        if not self.quote:
            return text
        delimiter, quote, escape = map(re.escape, (self.delimiter, self.quote, self.escape))
        inside = f"[^{quote}{escape}]++|{quote}{quote}" + (f"|{escape}." if escape else "")
        cell = f"(?<![^{delimiter}\n]) *+{quote}(?:{inside})*+{quote}(?![^{delimiter}\n])"
        return re.sub(cell, "", text, flags=re.DOTALL)
