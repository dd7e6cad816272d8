"""GloVe (Pennington, Socher and Manning, 2014)."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.lanes import as_rows
from preprocessing.native import Floats, Longs, as_ids
from trainer.configs.embed import GloveConfig
from trainer.models.embedding import EmbeddingModel
from trainer.models.engines.glove_kernel import Runs, SideWeights, StepSettings, Turns, train_tiles
from trainer.models.engines.tensor_ops import descend, scale_rows
from trainer.models.engines.threads import sum_over_pieces

__all__ = ["Glove"]


@keras.saving.register_keras_serializable("emojify")
class Glove(EmbeddingModel):
    """Fits `v_i . u_j + b_i + c_j` to the logarithm of the co-occurrence count `X_ij`.

    A cell's loss is `h(X) * error^2 / 2`, with `h(X) = min(1, (X / x_max)^alpha)`. The update is AdaGrad
    with one sum G a row: the row and its bias move by `rate * gradient / sqrt(G)`, and then G, which starts
    at 1, grows by the mean square of `rate * gradient`. A word's vector is `(v + u) / 2`.

    Inputs are `{"words": ids, "contexts": ids}` and targets are ln X. The kernel takes four more:

    - `"runs"` holds the bounds of runs of up to 16 cells with one word and different contexts, and `"words"`
      then has one id a run. The word takes a single step, from the sum of its run's gradients. Where their
      weights h add up to more than m, which is `0.2 / rate` held to [1, 2], it is scaled by `m / sum(h)`.
    - `"tiles"` holds the bounds of stretches of `"words"` that share no row, for separate threads.
    - `"mirrored"` has the cells trained again, with the tables of words and contexts swapped.
    - `"turns"` takes the place of `"mirrored"`, and lets tiles share rows. Each of its rows trains one tile:
      the tile's number, whether the tables are swapped, and the groups of word vectors and of context vectors
      that it touches. Groups share no row, and the result is that of taking the turns in order.

    Example:
        >>> model = Glove(Vocabulary(["ice", "cold"], [9, 4]), dim=8)
        >>> model.compile()
        >>> model.train_on_batch({"words": np.array([0]), "contexts": np.array([1])}, np.log([3.0]))
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        dim: int,
        learning_rate: float = GloveConfig.learning_rate,
        x_max: float = GloveConfig.x_max,
        alpha: float = GloveConfig.alpha,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary, dim, learning_rate, **kwargs)
        self.x_max, self.alpha = x_max, alpha
        self.word_vectors = self.add_table("word_vectors", spread=0.5 / dim)
        self.context_vectors = self.add_table("context_vectors", spread=0.5 / dim)
        self.word_biases = self.add_state("word_biases", np.zeros(len(vocabulary)))
        self.context_biases = self.add_state("context_biases", np.zeros(len(vocabulary)))
        self.word_sums = self.add_state("word_sums", np.ones(len(vocabulary)), trainable=False)
        self.context_sums = self.add_state("context_sums", np.ones(len(vocabulary)), trainable=False)

    def call(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        if {"mirrored", "runs", "turns"} & inputs.keys():
            raise ValueError('Only the kernel takes "mirrored", "runs" and "turns". Give each cell alone.')
        v, b = (tf.gather(table.value, inputs["words"]) for table in (self.word_vectors, self.word_biases))
        u, c = (
            tf.gather(table.value, inputs["contexts"])
            for table in (self.context_vectors, self.context_biases)
        )
        return tf.reduce_sum(v * u, axis=-1) + b + c

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, **_: Any) -> tf.Tensor:
        log_counts = tf.cast(y, tf.float32)
        weights = tf.exp(self.alpha * tf.minimum(log_counts - math.log(self.x_max), 0))
        return tf.reduce_mean(weights * tf.square(y_pred - log_counts)) / 2

    def count_examples(self, x: dict[str, tf.Tensor]) -> tf.Tensor:
        if "turns" in x:
            bounds = tf.gather(x["runs"], x["tiles"]) if "runs" in x else x["tiles"]
            return tf.reduce_sum(tf.gather(bounds[1:] - bounds[:-1], x["turns"][:, 0]))
        return tf.size(x["contexts"]) * (1 + tf.cast(x.get("mirrored", False), tf.int32))

    def kernel_step(self, tables: Sequence[Floats], batch: dict[str, Any]) -> float:
        words, contexts = as_ids(batch["words"]), as_ids(batch["contexts"])
        bounds = np.asarray(batch["runs"], np.int64) if "runs" in batch else np.arange(len(contexts) + 1)
        if words.shape != bounds[1:].shape or contexts.shape != batch["y"].shape:
            raise ValueError("Words, contexts and targets must have the same shape.")
        runs = Runs(bounds, words, contexts, np.asarray(batch["y"], np.float32))
        tiles = np.clip(batch.get("tiles", [0, len(words)]), 0, len(words))
        sides = [SideWeights(as_rows(tables[side]), *tables[side + 2 :: 2]) for side in (0, 1)]
        rate = float(batch["rate"])
        most_weight = 2 if rate <= 0.1 else max(1, 0.2 / rate)
        numbers = rate, math.log(self.x_max), self.alpha, self.dim, most_weight
        settings = StepSettings(*np.array(numbers, np.float32))
        loss = 0.0
        for turns in _passes(batch, len(tiles) - 1):
            threads = min(self.threads, len(np.unique(turns[:, 2])))  # Any more could only wait.
            work = Turns.of(tiles, turns), runs, *sides, settings
            loss += sum_over_pieces(train_tiles, len(turns), threads, *work)
        if math.isnan(loss):
            self.check_ids(batch["words"])
            self.check_ids(batch["contexts"])
            sizes = np.diff(bounds)
            if bounds[0] < 0 or bounds[-1] > len(contexts) or sizes.min() < 0 or sizes.max() > 16:
                raise ValueError(f"A run must have up to 16 of the batch's cells. Received: runs={bounds}")
        return loss

    def tensor_step(self, gradients: Sequence[tf.IndexedSlices], examples: tf.Tensor) -> None:
        v, u, b, c = gradients
        self._adagrad(self.word_vectors, self.word_biases, self.word_sums, v, b)
        self._adagrad(self.context_vectors, self.context_biases, self.context_sums, u, c)

    def _adagrad(self, vectors: Any, biases: Any, sums: Any, of_vectors: Any, of_biases: Any) -> None:
        rows = of_vectors.indices
        factors = self.rate * tf.math.rsqrt(tf.gather(sums.value, rows))
        descend(vectors.value, tf.IndexedSlices(scale_rows(of_vectors.values, factors), rows))
        descend(biases.value, tf.IndexedSlices(of_biases.values * factors, rows))
        squares = tf.reduce_sum(tf.square(of_vectors.values), axis=1) + tf.square(of_biases.values)
        sums.value.scatter_add(tf.IndexedSlices(tf.square(self.rate) * squares / (self.dim + 1), rows))

    def embeddings(self, ids: Any) -> Floats:
        summed = self.rows(self.word_vectors, ids)
        summed += self.rows(self.context_vectors, ids)
        summed /= 2
        return summed

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"x_max": self.x_max, "alpha": self.alpha}


def _passes(batch: dict[str, Any], tile_count: int) -> list[Longs]:
    """The batch's turns, or else a turn for each tile, and then another with the tables swapped."""
    if "turns" in batch:
        return [np.asarray(batch["turns"], np.int64)]
    tiles, sides = np.arange(tile_count), (0, 1) if batch.get("mirrored") else (0,)
    return [np.column_stack([tiles, np.full(tile_count, side), tiles, tiles]) for side in sides]
