import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from serving.client import LabelPrediction, Prediction
from trainer.cli.prediction_files import Answered, write_predictions
from trainer.cli.predictors import Predictor

TEXTS = st.lists(st.text() | st.text("\r\n\x85\u2028\x1b\"',;= a"), max_size=4)


def written(texts, format, label="⚾"):
    return write([answered(text, best=label, label=label) for text in texts], format)


def answered(text="hi", columns=None, best="⚾", label="⚾"):
    answer = LabelPrediction(label, 0.87654, [best, "😄"], [0.87654, 0.12346])
    return Answered(text, columns or {}, best if label else "", answer)


def write(rows, format, signature=None, is_terminal=False):
    file = io.StringIO(newline="")
    file.isatty = lambda: is_terminal
    write_predictions(rows, file, format, signature)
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


def test_the_inputs_columns_follow_the_answers_and_give_way_in_a_clash():
    rows = [answered(columns={"id": 7, "score": "5", "input_score": None, "=tags": ["a"]})]
    assert write(rows, "csv").splitlines() == [
        'text,emoji,score,"id","input_input_score","input_score","\'=tags"',
        '"hi","⚾",0.8765,7,"5","","[""a""]"',
    ]
    assert list(json.loads(write(rows, "jsonl")).items())[4:] == [
        ("top_scores", [0.8765, 0.1235]),
        ("id", 7),
        ("input_input_score", "5"),
        ("input_score", None),
        ("=tags", ["a"]),
    ]


def test_a_key_that_comes_too_late_for_csv_is_mentioned(caplog):
    assert len(write([answered(), answered(columns={"note": "x"})], "csv").splitlines()) == 3
    assert "Only later rows have 'note'" in caplog.text


@pytest.mark.parametrize("format", ["text", "csv", "jsonl"])
def test_a_terminal_obeys_nothing_in_any_cell(format):
    code = "a\x1b[2J\u202e"
    shown = write([answered(code, {code: code}, code, code)], format, "labels", is_terminal=True)
    assert "[2J" in shown
    assert not {"\x1b", "\u202e"} & set(shown)


SELECTIVE = [answered("sure"), answered("unsure", label=""), answered("both", label="⚾|😄")]


def test_no_label_and_several_labels_are_shown():
    assert write(SELECTIVE, "text") == "sure ⚾\nunsure (no label)\nboth ⚾|😄\n"
    assert write(SELECTIVE, "text", "serving_default") == "sure ⚾\nunsure\nboth ⚾\n"
    assert write(SELECTIVE, "csv", "labels").splitlines() == [
        "text,emoji,score,label",
        '"sure","⚾",0.8765,"⚾"',
        '"unsure","",0.8765,""',
        '"both","⚾",0.8765,"⚾|😄"',
    ]


def test_a_table_that_hides_them_says_so(caplog):
    write(SELECTIVE, "csv", "serving_default")
    assert not caplog.text
    write(SELECTIVE, "csv")
    assert "no label or several to 1 of the rows" in caplog.text


def test_emoji_is_empty_only_where_the_model_abstains():
    said = {"both": ("⚾", "⚾|😄"), "unsure": ("", ""), "neither applies": ("⚾", "")}
    predictor = Predictor(
        lambda texts: [Prediction(said[text][0], text, ["⚾"], [0.4]) for text in texts],
        lambda texts: [LabelPrediction(said[text][1], 0.4, ["⚾"], [0.4]) for text in texts],
    )
    assert [(emoji, answer.label) for emoji, answer in predictor.stream(said)] == list(said.values())
