"""Raw messages, whose emoji are their labels."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from preprocessing.errors import UserError, named
from preprocessing.tables.labelled import MAX_CHARACTERS, MAX_ROWS, LabelledTexts
from preprocessing.tables.options import TableOptions
from preprocessing.tables.rows import cell_of
from preprocessing.tables.texts import read_rows
from preprocessing.text.emoji_list import EmojiList

logger = logging.getLogger(__name__)

_STAMP = re.compile(r"\W{0,2}\d{1,4}(?:[./-]\d\d?[./-]|:)\d\d?")  # As chat apps' exports begin a line.


def read_messages(path: str | Path, options: TableOptions, known: EmojiList) -> LabelledTexts:
    """Each line or row that has more than emoji: without them, and labelled by a tuple of them."""
    return _labelled(path, [known.take_out(text) for text, _ in _limited_rows(path, options)])


def read_answers(
    path: str | Path, options: TableOptions, known: EmojiList, label_column: str | None = None
) -> LabelledTexts:
    """As `read_messages`, unless the table has a column of nothing but emoji, which are then the labels."""
    rows = _limited_rows(path, options)
    names = dict.fromkeys(name for _, cells in rows for name in cells)
    columns = {name: found for name in names if (found := _emoji_of(name, rows, known))}
    if not columns:
        return _labelled(path, [known.take_out(text) for text, _ in rows])
    if len(columns) > 1 and label_column not in columns:
        raise UserError(
            f"{path} has emoji in the columns {' and '.join(map(repr, columns))}. "
            f"Name one as {named('label_column')}."
        )
    labels = columns.get(label_column or "") or next(iter(columns.values()))
    # An emoji that is also the answer would give it away.
    taken = (known.take_out(text) for text, _ in rows)
    texts = [
        bare if set(inside) & set(wanted) else text
        for (text, _), (bare, inside), wanted in zip(rows, taken, labels, strict=True)
    ]
    return LabelledTexts(texts, labels)


def restricted(table: LabelledTexts, labels: Collection[str], source: str) -> LabelledTexts:
    """With no emoji but `labels`. A message that had only others is left out: it did want an emoji."""
    allowed = set(labels)
    kept = [tuple(each for each in found if each in allowed) for found in table.labels]
    places = [at for at, found in enumerate(table.labels) if kept[at] or not found]
    if others := {each for found in table.labels for each in found} - allowed:
        logger.info(
            f"{source}: rare emoji, which are left out: {len(others):,}; "
            f"messages that have no other: {len(table) - len(places):,}."
        )
    if not any(kept):
        raise UserError(f"No message of {source} has one of the model's emoji. Give more messages.")
    return replace(table, labels=kept).take(places)


def _limited_rows(path: str | Path, options: TableOptions) -> list[tuple[str, dict[str, Any]]]:
    rows, size = [], 0
    for row in read_rows(path, options):
        rows.append(row)
        if len(rows) > MAX_ROWS or (size := size + len(row[0])) > MAX_CHARACTERS:
            raise UserError(
                f"{path} is past the limit of {MAX_ROWS:,} rows or {MAX_CHARACTERS:,} characters."
            )
    return rows


def _emoji_of(column: str, rows: list[tuple[str, dict[str, Any]]], known: EmojiList) -> list[tuple[str, ...]]:
    """Each row's emoji in a column that holds some and nothing else. Of any other column, an empty list."""
    labels = []
    for _, cells in rows:
        rest, found = known.take_out(cell_of(cells.get(column)))
        if rest.strip(" ,|"):
            return []
        labels.append(found)
    return labels if any(labels) else []


def _labelled(path: str | Path, taken: list[tuple[str, tuple[str, ...]]]) -> LabelledTexts:
    if not any(labels for _, labels in taken):
        raise UserError(
            f"No message of {path} has an emoji. Check {named('text_column')} and {named('encoding')}. "
            "Excel's plain CSV writes an emoji as ??, so save a sheet as CSV UTF-8."
        )
    every = LabelledTexts([text for text, _ in taken], [labels for _, labels in taken])
    table = every.take([at for at, text in enumerate(every.texts) if text])
    with_emoji = sum(map(bool, table.labels))
    logger.info(
        f"{path}: messages with emoji: {with_emoji:,}; with none: {len(table) - with_emoji:,}; "
        f"with no text, which are left out: {len(every) - len(table):,}."
    )
    if sum(bool(_STAMP.match(text)) for text in table.texts) > len(table) / 2:
        logger.warning(
            f"Most messages of {path} begin with a date or a time. Remove those and the senders' names, "
            "or the model learns them as words, and a name's emoji as a label."
        )
    return table
