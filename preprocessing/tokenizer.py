"""The one tokeniser of the corpus, the classifier and the served graph.

It uses only core string ops, which every TensorFlow Serving release links.
"""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from preprocessing.text.rules import Tokenizer

__all__ = ["PADDING_ID", "UNKNOWN_ID", "standardize", "text_vectorization", "tokenize"]

PADDING_ID = 0
UNKNOWN_ID = 1
RESERVED_IDS = 2

_SPACE = r"[\x00-\x08\x0e-\x1f\x7f-\x{a0}\x{1680}\x{2000}-\x{200b}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"
_INVISIBLE = r"[\x{ad}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2060}-\x{2069}\x{feff}]"
_APOSTROPHE = r"[‘’ʼ]"
_QUOTE = r"[“”„]"
# RE2's \p{So} lags behind Unicode, so the emoji planes are named too.
_PICTURE = r"[\p{So}\x{1f000}-\x{1faff}‼⁉ℹ↔⤴⤵◻-◾〰〽]"
_MODIFIERS = r"[\x{1f3fb}-\x{1f3ff}\x{e0020}-\x{e007f}]*"
_STANDS_ALONE = "|".join(
    [
        r"n't\b",  # As glove.6B has them: do n't, ca n't, it 's, we 're.
        r"'(?:s|m|d|re|ve|ll)\b",
        r"\b\d+(?:[.,:]\d+)+",
        r"[\x{1f1e6}-\x{1f1ff}]{2}",  # A flag.
        r"[0-9#*]\x{fe0f}?\x{20e3}",  # A keycap.
        rf"{_PICTURE}{_MODIFIERS}(?:\x{{200d}}{_PICTURE}{_MODIFIERS})*",
        r"[\p{Han}\x{fe0f}]",
        r"[^\p{L}\p{N}\p{M}\s\v\x{200c}\x{200d}]",  # Joiners are part of Persian and Indic words.
    ]
)
_REWRITES = [
    (_SPACE, " "),
    (_INVISIBLE, ""),
    (_APOSTROPHE, "'"),
    (_QUOTE, '"'),
    (rf"({_PICTURE})[\x{{fe0e}}\x{{fe0f}}]+", r"\1"),  # A heart is one token however it is drawn.
    (_STANDS_ALONE, r" \0 "),
]


@keras.saving.register_keras_serializable("emojify", "standard_v1")
def _standard(text: tf.Tensor) -> tf.Tensor:
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Bad bytes become U+FFFD.
    text = tf.strings.lower(text, encoding="utf-8")
    for pattern, rewrite in _REWRITES:
        text = tf.strings.regex_replace(text, pattern, rewrite)
    return text


@keras.saving.register_keras_serializable("emojify", "whitespace_v1")
def _whitespace(text: tf.Tensor) -> tf.Tensor:
    return text


_STANDARDIZERS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "standard": _standard,
    "whitespace": _whitespace,
}


def standardize(text: tf.Tensor, tokenizer: str | Tokenizer = "standard") -> tf.Tensor:
    """Rewrite strings so that ASCII white space parts their tokens. Line ends stay where they are."""
    return _STANDARDIZERS[Tokenizer.of(tokenizer).name](text)


def tokenize(text: tf.Tensor | Sequence[str], tokenizer: str | Tokenizer = "standard") -> tf.RaggedTensor:
    """Cut a batch of strings into tokens: `["Don't go!"]` gives `[["do", "n't", "go", "!"]]`."""
    return tf.strings.split(standardize(tf.convert_to_tensor(text, tf.string), tokenizer))


def text_vectorization(
    words: Sequence[str], tokenizer: str | Tokenizer = "standard", **options: object
) -> keras.layers.TextVectorization:
    """The layer that gives `words[i]` the id `i + 2`. Id 0 is padding and id 1 is any other word."""
    return keras.layers.TextVectorization(
        standardize=_STANDARDIZERS[Tokenizer.of(tokenizer).name],
        vocabulary=list(words),
        encoding="utf-8",
        **options,
    )
