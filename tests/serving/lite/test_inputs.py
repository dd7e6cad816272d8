"""The light runtime makes of a text what the SavedModel's string ops make of it."""

import json
import sys
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from emojify_lite.inputs import make_input
from emojify_lite.words import Words
from preprocessing.text.rules import RULES, Tokenizer
from serving.saved_model import text_tensor
from tests.serving.lite.texts import BATCHES, NEW_CAPITALS, SENTENCES, WORDS, random_texts
from tests.trainer.encoders.tiny import added_tokens, make_tiny_encoder, write_json
from trainer.classifier.layers.familiarity import Familiarity, familiar_keys
from trainer.classifier.layers.ngrams import NgramLogits, count_ngrams, hash_ngrams
from trainer.classifier.layers.word_lookup import WordLookup
from trainer.encoders.tokenizer import EncoderTokenizer
from trainer.encoders.vocabulary import read_vocabulary

TEXTS = text_tensor(SENTENCES).tolist()
KINDS = [*RULES, ("standard", 2, True), ("whitespace", 2, True)]
PHRASE_PARTS = st.sampled_from([b"the", b"the", b"love", b"!", b"_", b"\xff", b"[UNK]", "我想吃".encode()])
MARKERS = ["<s>", "<pad>", "</s>", "<unk>"]
UNIGRAM = {
    "normalizer": {"type": "Precompiled", "precompiled_charsmap": ""},
    "pre_tokenizer": {"type": "Metaspace"},
    "model": {
        "unk_id": 3,
        "vocab": [(piece, -2) for piece in (*MARKERS, "▁", "a", "b", "▁ab", "love", "我")],
    },
}
BYTE_PAIRS = {
    "normalizer": None,
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True},
    "model": {
        "vocab": {piece: at for at, piece in enumerate([*MARKERS, *"abtheĠÃ©", "ab", "Ġa", "Ã©"])},
        "merges": ["a b", "Ġ a", "Ã ©"],
    },
}


@cache
def both(name="standard", version=2, cut_chinese=False):
    lookup = WordLookup(WORDS, Tokenizer(name, version), 12, cut_chinese)
    return lookup, Words(json.loads(json.dumps(lookup.light_rules)))


def light_ids(rules, words, texts):
    return make_input(json.loads(json.dumps(rules)), words)(list(map(words.read, texts))).tolist()


def differing(texts, *kind):
    """Each text that is cut in two ways, with both."""
    (lookup, words), encoded = both(*kind), text_tensor(texts)
    in_graph = tf.strings.split(lookup.tokenize(tf.constant(encoded))).to_list()
    light = (words.read(text).tokens for text in encoded)
    return {text: pair for text, *pair in zip(texts, in_graph, light, strict=True) if pair[0] != pair[1]}


@pytest.mark.parametrize("last", [0x33FF, pytest.param(sys.maxunicode, marks=pytest.mark.slow)])
def test_each_code_point_alone_gives_the_same_tokens_but_for_new_capitals(last):
    found = differing(list(map(chr, range(last + 1))))
    assert list(found) == [each for each in NEW_CAPITALS if ord(each) <= last]


@pytest.mark.slow
def test_random_text_gives_the_same_tokens_but_for_a_sigma_beside_a_new_character():
    texts = random_texts(50_000)
    for kind in KINDS:
        found = differing(texts, *kind)
        assert len(found) < len(texts) / 1000
        for pair in found.values():
            in_graph, light = (b" ".join(tokens).decode().replace("ς", "σ") for tokens in pair)
            assert in_graph == light


@pytest.mark.parametrize("kind", KINDS, ids=str)
@given(texts=BATCHES)
@example(texts=TEXTS)
def test_tokens_and_their_ids(kind, texts):
    lookup, words = both(*kind)
    tokens, ids = lookup(tf.constant(texts))
    assert [words.read(text).tokens for text in texts] == tf.strings.split(tokens).to_list()
    assert light_ids({"kind": "tokens", "max_length": 12}, words, texts) == ids.numpy().tolist()


@cache
def with_phrases(name):
    phrases = ["the_love", "love_the", "the_pizza_we_love", "the_the_the", "我_想吃", "!_!", "the_", "__"]
    lookup = WordLookup([*WORDS, *phrases], Tokenizer(name), 5, cut_chinese=True, join_phrases=True)
    return lookup, Words(lookup.light_rules)


@pytest.mark.parametrize("name", ["standard", "whitespace"])
@given(texts=st.lists(st.lists(PHRASE_PARTS, max_size=12).map(b" ".join), min_size=1, max_size=6))
@example(texts=TEXTS)
@example(texts=[b""])
def test_phrases_and_their_ids(name, texts):
    lookup, words = with_phrases(name)
    assert light_ids(lookup.light_input, words, texts) == lookup(tf.constant(texts))[1].numpy().tolist()


@cache
def trained_on_sentences(name):
    tokens = both(name)[0].tokenize(tf.constant(TEXTS))
    keys, counts = count_ngrams([hash_ngrams(tokens, 3, 4)[1]], 1000)
    ngrams = NgramLogits(len(keys), 2, 3, 4)
    ngrams.set_ngrams(keys, counts, len(TEXTS))
    return ngrams, Familiarity.of(np.unique(np.concatenate(list(familiar_keys([tokens])))))


@pytest.mark.parametrize("name", ["standard", "whitespace"])
@given(texts=BATCHES)
@example(texts=TEXTS)
def test_ngrams_and_word_counts(name, texts):
    (lookup, words), (ngrams, unfamiliar) = both(name), trained_on_sentences(name)
    tokens = lookup.tokenize(tf.constant(texts))
    in_graph = np.stack(ngrams.ngram_ids({"tokens": tokens}), 1).tolist()
    assert sorted(light_ids(ngrams.light_input, words, texts)) == sorted(in_graph)
    in_graph = unfamiliar.word_counts(tokens, lookup.table).numpy().tolist()
    assert light_ids(unfamiliar.light_input, words, texts) == in_graph


@pytest.fixture(
    scope="module", params=[None, UNIGRAM, BYTE_PAIRS], ids=["wordpiece", "unigram", "byte pairs"]
)
def subwords(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    if request.param:
        write_json(folder / "tokenizer.json", {"added_tokens": added_tokens(MARKERS), **request.param})
    else:
        make_tiny_encoder(folder)
    layer = EncoderTokenizer(read_vocabulary(folder), max_length=40, lowercase=request.param is UNIGRAM)
    traced = tf.function(layer, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    return traced, layer.light_input


@given(texts=BATCHES)
@example(texts=[*TEXTS, b"x" * 101 + b" the"])
def test_an_encoders_ids(subwords, texts):
    in_graph, rules = subwords
    assert light_ids(rules, both()[1], texts) == in_graph(tf.constant(texts)).numpy().tolist()
