"""The arithmetic of joining a trained table to old vectors, with no training."""

from types import SimpleNamespace

import numpy as np
import pytest

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors import WordVectors
from trainer.embedding.warm_start import WarmStart


def join(old, words, counts, trained, adapt=0.5):
    vocabulary, trained = Vocabulary(words, np.array(counts)), np.array(trained, np.float32)
    model = SimpleNamespace(
        vocabulary=vocabulary, output_order=vocabulary.ranking, embeddings=lambda ids: trained[ids]
    )
    return WarmStart(old, Tokenizer("standard"), adapt).join(model)[0]


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


@pytest.fixture
def topics():
    """Old words of three topics, and a text on the first two that uses `game0` and `fresh` for money."""
    random = np.random.default_rng(0)
    words = [f"{topic}{n}" for topic in ("money", "food", "game") for n in range(10)]
    old = WordVectors(words, np.repeat(np.eye(12)[:3], 10, axis=0) + random.normal(0, 0.1, (30, 12)))
    trained = np.concatenate([old.matrix[:20], old.matrix[:2] + random.normal(0, 0.1, (2, 12))])
    trained[20] += old["game0"]  # Nothing in the text has worn its start away.
    rotation, _ = np.linalg.qr(random.normal(size=(12, 12)))
    return old, [*words[:21], "fresh"], [100] * 20 + [300, 10], 3 * trained @ rotation + 1


@pytest.mark.parametrize("size", [8, 10_000])
def test_an_old_word_moves_towards_a_regression_on_the_other_words(size):
    random = np.random.default_rng(0)
    old = WordVectors([f"w{n}" for n in range(size)], random.normal(size=(size, 3)) + 2)
    rows, counts = np.arange(6) * (size // 7), np.array([900, 300, 80, 40, 7, 1])
    trained = random.normal(size=(6, 3))
    new = join(old, [old.words[row] for row in rows], counts, trained, adapt=0.3)

    is_ranked = size >= 10_000
    origin = np.average(old.matrix, 0, 1 / (np.arange(size) + 101) if is_ranked else None)
    vectors, trust = old.matrix[rows] - origin, counts / (counts + 40)
    lengths = np.linalg.norm(vectors, axis=1)
    content = np.minimum(1, lengths / (0.8 * np.average(lengths, weights=trust))) ** 2
    content *= (rows + 1) ** 2 / ((rows + 1) ** 2 + 100**2) if is_ranked else 1
    weights = trust * content
    mean, inputs = np.average(vectors, 0, weights), unit(trained - np.average(trained, 0, weights))
    for word, row in enumerate(rows):
        others = inputs.T * np.where(np.arange(6) == word, 0, weights)
        slopes = np.linalg.solve(others @ inputs + weights.sum() / 20 * np.eye(3), others @ (vectors - mean))
        share = 0.3 ** (2 / 3) * counts[word] ** 2 / (counts[word] ** 2 + 40**2) * content[word]
        direction = (1 - share) * unit(vectors[word]) + share * unit(inputs[word] @ slopes + mean)
        np.testing.assert_allclose(new.matrix[row], origin + lengths[word] * unit(direction), atol=1e-4)


def test_a_word_sheds_the_start_that_training_left_in_it(topics):
    old, new = topics[0], join(*topics)
    assert all(near.startswith(("money", "fresh")) for near, _ in new.neighbors("game0"))
    np.testing.assert_array_equal(new.matrix[21:30], old.matrix[21:])


def test_at_0_old_words_are_still_and_new_words_join_them(topics):
    old, new = topics[0], join(*topics, adapt=0)
    np.testing.assert_array_equal(new.matrix[:30], old.matrix)
    assert all(near.startswith("money") for near, _ in new.neighbors("fresh"))


def test_every_word_moves_further_as_adapt_grows(topics):
    moved = [join(*topics, adapt).matrix[:21] - topics[0].matrix[:21] for adapt in np.linspace(0, 1, 11)]
    assert (np.diff(np.linalg.norm(moved, axis=2), axis=0) > 0).all()


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_result_follows_the_scale_and_the_place_of_the_old_vectors(topics, scale):
    old, *text = topics
    other = join(WordVectors(old.words, scale * (old.matrix + 5)), *text)
    np.testing.assert_allclose(other.matrix[:30] / scale - 5, join(*topics).matrix[:30], atol=1e-3)
    assert all(near.startswith(("money", "game0")) for near, _ in other.neighbors("fresh", 5))


def test_a_word_moves_under_its_own_spelling_and_the_one_that_stands_for_it(topics):
    old, *text = topics
    cased = WordVectors([*old.words[:20], "Game0", "GAME0", "game0", *old.words[23:]], old.matrix)
    new = join(cased, *text)
    assert all(new.similarity(word, "money5") > new.similarity(word, "game5") for word in ("Game0", "game0"))
    np.testing.assert_array_equal(new["GAME0"], cased["GAME0"])


@pytest.mark.parametrize("matrix", [np.zeros((2, 3)), np.eye(2, 3), np.ones((2, 1))])
def test_two_old_words_and_a_count_of_0_give_finite_vectors(matrix):
    trained = np.ones((3, matrix.shape[1]))
    new = join(WordVectors(["UNK", "a"], matrix), ["UNK", "a", "b"], [0, 500, 1], trained)
    assert np.isfinite(new.matrix).all()


def test_a_job_that_is_older_than_adapt_rotates_and_blends_by_zipfs_law():
    old = WordVectors(["a", "b", "c", "d"], [[2, 0], [-2, 0], [0, 1], [0, -1]])
    # Turned back by a quarter and halved, these are 1.5 from the origin, as the old are on average.
    trained = [[0, 3], [0, -3], [-3, 0], [3, 0], [-2, 2]]
    new = join(old, ["a", "b", "c", "d", "e"], [100, 150, 100, 25, 1], trained, adapt=None)
    # The old counts are 100, 50, 33.3 and 25, so the words go 1/2, 3/4, 3/4 and 1/2 of the way.
    np.testing.assert_allclose(
        new.matrix, [[1.75, 0], [-1.625, 0], [0, 1.375], [0, -1.25], [1, 1]], atol=1e-6
    )
