import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.corpus.interner import LINE_END, MAX_TOKEN_BYTES, Interner
from preprocessing.errors import UserError
from preprocessing.text.rules import RULES, Tokenizer
from preprocessing.tokenizer import tokenize

AWKWARD = st.text("aB é我䷀.'nt1Σ\t\r\n😄\0\xa0\xad\u0301\u200d\ufe0f", max_size=60)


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


def in_the_graph(text, tokenizer):
    lines = tokenize(text.split("\n"), tokenizer).to_list()
    return b" ".join(token for line in lines for token in [*line, b"|"]).decode().removesuffix(" |")


@pytest.mark.parametrize("tokenizer", [Tokenizer(*key) for key in RULES], ids=str)
@settings(max_examples=12)
@given(text=AWKWARD, size=st.integers(1, 9))
def test_a_corpus_cut_anywhere_has_the_tokens_that_the_graph_gives(tokens_of, tokenizer, text, size):
    text = f"x y {text} {text}"
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert text_of(tokens_of(*chunks, tokenizer=tokenizer)) == in_the_graph(text, tokenizer)


@pytest.mark.parametrize("limit", ["_MOST_REMEMBERED_BYTES", "_WAITING_STRETCHES", "_WAITING_NEW_BYTES"])
def test_what_is_remembered_of_the_rules_does_not_change_the_tokens(tokens_of, monkeypatch, limit):
    monkeypatch.setattr(f"preprocessing.corpus.cutting.{limit}", 0)
    chunks = ["Don't go. ", "Go, \xad don't\n", "Don't go. ", "a.b.c go."]
    tokens = tokens_of(*chunks, tokenizer="standard")
    assert text_of(tokens) == "do n't go . go , do n't | do n't go . a . b . c go ."


def test_text_with_no_spaces_may_be_longer_than_a_token(tokens_of):
    tokens = tokens_of("ab," * MAX_TOKEN_BYTES, "我想" * MAX_TOKEN_BYTES, tokenizer="standard")
    assert tokens.vocabulary.counts.tolist() == [MAX_TOKEN_BYTES] * 4


@pytest.mark.parametrize("chunks", [["a," * 51 + " b"], ["a,"] * 51])
def test_a_stretch_past_the_limit_is_refused_wherever_it_is_cut(tokens_of, monkeypatch, chunks):
    monkeypatch.setattr("preprocessing.corpus.cutting.MAX_STRETCH_BYTES", 100)
    with pytest.raises(UserError, match="no space of more than 100 bytes"):
        tokens_of(*chunks, tokenizer="standard")


def test_a_lone_surrogate_is_replaced_as_in_the_graph_or_refused(tokens_of):
    expected = b" ".join(tokenize([b"a\xed\xa0\x80b"]).to_list()[0]).decode()
    assert text_of(tokens_of("a\ud800b", tokenizer="standard")) == expected
    with pytest.raises(UserError, match="lone surrogate"):
        tokens_of("a \ud800b")


@given(st.lists(st.from_regex(r"[a\x00]?x{1,26}[a\x00]?", fullmatch=True)))
def test_tokens_that_differ_in_one_byte_get_their_own_numbers(tokens):
    distinct = list(dict.fromkeys(tokens))
    assert Interner().add(" ".join(tokens * 2).encode()).tolist() == list(map(distinct.index, tokens * 2))


def test_reading_needs_no_tensorflow(tmp_path):
    script = """
import sys
from pathlib import Path
from preprocessing.resources import Resources
from trainer.configs.embed import GloveConfig
from trainer.embedding.corpus import Corpus

Corpus((), Path(sys.argv[1]), Resources.of(), ["Tea, cake."] * 5).tokens(GloveConfig())
print(*{"keras", "mwparserfromhell", "pandas", "pyarrow", "tensorflow"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]) == b""


@pytest.mark.parametrize("tokenizer", ["standard", "whitespace"])
def test_a_nul_byte_is_a_space(tokens_of, tokenizer):
    assert text_of(tokens_of("a\0b é\0\0c\n", tokenizer=tokenizer)) == "a b é c |"


def test_the_table_of_tokens_grows(tokens_of):
    chunks = ["".join(f"w{n} a-longer-word-{n} w{n // 2} " for n in range(size)) for size in (9, 900, 30_000)]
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
