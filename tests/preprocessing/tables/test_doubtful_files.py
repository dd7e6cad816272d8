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
        ["Rs 1,00,000 was paid", "Rs 2,50,000 was lost", "Rs 3,10,000 was won"],
        ["3,5 Grad mehr, sagt er", "2,1 Meter Schnee, sagt sie", "1,8 Liter Regen, heißt es"],
        ["今天下雨,我们不出门了", "好,明天见", "天晴了,你来不来"],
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
    "row names that are words": ("a.tsv", "text\tlabel\n" + lines("day{at}\t{}\t{}"), {}, ROWS),
    "row names before labels": ("a.tsv", "label\ttext\n" + lines("{at}\t{1}\t{0}"), {}, ROWS),
    "R's spaces": ("a.txt", '"text" "label"\n' + lines('"{at}" "{}" "{}"'), {"delimiter": "space"}, ROWS),
    "a byte-order mark in each text": ("a.csv", "label,text\n" + lines("{1},\ufeff{0}"), {}, ROWS),
    "compound names": ("a.csv", "note_text,sky\n" + lines("{},{}", ROWS[:2]), {}, ROWS[:2]),
    "a Markdown table": ("a.md", "| text | label |\n|:--|---|\n" + lines("| {} | {} |"), {}, ROWS),
    "fastText with a comma": ("a.txt", lines("__label__{1} , {0}"), {}, ROWS),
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
    "names over labels that never recur": (
        "a.csv",
        "weather note,sky\n"
        + lines("{},{}", rows := [(f"{a} today", b + "x" * at) for at, (a, b) in enumerate(ROWS)]),
        {"header": True},
        rows,
    ),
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
        (
            "a.csv",
            "label,text,note\n" + lines("{1},{0},", CUT[:2]) + "wet,fog, then rain,\n",
            "line 4, has more",
        ),
        ("a.csv", "<!DOCTYPE html>\n<title>Sorry, gone</title>\n<p>Go back, please</p>\n", "HTML or XML"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS pointer"),
        ("a.json", '{"text": {"0": "a b", "1": "c d"}, "label": {"0": 1, "1": 2}}', "one JSON object"),
        ("a.jsonl", '["a b", "x"]\n["c d", "y"]\n', "line 1, is not a JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_it_is_refused_with_its_cause(save, name, data, message):
    with pytest.raises(UserError, match=message):
        read_labelled(save(name, data))


@pytest.mark.parametrize("pattern", ["{1}\t{0}", "{at},{0},{1}", '"{0}","{1}{at}"'])
@pytest.mark.parametrize("rows", [ROWS, [(f"今天的天气{word}了", "0") for word in ("晴", "变冷", "很好")]])
def test_a_table_named_as_text_gives_its_texts_in_any_script(save, pattern, rows):
    assert list(read_texts(save("a.txt", lines(pattern, rows)))) == [text for text, _ in rows]


@pytest.mark.parametrize(
    ("name", "data", "setting", "counts"),
    [
        ("a.csv", "weather note\n" + lines("{}"), {"header": True}, (5, 4)),
        ("a.csv", "text\n" + lines("{}", STRAY), {"quote": "none"}, (2, 4)),
        ("a.txt", lines("so,{}"), {"input_format": "lines"}, (4, 4)),
    ],
)
def test_a_slight_doubt_is_a_warning_with_the_setting(save, caplog, name, data, setting, counts):
    path, [(key, value)] = save(name, data), setting.items()
    usual, settled = list(read_texts(path)), list(read_texts(path, **setting))
    assert caplog.text.count(f"`{key}={value!r}`") == 1
    assert (len(usual), len(settled)) == counts
    assert usual != settled


def test_stray_quotes_are_found_among_labels_that_the_first_rows_lack(save):
    late = lines("{},{}", [(text, f"very {label}") for text, label in STRAY + ROWS])
    with pytest.raises(UserError, match="line 4,002, has a quote that takes in lines"):
        read_labelled(save("a.csv", "text,label\n" + lines("{},{}", ROWS * 1_000) + late))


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
