"""A small network on n-grams and pooled word vectors, for more labels than a linear head can afford."""

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from trainer.classifier.annealing import RiseAndFall
from trainer.classifier.heads.base import Problem
from trainer.classifier.heads.network import NetworkHead, Schedule, seeding_keras
from trainer.classifier.heads.ngrams import ngram_features
from trainer.classifier.heads.pooled import pooled_features
from trainer.classifier.layers.bag import NGRAM_DIM, BagLogits
from trainer.classifier.tasks.base import MANY_LABELS, Task
from trainer.configs.classify import ClassifyConfig

_MOST_NGRAM_WEIGHTS = 2_000_000
_EPOCHS = 8
_PEAK_RATE = 0.01


class BagHead(NetworkHead):
    name = "bag"

    def __init__(self, problem: Problem) -> None:
        config, rows = problem.config, len(problem.rows)
        ngrams, features = ngram_features(problem, NGRAM_DIM, _MOST_NGRAM_WEIGHTS)
        with seeding_keras(config.seed):
            lengths = ngrams.word_ngrams, ngrams.char_ngrams
            self.logits = BagLogits(ngrams.size, problem.embedding.output_dim, problem.task.columns, *lengths)
        self.logits.ngrams.set_weights(ngrams.get_weights())
        epochs = min(config.epochs, _EPOCHS)
        batch_size = config.batch_size or int(np.clip(rows // 100, 16, 256))
        schedule = Schedule(
            keras.optimizers.Adam(), epochs, 0, batch_size, False, RiseAndFall(_PEAK_RATE, epochs)
        )
        network = _OfRows(self.logits, features, pooled_features(problem))
        super().__init__(problem, network, 1 + np.arange(rows, dtype=np.int32)[:, np.newaxis], schedule)

    @classmethod
    def is_tried(cls, config: ClassifyConfig, task: Task) -> bool:
        return len(task.labels) > MANY_LABELS

    def layer(self) -> BagLogits:
        self.refit()
        return self.logits


class _OfRows(keras.Model):
    """The head's logits from row numbers, which count from 1, so that no epoch hashes and pools again."""

    def __init__(self, head: BagLogits, ngrams: sparse.csr_matrix, pooled: np.ndarray) -> None:
        super().__init__(name="bag")
        self.head, self.pooled, self.built = head, tf.constant(pooled), True
        self.starts = tf.constant(ngrams.indptr, tf.int64)
        self.columns, self.values = tf.constant(ngrams.indices), tf.constant(ngrams.data)

    def call(self, numbers: tf.Tensor, training: bool = False) -> tf.Tensor:
        rows, ngrams = numbers[:, 0] - 1, self.head.ngrams
        entries = tf.ragged.range(tf.gather(self.starts, rows), tf.gather(self.starts, rows + 1))
        columns, values = tf.gather(self.columns, entries.values), tf.gather(self.values, entries.values)
        weighted = ngrams.kernel(columns) * values[:, tf.newaxis]
        summed = tf.math.unsorted_segment_sum(weighted, entries.value_rowids(), tf.size(rows)) + ngrams.bias
        return self.head.logits(summed, tf.gather(self.pooled, rows), training)
