"""From a sentence's probabilities to the labels that a model gives it."""

from collections.abc import Sequence
from dataclasses import dataclass

import tensorflow as tf


@dataclass(frozen=True)
class Decision:
    """A model abstains where its best score is below `threshold`, and otherwise gives its best label.

    With `label_thresholds` it gives every label that reaches its own. Where none does, `needs_a_label` says
    whether the best is given all the same.

    With `least_total`, the probabilities add up to the chance that any label is wanted, and the model also
    abstains where that sum is below it.
    """

    threshold: float = 0.0
    label_thresholds: Sequence[float] | None = None
    needs_a_label: bool = True
    separator: str = "|"
    least_total: float | None = None

    @property
    def gives_several(self) -> bool:
        return self.label_thresholds is not None

    @property
    def adds_up(self) -> bool:
        """Whether a row's probabilities add up to 1."""
        return not self.gives_several and self.least_total is None

    def answers(self, probabilities: tf.Tensor) -> tf.Tensor:
        """[batch]: False where the model abstains."""
        is_wanted = tf.reduce_sum(probabilities, 1) >= (self.least_total or 0.0)
        return is_wanted & (tf.reduce_max(probabilities, 1) >= self.threshold)

    def choose(self, probabilities: tf.Tensor) -> tf.Tensor:
        """[batch, labels]: True for the labels that are given where the model does not abstain."""
        # For `one_hot`, an ONNX file would hold a table of labels by labels.
        best = tf.range(tf.shape(probabilities)[1]) == tf.argmax(probabilities, 1, tf.int32)[:, tf.newaxis]
        if self.label_thresholds is None:
            return best
        reached = tf.greater_equal(probabilities, list(self.label_thresholds))
        return tf.where(tf.reduce_any(reached, 1, True) | (not self.needs_a_label), reached, best)

    def spell(self, probabilities: tf.Tensor, labels: Sequence[str]) -> tf.Tensor:
        """[batch]: the given labels, the likeliest first and joined by the separator, or an empty string."""
        if not self.gives_several:
            chosen = tf.gather(list(labels), tf.argmax(probabilities, 1))
        else:
            ranking = tf.argsort(probabilities, direction="DESCENDING", stable=True)
            given = tf.gather(self.choose(probabilities), ranking, batch_dims=1)
            names = tf.gather(list(labels), tf.boolean_mask(ranking, given))
            chosen = tf.strings.unsorted_segment_join(
                names, tf.where(given)[:, 0], tf.shape(given)[0], self.separator
            )
        return tf.where(self.answers(probabilities), chosen, "")
