from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.corpus.interner import LINE_END, MAX_TOKEN_BYTES
from preprocessing.errors import UserError
from preprocessing.tokenizer import tokenize


def text_of(tokens):
    words = tokens.vocabulary.words
    return " ".join("|" if id_ == LINE_END else words[id_] for id_ in tokens.read(0, len(tokens)))


def test_words_go_by_frequency_and_then_by_spelling(tokens_of):
    vocabulary = tokens_of("b c a c b d\n").vocabulary
    assert (vocabulary.words, vocabulary.counts.tolist()) == (["b", "c", "a", "d"], [2, 2, 1, 1])


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"min_count": 2}, "a a b a | b a c c a |"),
        ({"max_vocab": 2}, "a a b a | b a a |"),
        ({"coverage": 0.7}, "a a b a | b a a |"),
        ({"coverage": 0.71}, "a a b a | b a c c a |"),
        ({"max_vocab": 3, "keep_unknown": True}, "a a b UNK a | b a UNK UNK a |"),
    ],
)
def test_selection(tokens_of, limits, expected):
    assert text_of(tokens_of("a a b d a\nb a c c a\n", **limits)) == expected


@settings(max_examples=20)
@given(
    st.text("aB é我.'n\t\n😄\0", max_size=60), st.integers(1, 9), st.sampled_from(["standard", "whitespace"])
)
def test_a_corpus_cut_anywhere_has_the_tokens_that_the_graph_gives(tokens_of, text, size, tokenizer):
    text = f"x y {text}\n"
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    vocabulary = tokens_of(*chunks, tokenizer=tokenizer).vocabulary
    expected = Counter(token.decode() for token in tokenize([text], tokenizer).flat_values.numpy())
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == expected


@pytest.mark.parametrize("tokenizer", ["standard", "whitespace"])
def test_a_nul_byte_is_a_space(tokens_of, tokenizer):
    assert text_of(tokens_of("a\0b é\0\0c\n", tokenizer=tokenizer)) == "a b é c |"


def test_the_table_of_tokens_grows(tokens_of):
    chunks = [f"w{n} v{n} w{n // 2} " for n in range(1000)]
    vocabulary = tokens_of(*chunks).vocabulary
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == Counter("".join(chunks).split())


@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        (" \n", {}, "no words"),
        ("one\nword\none\n", {}, "two words"),
        ("a b a\n", {"min_count": 3}, "`min_count` is 3"),
        ("a " + "x" * (MAX_TOKEN_BYTES + 1), {}, "10,000 bytes"),
    ],
    ids=["empty", "a word a line", "min-count", "long token"],
)
def test_a_corpus_with_nothing_to_learn_is_refused(tokens_of, text, limits, message):
    with pytest.raises(UserError, match=message):
        tokens_of(text, **limits)
