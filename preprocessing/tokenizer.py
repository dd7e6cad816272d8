"""The one tokeniser of the corpus, the classifier and the served graph.

It follows the steps in `text/rules.py` with core ops, which every TensorFlow Serving release links.
"""

from collections.abc import Callable, Sequence
from itertools import starmap

import keras
import tensorflow as tf

from preprocessing.text.composing import compose
from preprocessing.text.joining import join_phrases
from preprocessing.text.rules import RULES, Tokenizer
from preprocessing.text.steps import Step

__all__ = ["PADDING_ID", "UNKNOWN_ID", "standardize", "text_vectorization", "tokenize"]

PADDING_ID = 0
UNKNOWN_ID = 1
RESERVED_IDS = 2

# What transcoding leaves alone. RE2 would take a wider range to cover some bytes that are not UTF-8.
_SOUND_TEXT = r"[\x00-\x{d7ff}\x{e000}-\x{fdcf}\x{fdf0}-\x{fffd}\x{10000}-\x{1fffd}]*"
# TensorFlow lower-cases by the rules of the process's locale. Turkish, Azeri and Lithuanian have their own
# for I, J and these, so all of them are lower-cased before it sees them.
_CAPITALS_WITH_LOCAL_RULES = "İÌÍĨĮ"


@tf.autograph.experimental.do_not_convert  # It has nothing to convert, and trying slows tracing.
def standardize(text: tf.Tensor, tokenizer: str | Tokenizer = "standard") -> tf.Tensor:
    """Rewrite strings so that ASCII white space parts their tokens. Line ends stay where they are."""
    for step in Tokenizer.of(tokenizer).steps:
        text = _apply(step, text)
    return text


def _apply(step: Step, text: tf.Tensor) -> tf.Tensor:
    match step.action:
        case "repair":
            return _repair(text)
        case "lower":
            return _lower(text)
        case "compose":
            return compose(text)
        case "replace":
            return tf.strings.regex_replace(text, step.pattern, step.rewrite)


def _repair(text: tf.Tensor) -> tf.Tensor:
    """Transcoding takes longer than all the other steps together, so sound text goes around it."""
    is_sound = tf.strings.regex_full_match(text, _SOUND_TEXT)
    return tf.where(
        is_sound, text, tf.strings.unicode_transcode(tf.where(is_sound, "", text), "UTF-8", "UTF-8")
    )


def _lower(text: tf.Tensor) -> tf.Tensor:
    text = tf.strings.lower(text)  # ASCII alone.
    for capital in _CAPITALS_WITH_LOCAL_RULES:
        text = tf.strings.regex_replace(text, capital, capital.lower())
    return tf.strings.lower(text, encoding="utf-8")


def _registered(tokenizer: Tokenizer) -> Callable[[tf.Tensor], tf.Tensor]:
    """A saved TextVectorization names its function, such as `emojify>standard_v1`."""

    @keras.saving.register_keras_serializable("emojify", f"{tokenizer.name}_v{tokenizer.version}")
    def standardizer(text: tf.Tensor) -> tf.Tensor:
        return standardize(text, tokenizer)

    return standardizer


_STANDARDIZERS = {tokenizer: _registered(tokenizer) for tokenizer in starmap(Tokenizer, RULES)}


def tokenize(text: tf.Tensor | Sequence[str], tokenizer: str | Tokenizer = "standard") -> tf.RaggedTensor:
    """Cut a batch of strings into tokens: `["Don't go!"]` gives `[["do", "n't", "go", "!"]]`."""
    return tf.strings.split(standardize(tf.convert_to_tensor(text, tf.string), tokenizer))


@keras.saving.register_keras_serializable("emojify")
class PhraseVectorization(keras.layers.TextVectorization):
    """Gives one id to a run of tokens that its vocabulary has as a phrase, such as `direct_debit`."""

    def _preprocess(self, inputs: tf.Tensor) -> tf.RaggedTensor | tf.Tensor:
        tokens, table = super()._preprocess(inputs), self._lookup_layer.lookup_table
        is_alone = tokens.shape.rank == 1  # One string, and not a batch.
        rows = tf.RaggedTensor.from_row_starts(tokens, [0]) if is_alone else tokens
        joined = join_phrases(rows, lambda runs: table.lookup(runs) >= RESERVED_IDS)
        return joined.values if is_alone else joined


def text_vectorization(
    words: Sequence[str], tokenizer: str | Tokenizer = "standard", *, phrases: bool = False, **options: object
) -> keras.layers.TextVectorization:
    """The layer that gives `words[i]` the id `i + 2`. Id 0 is padding and id 1 is any other word.

    With `phrases`, it first joins the longest runs of tokens that are among `words`.
    """
    return (PhraseVectorization if phrases else keras.layers.TextVectorization)(
        standardize=_STANDARDIZERS[Tokenizer.of(tokenizer)],
        vocabulary=list(words),
        encoding="utf-8",
        **options,
    )
