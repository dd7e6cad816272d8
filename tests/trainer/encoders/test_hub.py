"""The two recommended models, for real. EMOJIFY_TEST_HUB=1 runs these tests, which download 560 MB."""

import functools
import os
import re

import numpy as np
import pytest
import tensorflow as tf
from sklearn.metrics.pairwise import cosine_similarity

from preprocessing.errors import UserError
from tests.trainer.encoders.served import served_vectors
from trainer.encoders.errors import ENGLISH, MULTILINGUAL
from trainer.encoders.sentence_encoder import SentenceEncoder
from trainer.encoders.source import find_encoder

pytestmark = pytest.mark.skipif(os.environ.get("EMOJIFY_TEST_HUB") != "1", reason="needs EMOJIFY_TEST_HUB=1")

TEXTS = ["Crème BRÛLÉE, Straße ﬁne", "I ❤️ it 😭 sooooo much....", "我爱北京。Привет"]
# From the tokenizers library, with each model's tokenizer.json.
PUBLISHED_IDS = {
    ENGLISH: [
        [101, 13675, 21382, 7987, 9307, 2063, 1010, 2358, 27807, 1984, 2638, 102],
        [101, 1045, 100, 2009, 100, 17111, 9541, 2080, 2172, 1012, 1012, 1012, 1012, 102],
        [101, 1855, 100, 1781, 1755, 1636, 1194, 16856, 10325, 25529, 15290, 22919, 102],
    ],
    MULTILINGUAL: [
        [0, 41802, 23846, 23856, 139497, 140835, 647, 4, 90515, 5885, 2],
        [0, 87, 49933, 15755, 442, 6, 232773, 221, 61957, 5045, 5, 27, 2],
        [0, 13129, 7558, 8732, 30, 37609, 18454, 2],
    ],
}


@functools.cache
def load(name):
    return SentenceEncoder.load(find_encoder(name))


@pytest.mark.parametrize("name", PUBLISHED_IDS)
def test_ids_are_the_publisher_s(name):
    ids = load(name).tokenizer(tf.constant(TEXTS)).numpy()
    assert [row[row >= 0].tolist() for row in ids] == PUBLISHED_IDS[name]


@pytest.mark.parametrize("name", PUBLISHED_IDS)
def test_a_saved_model_answers_in_a_session(name, tmp_path):
    np.testing.assert_allclose(
        served_vectors(load(name), tmp_path, TEXTS), load(name).encode(TEXTS), atol=1e-4
    )


def test_english_vectors_are_those_of_the_model_s_onnx_export():
    [vector] = load(ENGLISH).encode(["Where is my card?"])
    np.testing.assert_allclose(vector[:4], [-0.0083, 0.0224, -0.038, 0.0298], atol=5e-4)


def test_translations_lie_together():
    texts = ["The cat is asleep.", "Die Katze schläft.", "猫在睡觉。", "My payment was declined."]
    _, german, chinese, other = cosine_similarity(load(MULTILINGUAL).encode(texts))[0]
    assert min(german, chinese) > 0.9
    assert other < 0.3


def test_the_revision_is_a_commit_that_can_be_pinned():
    source = find_encoder(ENGLISH)
    assert re.fullmatch("[0-9a-f]{40}", source.revision)
    assert find_encoder(ENGLISH, source.revision) == source


def test_mpnet_is_refused():
    with pytest.raises(UserError, match="architecture is mpnet"):
        find_encoder("sentence-transformers/all-mpnet-base-v2")
