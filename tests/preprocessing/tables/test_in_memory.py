import numpy as np
import pandas as pd
import pytest

from preprocessing.errors import UserError
from preprocessing.tables.in_memory import checked_texts

TEXTS = ["good game", "", "café"]


@pytest.mark.parametrize(
    "given",
    [
        TEXTS,
        np.array(TEXTS),
        pd.Series(TEXTS, index=[7, 3, 5]),
        iter(TEXTS),
        [text.encode() for text in TEXTS],
    ],
)
def test_any_column_gives_plain_strings(given):
    texts = list(checked_texts(given))
    assert texts == TEXTS
    assert set(map(type, texts)) == {str}


@pytest.mark.parametrize("table", [pd.DataFrame({"text": TEXTS}), np.array([TEXTS]), {"text": TEXTS}])
def test_a_table_is_refused_before_any_row_is_taken(table):
    with pytest.raises(UserError, match="one column"):
        checked_texts(table)


@pytest.mark.parametrize("entry", [None, float("nan"), pd.NA, 3, ["a"]])
def test_an_entry_that_is_no_text_is_named_by_its_row(entry):
    with pytest.raises(UserError, match="Row 1 of texts"):
        list(checked_texts(["a", entry]))


def test_one_string_is_not_taken_for_its_characters():
    with pytest.raises(TypeError, match="one string"):
        checked_texts("good game")
