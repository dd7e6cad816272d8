"""Fitting the layer that tells familiar text from text unlike any training row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from trainer.classifier.data import batches
from trainer.classifier.layers.familiarity import MOST_NEEDED, Familiarity, familiar_keys
from trainer.classifier.layers.ngrams import count_ngrams

_MOST_KEYS = 200_000
_LEAST_NEEDED = 0.1
_DOUBTED_SHARE = 0.05  # Of rows like the training rows. In some scripts few runs of characters recur.


def fit_trust(
    tokens: list[bytes], training_rows: int, vocabulary: Any, unlabelled: Sequence[bytes] = ()
) -> tuple[Familiarity, np.ndarray]:
    """The layer, which knows any `unlabelled` rows too, and each row's trust as if it had not seen it."""
    keys, counts = count_ngrams(familiar_keys(batches([*tokens[:training_rows], *unlabelled])), _MOST_KEYS)

    def familiarity(layer: Familiarity, rows: list[bytes]) -> list[tf.Tensor]:
        return [layer.familiarity(tf.constant(batch), vocabulary) for batch in batches(rows)]

    # What a training row finds only once is its own.
    of_training = familiarity(Familiarity.of(keys[counts > 1]), tokens[:training_rows])
    needed = np.clip(np.quantile(np.concatenate(of_training), _DOUBTED_SHARE), _LEAST_NEEDED, MOST_NEEDED)
    layer = Familiarity.of(keys, float(needed))
    return layer, layer.trust(
        np.concatenate(of_training + familiarity(layer, tokens[training_rows:]))
    ).numpy()
