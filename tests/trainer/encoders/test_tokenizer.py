import keras
import pytest
import tensorflow as tf

from preprocessing.errors import UserError
from tests.trainer.encoders.tiny import added_tokens, change_json, make_tiny_encoder, tiny_pieces, write_json
from trainer.encoders.tokenizer import PADDING, EncoderTokenizer
from trainer.encoders.vocabulary import read_vocabulary

ROBERTA_MARKERS = ["<s>", "<pad>", "</s>", "<unk>"]


def tokenizer_in(folder, **options):
    return EncoderTokenizer(read_vocabulary(folder), max_length=12, **options)


def cut(tokenizer, text):
    [ids] = tokenizer(tf.constant([text])).numpy()
    return " ".join(tokenizer.vocabulary.pieces[at] for at in ids[1:-1])


@pytest.fixture(scope="module")
def word_pieces(tmp_path_factory):
    return tokenizer_in(make_tiny_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Playing the CAFÉ's", "play ##ing the cafe ' s"),
        ("cafe\u0301 ß", "cafe ß"),
        ("love好吃pizza", "love 好 吃 pizza"),
        ("❤️ 🍕 love🍕", "❤ [UNK] [UNK]"),
        ("pi\0z\x0bz\u200ba\tthe\u3000the", "pizza the the"),
        (b"piz\xffza", "pizza"),
        ("x" * 101 + " the", "[UNK] the"),
        ("the[SEP]love [sep]", "the [SEP] love [ s ##e ##p ]"),
        ("the " * 50, " ".join(["the"] * 10)),
        ("", ""),
    ],
)
def test_word_pieces(word_pieces, text, pieces):
    assert cut(word_pieces, text) == pieces


def test_rows_are_marked_and_padded(word_pieces):
    ids = word_pieces(tf.constant(["[PAD] a", ""])).numpy()
    assert ids.tolist() == [[2, 0, 5, 3], [2, 3, PADDING, PADDING]]


def test_a_cased_model_keeps_capitals_and_accents_unless_it_asks_for_lower_case(folder):
    change_json(folder / "tokenizer_config.json", do_lower_case=False)
    assert cut(tokenizer_in(folder), "The café the") == "[UNK] [UNK] the"
    assert cut(tokenizer_in(folder, lowercase=True), "The café the") == "the [UNK] the"


def test_a_word_list_stands_in_for_tokenizer_json(folder):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=r"no tokenizer\.json"):
        read_vocabulary(folder)
    (folder / "vocab.txt").write_text("\n".join(tiny_pieces()) + "\n", "utf-8")
    assert cut(tokenizer_in(folder), "Playing CAFÉ") == "play ##ing cafe"


def test_unigram_takes_the_likeliest_cut_and_comes_back_from_its_config(tmp_path):
    scores = {"▁": -1, "a": -3, "b": -3, "▁a": -2, "ab": -2.5, "▁ab": -9}
    rules = {
        "added_tokens": added_tokens(ROBERTA_MARKERS),
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": ""},
        "pre_tokenizer": {"type": "Metaspace"},
        "model": {"unk_id": 3, "vocab": [*((marker, 0) for marker in ROBERTA_MARKERS), *scores.items()]},
    }
    write_json(tmp_path / "tokenizer.json", rules)
    config = keras.saving.serialize_keras_object(tokenizer_in(tmp_path))
    assert cut(keras.saving.deserialize_keras_object(config), "ab \n a 🍕🍕") == "▁ ab ▁a ▁ <unk>"


def test_byte_pairs_merge_in_the_order_they_were_learnt(tmp_path):
    pieces = [*ROBERTA_MARKERS, *"abcĠÃ©", "bc", "ab", "Ġa", "Ã©"]
    rules = {
        "added_tokens": added_tokens(ROBERTA_MARKERS),
        "normalizer": None,
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "model": {
            "vocab": {piece: at for at, piece in enumerate(pieces)},
            "merges": ["b c", ["a", "b"], "Ġ a", "Ã ©"],
        },
    }
    write_json(tmp_path / "tokenizer.json", rules)
    assert cut(tokenizer_in(tmp_path), "abc  a abé") == "a bc Ġ Ġa Ġ ab Ã©"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"normalizer": {"type": "NFKC"}}, "WordPiece after NFKC"),
        ({"model": {"type": "WordLevel"}}, "not that of BERT"),
        ({"added_tokens": [{"special": False, "normalized": True}]}, "words were added"),
        ({"added_tokens": []}, "markers"),
    ],
)
def test_rules_that_cannot_be_followed_are_refused(folder, change, cause):
    change_json(folder / "tokenizer.json", **change)
    with pytest.raises(UserError, match=cause):
        read_vocabulary(folder)
