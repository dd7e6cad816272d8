"""Each layer against a hand-computed or NumPy reference."""

import numpy as np
import pytest
import tensorflow as tf

from preprocessing.text.rules import Tokenizer
from trainer.classifier.layers.lstm import PooledLstm
from trainer.classifier.layers.mixture import Mixture, label_probabilities
from trainer.classifier.layers.ngrams import NgramLogits, count_ngrams, hash_ngrams
from trainer.classifier.layers.pooling import RANKED_WORDS, pool_vectors
from trainer.classifier.layers.stacked_lstm import MIN_STEPS, StackedLstm
from trainer.classifier.layers.word_lookup import MAX_BYTES, WordLookup


def test_the_encoder_pads_truncates_and_marks_unknown_words():
    encoder = WordLookup(["good", "game"], Tokenizer("standard"), max_length=3, cut_chinese=False)
    _, ids = encoder(tf.constant(["Good game, all", "game", ""]))
    assert ids.numpy().tolist() == [[2, 3, 1], [3, 0, 0], [0, 0, 0]]
    assert encoder(tf.constant([""]))[1].shape == (1, 1)
    assert encoder.tokenize(tf.constant(["a" * 10**6])).numpy()[0] == b"a" * MAX_BYTES


def test_pooling_weighs_words_by_rank_and_ignores_padding():
    vectors = tf.constant([[[1.0, -2.0], [3.0, 4.0], [99.0, -99.0]], [[5.0, 5.0]] * 3])
    pooled = pool_vectors(vectors, tf.constant([[100, 300, 0], [0, 0, 0]]))
    total = (0.5 * np.array([1, -2]) + 0.75 * np.array([3, 4])) / np.hypot(0.5, 0.75)
    np.testing.assert_allclose(pooled, [[*total, 1.5, 2, 0.5, -1], [0] * 6], rtol=1e-6)


def test_rare_words_weigh_the_same_whatever_their_id():
    vectors = tf.constant([[[1.0], [3.0]]] * 2)
    pooled = pool_vectors(vectors, tf.constant([[5, RANKED_WORDS], [5, 400_000]]))
    np.testing.assert_array_equal(pooled[0], pooled[1])


@pytest.mark.parametrize("reader", [PooledLstm, StackedLstm])
@pytest.mark.parametrize("length", [2, MIN_STEPS + 2])
def test_a_batchs_padding_does_not_reach_a_reader(reader, length):
    layer = reader(4, dropout=0.5)
    vectors = tf.random.stateless_normal((1, 20, 3), (0, 0))
    alone = layer(vectors[:, :length], mask=tf.sequence_mask([length]))
    np.testing.assert_allclose(layer(vectors, mask=tf.sequence_mask([length], 20)), alone, atol=1e-6)


def test_the_stacked_lstm_reads_zeros_after_a_short_sentence():
    layer = StackedLstm(4, dropout=0.5)
    vectors = tf.random.stateless_normal((1, 2, 3), (0, 0))
    read = layer(vectors, mask=tf.sequence_mask([2]))
    padded = tf.pad(vectors, [[0, 0], [0, MIN_STEPS - 2], [0, 0]])
    np.testing.assert_allclose(read, layer.second(layer.first(padded)), atol=1e-6)


def test_the_mixture_scales_and_shifts_logits():
    mixture = Mixture(heads=2, columns=2)
    mixture.set_weights([np.array([2.0, 0.5]), np.array([0.0, 1.0])])
    mixed = mixture([tf.constant([[1.0, 0.0]]), tf.constant([[4.0, 2.0]])])
    np.testing.assert_allclose(mixed, [[4.0, 2.0]], rtol=1e-6)


def test_untrusted_and_out_of_scope_probability_is_shared_evenly():
    logits, trust = tf.math.log([[0.6, 0.2, 0.2]] * 2), tf.constant([1.0, 0.5])
    exclusive = label_probabilities(logits, trust, labels=2, exclusive=True)
    np.testing.assert_allclose(exclusive, [[0.7, 0.3], [0.6, 0.4]], rtol=1e-6)
    several = label_probabilities(tf.zeros((2, 2)), trust, labels=2, exclusive=False)
    np.testing.assert_allclose(several, [[0.5, 0.5], [0.25, 0.25]])


def ngrams_of(sentence):
    words, line = sentence.split(), " ".join(["", *sentence.split(), ""]) if sentence else " "
    return {(1, line[at : at + n]) for n in (2, 3) for at in range(len(line) - n + 1)} | {
        (2, tuple(words[at : at + n])) for n in (1, 2) for at in range(len(words) - n + 1)
    }


def test_ngram_features_are_tf_idf_of_unit_length():
    corpus, asked = ["a cat", "a  dog a", "猫 cat"], ["a cat", "", "cat zebra", "猫\vdog"]
    keys, counts = count_ngrams([hash_ngrams(tf.constant(corpus), 2, 3)[1]], limit=1000)
    assert len(keys) == len(set().union(*map(ngrams_of, corpus)))
    head = NgramLogits(len(keys), columns=2, word_ngrams=2, char_ngrams=3)
    head.set_ngrams(keys, counts, len(corpus))
    head.set_linear(np.tile([1.0, -2.0], (len(keys), 1)), np.array([0.5, 0.0]))

    expected = []
    for sentence in asked:
        found = {ngram: sum(ngram in ngrams_of(row) for row in corpus) for ngram in ngrams_of(sentence)}
        values = {ngram: ngram[0] * (1 + np.log(4 / (1 + rows))) for ngram, rows in found.items()}
        total = sum(value / np.linalg.norm([*values.values()]) for key, value in values.items() if found[key])
        expected.append([total + 0.5, -2 * total])
    batch = {"tokens": tf.constant(asked), "ids": tf.zeros((len(asked), 1), tf.int32)}
    np.testing.assert_allclose(head(batch), expected, rtol=1e-5)


def test_only_the_commonest_ngrams_are_kept():
    keys, counts = count_ngrams([np.array([9, 4, 7]), np.array([9, 4, 9])], limit=2)
    assert (keys.tolist(), counts.tolist()) == ([4, 9], [2, 3])
