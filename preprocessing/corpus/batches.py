"""What the embedding models train on: a fixed number of batches an epoch, drawn afresh from a seed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain
from typing import Any

import tensorflow as tf


class Batches(ABC):
    """An epoch's batches depend only on the seed and its number, so a resumed run sees the same ones."""

    steps: int
    signature: Any

    @abstractmethod
    def epoch(self, number: int) -> Iterator[Any]:
        """Yield `steps` batches of NumPy arrays that match `signature`."""

    def epochs(self, numbers: range) -> Iterator[Any]:
        return chain.from_iterable(map(self.epoch, numbers))

    def dataset(self, epochs: range) -> tf.data.Dataset:
        """These epochs in a row, for `fit` with `steps_per_epoch=steps`."""
        return tf.data.Dataset.from_generator(
            lambda: self.epochs(epochs), output_signature=self.signature
        ).prefetch(2)


def ids_spec(*inner: int) -> tf.TensorSpec:
    return tf.TensorSpec([None, *inner], tf.int32)
