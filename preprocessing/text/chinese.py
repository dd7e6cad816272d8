"""Cutting Chinese into the words of a vocabulary, inside the graph."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf
import tensorflow_text

_HAN_WORD = re.compile("[\u3400-\u9fff]{2}")
# Below this share of the sentences, Chinese is an accident, and is not worth the ops in every request.
_LEAST_SHARE = 0.01


class Cutting(NamedTuple):
    """Each `run` is put on a line of its own, and each line that is then wholly a `line` is cut."""

    run: str
    line: str
    longest_word: int


CUTTING = Cutting(run=r"\p{Han}(?:\s*\p{Han})*", line=r"\p{Han}[\p{Han}\s]*", longest_word=16)


def needs_cutting(texts: Sequence[str], words: Sequence[str]) -> bool:
    """Whether there is Chinese in `texts`, and `words` has Chinese words as well as single characters."""
    chinese = sum(_HAN_WORD.search(text) is not None for text in texts)
    return chinese >= _LEAST_SHARE * len(texts) and any(map(_HAN_WORD.fullmatch, words))


def cut_words(text: tf.Tensor, vocabulary: Any) -> tf.Tensor:
    """Put spaces between the words of each run of Han characters, taking the longest known word each time.

    With 我, 想, 吃 and 面条 in the `vocabulary` table, `我想吃面条ok` becomes `我 想 吃 面条 ok`. A character
    that starts no known word stands alone. Spaces that were already inside a run count for nothing.
    """
    text = tf.strings.regex_replace(text, CUTTING.run, "\n\\0\n")
    runs = tf.strings.split(text, "\n")
    is_han = tf.strings.regex_full_match(runs.values, CUTTING.line)
    characters = tf.where(is_han, tf.strings.regex_replace(runs.values, r"\s+", ""), "")
    # WordPiece is longest match once it has no mark for the pieces after the first.
    words = tensorflow_text.WordpieceTokenizer(
        vocabulary,
        suffix_indicator="",
        max_bytes_per_word=2**31 - 1,
        max_chars_per_token=CUTTING.longest_word,
        token_out_type=tf.string,
        unknown_token=None,
        split_unknown_characters=True,
    ).tokenize(characters)
    cut = tf.where(is_han, tf.strings.reduce_join(words, axis=1, separator=" "), runs.values)
    return tf.strings.reduce_join(runs.with_values(cut), axis=1, separator=" ")
