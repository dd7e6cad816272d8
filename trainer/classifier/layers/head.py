"""The layer that a head leaves in the model."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

# A batch of sentences in every form: "text" as it came, spaced "tokens", word "ids" and their "vectors".
# The light model has no strings. There, "head_ids" holds what the head's `light_input` asks for.
Batch = dict[str, tf.Tensor]


class HeadLayer(keras.layers.Layer):
    """`call` gives a batch its logits. A subclass makes its weights in `__init__`, from plain arguments."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.built = True

    def extend(self, batch: Batch) -> Batch:
        """The batch with any costly form that this head's other methods share."""
        return batch

    def trust(self, batch: Batch) -> tf.Tensor | float:
        """From 0 to 1: lower for a row that this head finds unlike the training rows."""
        return 1.0

    def summarize(self, batch: Batch) -> tf.Tensor | None:
        """Any dense features that this head adds to the sentence's vector."""
        return None

    @property
    def lookup_tables(self) -> Sequence[Any]:
        """The tables that an export must keep."""
        return []

    @property
    def light_input(self) -> dict[str, Any] | None:
        """For a head that reads strings, the rules by which `emojify_lite.inputs` makes ids of them."""
        return None

    def compute_mask(self, inputs: Batch, previous_mask: Any) -> None:
        return None
