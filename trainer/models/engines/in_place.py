"""Lets a kernel update variables where they lie, so that a step costs the same for any vocabulary.

TensorFlow does not promise that this works, so it is all here, with a check.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import tensorflow as tf

from preprocessing.native import prefer_huge_pages


def call_in_place(function: Callable[..., float], variables: Sequence[tf.Variable], batch: Any) -> tf.Tensor:
    """Call `function(arrays, batch)` on NumPy views of the variables and of a nest of tensors."""
    buffers = []
    for variable in variables:
        # Writing to a view bypasses copy-on-write. A scatter of nothing makes TensorFlow copy the buffer
        # first if, and only if, another variable or a snapshot shares it.
        nothing = tf.IndexedSlices(tf.zeros([0, *variable.shape[1:]]), tf.zeros([0], tf.int32))
        variable.scatter_update(nothing)  # Not scatter_add, which the graph optimiser drops.
        buffers.append(variable.read_value_no_copy())

    def on_arrays(*arrays: Any) -> float:
        for array in arrays[: len(buffers)]:
            prefer_huge_pages(array.ctypes.data, array.nbytes)
        return function(arrays[: len(buffers)], tf.nest.pack_sequence_as(batch, arrays[len(buffers) :]))

    result = tf.numpy_function(on_arrays, [*buffers, *tf.nest.flatten(batch)], tf.float64)
    return tf.ensure_shape(result, [])


@cache
def can_write_in_place() -> bool:
    """Whether a write through `call_in_place` reaches its variable, and no other."""

    def write(arrays: Any, _: Any) -> float:
        if arrays[0].flags.writeable:
            arrays[0][0] = 1
        return 0.0

    with tf.init_scope(), tf.device("CPU"):
        variable = tf.Variable(tf.zeros(64))
        snapshot = variable.read_value()
        tf.function(lambda: call_in_place(write, [variable], ()), autograph=False)()
        return bool(variable[0] == 1 and snapshot[0] == 0)
