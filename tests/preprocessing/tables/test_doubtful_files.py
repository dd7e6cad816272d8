"""Files that invite a wrong guess. Each is read right, or refused with the setting that reads it right."""

import pytest

from preprocessing.corpus.sources import read_chunks
from preprocessing.errors import UserError
from preprocessing.tables import read_labelled, read_texts

ROWS = [
    ("rain at noon", "wet"),
    ("clear all day", "dry"),
    ("fog by the sea", "wet"),
    ("hot and still", "dry"),
]


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row, at=at) + "\n" for at, row in enumerate(rows, 1))


def changed(*texts):
    return [(text or old, label) for text, (old, label) in zip(texts, ROWS, strict=True)]


@pytest.mark.parametrize(
    "prose",
    [
        ["3,000 birds flew south", "4,250 came back", "1,100 nests were built", "2,000 eggs hatched"],
        ["Sure, question", "no, thanks"],
        ["well, it rained", "so, we left", "then, it cleared", "well, so be it"],
    ],
)
def test_a_text_file_of_prose_is_lines_whatever_its_commas(save, prose):
    path = save("prose.txt", "\n".join(prose))
    assert list(read_texts(path)) == "".join(read_chunks([path])).splitlines() == prose


SINGLY_QUOTED = changed('a "dry" spell; then rain', None, None, None)
READ = {
    "R's row names": ("a.tsv", '"text"\t"label"\n' + lines('"{at}"\t"{}"\t"{}"'), {}, ROWS),
    "unusual names": ("a.tsv", "Key\tSky\tNote\n" + lines("{at}\t{1}\t{0}"), {"label_column": "2"}, ROWS),
    "numbered names": ("a.csv", "v1,v2,,\n" + lines("{1},{0},,"), {}, ROWS),
    "a column named as a label": ("a.csv", "notes,wet\n" + lines("{},{}"), {"label_column": "wet"}, ROWS),
    "single quotes": (
        "a.csv",
        "wet;'a \"dry\" spell; then rain'\n" + lines("{1};{0}", ROWS[1:]),
        {},
        SINGLY_QUOTED,
    ),
    "apostrophes by chance": (
        "a.csv",
        lines("{},{}", rows := changed(None, "'so so'", None, None)),
        {},
        rows,
    ),
    "a Markdown fence": ("a.csv", "```csv\ntext,label\n" + lines("{},{}") + "```\n", {}, ROWS),
    "labels longer than texts": (
        "a.csv",
        lines("{},{}", rows := [(a, "no rain") for a in "雨晴雾热"]),
        {},
        rows,
    ),
    "a title and a body": (
        "a.csv",
        "title,body,label\n" + lines("Day {at},{},{}"),
        {"text_column": ["title", "body"]},
        [(f"Day {at} {text}", label) for at, (text, label) in enumerate(ROWS, 1)],
    ),
}


@pytest.mark.parametrize("case", READ)
def test_it_is_read_right(save, pairs, case):
    name, data, settings, expected = READ[case]
    assert pairs(save(name, data), **settings) == expected


STRAY = changed('"rain at noon', None, 'a gauge of 5"', None)
OPENING = changed('"Wet" is the word', None, None, None)
CUT = changed(None, None, "fog, then rain, then fog", None)
COMBINED = [*ROWS, ("sun and showers", "wet#dry")]
SETTLED = {
    "two stray quotes": ("a.tsv", "label\ttext\n" + lines("{1}\t{0}", STRAY), {"quote": "none"}, STRAY),
    "a quote that opens a cell": ("a.csv", lines("{1};{0}", OPENING), {"quote": "none"}, OPENING),
    "a padded header": ("a.csv", "label,text,,\n" + lines("{1},{0}", CUT), {"extra_cells": "join"}, CUT),
    "a label and a space": ("a.txt", lines("{1} {0}", CUT), {"delimiter": "space"}, CUT),
    "thousands or columns": (
        "a.txt",
        lines("1,200 {}"),
        {"delimiter": ","},
        [(f"200 {a}", "1") for a, _ in ROWS],
    ),
    "a header or a row": ("a.csv", "Satz,Wetter\n" + lines("{},{}", ROWS[:2]), {"header": True}, ROWS[:2]),
    "one label or two": ("a.csv", lines("{},{}", COMBINED), {"exact_labels": True}, COMBINED),
}


@pytest.mark.parametrize("case", SETTLED)
def test_it_is_refused_with_its_cause_and_the_setting_that_reads_it(save, pairs, case):
    name, data, settings, expected = SETTLED[case]
    path, [(setting, value)] = save(name, data), settings.items()
    with pytest.raises(UserError, match=f"`{setting}={value!r}`"):
        read_labelled(path)
    assert pairs(path, **settings) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "id,label\n" + lines("t{at},{1}"), "no column for the text"),
        ("a.csv", lines("90{at},{1}"), "no column for the text"),
        ("a.csv", lines("{},{}", COMBINED), "`multi_label=True` and `label_separator='#'`"),
        ("a.jsonl", '{"data": "a b", "label": ["x"]}\n{"data": "c d", "label": []}', "line 2, has no label"),
        ("a.yml", "intents:\n- name: rain\n  say: |\n    - wet, again\n", "is YAML, not a table"),
    ],
    ids=["no text", "no text or header", "two labels", "an empty list", "YAML"],
)
def test_it_is_refused_with_its_cause(save, name, data, message):
    with pytest.raises(UserError, match=message):
        read_labelled(save(name, data))


def test_a_header_that_names_a_column_for_one_of_its_labels_is_no_row(save):
    path = save("a.csv", "notes,source,wet\n" + lines("{},station,{}", ROWS * 3))
    with pytest.raises(UserError, match="may be a header"):
        read_labelled(path, label_column="3")


@pytest.mark.parametrize("above", ["Forecasts\n\n", "# From the station\n", "sep=,\n"])
def test_one_column_may_have_a_title_too(save, above):
    assert list(read_texts(save("a.csv", f"{above}text\n" + lines("{}")))) == [text for text, _ in ROWS]


def test_a_corpus_takes_the_prose_in_a_list_and_not_the_title(save):
    path = save("a.jsonl", lines('{{"title": "{1}", "parts": ["{0}", "and more of it"]}}'))
    assert "".join(read_chunks([path])) == lines("{}\nand more of it")


@pytest.mark.parametrize("names", ["wet\ndry\n", "wet\ndry\nspare\n"])
def test_labels_from_one_are_never_shifted(save, pairs, names):
    path = save("a.csv", lines("{},{}", [(text, 1 + (label == "dry")) for text, label in ROWS]))
    with pytest.raises(UserError, match="`first_label=1`"):
        read_labelled(path, label_names=save("names", names))
    assert pairs(path, label_names=save("names", names), first_label=1) == ROWS


def test_a_merge_of_labels_is_reported_and_can_be_undone(save, caplog):
    path = save("a.csv", "text,label\nall of us,us\nthe two of us,us\nthe fifty states,US\n")
    assert read_labelled(path).labels == ["us", "us", "us"]
    assert "read the label 'US' as 'us' in 1 of the rows. `exact_labels=True`" in caplog.text
    assert read_labelled(path, exact_labels=True).labels == ["us", "us", "US"]
