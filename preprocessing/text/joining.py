"""Joining tokens into the phrases of a vocabulary, inside the graph."""

from collections.abc import Callable

import tensorflow as tf

from preprocessing.text.phrases import JOINER, MOST_WORDS

_SIZES = range(2, MOST_WORDS + 1)
# In a string with one digit for each token, a phrase's size and then the tokens that it takes in.
_PHRASE = "|".join(f"({size}){'.' * (size - 1)}" for size in _SIZES)
_ITS_SIZE = "".join(rf"\{size - 1}" for size in _SIZES)


@tf.autograph.experimental.do_not_convert
def join_phrases(tokens: tf.RaggedTensor, is_known: Callable[[tf.Tensor], tf.Tensor]) -> tf.RaggedTensor:
    """What `with_phrases` gives for each row, in a fixed number of core ops."""
    words, splits = tokens.values, tokens.row_splits
    places = tf.range(splits[-1])
    left_in_row = tf.gather(splits, tf.searchsorted(splits, places, "right")) - places
    run, longest, digits = words, words, tf.fill(tf.shape(words), "1")
    for size in _SIZES:
        run = tf.strings.join([run, tf.gather(words, tf.minimum(places + size - 1, splits[-1] - 1))], JOINER)
        is_phrase = is_known(run) & (left_in_row >= size)
        longest, digits = tf.where(is_phrase, run, longest), tf.where(is_phrase, str(size), digits)
    # Where a phrase may start depends on all before it. A regex makes that pass, so the graph has no loop.
    taken = tf.strings.regex_replace(tf.strings.reduce_join(digits), _PHRASE, _ITS_SIZE)
    starts = tf.cumsum(tf.cast(tf.io.decode_raw(taken, tf.uint8), tf.int64) - ord("0"), exclusive=True)
    return tf.RaggedTensor.from_row_splits(
        tf.gather(longest, starts), tf.searchsorted(starts, splits, out_type=tf.int64), validate=False
    )
