"""CSV, TSV and their kin."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from preprocessing.errors import UserError, named
from preprocessing.files.reading import MAX_LINE_CHARACTERS, line_blocks
from preprocessing.tables.columns import LABEL_NAMES, TEXT_NAMES, is_id, is_id_name, is_usual_name, word_count
from preprocessing.tables.dialect import Dialect
from preprocessing.tables.formats.trials import THOUSANDS, TRIED_LINES, Trial, delimiter_trials, find_dialect
from preprocessing.tables.header import named_header
from preprocessing.tables.rows import MAX_COLUMNS, Grid, Row, check_width, new_row
from preprocessing.tables.source import Format, Source

logger = logging.getLogger(__name__)

_SNIFFED_CHARACTERS = 25_000  # A corpus may be a great many files of prose.
_MARK = "\ufeff"  # Of byte order.
_MARKUP = {".yml", ".yaml", ".xml", ".html", ".htm", ".toml", ".arff"}
_TIGHT_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")  # Neither inside a number, nor before a space.


def shows(source: Source) -> bool:
    """Whether a file that is not named as a table is one. Prose has commas too, so it takes more."""
    options = source.options
    if source.wanted.labelled or (options.delimiter and source.wanted.use == "texts"):
        return True
    trial = delimiter_trials(source, source.first_lines(TRIED_LINES, _SNIFFED_CHARACTERS))[0]
    rows = _rows_of(trial)
    if trial.dialect.delimiter == " ":
        return False
    if trial.width == 1:
        return bool(rows) and rows[0].cells == [options.text_column]
    header, has_key = named_header(rows, source.wanted), _has_key_column(trial)
    if header and len(header.cells) + _has_row_names(trial) == trial.width:
        is_named = sum(map(is_usual_name, header.cells)) > 1 or bool(options.text_column)
        if trial.dialect.delimiter != "," and not trial.is_punctuation:
            return True
        if is_named or has_key or (len(rows) > 2 and not trial.is_punctuation):
            return trial.regularity > 0.8 or not trial.is_punctuation
    if trial.is_punctuation and source.wanted.use == "corpus":
        return False
    if options.text_column or options.delimiter or options.input_format in FORMAT.names:
        return trial.regularity > 0.9
    is_regular = trial.regularity == 1 or _has_row_names(trial)
    if not is_regular or len(rows) < 3 or trial.is_punctuation or not _has_text_and_more(trial):
        return False
    has_quoted_cells = '"' in "".join(trial.lines) and not trial.has_loose_quotes
    if trial.dialect.delimiter == "," and not (has_key or has_quoted_cells):
        logger.warning(
            "%s is read as lines. If it is a table, give %s.", source.name, named("delimiter", ",")
        )
        return False
    if trial.dialect.delimiter == "," and not has_quoted_cells:
        lines = named("input_format", "lines")
        logger.warning(
            "%s is read as a table. If its commas are part of the text, give %s.", source.name, lines
        )
    return True


def read(source: Source) -> Grid:
    trial = find_dialect(source)
    rows = _rows(line_blocks(source.chunks(), source.name), trial.dialect, source.name)
    if source.wanted.labelled:
        _check_is_table(source, trial)
    elif _has_one_column(source, trial):
        return Grid("one column of delimited text", _one_column(rows, source))
    if source.options.header is not False and _has_row_names(trial):
        first = next(rows)
        rows = chain([first._replace(cells=["", *first.cells])], rows)
    return Grid(f"delimited text ({trial.dialect})", rows, dialect=trial.dialect)


def _rows(blocks: Iterable[list[str]], dialect: Dialect, name: str) -> Iterator[Row]:
    held: list[str] = []  # The lines that follow the first `dropped`.
    dropped = done = 0
    trim: Callable[[str], str] = str.strip

    def source_up_to(line: int) -> str:
        source = "\n".join(held[done - dropped : line - dropped])
        if len(source) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{name}, line {done + 1:,}, starts a row longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Look there for a quote that is not closed."
            )
        return source

    def hold(block: list[str]) -> list[str]:
        nonlocal dropped, trim
        source_up_to(dropped + len(held))
        held[:], dropped = held[done - dropped :] + block, done
        if _MARK in "".join(block):  # Files and texts that were joined have a mark each.
            block, trim = [line.lstrip(_MARK) for line in block], _trim_mark
        return [line + "\n" for line in block]

    reader = dialect.reader(chain.from_iterable(map(hold, blocks)), strict=True)
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                check_width(len(cells), f"{name}, line {done + 1:,},")
            end = reader.line_num
            source = held[done - dropped] if end == done + 1 else source_up_to(end)
            yield new_row((done + 1, [*map(trim, cells)], source, None))
            done = end
    except csv.Error:
        source_up_to(reader.line_num)
        backslash = "\\"
        raise UserError(
            f"{name}, line {done + 1:,}, has a quote that does not close at the end of its cell. "
            f"If the file's quotes are plain text, give {named('quote', 'none')}, and if it writes them as "
            f'\\", {named("escape", backslash)}. Else put the cell in quotes, and double each quote in it.'
        ) from None


def _trim_mark(cell: str) -> str:
    return cell.strip().lstrip(_MARK)


def _rows_of(trial: Trial) -> list[Row]:
    return [Row(at, list(map(str.strip, cells))) for at, cells in enumerate(trial.rows[:TRIED_LINES])]


def _columns(trial: Trial) -> list[tuple[str, ...]]:
    return list(zip(*(row.cells for row in _rows_of(trial) if len(row.cells) == trial.width), strict=True))


def _has_text_and_more(trial: Trial) -> bool:
    """Whether some column holds sentences, and another does not."""
    has_sentences = [any(word_count(cell) > 1 for cell in column) for column in _columns(trial)]
    return any(has_sentences) and not all(has_sentences)


def _has_key_column(trial: Trial) -> bool:
    """Whether a column under the first row holds ids or labels, and not the pieces of numbers such as 3,5."""
    text = "".join(trial.lines)
    if trial.dialect.delimiter == "," and re.search(r"\d,\d", text) and not _TIGHT_COMMA.search(text):
        return False
    return any(
        below
        and " " not in "".join(below)
        and (all(map(is_id, below)) or 2 * len(set(below)) <= len(below) + 1 > 2)
        for _, *below in _columns(trial)
    )


def _has_row_names(trial: Trial) -> bool:
    """Whether the header is one cell short because, as R writes it, each row begins with its own name."""
    if len(trial.rows) < 2 or trial.is_punctuation:
        return False
    header, *body = (row.cells for row in _rows_of(trial))
    names = [cells[0] for cells in body]
    if any(len(cells) != len(header) + 1 for cells in body) or not any(cells[-1] for cells in body):
        return False
    if len(set(names)) < len(names) or any(len(name.split()) > 3 for name in header):
        return False
    if _is_text_one_column_on(header, body):
        return True
    if trial.lines[0].startswith('"') and trial.lines[1].startswith('"'):
        return not any(" " in name for name in names)
    could_name_them = is_id_name(header[0]) or any(header[0].casefold() in names for names in LABEL_NAMES)
    return all(map(str.isdecimal, names)) and len(header) > 1 and not could_name_them


def _is_text_one_column_on(header: list[str], body: list[list[str]]) -> bool:
    """Whether the column that is named as the text has no sentence, and the next one has them."""
    text_names = set().union(*TEXT_NAMES)
    return any(
        all(word_count(cells[at]) < 2 for cells in body)
        and 2 * sum(word_count(cells[at + 1]) > 1 for cells in body) > len(body)
        for at, name in enumerate(header)
        if name.casefold() in text_names
    )


def _check_is_table(source: Source, trial: Trial) -> None:
    if source.options.delimiter or not trial.rows or named_header(_rows_of(trial), source.wanted):
        return
    if source.suffix in _MARKUP:
        kind = source.suffix[1:].upper().replace("YML", "YAML")
        raise UserError(
            f"{source.name} is {kind}, not a table. Save it as CSV, with a text and a label in each row."
        )
    if trial.width > 1 and trial.dialect.delimiter not in THOUSANDS.sub("", "".join(trial.lines)):
        raise UserError(
            f"{source.name} has commas only in numbers such as 1,000, so it seems to have no labels. "
            f"If they do part its columns, give {named('delimiter', ',')}."
        )
    firsts = {line.split()[0] for line in trial.lines if line.split()}
    lasts = {cells[-1] for cells in trial.rows}
    begins_with_labels = 1 < len(firsts) <= len(trial.lines) / 2 < len(lasts) and trial.is_punctuation
    if trial.width == 1 or (begins_with_labels and trial.dialect.delimiter not in "".join(firsts)):
        raise UserError(
            f"{source.name} is not a table of texts and labels: it has no column for the label. "
            "A row needs a comma, a semicolon or a tab between the two. "
            f"If each line is a label, a space and a text, give {named('delimiter', 'space')}. "
            f"To train on raw messages with emoji in them, give {named('emoji_as_labels')}."
        )


def _has_one_column(source: Source, trial: Trial) -> bool:
    """Whether the delimiters are only punctuation: most rows have none, or have them as prose does."""
    options, rows = source.options, _rows_of(trial)
    header = named_header(rows, source.wanted)
    if options.delimiter or _has_row_names(trial) or (header and header.filled > 1):
        return False
    if trial.width == 1 or any(map(str.isdecimal, options.text_columns)):
        return trial.width == 1
    if len(rows[0].cells) == 1 and is_usual_name(rows[0].cells[0]):
        return trial.is_punctuation or trial.misfits > 1
    if not trial.is_punctuation or trial.regularity < 0.9:
        return trial.is_punctuation
    if _has_key_column(trial):
        return False
    raise UserError(
        f"Each {trial.dialect.delimiter!r} of {source.name} may part two columns, or be part of a text. Give "
        f"{named('delimiter', trial.dialect.delimiter)} for columns, or {named('input_format', 'lines')}."
    )


def _one_column(rows: Iterable[Row], source: Source) -> Iterator[Row]:
    """With no other column as a witness, two stray quotes look just like a text of several lines."""
    is_settled = source.options.quote is not None
    for row in rows:
        spans_lines = "\n" in row.source
        if spans_lines and not is_settled:
            is_settled = True
            logger.warning(
                "%s, line %s, opens a quote, so several lines are one text. If each is a text, give %s.",
                source.name,
                f"{row.place:,}",
                named("quote", "none"),
            )
        is_cut = row.filled > 1 and not spans_lines
        yield Row(row.place, [row.source.strip() if is_cut else " ".join(row.cells).strip()], row.source)


FORMAT = Format(("csv", "tsv"), (".csv", ".tsv"), shows, read)
