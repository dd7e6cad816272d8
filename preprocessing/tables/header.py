"""Finding where a table's title and header end and its data begins."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from preprocessing.errors import UserError, named
from preprocessing.tables.columns import (
    TEXT_NAMES,
    USUAL_NAMES,
    ColumnChooser,
    Columns,
    given_column,
    is_id,
    word_count,
)
from preprocessing.tables.labels import label_key
from preprocessing.tables.rows import Row
from preprocessing.tables.source import Wanted

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 20
_ROWS_THAT_SHOW_A_RULE = 10


def find_header(rows: Sequence[Row], wanted: Wanted, name: str, unit: str) -> tuple[Row | None, int]:
    """The header, and the place where the data begins. `rows` are the first that hold anything."""
    if wanted.options.header is False:
        return None, 1
    if header := named_header(rows, wanted):
        return header, _place_under(header, rows)
    wide = (
        at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if row.filled > 1 or _heads_an_index(rows[at:])
    )
    first, *body = rows[next(wide, 0) :]
    if wanted.options.header or _is_header(first, body, wanted, f"{name}, {unit} {first.place},", name):
        return first, _place_under(first, rows)
    above = [row for row in rows if row.place < first.place]
    # With no header under it, a row of one cell may be data that lacks its label.
    start = first if not above or _is_title(above[-1], first) else above[0]
    return None, start.place


def _place_under(header: Row, rows: Sequence[Row]) -> int:
    """Markdown and psql draw a rule under the header, which is no data."""
    under = next((row for row in rows if row.place > header.place), header)
    is_rule = re.fullmatch(r"[-:+|]*---[-:+|]*", "".join(under.cells)) and header.filled > 1
    return (under if is_rule else header).place + 1


def _is_title(row: Row, first: Row) -> bool:
    """Whether a row has no delimiter, has an empty row under it, or is Excel's note of the delimiter."""
    return (
        len(row.cells) == 1 or row.place + 1 + row.source.count("\n") < first.place or row.cells[0] == "sep="
    )


def named_header(rows: Sequence[Row], wanted: Wanted) -> Row | None:
    """The early row that best names columns, by a usual name or one that the user gave."""
    given = {column.casefold() for column in wanted.given_columns if not column.isdecimal()}
    names = (USUAL_NAMES - set(wanted.label_keys)) | given
    has_columns = 2 * sum(row.filled > 1 for row in rows) >= len(rows) or any(
        row.filled > 1 for row in rows[:1]
    )
    has_columns = has_columns or (wanted.labelled and any(row.filled > 1 for row in rows))
    if not has_columns:
        rows = rows[_title_of_one_column(rows, TEXT_NAMES[0] | given) :]
    best, best_count, rows_above = None, 0, 0
    for row in rows[: MAX_TITLE_ROWS if has_columns else 1]:
        if has_columns and row.filled < 2:
            continue
        found = [column for column, cell in enumerate(row.cells) if cell.casefold() in names]
        # A label may be "question" too, but then it recurs in its column, in rows that are otherwise unlike.
        count = sum(not _recurs(row, column, rows) for column in found)
        if count > best_count and (rows_above == 0 or count > 1 or given & set(map(str.casefold, row.cells))):
            best, best_count = row, count
        rows_above += 1
    if best and best_count == 1 and not given:
        is_data = (
            len(cell.split()) > 3 or _recurs(best, at, rows) for at, cell in enumerate(best.cells) if cell
        )
        return None if any(is_data) else best
    return best


def _title_of_one_column(rows: Sequence[Row], names: set[str]) -> int:
    """The number of rows above a header. In one column, only an empty row or a mark tells them from data."""
    for at, (above, row) in enumerate(pairwise(rows[:MAX_TITLE_ROWS]), 1):
        is_marked = all(each.cell(0).startswith(("#", "sep=", "```")) for each in rows[:at])
        if row.cell(0).casefold() in names and (is_marked or above.place + 1 < row.place):
            return 0 if rows[0].cell(0).casefold() in names else at
    return 0


def _recurs(row: Row, column: int, rows: Sequence[Row]) -> bool:
    return any(other.cell(column) == row.cells[column] and other.cells != row.cells for other in rows)


def _heads_an_index(rows: Sequence[Row]) -> bool:
    """Whether the first row leaves a column of row numbers unnamed, as pandas and R do."""
    numbers = [row.cell(0) for row in rows[1:]]
    is_index = bool(numbers) and all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    return is_index and not rows[0].cell(0) and all(len(cell.split()) <= 3 for cell in rows[0].cells)


def _is_header(first: Row, body: list[Row], wanted: Wanted, where: str, name: str) -> bool:
    """Whether a first row with no usual name is a header. A row that may be either is refused."""
    for column in wanted.given_columns:
        given_column(column, first, name)
    if not all(map(str.isdecimal, wanted.given_columns)):
        return True  # The user has named a column by one of its cells.
    if not body:
        return False
    if _heads_an_index([first, *body]) or _numbers_the_columns(first):
        return True
    columns = ColumnChooser([first, *body], None, wanted, name).choose()
    others = [at for at in range(len(first.cells)) if at not in columns.texts and first.cells[at]]
    labels = [at for at in others if _repeats(body, at)] if columns.label is None else [columns.label]
    if not all(_has_letters(first.cell(at)) for at in (*columns.texts, *labels)):
        return False
    is_short = all(word_count(first.cell(at)) <= 2 for at in columns.texts)
    if any(_is_label(first.cell(at), body, at, wanted) for at in labels):
        # A column may be named for one of its labels, as `spam` may be, so the other columns have a say.
        if is_short and len(body) >= _ROWS_THAT_SHOW_A_RULE and _names_another(first, body, others, wanted):
            raise _doubt(first, where)
        return False
    over_numbers = any(_is_only_word(first, body, at) for at in others)
    if (over_numbers and is_short) or _is_compound_name(first.cell(columns.texts[0])):
        return True
    if (
        over_numbers
        or (is_short and _is_unlike_in_each_column(first, body, columns, others))
        or any(_is_lone_label(body, at, is_short) for at in labels)
        or _is_lone_word(first, body, columns)
        or _is_lone_capital(first, body, others)
    ):
        raise _doubt(first, where)
    if is_short and median(word_count(row.cell(columns.texts[0])) for row in body) > 2:
        # Many a file begins with a short text, so this is too little to refuse it for.
        logger.warning("%s is read as a row. If it is a header, give %s.", where, named("header", True))
    return False


def _is_compound_name(cell: str) -> bool:
    """Whether a cell is such as review_text or SentimentText."""
    parts = re.split(r"_|(?<=[a-z])(?=[A-Z])", cell) if cell.isidentifier() else []
    return len(parts) > 1 and any(part.casefold() in USUAL_NAMES for part in parts)


def _doubt(first: Row, where: str) -> UserError:
    return UserError(
        f"{where} may be a header, or a row: {', '.join(f'{cell!r:.40}' for cell in first.cells[:5])}. "
        f"Give {named('header', True)} or {named('header', False)}."
    )


def _numbers_the_columns(row: Row) -> bool:
    """Whether a row is what programs write for columns with no names: 0, 1 or V1, V2 or _c0, _c1."""
    cells = [cell for cell in row.cells if cell]
    stem = re.fullmatch(r"([A-Za-z_]+ ?)([01])|()(0)", cells[0])
    if not stem or len(cells) < 2:
        return False
    return cells == [f"{stem[1] or ''}{at}" for at, _ in enumerate(cells, int(stem[2] or 0))]


def _names_another(first: Row, body: list[Row], columns: list[int], wanted: Wanted) -> bool:
    """Whether a word stands over numbers, or over a few values that recur and are never that word."""
    return any(
        _is_only_word(first, body, at)
        or (
            _has_letters(first.cell(at))
            and _repeats(body, at)
            and _is_lone_label(body, at, is_short=False)
            and not _is_label(first.cell(at), body, at, wanted)
        )
        for at in columns
    )


def _repeats(body: list[Row], column: int) -> bool:
    cells = [cell for row in body if (cell := row.cell(column))]
    return 2 * len(cells) > len(body) and 2 * len(set(cells)) <= len(cells)


def _is_label(cell: str, body: list[Row], column: int, wanted: Wanted) -> bool:
    """Whether a cell has a label that is known, or that another row has."""
    separator = wanted.labels.label_separator
    below = {row.cell(column) for row in body}
    known = {label_key(label) for each in below for label in each.split(separator)} | set(wanted.label_keys)
    return any(label_key(label) in known for label in cell.split(separator))


def _is_lone_label(body: list[Row], column: int, is_short: bool) -> bool:
    """Whether the labels below recur so much that one which does not is suspect."""
    counts = Counter(label_key(row.cell(column)) for row in body).values()
    return median(counts) > 1 if is_short else min(counts) > 1 and len(body) >= _ROWS_THAT_SHOW_A_RULE


def _is_lone_word(first: Row, body: list[Row], columns: Columns) -> bool:
    """Whether one word stands over a column in which every other text is a sentence."""
    lengths = [word_count(row.cell(columns.texts[0])) for row in (first, *body)]
    return columns.label is None and len(body) > 3 and lengths[0] == 1 and min(lengths[1:]) > 2


def _is_unlike_in_each_column(first: Row, body: list[Row], columns: Columns, others: list[int]) -> bool:
    """Whether only sentences stand under a short text, and the words beside it never come again."""
    are_new = all(first.cell(at).replace(" ", "").isalpha() and not _recurs(first, at, body) for at in others)
    are_sentences = all(word_count(row.cell(columns.texts[0])) > 3 for row in body)
    return bool(others) and are_new and are_sentences and len(body) > 2


def _is_lone_capital(first: Row, body: list[Row], columns: list[int]) -> bool:
    """Whether each cell is a word with a capital, though the labels below have none."""
    are_names = all(cell.isalpha() and cell[0].isupper() for cell in first.cells if cell)
    return are_names and any(all(row.cell(at).islower() for row in body) for at in columns)


def _is_only_word(first: Row, body: list[Row], column: int) -> bool:
    """Whether a column has a word above its numbers, ids or emoji."""
    below = [cell for row in body if (cell := row.cell(column))]
    top = first.cell(column)
    has_words = any(_has_letters(cell) and (is_id(top) or len(body) < 3 or not is_id(cell)) for cell in below)
    return 2 * len(below) > len(body) and _has_letters(top) and not has_words


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))
