"""Random tables, as five programs write them, are read back exactly or refused."""

import csv
import io
import random

import pandas as pd
import pytest

from preprocessing.errors import UserError
from preprocessing.tables import read_labelled, read_texts

TABLES = 100
WORDS = ["good", "game", "we", "had", "pizza", "café", "late", "goal", "it's", "food", "sport", "a"]
AWKWARD = ["1,000", "3", "0", '5"', '"hi"', '"', '""', "'so'", "2;1", "a|b", '","']
GAPS = [" ", " ", " ", " ", ", ", ",", "; ", "\n", "\t"]
LABELS = [["food", "sport"], ["0", "1", "2"], ["🍴", "⚾"], ["lost card", "late fee"]]


def by_python(rows, header, delimiter, chance):
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(header + rows)
    return text.getvalue(), {}


def by_pandas(rows, header, delimiter, chance):
    frame = pd.DataFrame(rows, columns=header[0] if header else None)
    return frame.to_csv(sep=delimiter, header=bool(header), index=bool(header) and chance.random() < 0.5), {}


def by_excel(rows, header, delimiter, chance):
    padding = [""] * chance.randrange(3)
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(row + padding for row in header + rows)
    return "\ufeff" + text.getvalue(), {}


def by_r(rows, header, delimiter, chance):
    """`write.csv` doubles a quote. `write.table` escapes it, and has no cell above the row names."""
    is_csv = delimiter != "\t"
    if header:
        header = [[""] * is_csv + header[0]]
        rows = [[str(number), *row] for number, row in enumerate(rows, 1)]

    def quoted(cell):
        return '"' + cell.replace('"', '""' if is_csv else '\\"') + '"'

    text = "".join(delimiter.join(map(quoted, row)) + "\n" for row in header + rows)
    return text, {} if is_csv else {"escape": "\\"}


def by_spark(rows, header, delimiter, chance):
    def quoted(cell):
        escaped = cell.replace('"', '\\"')
        return f'"{escaped}"' if set(cell) & {delimiter, '"', "\n"} else cell

    return "".join(delimiter.join(map(quoted, row)) + "\n" for row in header + rows), {"escape": "\\"}


def random_text(chance, awkwardness):
    def choose(plain, awkward):
        return chance.choice(awkward if chance.random() < awkwardness else plain)

    more = (choose(" ", GAPS) + choose(WORDS, AWKWARD) for _ in range(chance.randint(1, 6)))
    return choose(WORDS, AWKWARD) + "".join(more) + " " + chance.choice(WORDS) + choose([""], ['"', ",1"])


def random_table(writer, seed):
    """A file's text, its texts and labels, and the settings of its dialect."""
    chance = random.Random(seed)
    labels, awkwardness = chance.choice(LABELS), chance.choice([0.03, 0.2, 0.6])
    count = chance.choice([4, 7, 30])
    pairs = [(random_text(chance, awkwardness), labels[at % len(labels)]) for at in range(count)]
    order = chance.choice([(0, 1), (1, 0), (2, 0, 1), (2, 1, 0)])
    names = chance.choice([None, ("text", "label", "id"), ("Sentence", "Class", "No")])
    rows = [[(*pair, str(101 + at))[column] for column in order] for at, pair in enumerate(pairs)]
    header = [[names[column] for column in order]] if names else []
    delimiter = chance.choice(",,;\t")
    text, dialect = writer(rows, header, delimiter, chance)
    return text, pairs, {"delimiter": delimiter, "quote": '"', "header": bool(header)} | dialect


def or_refused(read):
    try:
        return read()
    except UserError:
        return None


@pytest.mark.parametrize("writer", [by_python, by_pandas, by_excel, by_r, by_spark])
def test_a_table_is_read_exactly_or_refused_and_never_refused_with_its_dialect(tmp_path, writer):
    def labelled(**settings):
        found = read_labelled(path, **settings)
        return list(zip(found.texts, found.labels, strict=True))

    path, refused = tmp_path / "table.csv", 0
    for seed in range(TABLES):
        text, pairs, dialect = random_table(writer, seed)
        texts = [text for text, _ in pairs]
        path.write_bytes(text.encode())
        found = or_refused(labelled)
        assert found in (pairs, None), seed
        assert or_refused(lambda: list(read_texts(path))) in (texts, None), seed
        assert labelled(**dialect) == pairs, seed
        assert list(read_texts(path, **dialect)) == texts, seed
        refused += found is None
    assert refused < TABLES / 10
