"""Finding a dialect by reading a file's start in each. Two that pass and differ are refused."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from preprocessing.errors import UserError, named
from preprocessing.tables.dialect import Dialect
from preprocessing.tables.options import character, spelled
from preprocessing.tables.source import Source

DELIMITERS = "\t;,|"
TRIED_LINES = 200
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


class Trial:
    """Some first lines as one dialect reads them. `regularity` is the share of rows with `width` cells."""

    def __init__(self, dialect: Dialect, lines: Sequence[str]) -> None:
        self.dialect = dialect
        self.lines = [line.lstrip("\ufeff") + "\n" for line in lines if line.strip()]
        try:
            self.rows, self._error = list(dialect.reader(self.lines, strict=True)), ""
        except csv.Error as error:
            self.rows, self._error = list(dialect.reader(self.lines)), str(error)
        widths = Counter(len(cells) for cells in self.rows if len(cells) > 1)
        is_table = widths and 2 * widths.total() >= len(self.rows)
        self.width, regular = widths.most_common(1)[0] if is_table else (1, 0)
        self.regularity = regular / max(len(self.rows), 1)
        self.misfits = sum(len(cells) != self.width for cells in self.rows)

    def is_broken(self, is_whole: bool = False) -> bool:
        """Whether a quote closes in mid-cell, or never. A last row that the trial cuts short may be sound."""
        if is_whole or "end of data" not in self._error:
            return bool(self._error)
        swallowed = self.rows[-1][-1].split("\n")[1:-1]
        return len(swallowed) > 1 and all(self.dialect.delimiter in line for line in swallowed)

    @cached_property
    def unquoted(self) -> str:
        """The text outside quoted cells, but for a last cell that the trial may have cut short."""
        cut = self.rows[-1][-1].count("\n") if self.rows and self.rows[-1][-1].endswith("\n") else 0
        return self.dialect.outside_quotes("".join(self.lines[: len(self.lines) - cut]))

    @cached_property
    def has_loose_quotes(self) -> bool:
        """Whether a quote stands where a program that writes this dialect would put none."""
        quote, escape = self.dialect.quote, self.dialect.escape
        return bool(quote) and quote in (
            self.unquoted.replace(escape + quote, "") if escape else self.unquoted
        )

    @cached_property
    def is_punctuation(self) -> bool:
        """Whether each delimiter has a space after it or parts thousands, as in prose and not in a table."""
        text = THOUSANDS.sub("", self.unquoted) if self.dialect.delimiter == "," else self.unquoted
        return self.dialect.delimiter != "\t" and not re.search(
            re.escape(self.dialect.delimiter) + "[^ ]", text
        )


def delimiter_trials(source: Source, lines: Sequence[str]) -> list[Trial]:
    """The trials that cut the most rows into the same number of cells: one, or more if they are in doubt."""
    options, labels = source.options, source.wanted.labels
    text = "\n".join(lines)
    delimiters = [each for each in DELIMITERS if each in text] or [","]
    if options.delimiter or options.input_format == "tsv":
        delimiters = [character(options.delimiter or "tab")]
    trials = [
        max(
            (Trial(each, lines) for each in _quotings(source, delimiter, text)),
            key=lambda trial: trial.regularity,
        )
        for delimiter in delimiters
    ]
    trials = [trial for trial in trials if trial.width > 1]
    if labels.multi_label:
        trials = [trial for trial in trials if trial.dialect.delimiter != labels.label_separator] or trials
    if not trials:
        alone = delimiters[0] if options.delimiter else "\t" if source.suffix == ".tsv" else ","
        return [Trial(_quotings(source, alone, text)[0], lines)]
    best = max(trial.regularity for trial in trials)
    trials = [trial for trial in trials if trial.regularity == best]
    for is_likelier in (
        lambda trial: not (trial.is_broken() or trial.has_loose_quotes),
        lambda trial: trial.dialect.delimiter == "\t",
        lambda trial: not trial.is_punctuation,
    ):
        trials = list(filter(is_likelier, trials)) or trials
    return trials


def find_dialect(source: Source) -> Trial:
    """The first lines settle the delimiter. Quotes may be rare, so all of the start settles the quoting."""
    first, *others = delimiter_trials(source, source.first_lines(TRIED_LINES))
    if others:
        choices = " or ".join(
            named("delimiter", spelled(each.dialect.delimiter)) for each in (first, *others)
        )
        raise UserError(f"{source.name} can be cut into columns in more than one way. Give {choices}.")
    quotings = _quotings(source, first.dialect.delimiter, source.start)
    if len(quotings) == 1:
        return first
    lines = source.first_lines()
    usual = Trial(quotings[0], lines)
    is_whole = len(source.start) <= sum(map(len, lines)) + len(lines)
    is_flawless = not (usual.misfits or usual.is_broken(is_whole) or usual.has_loose_quotes)
    if is_flawless and '"' in source.start:
        # The file uses double quotes and does so properly, so it has no other kind.
        quotings = [dialect for dialect in quotings if dialect.quote == '"']
    trials = [usual, *(Trial(dialect, lines) for dialect in quotings[1:])]
    sound = [trial for trial in trials if not trial.is_broken(is_whole)]
    passing = [trial for trial in sound if trial is usual or _is_credible(trial, usual, sound)] or [usual]
    best, *tied = (trial for trial in passing if trial.misfits == min(each.misfits for each in passing))
    if rival := next((trial for trial in tied if trial.rows != best.rows), None):
        raise _doubt(source.name, best, rival)
    return best


def _quotings(source: Source, delimiter: str, text: str) -> list[Dialect]:
    """The usual dialect or the one that the user gave, and then any other that the text has signs of."""
    options = source.options
    quote, escape = (
        character('"' if options.quote is None else options.quote),
        character(options.escape or ""),
    )
    usual = Dialect(delimiter, quote, "" if escape == quote else escape)
    if options.quote is not None or usual.escape:
        return [usual]
    dialects, edge = [usual], re.escape(delimiter)
    if options.escape is None and re.search(rf'\\["\n{edge}]', text):
        dialects.append(replace(usual, escape="\\"))
    if (text.startswith("'") or f"{delimiter}'" in text or "\n'" in text) and re.search(
        rf"'({edge}|\n|\Z)", text
    ):
        dialects.append(replace(usual, quote="'"))
    if delimiter == "\t" and '"' in text:  # Many programs write TSV with no quoting at all.
        dialects.append(replace(usual, quote=""))
    return dialects


def _is_credible(trial: Trial, usual: Trial, sound: Sequence[Trial]) -> bool:
    """Whether a program could have written the lines in an unusual dialect, and they bear its marks."""
    dialect, text = trial.dialect, "".join(trial.lines)
    if dialect.escape:
        marked = '\\"' in text or f"\\{dialect.delimiter}" in usual.unquoted or "\\\n" in usual.unquoted
        return marked and not trial.has_loose_quotes
    if dialect.quote:
        # A few texts may stand in apostrophes by chance, in a file that is sound as it is.
        is_needed = usual not in sound or trial.misfits < usual.misfits
        is_common = 2 * sum(a != b for a, b in zip(trial.rows, usual.rows, strict=False)) > len(trial.rows)
        return not trial.has_loose_quotes and (is_needed or is_common)
    if any(
        each.dialect.quote and not each.has_loose_quotes and each.misfits <= trial.misfits
        for each in sound
        if each is usual or each.dialect.escape
    ):
        return False
    # A quoted file with one slip must not be read with all of its quotes left in.
    quoted = [cell for cells in trial.rows for cell in cells if cell.startswith('"')]
    proper = [cell for cell in quoted if not usual.dialect.outside_quotes(cell)]
    is_quoted_throughout = len(proper) > len(trial.rows) / 2
    return not is_quoted_throughout and sum('""' in cell[1:-1] for cell in proper) <= len(quoted) - len(
        proper
    )


def _doubt(name: str, one: Trial, other: Trial) -> UserError:
    cells = next(
        (a, b)
        for rows in zip(one.rows, other.rows, strict=False)
        for a, b in zip(*rows, strict=False)
        if a != b
    )
    choices = [
        f"{named('escape', dialect.escape) if dialect.escape else named('quote', spelled(dialect.quote))} "
        f"to read {cell[:60]!r}"
        for dialect, cell in zip((one.dialect, other.dialect), cells, strict=True)
    ]
    return UserError(f"The quotes of {name} can be read in two ways. Give {choices[0]}, or {choices[1]}.")
