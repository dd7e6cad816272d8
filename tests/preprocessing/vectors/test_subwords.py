import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.vectors import Ngrams, SubwordVectors, UnknownWordError, subwords

NGRAMS = Ngrams(3, 4, 50)
TABLE = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)


def fnv(text):
    value = 2166136261
    for byte in text.encode():
        value = (value ^ (byte if byte < 128 else byte + 0xFFFFFF00)) * 16777619 % 2**32
    return value


def buckets(word, ngrams):
    marked, sizes = f"<{word}>", range(ngrams.shortest, ngrams.longest + 1)
    spans = [(at, at + size) for at in range(len(marked)) for size in sizes if at + size <= len(marked)]
    kept = [marked[a:b] for a, b in spans if (a, b) not in [(0, 1), (len(marked) - 1, len(marked))]]
    return [] if word == "</s>" else [fnv(ngram) % ngrams.buckets for ngram in kept]


def composed(word):
    return TABLE[buckets(word, NGRAMS)].mean(axis=0)


def vectors_of(*words):
    return SubwordVectors(words, np.eye(len(words), 4), NGRAMS, TABLE, counts=range(len(words), 0, -1))


def test_the_hash_is_fnv_1a():
    assert Ngrams(1, 1, 2**31 - 1).buckets_of(["a"])[1].tolist() == [0xE40C292C % (2**31 - 1)]


@settings(max_examples=60)
@given(
    st.lists(st.text("ab<>é面😀\0", max_size=8) | st.just("</s>"), max_size=6),
    st.integers(1, 4),
    st.integers(0, 4),
)
def test_buckets_equal_those_of_a_plain_loop(words, shortest, more):
    ngrams = Ngrams(shortest, shortest + more, 2_000_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subwords, "_HASHES_AT_ONCE", 60)
        starts, ids = ngrams.buckets_of(words)
    assert (starts.dtype, ids.dtype, len(starts)) == (np.int64, np.int32, len(words) + 1)
    assert [ids[starts[i] : starts[i + 1]].tolist() for i in range(len(words))] == [
        buckets(word, ngrams) for word in words
    ]


def test_any_string_has_a_vector_but_only_whole_words_are_in():
    vectors = vectors_of("cat", "dog")
    assert vectors["cat"].tolist() == [1, 0, 0, 0]
    for word in ("Cat", "naïve", "面条"):
        assert word not in vectors
        np.testing.assert_allclose(vectors[word], composed(word), atol=1e-6)
    assert not vectors[""].any()


def test_queries_prefer_a_whole_word_and_compose_in_the_vocabularys_case():
    lower, cased = vectors_of("cat", "dog"), vectors_of("cat", "Dog")
    assert lower.vector("Cat").tolist() == [1, 0, 0, 0]
    np.testing.assert_allclose(lower.vector("Big Cats"), composed("big_cats"), atol=1e-6)
    np.testing.assert_allclose(cased.vector("Cats"), composed("Cats"), atol=1e-6)
    assert len(lower.neighbors("cats")) == 2
    with pytest.raises(UnknownWordError):
        lower.neighbors(" ")


def test_respelling_keeps_the_subwords():
    for vectors in (
        vectors_of("Cat", "cat", "Dog").lowercased(),
        vectors_of("Cat", "cat", "Dog").normalized(),
    ):
        assert (vectors.words, vectors.counts.tolist()) == (["cat", "dog"], [3, 1])
        np.testing.assert_allclose(vectors["cow"], composed("cow"), atol=1e-6)


def test_many_words_are_composed_in_slices(monkeypatch):
    monkeypatch.setattr(subwords, "_SUMS_AT_ONCE", 8)
    monkeypatch.setattr(subwords, "_LEAST_SLICE_NUMBERS", 12)
    new = ["cow", "aaaaaaa", "éléphant"]
    np.testing.assert_allclose(vectors_of("cat", "dog").composed(new), [*map(composed, new)], atol=1e-6)
