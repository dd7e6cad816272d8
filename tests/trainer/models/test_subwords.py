import keras
import numpy as np
import pytest
from scipy.special import expit

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.vectors import WordVectors
from trainer.models.engines.subword_kernel import WINDOWS_A_PIECE
from trainer.models.spelling import Spelling, rows_from_words
from trainer.models.subwords import SubwordCbow, SubwordSkipGram

WORDS = ["walk", "walked", "talk", "talked", "banana", "é", "</s>", "猫咪"]
IDS = np.arange(len(WORDS))


def made(kind, **options):
    model = kind(Vocabulary(WORDS, np.arange(8, 0, -1)), 5, learning_rate=0.02, lengths=(2, 4), **options)
    model.compile()
    for number, table in enumerate(model.tables):
        rows = np.arange(table.shape[0])
        model.set_rows(table, rows, np.random.default_rng(number).normal(size=(len(rows), 5)))
    return model


def ngram_rows(model, word):
    """The rows of a word's n-grams, found anew from its spelling."""
    buckets = model.spelling.buckets.tolist()
    return [buckets.index(bucket) for bucket in model.spelling.ngrams.buckets_of([word])[1]]


def composed(model, own, ngrams):
    return np.array(
        [np.mean([own[at], *ngrams[ngram_rows(model, word)]], axis=0) for at, word in enumerate(WORDS)]
    )


def step_a_piece(model, tables, windows):
    own, u, ngrams = tables
    first = composed(model, own, ngrams)
    v = first.copy()
    for center, context, negatives in zip(*windows, strict=True):
        v0, u0, context = v.copy(), u.copy(), context[context >= 0]
        for words in [context] if model.averages_context else context[:, None]:
            for output, sign in [(center, 1)] + [(word, -1) for word in negatives if word != center]:
                vector = v0[words].mean(axis=0)
                pull = 0.02 * sign * expit(-sign * u0[output] @ vector)
                u[output] += pull * vector
                np.add.at(v, words, pull * u0[output] / len(words))
    moves = (v - first) * 2 / 3
    own += moves
    for word, move in zip(WORDS, moves, strict=True):
        np.add.at(ngrams, ngram_rows(model, word), move)


@pytest.mark.parametrize("kind", [SubwordSkipGram, SubwordCbow])
@pytest.mark.parametrize(("engine", "count"), [("kernel", WINDOWS_A_PIECE + 9), ("tensor", 1)])
def test_a_step_matches_numpy(weights, kind, engine, count):
    model, random = made(kind, engine=engine), np.random.default_rng(3)
    windows = [random.integers(8, size=shape) for shape in (count, (count, 4), (count, 3))]
    windows[1][:, 1] = -1
    expected = weights(model)
    for first in range(0, count, WINDOWS_A_PIECE):
        step_a_piece(model, expected, [each[first : first + WINDOWS_A_PIECE] for each in windows])
    model.train_on_batch(dict(zip(("centers", "contexts", "negatives"), windows, strict=True)))
    for actual, wanted in zip(weights(model), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-4)


def test_known_and_unknown_words_are_centred_means_of_their_rows(weights, tmp_path):
    model = made(SubwordSkipGram)
    own, _, ngrams = weights(model)
    raw = composed(model, own, ngrams)
    model.save(tmp_path / "model.keras")
    vectors = keras.saving.load_model(tmp_path / "model.keras").to_vectors()
    np.testing.assert_allclose(vectors.matrix, raw - raw.mean(axis=0), atol=1e-5)
    unknown = ngrams[ngram_rows(model, "bananana")].mean(axis=0) - raw.mean(axis=0)
    np.testing.assert_allclose(vectors["bananana"], unknown, atol=1e-5)
    assert vectors["😀"].any()


def test_a_warm_start_gives_old_words_their_vectors(weights):
    model, old = made(SubwordSkipGram), np.random.default_rng(5).normal(size=(3, 5)).astype(np.float32)
    model.start_from(IDS[:3], old)
    own, _, ngrams = weights(model)
    np.testing.assert_allclose(composed(model, own, ngrams)[:3], old, atol=1e-5)


def test_after_a_warm_start_ngrams_also_serve_words_that_the_corpus_lacks():
    words = ["pizza", "guitar", *WORDS]
    vectors = made(SubwordSkipGram).completed(WordVectors(words, np.eye(10)), IDS + 2)
    np.testing.assert_array_equal(vectors.matrix, np.eye(10))
    for typed, meant in ("pizzza", "pizza"), ("guitars", "guitar"), ("bananana", "banana"):
        assert vectors.neighbors(typed, 1)[0][0] == meant


def test_an_ngrams_row_is_the_stretched_mean_of_its_words():
    # The words ab and ac share only their first n-gram, which so says nothing, and each has two of its own.
    spelling = Spelling(None, np.array([0, 3, 6]), np.array([0, 1, 2, 0, 3, 4]), np.arange(5))
    assert rows_from_words(spelling, np.float32([[3], [-1]])).ravel() == pytest.approx([1, 4, 4, -2, -2])
