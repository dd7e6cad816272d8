"""The three ways in which encoders cut text into pieces, with only ops that TensorFlow Serving runs."""

import base64
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Protocol

import tensorflow as tf
import tensorflow_text as tf_text

from preprocessing.text.steps import Step
from trainer.encoders.vocabulary import Vocabulary

_SPACE = r"\t-\r\x{85}\p{Z}"
_UNPRINTED = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9f}\p{Cf}\p{Co}\x{fffd}]"
_PUNCTUATION = r"[\p{P}" + "".join("\\" + mark for mark in string.punctuation) + "]"
_CHINESE = (
    r"[\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2a6df}\x{2a700}-\x{2b81f}"
    r"\x{2b920}-\x{2ceaf}\x{2f800}-\x{2fa1f}]"
)
_CASED_OR_COMPOSED = range(0x30000)  # No later character has a case or a decomposition.
_MAX_CHARACTER_BYTES = 4
# A word's scores then add up exactly in float32, so that a tie such as ". ..." falls as it does in float64.
_SCORE_STEP = 2**-15
_GPT2_WORD = rf"'(?:s|t|re|ve|m|ll|d)| ?\p{{L}}+| ?\p{{N}}+| ?[^{_SPACE}\p{{L}}\p{{N}}]+|[{_SPACE}]+"


class _Split(NamedTuple):
    """A text is cut at each match of `pattern`, which is dropped unless it is also one of `keep`."""

    pattern: str
    keep: str = ""


class Subwords(Protocol):
    @property
    def resources(self) -> list[Any]:
        """The tables that a SavedModel must track."""

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        """The int32 ids of a batch of valid UTF-8 strings."""

    def light_rules(self) -> dict[str, Any]:
        """The same steps, splits and pieces, as data for the light runtime."""


class WordPiece:
    """BERT's: clean the text, part words from punctuation, then take the longest pieces first.

    TensorFlow Text's normalisers also fold `ß` and `ﬁ`, which BERT's does not, so a table stands in for them.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._options = options = vocabulary.options
        self._unknown = vocabulary.pieces[vocabulary.unknown_id]
        folded = {chr(code): self._fold(chr(code)) for code in _CASED_OR_COMPOSED}
        changes = {" ": " "} | {old: new for old, new in folded.items() if old != new}  # Never empty.
        self._changes = changes
        self._removals = [Step("accents", "replace", r"\p{Mn}")] if options["strip_accents"] else []
        alone = f"{_PUNCTUATION}|{_CHINESE}" if options["split_chinese"] else _PUNCTUATION
        self._split = _Split(f"[{_SPACE}]+|{alone}", alone)
        self._folded = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(list(changes), list(changes.values())), ""
        )
        self._pieces = tf_text.FastWordpieceTokenizer(
            vocabulary.pieces,
            options["prefix"],
            max_bytes_per_word=options["longest_word"] * _MAX_CHARACTER_BYTES,
            token_out_type=tf.int32,
            unknown_token=self._unknown,
            no_pretokenization=True,
        )
        self.resources = [self._folded]

    def _fold(self, character: str) -> str:
        if self._options["strip_accents"]:
            character = unicodedata.normalize("NFD", character)
        return character.lower() if self._options["lowercase"] else character

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        text = tf.strings.regex_replace(text, _UNPRINTED, "")
        characters = tf.strings.unicode_split(text, "UTF-8")
        folded = self._folded.lookup(characters.values)
        folded = tf.where(tf.equal(folded, ""), characters.values, folded)
        text = tf.strings.unsorted_segment_join(folded, characters.value_rowids(), characters.nrows())
        words = tf_text.regex_split(_replaced(text, self._removals), *self._split)
        too_long = tf.strings.length(words.values, unit="UTF8_CHAR") > self._options["longest_word"]
        ids = self._pieces.tokenize(tf.where(too_long, self._unknown, words.values))
        return words.with_values(ids).merge_dims(1, 2)

    def light_rules(self) -> dict[str, Any]:
        return {
            "part_steps": [
                asdict(Step("unprinted characters", "replace", _UNPRINTED)),
                {"name": "case and accents", "action": "map", "table": self._changes},
                *map(asdict, self._removals),
            ],
            "splits": [self._split._asdict()],
            "wordpiece": {
                "pieces": self._vocabulary.pieces,
                "unknown_id": self._vocabulary.unknown_id,
                **{name: self._options[name] for name in ("prefix", "longest_word")},
            },
        }


class Unigram:
    """XLM-R's: SentencePiece's likeliest cut, after the model's own table of characters."""

    _split = _Split(r"[\t\n\f\r\p{Z}]+")

    def __init__(self, vocabulary: Vocabulary) -> None:
        options = vocabulary.options
        scores = [round(score / _SCORE_STEP) * _SCORE_STEP for score in options["scores"]]
        self._model = _sentencepiece(
            vocabulary,
            "UNIGRAM",
            dict(zip(vocabulary.pieces, scores, strict=True)),
            precompiled_charsmap=base64.b64decode(options["character_map"]),
        )
        self._pieces = tf_text.SentencepieceTokenizer(self._model)
        self.resources = [self._pieces._model_resource]

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        words = tf_text.regex_split(text, *self._split)
        return words.with_values(self._pieces.tokenize(words.values)).merge_dims(1, 2)

    def light_rules(self) -> dict[str, Any]:
        model = {"model": base64.b64encode(self._model).decode(), "byte_letters": None}
        return {"part_steps": [], "splits": [self._split._asdict()], "sentencepiece": model}


class BytePairs:
    """RoBERTa's: spell each word's bytes as letters, then merge pairs in the order they were learnt."""

    # RE2 cannot look ahead, so a first cut gives each word the last of the spaces before it.
    _splits = tuple(_Split(pattern, pattern) for pattern in (f"[{_SPACE}][^{_SPACE}]+", _GPT2_WORD))

    def __init__(self, vocabulary: Vocabulary) -> None:
        printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
        others = [byte for byte in range(256) if byte not in printable]
        self._letters = [byte if byte in printable else 256 + others.index(byte) for byte in range(256)]
        first_space = Step("first space", "replace", "^[^ ]", r" \0")
        self._steps = [first_space] if vocabulary.options["add_prefix_space"] else []
        ranked = [*map(chr, self._letters), *vocabulary.options["merged"]]
        scores = {piece: -float(rank) for rank, piece in enumerate(ranked)}
        self._model = _sentencepiece(vocabulary, "BPE", scores, add_dummy_prefix=False)
        self._pieces = tf_text.SentencepieceTokenizer(self._model)
        self.resources = [self._pieces._model_resource]

    def __call__(self, text: tf.Tensor) -> tf.RaggedTensor:
        text = _replaced(text, self._steps)
        for split in self._splits:
            text = tf_text.regex_split(text, *split)
        words = text.merge_dims(1, 2)
        codes = tf.strings.bytes_split(words.values)
        letters = tf.gather(self._letters, tf.cast(tf.io.decode_raw(codes.values, tf.uint8), tf.int32))
        spelt = tf.strings.unicode_encode(codes.with_values(tf.reshape(letters, [-1])), "UTF-8")
        return words.with_values(self._pieces.tokenize(spelt)).merge_dims(1, 2)

    def light_rules(self) -> dict[str, Any]:
        letters = "".join(map(chr, self._letters))
        return {
            "part_steps": list(map(asdict, self._steps)),
            "splits": [split._asdict() for split in self._splits],
            "sentencepiece": {"model": base64.b64encode(self._model).decode(), "byte_letters": letters},
        }


def _replaced(text: tf.Tensor, steps: Sequence[Step]) -> tf.Tensor:
    for step in steps:
        text = tf.strings.regex_replace(text, step.pattern, step.rewrite)
    return text


def _sentencepiece(
    vocabulary: Vocabulary, model_type: str, scores: Mapping[str, float], **normalizer: object
) -> bytes:
    """A SentencePiece model with the vocabulary's own ids, which gives only pieces that have a score."""
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto(  # type: ignore[attr-defined]
        trainer_spec={"model_type": model_type}, normalizer_spec=normalizer
    )
    for piece in vocabulary.pieces:
        if piece in scores and piece not in vocabulary.specials:
            model.pieces.add(piece=piece, score=scores[piece])
        else:
            model.pieces.add(piece=piece, type="CONTROL")
    model.pieces[vocabulary.unknown_id].type = model.SentencePiece.UNKNOWN
    return model.SerializeToString()


ALGORITHMS: dict[str, Callable[[Vocabulary], Subwords]] = {
    "WordPiece": WordPiece,
    "Unigram": Unigram,
    "BPE": BytePairs,
}
