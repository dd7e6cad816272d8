import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.tables import read_labelled

ROWS = [
    ("lunch is ready", "food"),
    ('well, that was "fun"; thanks', "joy"),
    ("null", "food"),
    ("NA", "joy"),
    ("007", "joy"),
    ("a café on\ntwo lines", "food"),
    ("we won the game", "joy"),
]
HEADER = ("text", "label")


def table(rows, **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


SAVED_AS = {
    "no header": table(ROWS),
    "header": table([HEADER, *ROWS]),
    "semicolons": table([HEADER, *ROWS], delimiter=";"),
    "tabs": table(ROWS, delimiter="\t"),
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "crlf": table([HEADER, *ROWS]).replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + table([HEADER, *ROWS]),
    "label first": table(row[::-1] for row in ROWS),
    "title": table([("Survey of 2024", ""), (), HEADER, *ROWS]),
    "title and no header": table([("Survey of 2024",), *ROWS]),
    "excel's note": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "empty rows": table([HEADER, (), *ROWS[:3], ("", ""), *ROWS[3:], ()]),
    "two files joined": table([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "spare columns": table([(*ROWS[0], "", "check this"), *((*row, "", "") for row in ROWS[1:])]),
    "ids and dates": table((at, f"2024-01-0{at % 2 + 1}", *row) for at, row in enumerate(ROWS)),
    "pandas index": table([("", "Sentence", "Mood"), *((at, *row) for at, row in enumerate(ROWS))]),
    "padded cells": table((f"{text}\t", f" {label} ") for text, label in ROWS),
    "json lines": "".join(json.dumps({"label": label, "text": text}) + "\n" for text, label in ROWS),
    "gz": gzip.compress(table(ROWS).encode()),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(data, name="rows", names=None, **options):
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        if names is not None:
            (folder / "names").write_bytes(names.encode())
            options["label_names"] = folder / "names"
        found = read_labelled(folder / name, **options)
        return list(zip(found.texts, found.labels, strict=True))

    return read


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_reads_alike(read, way):
    assert read(SAVED_AS[way]) == ROWS


@given(
    st.lists(st.text("ab é面,;|\t\"'\n\\", min_size=1).map("a{}z".format), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_quoting(read, texts, delimiter, quoting):
    rows = [(text, str(at % 2)) for at, text in enumerate(texts)]
    assert read(table([HEADER, *rows], delimiter=delimiter, quoting=quoting)) == rows


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [[], [HEADER]])
def test_a_text_may_be_a_long_document(read, delimiter, header):
    rows = [(f"{name}, once more; " * 20_000 + "the\nend", str(at % 2)) for at, name in enumerate("abc")]
    assert read(table([*header, *rows], delimiter=delimiter)) == rows


def test_tab_separated_text_may_have_bare_quotes(read):
    rows = [('"Hi" she said', "1"), ('"never closed', "0"), ('a 5" nail', "1")]
    assert read("".join(f"{text}\t{label}\n" for text, label in rows)) == rows


@pytest.mark.parametrize(
    "spellings", [["3", "3", " 3", "3.0", "３"], ["❤️", "❤️", "❤"], ["joy", "joy", "Joy", "JOY "]]
)
def test_spellings_of_a_label_become_the_most_frequent(read, spellings):
    found = read(table([HEADER, *(("some text", label) for label in reversed(spellings))]))
    assert {label for _, label in found} == {spellings[0]}


def test_numbered_labels_take_their_names(read):
    found = read("good game,1\nlove you,0.0\nhome run,⚾\n", names="\ufeff❤️\r\n⚾\r\n\r\n")
    assert [label for _, label in found] == ["⚾", "❤️", "⚾"]


def test_labels_take_the_spelling_of_training(read):
    assert read("good game,JOY\n", known_labels=["joy", "food"]) == [("good game", "joy")]


def test_an_unusual_header_over_numbered_labels_is_no_row(read):
    assert read("Satz,Klasse\nguten Tag,0\nbis bald,1\n") == [("guten Tag", "0"), ("bis bald", "1")]


def test_flags_settle_doubt_and_the_choice_is_logged(read, caplog):
    caplog.set_level("INFO", "preprocessing")
    data = "en,fr,mine,yours\ngood game,beau match,a,x\nmy love,mon amour,a,x\n"
    with pytest.raises(UserError, match=r"column 1 or 2\. Give `text_column`"):
        read(data)
    assert read(data, text_column="FR", label_column="4") == [("beau match", "x"), ("mon amour", "x")]
    assert "text from column 2 ('fr'), labels from column 4 ('yours')" in caplog.text


def test_no_row_is_left_out_unmentioned(read, caplog):
    assert len(read("Title\ntext,label\ngood game,1\n\n,1\n,0\nlove you,0\nTotal,2\n")) == 2
    for note in [
        "1 row above the table, at line 1",
        "1 row with no content, at line 4",
        "2 rows with no text, the first at line 5",
        "1 row with a spreadsheet's total, at line 8",
    ]:
        assert note in caplog.text


def test_a_label_with_one_row_is_pointed_out(read, caplog):
    read(table([*ROWS[:5] * 4, ("what a day", "#N/A")]))
    assert "only one row: '#N/A', the first at line 21" in caplog.text


def test_another_encoding_must_be_named(read):
    data = table(ROWS).encode("utf-16")
    with pytest.raises(UserError, match="`encoding`"):
        read(data)
    assert read(data, encoding="utf-16") == ROWS


GOOD = "good game,1\nlove you,0\nhome run,1\nmiss you,0\n"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", {}, "is empty"),
        ("text,label\n", {}, "no row with text in column 1"),
        ("good game\nlove you\n", {}, "no column for the label"),
        (GOOD + "no label,\n", {}, "line 5, has no label"),
        (GOOD + "we won 2,1,0\n", {}, "line 5, has more cells"),
        ("text,label,note\na b,1,x\nc d,0,y\nwell, fine,0,\n", {}, "line 4, has more cells"),
        (GOOD + "well, maybe,1\n", {}, "line 5, has more cells.*double quotes"),
        (GOOD + '"never closed,1\n' + GOOD, {}, "line 5, has a quote"),
        (GOOD + '"opens here,1\ncloses here",0\n', {}, "line 5, has a quote"),
        (GOOD, {"text_column": "body"}, "no column 'body'"),
        (GOOD, {"text_column": "1", "label_column": "1"}, "both name column 1"),
        (GOOD, {"known_labels": ["1", "2"]}, "line 2, has a label that training never had: '0'"),
        (GOOD, {"names": "love\n"}, "line 1, has the label '1', but .* names only 0 to 0"),
        (GOOD, {"names": "love\n\nball\n"}, "line 2, is empty"),
        (GOOD, {"names": "love\nLove\n"}, "on lines 1 and 2"),
        ("Satz,Klasse\n" + "guten Tag,froh\n" * 3, {}, "may be a header.*`header=True`"),
        ("".join(f"good game,{at}\n" for at in range(30)), {}, "look like ids"),
        ('{"text": "a b", "label": 1}\n{"text": \n', {}, "line 2, is not a JSON object"),
        ('# Notes\n{"text": "a b", "label": 1}\n', {"name": "a.jsonl"}, "line 1, is not a JSON object"),
        ('{"text": "a b", "label": [1, 2]}\n', {}, "line 1, has a list"),
        (b"PAR1\x15\x04", {}, "Parquet"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_table_is_refused_with_its_cause(read, data, options, message):
    with pytest.raises(UserError, match=message):
        read(data, **options)
