import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.corpus.bigrams import frequent_bigrams
from preprocessing.corpus.interner import LINE_END, Interner
from preprocessing.corpus.joining import Joiner
from preprocessing.corpus.phrases import npmi
from preprocessing.errors import UserError
from preprocessing.text.phrases import with_phrases

# Lines of one word make no pairs, and make the other words rare.
FILLER = "the\nof\n" * 20_000 + "one more\n"


def lines_of(tokens):
    """How often each line occurs."""
    words = [*tokens.vocabulary.words, "\n"]
    text = " ".join(words[id_] for id_ in tokens.read(0, len(tokens)))
    assert Counter(text.split()) == dict(zip(words, tokens.vocabulary.counts.tolist(), strict=False))
    return Counter(line.strip() for line in text.split("\n"))


def cut(ids, size):
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def test_npmi():
    scores = npmi(np.array([10, 1, 5]), np.array([10, 10, 10]), np.array([10, 10, 20]), 100)
    assert scores == pytest.approx([1, 0, math.log(2.5) / math.log(20)])


@given(st.lists(st.integers(LINE_END, 5), min_size=20), st.integers(1, 9), st.sampled_from([0, 50, 9999]))
def test_pairs_are_counted_exactly_in_any_memory(ids, size, memory):
    kinds = np.array([1, 1, 0, 2, 1, 2], np.uint8)
    pairs = Counter((a, b) for a, b in pairwise(ids) if min(a, b) >= 0 and 0 < kinds[a] == kinds[b])
    ids = np.array(ids, np.int32)
    counts = np.bincount(ids[ids >= 0], minlength=len(kinds))
    blocks = frequent_bigrams(lambda: cut(ids, size), counts, kinds, 2, memory)
    found = sorted(row for block in blocks for row in zip(*block, strict=True))
    assert found == sorted((*pair, count) for pair, count in pairs.items() if count >= 2)


@given(
    st.lists(st.sampled_from(["a", "a", "b", "b", "a_b", "c", "\n"]), min_size=20),
    st.sets(st.lists(st.sampled_from("ab"), min_size=2, max_size=4).map("_".join)),
    st.integers(1, 9),
)
def test_the_corpus_is_joined_as_the_classifier_joins_a_text(tokens, phrases, size):
    words = Interner()
    ids = words.add(" ".join(tokens).encode())
    joined = np.concatenate(list(Joiner(sorted(phrases), words).joined(cut(ids, size))))
    spellings = [*words.spellings(np.arange(words.size)), "\n"]
    assert [spellings[id_] for id_ in joined] == list(with_phrases(tokens, phrases))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Direct debit", "direct_debit"),
        ("New York City", "new_york_city"),
        ("a b c d e", "a_b_c_d e"),
        ("नई दिल्ली", "नई_दिल्ली"),
        ("北京 ok", "北京 ok"),
        ("of the", "of the"),
        ("the Hague", "the hague"),
        ("salt, pepper", "salt , pepper"),
        ("can't pay 10 😄😄", "ca n't pay 10 😄 😄"),
    ],
)
def test_what_is_joined(tokens_of, line, expected):
    assert lines_of(tokens_of(FILLER, f"{line}\n" * 10, tokenizer="standard", phrases=True))[expected] == 10


def test_a_common_word_joins_only_the_pair_that_has_a_third_of_its_uses(tokens_of, caplog):
    caplog.set_level("INFO")
    text = "top up\n" * 100 + "up\n" * 200 + "my card\n" * 100 + "my\n" * 201
    lines = lines_of(tokens_of(FILLER, text, phrases=True))
    assert lines["top_up"] == lines["my card"] == 100
    assert "Found 1 phrase, top_up" in caplog.text


def test_no_phrase_is_rare_or_crosses_a_line_or_a_dropped_word(tokens_of, caplog):
    text = "a b\n" * 9 + "".join(f"c rare{n} d\ne\nf\n" for n in range(20))
    assert set(tokens_of(FILLER, text, min_count=2, phrases=True).vocabulary.words) == {
        "the",
        "of",
        *"abcdef",
    }
    assert "Found no phrases" in caplog.text


def test_a_phrase_outside_the_vocabulary_leaves_its_words(tokens_of):
    text = "a b\n" * 20 + "a\nb\n" * 30 + "c d\n" * 40
    tokens = tokens_of(FILLER, text, max_vocab=5, phrases=True)
    assert tokens.vocabulary.words == ["of", "the", "a", "b", "c_d"]
    assert lines_of(tokens)["a b"] == 20


@pytest.mark.parametrize(("joined", "apart"), [(1, 20), (5, 1)])
def test_a_token_with_an_underscore_is_the_phrase(tokens_of, joined, apart):
    tokens = tokens_of(
        FILLER, "a b\n" * 9, "new_york\n" * joined + "new york\n" * apart, min_count=5, phrases=True
    )
    assert lines_of(tokens)["new_york"] == joined + apart


def test_a_corpus_that_is_one_phrase_is_refused_with_the_cause(tokens_of):
    with pytest.raises(UserError, match="leave out `phrases`"):
        tokens_of("new york\n" * 20, phrases=True)
