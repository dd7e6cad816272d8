import json
import os
import subprocess
import sys
from dataclasses import asdict
from unicodedata import normalize

import keras
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.text.rules import RULES, Tokenizer
from preprocessing.text.steps import Step
from preprocessing.tokenizer import PADDING_ID, UNKNOWN_ID, standardize, text_vectorization, tokenize

ALL = [Tokenizer(*key) for key in RULES]
STANDARD = [tokenizer for tokenizer in ALL if tokenizer.name == "standard"]
AWKWARD = st.text(
    "aEnt'’“ .1\n\0İIÌΣΆếệ≠Й我が한❤🏽\xad\xa0\u200b\u200d\ufe0f\u20e3\u0301\u0307\u0323", max_size=30
)


def tokens(text, tokenizer="standard"):
    return [token.decode() for token in tokenize([text], tokenizer).to_list()[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I love you.", "i love you ."),
        ("Pizzaaa tonight!!!", "pizzaaa tonight ! ! !"),
        ("Don't, I can’t; it's we'll", "do n't , i ca n't ; it 's we 'll"),
        ("ПРИВЕТ École", "привет école"),
        ("我想吃pizza", "我 想 吃 pizza"),
        ("lunch\u00a0is ready\t", "lunch is ready"),
        ("3.14 or 1,000 at 12:30", "3.14 or 1,000 at 12:30"),
        ("yes❤️❤😄", "yes ❤ ❤ 😄"),
        ("👍🏽👨‍👩‍👧🇫🇷", "👍🏽 👨‍👩‍👧 🇫🇷"),
        ("  ", ""),
    ],
)
@pytest.mark.parametrize("tokenizer", STANDARD, ids=str)
def test_standard(text, expected, tokenizer):
    assert tokens(text, tokenizer) == expected.split()


def test_whitespace_changes_nothing():
    assert tokens("Don't\tSTOP! 我想\u00a0吃", "whitespace") == ["Don't", "STOP!", "我想\u00a0吃"]
    assert tokens("cafe\u0301 ❤️", "whitespace") == ["cafe\u0301", "❤️"]


@pytest.mark.parametrize("tokenizer", [*STANDARD, "whitespace"], ids=str)
def test_a_nul_is_a_space(tokenizer):
    assert tokens("one\0two three\0", tokenizer) == ["one", "two", "three"]


@pytest.mark.parametrize("word", ["Café", "Việt", "ΆΛΦΑ", "ᾠδή", "Йод", "がっこう", "한국어", "İzmir", "≠"])
def test_a_decomposed_word_is_the_composed_one(word):
    assert tokens(normalize("NFD", word)) == tokens(word) == [word.lower()]


@given(AWKWARD)
def test_equivalent_texts_give_the_same_tokens(text):
    assert tokens(normalize("NFD", text)) == tokens(normalize("NFC", text)) == tokens(text)


def test_version_1_keeps_accents_as_they_are_written():
    assert tokens("café cafe\u0301", Tokenizer("standard", 1)) == ["café", "cafe\u0301"]


@pytest.mark.parametrize("tokenizer", ALL, ids=str)
@given(text=AWKWARD)
def test_the_steps_as_json_give_in_python_what_the_graph_gives(tokenizer, text):
    in_graph = standardize(tf.constant(text), tokenizer).numpy().decode()
    for step in json.loads(json.dumps([asdict(step) for step in tokenizer.steps])):
        text = Step(**step).apply(text)
    assert text == in_graph


@given(AWKWARD)
def test_a_word_is_spelled_as_its_token(word):
    normal = Tokenizer("standard").normalize_word(word)
    assert tokens(word) == tokens(normal)
    if len(tokens(word)) == 1:
        assert tokens(word) == [normal.strip()]


@pytest.mark.parametrize("tokenizer", ALL, ids=str)
@given(words=st.lists(AWKWARD | st.text(st.characters(max_codepoint=127)) | st.just("\ud83d")))
def test_words_are_spelled_together_as_they_are_alone(tokenizer, words):
    assert tokenizer.normalize_words(words) == [tokenizer.normalize_word(word) for word in words]


@pytest.mark.parametrize(
    ("name", "version", "message"), [("bert", 1, "standard or whitespace"), ("standard", 99, "Upgrade")]
)
def test_an_unknown_tokeniser_is_refused(name, version, message):
    with pytest.raises(UserError, match=message):
        Tokenizer(name, version)


@pytest.mark.parametrize("tokenizer", ALL, ids=str)
def test_a_saved_layer_keeps_its_tokeniser(tokenizer):
    layer = text_vectorization(["café"], tokenizer)
    saved = keras.saving.serialize_keras_object(layer)
    assert saved["config"]["standardize"]["config"] == f"emojify>{tokenizer.name}_v{tokenizer.version}"
    text = ["CAFÉ cafe\u0301 a\0b"]
    assert keras.saving.deserialize_keras_object(saved)(text).numpy().tolist() == layer(text).numpy().tolist()


IN_A_SESSION = """
import json, sys
import tensorflow.compat.v1 as tf

with tf.Session(graph=tf.Graph()) as session:
    signature = tf.saved_model.load(session, ["serve"], sys.argv[1]).signature_def["serving_default"]
    feed = {signature.inputs["text"].name: json.loads(sys.argv[2])}
    texts = session.run(signature.outputs["output_0"].name, feed)
print(json.dumps([text.decode() for text in texts]))
"""


@pytest.mark.parametrize("locale", ["tr_TR.UTF-8", "lt_LT.UTF-8"])
def test_an_export_needs_only_tensorflow_and_ignores_the_locale(tmp_path, locale):
    texts = ["I LIKE PIZZA", "İ I\u0307 Ì Í Ĩ I\u0300 J\u0301 Į\u0301 ΟΔΟΣ", "CAFE\u0301"]
    module = tf.Module()
    module.serve = tf.function(lambda text: standardize(text), [tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(module, tmp_path, module.serve)
    command = [sys.executable, "-c", IN_A_SESSION, tmp_path, json.dumps(texts)]
    printed = subprocess.check_output(command, env=os.environ | {"LC_ALL": locale}, cwd=tmp_path)
    assert json.loads(printed) == [normalize("NFC", text.lower()) for text in texts]


@given(st.binary(max_size=40))
def test_any_bytes_give_valid_tokens_without_spaces(data):
    assert all(token.split() == [token] for token in tokens(data))


@pytest.mark.parametrize("bad", [b"\xff", b"\xe4\xb8", b"\xc0\x80", b"\xe0\x80\x80", b"\xed\xa0\x80"])
def test_bad_bytes_become_the_replacement_character(bad):
    found = tokenize([b"a" + bad + b"b", b"fine"]).to_list()
    assert found == [[character.encode() for character in f"a{bad.decode(errors='replace')}b"], [b"fine"]]


def test_unknown_is_not_padding():
    ids = text_vectorization(["you", "love"])(["I love YOU", "you"]).numpy().tolist()
    assert ids == [[UNKNOWN_ID, 3, 2], [2, PADDING_ID, PADDING_ID]]
