"""A linear head on the pooled word vectors. It learns from a few dozen rows, and knows unseen words."""

import numpy as np

from trainer.classifier.data import batches
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.layers.pooling import PooledLogits, pool_vectors
from trainer.classifier.layers.word_lookup import trim_padding
from trainer.classifier.solver import Linear


class PooledHead(LinearHead):
    penalty_setting = "pooled_l2"

    def features(self) -> np.ndarray:
        blocks = map(trim_padding, batches(self.problem.ids))
        return np.concatenate([pool_vectors(self.problem.embedding(ids), ids) for ids in blocks])

    def make_layer(self, linear: Linear) -> PooledLogits:
        if self.problem.config.fine_tune:  # The LSTM has moved the vectors since they were pooled.
            linear = self.new_regression(self.regression.l2).whole
        layer = PooledLogits(self.problem.embedding.output_dim, self.problem.task.columns)
        layer.set_weights(linear)
        return layer
