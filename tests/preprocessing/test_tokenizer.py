import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.tokenizer import PADDING_ID, UNKNOWN_ID, text_vectorization, tokenize


def tokens(text, tokenizer="standard"):
    return [token.decode() for token in tokenize([text], tokenizer).to_list()[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I love you.", "i love you ."),
        ("Pizzaaa tonight!!!", "pizzaaa tonight ! ! !"),
        ("Don't, I can’t; it's we'll", "do n't , i ca n't ; it 's we 'll"),
        ("ПРИВЕТ École", "привет école"),
        ("我想吃pizza", "我 想 吃 pizza"),
        ("lunch\u00a0is ready\t", "lunch is ready"),
        ("3.14 or 1,000 at 12:30", "3.14 or 1,000 at 12:30"),
        ("yes❤️❤😄", "yes ❤ ❤ 😄"),
        ("👍🏽👨‍👩‍👧🇫🇷", "👍🏽 👨‍👩‍👧 🇫🇷"),
        ("  ", ""),
    ],
)
def test_standard(text, expected):
    assert tokens(text) == expected.split()


def test_whitespace_changes_nothing():
    assert tokens("Don't\tSTOP! 我想\u00a0吃", "whitespace") == ["Don't", "STOP!", "我想\u00a0吃"]


@given(st.binary(max_size=40))
def test_any_bytes_give_valid_tokens_without_spaces(data):
    assert all(token.split() == [token] for token in tokens(data))


def test_unknown_is_not_padding():
    ids = text_vectorization(["you", "love"])(["I love YOU", "you"]).numpy().tolist()
    assert ids == [[UNKNOWN_ID, 3, 2], [2, PADDING_ID, PADDING_ID]]
