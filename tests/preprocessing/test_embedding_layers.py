import keras
import numpy as np
import tensorflow as tf

from preprocessing.embedding_layers import frozen_embedding, usable_vectors
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors import WordVectors

CASED = WordVectors(["Cat", "cat", "École", "!"], [[1, 0], [9, 9], [2, 3], [0, 3]])


def test_cased_vectors_serve_lower_cased_text():
    vectorize, embed = frozen_embedding(CASED)
    ids = vectorize(["cat ÉCOLE!", "zebra"])
    assert embed(ids).numpy().tolist() == [[[1, 0], [2, 3], [0, 3]], [[1, 2], [0, 0], [0, 0]]]
    assert embed.compute_mask(ids).numpy().tolist() == [[True, True, True], [True, False, False]]
    assert not embed.trainable_weights


def test_the_whitespace_tokeniser_keeps_case():
    vectorize, embed = frozen_embedding(CASED, "whitespace")
    assert embed(vectorize(["cat Cat"])).numpy().tolist() == [[[9, 9], [1, 0]]]


def test_words_that_cannot_be_tokens_do_not_shift_the_rows(tmp_path):
    words = ["[UNK]", "new  york", "a\nb", "x" * 10_000, "cat\0", "cat"]
    layers = frozen_embedding(WordVectors(words, np.arange(6)[:, np.newaxis]), "whitespace")
    assert layers[0].get_vocabulary() == ["", "[UNK]", "cat"]
    keras.Sequential([keras.Input((), dtype="string"), *layers]).save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras")(tf.constant(["cat"])).numpy().tolist() == [[[5]]]


def test_phrases_are_found_and_survive_saving(tmp_path):
    vectors = WordVectors(["new", "york", "New York", "new_york_city"], np.arange(1, 5)[:, np.newaxis])
    texts, layers = tf.constant(["New York City, new", "york new york"]), frozen_embedding(vectors)
    keras.Sequential([keras.Input((), dtype="string"), *layers]).save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.predict(texts, verbose=0)[..., 0].tolist() == [[4, 2.5, 1], [2, 3, 0]]
    assert layers[0]("new york new").numpy().tolist() == [4, 2]
    assert frozen_embedding(vectors, phrases=False)[0](["new york"]).numpy().tolist() == [[2, 3]]


SPELLED = WordVectors(["❤️", "Cafe\u0301", "café", "’s", "\xad", "1️⃣", "❤️‍🔥"], np.arange(7)[:, np.newaxis])


def test_the_vocabulary_is_spelled_as_the_text_is():
    vectorize, embed = frozen_embedding(SPELLED)
    assert embed(vectorize(["❤️❤ café 's 1️⃣ ❤️‍🔥"])).numpy().ravel().tolist() == [0, 0, 1, 3, 5, 6]


def test_version_1_only_lower_cases_the_vocabulary():
    assert usable_vectors(SPELLED, Tokenizer("standard", 1)).words == [word.lower() for word in SPELLED]
