"""Sparse updates from TensorFlow ops, for any device that TensorFlow runs on."""

import tensorflow as tf

MOST_REPEATS = 8


def descend(variable: tf.Variable, steps: tf.IndexedSlices) -> None:
    """Subtract each step from its row, and touch no other row.

    The steps of a batch all start from the same weights, so a frequent word's would add up and overshoot.
    A row with more than MOST_REPEATS steps moves by that many times their mean.
    """
    values = tf.reshape(steps.values, [-1, *variable.shape[1:]])
    rows, row_of_step = tf.unique(steps.indices)
    moving = tf.reduce_any(tf.reshape(values, [-1, variable.shape[1:].num_elements()]) != 0, axis=1)
    repeats = tf.math.unsorted_segment_sum(tf.cast(moving, values.dtype), row_of_step, tf.size(rows))
    summed = tf.math.unsorted_segment_sum(values, row_of_step, tf.size(rows))
    damping = MOST_REPEATS / tf.maximum(repeats, MOST_REPEATS)
    variable.scatter_sub(tf.IndexedSlices(scale_rows(summed, damping), rows))


def scale_rows(rows: tf.Tensor, factors: tf.Tensor) -> tf.Tensor:
    return rows * tf.reshape(factors, [-1] + [1] * (rows.shape.rank - 1))
