import sys
from unicodedata import combining, decomposition, normalize

import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from preprocessing.text.composing import compose

CHARACTERS = [chr(code) for code in range(1, sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
DECOMPOSABLE = [character for character in CHARACTERS if decomposition(character)[:1] not in ("", "<")]
MARKS = list(filter(combining, CHARACTERS))
SYLLABLES = list(map(chr, range(0xAC00, 0xD7A4)))
# Few enough that they often meet: letters, marks of several classes, jamo and two-part Indic vowels.
LIKELY = (
    "aeoơêạ αω\n=かハ가각\u1100\u1161\u11a7\u11a8\u0cc6\u0cc2\u0cd5\u0915\u0958\u0f73\u1f71"
    "\u0300\u0301\u0302\u0313\u0316\u031b\u0323\u0338\u0344\u0345\u093c\u0f71\u3099\u309a"
)


def composed(texts):
    return [text.decode() for text in compose(tf.constant(texts, tf.string)).numpy()]


@pytest.mark.parametrize("form", ["NFD", None])
def test_every_character_that_decomposes_gets_its_normal_form(form):
    texts = [normalize(form, text) if form else text for text in DECOMPOSABLE + SYLLABLES]
    assert composed(texts) == [normalize("NFC", text) for text in texts]


def test_every_mark_is_put_in_its_place():
    texts = [f"ê{mark}\u0323\u0301{mark}" for mark in MARKS]
    assert composed(texts) == [normalize("NFC", text) for text in texts]


@given(st.lists(st.text(LIKELY) | st.text(st.sampled_from(DECOMPOSABLE + MARKS)), max_size=20))
@example(["vie\u0323\u0302t", "", "plain", "vie\u0302\u0323t", "\u0301e", "ω\u0345\u0313\u0301"])
def test_any_batch_agrees_with_unicodedata(texts):
    assert composed(texts) == [normalize("NFC", text) for text in texts]


def test_a_long_pile_of_marks_keeps_its_order():
    text = "a" + "\u0301\u0316\u0300\u0323" * 500
    assert composed([text]) == [normalize("NFC", text)]


def test_shapes_are_kept():
    assert compose(tf.constant("e\u0301")).numpy().decode() == "é"
    assert compose(tf.constant([["e\u0301"], ["e"]])).numpy().tolist() == [["é".encode()], [b"e"]]
    assert compose(tf.ragged.constant([["e\u0301", "e"], []])).to_list() == [["é".encode(), b"e"], []]
