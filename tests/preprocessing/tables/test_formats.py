"""Each format gives the same rows to training, to `predict` and to a corpus."""

import json
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from preprocessing.corpus.sources import read_chunks
from preprocessing.errors import UserError
from preprocessing.tables import read_labelled, read_texts

ROWS = [('tea, and a "scone"', "1"), ("", "1"), ("007", "2"), ("a café by the pitch", "2")]
KEPT = [row for row in ROWS if row[0]]
FRAME = pd.DataFrame({"id": range(4), "text": [text or None for text, _ in ROWS], "label": [1, 1, 2, 2]})
WRITERS = {
    "rows.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "rows.ods": lambda path: FRAME.to_excel(path, index=False, engine="odf"),
    "rows.parquet": FRAME.to_parquet,
    "rows.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "rows.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "rows.csv.zst": lambda path: path.write_bytes(pa.compress(FRAME.to_csv().encode(), "zstd", asbytes=True)),
    "rows.txt": lambda path: path.write_bytes("".join(f"__label__{b} {a}\n" for a, b in ROWS).encode()),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_use_gets_the_same_rows_and_counts_the_one_with_no_text(tmp_path, pairs, caplog, name):
    WRITERS[name](path := tmp_path / name)
    caplog.set_level("INFO", "preprocessing")
    assert pairs(path) == KEPT
    assert "3 rows of" in caplog.text
    assert f"The first is {ROWS[0][0]!r}, labelled '1'" in caplog.text
    assert "".join(read_chunks([path])).splitlines() == [text for text, _ in KEPT]
    assert caplog.text.count("left out 1 row with no text") == 2
    assert list(read_texts(path)) == [text for text, _ in ROWS]
    assert "1 of the rows that were read had no text" in caplog.text


def test_a_folder_for_each_label(save, pairs, tmp_path, caplog):
    for name, text in {"b/1.txt": "two,\nlines\n", "a/1.txt": "one", "a/2.txt": "", "a/x.png": "?"}.items():
        save(f"train/{name}", text)
    assert pairs(tmp_path / "train") == [("one", "a"), ("two,\nlines", "b")]
    assert "1 row with no text" in caplog.text
    assert "1 file not ending in .txt" in caplog.text
    with pytest.raises(UserError, match="train, which are no labels"):
        read_labelled(tmp_path)


def test_a_file_in_a_labels_folder_has_the_limit_of_a_row(save, tmp_path):
    save("a/1.txt", "word\n" * 200_001)
    with pytest.raises(UserError, match=r"1\.txt is longer than the limit of 1,000,000"):
        read_labelled(tmp_path)


@pytest.mark.parametrize("layout", ["{0}text,label\na b,1\n", "text,label\na b,1\n{0}"])
def test_empty_rows_are_counted_up_to_a_limit(save, pairs, caplog, monkeypatch, layout):
    monkeypatch.setattr("preprocessing.tables.table.MAX_EMPTY_ROWS", 6_000)
    assert pairs(save("a.csv", layout.format(",\n" * 5_000))) == [("a b", "1")]
    assert "5,000 rows with no content" in caplog.text
    with pytest.raises(UserError, match="limit of 6,000 empty rows"):
        read_labelled(save("a.csv", layout.format(",\n" * 11_000)))


def test_one_of_several_sheets_must_be_named(tmp_path, pairs):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        FRAME[:1].to_excel(book, sheet_name="May")
        FRAME[2:].to_excel(book, sheet_name="June")
    with pytest.raises(UserError, match=r"several sheets: 'May', 'June'\. Give `sheet`"):
        read_labelled(path)
    assert pairs(path, sheet="june") == ROWS[2:]


def test_rows_that_prodigy_marks_are_left_out_and_counted(save, pairs, caplog):
    answers = ["accept", "reject", "ignore", "reject"]
    lines = (json.dumps({"text": f"to {answer}", "label": "A", "answer": answer}) for answer in answers)
    assert pairs(save("export.jsonl", "\n".join(lines))) == [("to accept", "A")]
    assert "2 rows marked as rejected, the first at line 2" in caplog.text
    assert "1 row marked as ignored" in caplog.text


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", "text,label\nwet and late,rain|delay\nfine day,\n"),
        ("a.csv", "text,label\nwet and late,\"['rain', 'delay']\"\nfine day,[]\n"),
        ("a.json", '[{"text": "wet and late", "label": ["rain", "delay"]}, {"text": "fine day"}]'),
        ("a.txt", "__label__rain __label__delay wet and late\n"),
    ],
)
def test_several_labels_to_a_row(save, pairs, name, data):
    expected = [("wet and late", ("rain", "delay")), ("fine day", ())]
    assert pairs(save(name, data), multi_label=True) == expected[: 1 + ("fine" in data)]


@pytest.mark.parametrize("data", ['[{"text": "a b"}, {"te', '// note\n[{"text": "a b"}]', '{\n"rows": []}'])
def test_json_that_is_not_rows_is_never_read_as_lines(save, data):
    with pytest.raises(UserError, match="JSON"):
        list(read_texts(save("rows.json", data)))


def far_corners(path):
    book = Workbook()
    book.active["A1"] = book.active["ALL1048576"] = "text"
    book.save(path)


def huge_sheet(path):
    far_corners(path)
    with zipfile.ZipFile(path, "a") as book:
        book.writestr("xl/sharedStrings2.xml", "")
        book.filelist[-1].file_size = 2**31


def repeated_cells(path):
    """One long row that stands for a great many."""
    pd.DataFrame(["word " * 6_000]).to_excel(path, header=False, index=False, engine="odf")
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, data in parts.items():
            book.writestr(
                name,
                data.replace(b"<table:table-row", b'<table:table-row table:number-rows-repeated="99999"'),
            )


def repeated_text(path):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000, pa.int32()), ["word " * 20_000])
    parquet.write_table(pa.table({"text": texts}), path, store_schema=path.stem == "categories")


def many_rows(path):
    parquet.write_table(pa.table({"text": pa.nulls(10_000_001)}), path)


def endless_rows(path):
    path.write_bytes(pa.compress(b"good game,1\n" * 2**20, "zstd", asbytes=True) * 200)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("corners.xlsx", far_corners, "limit"),
        ("repeated.ods", repeated_cells, "limit"),
        ("huge.xlsx", huge_sheet, "the limit is 500,000,000"),
        ("repeated.parquet", repeated_text, "unpacks to more than the limit of 1,000,000,000"),
        ("categories.parquet", repeated_text, "unpacks to more than the limit of 1,000,000,000"),
        ("many.parquet", many_rows, "the limit is 10,000,000"),
        ("endless.csv.zst", endless_rows, "over 1,000 times its size"),
    ],
)
def test_a_small_file_that_unpacks_past_a_limit_is_refused(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(UserError, match=message):
        next(read_texts(tmp_path / name))
