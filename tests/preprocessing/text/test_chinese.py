import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.text.chinese import cut_words, needs_cutting
from preprocessing.tokenizer import text_vectorization

WORDS = ["我", "想", "吃", "面条", "面", "想吃饭", "条吃"]


@pytest.fixture(scope="module")
def cut():
    table = text_vectorization(WORDS)._lookup_layer.lookup_table
    return lambda *texts: [line.decode().split() for line in cut_words(tf.constant(texts), table).numpy()]


def test_the_longest_known_word_wins(cut):
    assert cut("我想吃面条", "我想吃饭", "我想吃pizza 好吗?", "", "我 想 吃 面 条") == [
        ["我", "想", "吃", "面条"],
        ["我", "想吃饭"],
        ["我", "想", "吃", "pizza", "好", "吗", "?"],
        [],
        ["我", "想", "吃", "面条"],
    ]


@given(text=st.text("我想吃面条饭猫", max_size=30))
def test_it_agrees_with_a_plain_loop(cut, text):
    expected, rest = [], text
    while rest:
        expected.append(max((word for word in WORDS if rest.startswith(word)), key=len, default=rest[0]))
        rest = rest[len(expected[-1]) :]
    assert cut(text) == [expected]


def test_cutting_needs_chinese_text_and_chinese_words():
    assert needs_cutting(["我想吃面条"], WORDS)
    assert not needs_cutting(["我想吃面条"], ["我", "想", "pizza"])
    assert not needs_cutting(["pizza"] * 200 + ["面条"], WORDS)
