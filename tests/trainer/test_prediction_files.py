import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from serving.client import Prediction
from trainer.cli.prediction_files import write_predictions

TEXTS = st.lists(st.text() | st.text("\r\n\x85\u2028\x1b\"',;= a"), max_size=4)


def written(texts, format, label="⚾"):
    rows = [(text, Prediction(label, f"{text} {label}", [label, "😄"], [0.87654, 0.12346])) for text in texts]
    write_predictions(rows, file := io.StringIO(newline=""), format)
    return file.getvalue()


def csv_rows(texts, **options):
    return list(csv.DictReader(io.StringIO(written(texts, "csv", **options), newline="")))


@given(TEXTS)
def test_csv_has_a_row_for_each_text(texts):
    for row, text in zip(csv_rows(texts), texts, strict=True):
        assert row["text"] in (text, f"'{text}")
        assert (row["emoji"], row["score"]) == ("⚾", "0.8765")


@given(TEXTS)
def test_json_lines_keep_the_text_exactly(texts):
    assert [json.loads(line)["text"] for line in written(texts, "jsonl").splitlines()] == texts


@given(TEXTS)
def test_plain_text_has_a_line_for_each_text_and_no_escape_code(texts):
    output = written(texts, "text")
    assert len(output.splitlines()) == len(texts)
    assert "\x1b" not in output


@pytest.mark.parametrize("cell", ["=1+1", "+1 to that", "-2+3", "@home", "  =A1", "\t=A1", "＝1"])
def test_a_formula_stays_text_in_a_sentence_and_in_a_label(cell):
    (row,) = csv_rows([cell], label=cell)
    assert row["text"] == row["emoji"] == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "-0.5", "1 + 1 = 2", "'tis"])
def test_other_cells_are_unchanged(cell):
    assert csv_rows([cell])[0]["text"] == cell


def test_no_rows_give_the_header_alone():
    assert written([], "csv") == "text,emoji,score\n"
