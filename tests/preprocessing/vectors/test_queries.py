"""Sums, phrases, sentences and the odd one out, and passing vectors to and from gensim."""

import sys

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors

from preprocessing.errors import UserError
from preprocessing.vectors import (
    Ngrams,
    SubwordVectors,
    UnknownWordError,
    WordVectors,
    from_gensim,
    score_analogies,
    score_pairs,
)
from preprocessing.vectors.plot import _spelling

RANDOM = np.random.default_rng(0)
WORDS = [f"w{number}" for number in range(30)]
PLAIN = WordVectors(WORDS, RANDOM.normal(size=(30, 5)))
SUBWORDS = SubwordVectors(WORDS, PLAIN.matrix, Ngrams(2, 4, 40), RANDOM.normal(size=(40, 5)).astype("f4"))
POINT = RANDOM.normal(size=5).astype("f4")


def axes(*words):
    return WordVectors(words, 2 * np.eye(len(words)))


@pytest.mark.parametrize(
    ("vectors", "positive", "negative"),
    [
        (PLAIN, "w1", []),
        (PLAIN, ["w1", "w2"], ["w3"]),
        (PLAIN, [], "w3"),
        (PLAIN, POINT, []),
        (PLAIN, [POINT, "w1"], [3 * PLAIN["w2"]]),
        (SUBWORDS, ["unseen", "w1"], ["naïve"]),
    ],
)
def test_sums_equal_gensims(vectors, positive, negative):
    words, cosines = zip(*vectors.most_similar(positive, negative, 5), strict=True)
    expected = dict(vectors.to_gensim().most_similar(positive, negative, topn=5))
    assert list(words) == list(expected)
    np.testing.assert_allclose(cosines, list(expected.values()), atol=1e-5)


def test_a_vector_has_neighbors():
    assert PLAIN.neighbors((3 * PLAIN["w4"]).tolist(), 1) == [("w4", pytest.approx(1))]
    for wrong in ([1, 2], [np.nan] * 5, None, PLAIN.matrix):
        with pytest.raises(UserError, match="vector of 5 finite numbers"):
            PLAIN.neighbors(wrong)
    with pytest.raises(UserError, match="at least one"):
        PLAIN.most_similar()


def test_the_odd_one_out_equals_gensims(caplog):
    theirs = PLAIN.to_gensim()
    for start in range(25):
        words = [*WORDS[start : start + 5], "zzz"]
        assert PLAIN.odd_one_out(words) == theirs.doesnt_match(words)
    assert "'zzz' is not among" in caplog.text
    with pytest.raises(UserError, match="at least 3 known words, not 2"):
        PLAIN.odd_one_out(["w1", "w2", "zzz"])


@pytest.mark.parametrize(
    ("asked", "row"),
    [
        ("Direct  Debit", 0),
        ("new york", 2),
        ("New York", 1),
        ("NEW YORK", 1),
        ("Los Angeles", 3),
        ("los_angeles", 3),
        ("don't know", 4),
    ],
)
def test_a_phrase_is_found_with_spaces(asked, row):
    assert axes("direct_debit", "New_York", "new_york", "los angeles", "do_n't_know").row(asked) == row


def test_a_sentence_is_the_mean_of_its_known_terms(caplog):
    vectors = axes("My", "direct", "direct_debit", "New York", "面条", "my")
    text = "my DIRECT\ndebit, zzz in new york 面条"
    assert vectors.sentence_vector(text).tolist() == [0.25, 0, 0.25, 0.25, 0.25, 0]
    assert caplog.messages == ["Left out unknown words: 'zzz', 'in'."]
    assert vectors.coverage([text]) == 4 / 7
    rows = vectors.sentence_vectors(["zzz", text, ""])
    assert rows.tolist() == [[0] * 6, vectors.sentence_vector(text).tolist(), [0] * 6]
    for unknown in ("zzz!", ""):
        with pytest.raises(UnknownWordError, match="No word of"):
            vectors.sentence_vector(unknown)


@pytest.mark.parametrize("vectors", [PLAIN, SUBWORDS])
def test_a_sentence_equals_gensims_mean(vectors):
    expected = vectors.to_gensim().get_mean_vector(["w1", "unseen", "w2", "w1", "other"])
    np.testing.assert_allclose(vectors.sentence_vector("W1 unseen w2 w1 other"), expected, atol=1e-6)


def test_a_composed_word_is_plotted_as_it_was_typed():
    assert [_spelling(SUBWORDS, word) for word in ("W1", "Unseen")] == ["w1", "Unseen"]


def test_subwords_are_scored_as_gensim_scores_them(tmp_path):
    theirs, words = SUBWORDS.to_gensim(), np.array([*WORDS[:8], "unseen"])
    lines = [" ".join(RANDOM.permutation(words)[:4]) for _ in range(300)]
    (tmp_path / "analogies").write_text(": all\n" + "\n".join(lines))
    (tmp_path / "pairs").write_text("".join(f"{a}\tw{n + 9}\t{n}\n" for n, a in enumerate(words)))
    expected = theirs.evaluate_word_analogies(tmp_path / "analogies")[0]
    assert score_analogies(SUBWORDS, tmp_path / "analogies").score == expected > 0
    expected = theirs.evaluate_word_pairs(tmp_path / "pairs")[1].statistic
    assert score_pairs(SUBWORDS, tmp_path / "pairs").score == pytest.approx(expected)


def test_subwords_pass_to_gensim_and_back(tmp_path):
    model = FastText([["the", "naïve", "</s>"]] * 5, vector_size=4, bucket=50, epochs=1, workers=1)
    ours = from_gensim(model)
    ours.to_gensim().save(str(tmp_path / "saved"))  # Loading works the whole words out again.
    back = KeyedVectors.load(str(tmp_path / "saved"))
    assert ours.counts.tolist() == [5, 5, 5]
    for word in ("the", "naïve", "</s>", "unseen", "面条"):
        np.testing.assert_allclose([ours[word], back[word]], [model.wv[word]] * 2, atol=1e-6)


def test_gensims_spare_rows_are_left_out_and_its_keys_become_strings():
    theirs = KeyedVectors(2, count=4)
    theirs.add_vector("a", np.array([1, 2]))
    theirs.add_vector(70, np.array([3, 4]))
    ours = from_gensim(theirs)
    assert (type(ours), ours.words, ours.matrix.tolist()) == (WordVectors, ["a", "70"], [[1, 2], [3, 4]])
    theirs.add_vector("70", np.array([5, 6]))
    with pytest.raises(UserError, match="both written '70'"):
        from_gensim(theirs)
    with pytest.raises(UserError, match="use read_vectors"):
        from_gensim("vectors.bin")


def test_gensims_copy_is_its_own(tmp_path):
    theirs = PLAIN.to_gensim()
    theirs.save_word2vec_format(str(tmp_path / "saved"))
    assert not np.shares_memory(theirs.vectors, PLAIN.matrix)
    assert not np.shares_memory(theirs.vectors, from_gensim(theirs).matrix)


def test_missing_gensim_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(UserError, match="pip install gensim"):
        PLAIN.to_gensim()


def test_a_query_with_no_direction_or_no_text_is_refused():
    for terms in (["w1"], ["w1"]), ([np.zeros(PLAIN.dim)], []):
        with pytest.raises(UserError, match="vector of zeros"):
            PLAIN.most_similar(*terms)
    with pytest.raises(UserError, match="Join a list of words"):
        PLAIN.sentence_vector(["w1", "w2"])
    with pytest.raises(UserError, match="Text 1, counting from 0, is None"):
        PLAIN.sentence_vectors(["w1", None])
