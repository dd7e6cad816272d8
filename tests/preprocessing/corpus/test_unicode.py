import random
import unicodedata
from pathlib import Path

import pytest
import tensorflow as tf

from preprocessing.text import unicode
from preprocessing.text.rules import Tokenizer
from preprocessing.tokenizer import standardize
from tests.preprocessing.corpus import graph_unicode

# Where Unicode 13, 14, 15.0 and 15.1 differ, and what has rules of its own.
DISPUTED = (
    "\u1734\u2c2f\u2c5f\u0898\u2ffc\ua7c0\U00010570\U0001e030\U0001f6dc\U0002ebf0\U00031350İǅ\ufffe\ufdd0"
)


def in_the_graph(text):
    return standardize(tf.constant(text)).numpy().decode()


def test_the_table_is_what_the_graph_knows():
    assert Path(unicode.__file__).with_suffix(".txt").read_text() == graph_unicode.as_text()


def test_every_character_is_lower_cased_as_in_the_graph():
    text = " ".join(graph_unicode.CHARACTERS)
    assert unicode.lower(text).split(" ") == tf.strings.lower(text, "utf-8").numpy().decode().split(" ")


@pytest.mark.parametrize("times", [1, 200], ids=["re2", "pyarrow"])
def test_disputed_characters_are_cut_as_in_the_graph(times):
    text = "".join(f"a{each}1 a{each}Σ aΣ{each} aΣ{each}a {each}\u0301\n" for each in DISPUTED) * times
    expected = in_the_graph(text)
    for step in Tokenizer("standard").steps:
        text = step.apply_in_bulk(text)
    assert text.split("\n") == expected.split("\n")


def test_a_long_run_of_marks_is_composed_as_a_short_one():
    text = "a" + "".join(
        random.Random(0).choices("\u0301\u0323\u0327\u0344\u0f73≠", [9, 9, 9, 1, 1, 1], k=500)
    )
    assert unicode.compose(text) == unicodedata.normalize("NFC", text)
