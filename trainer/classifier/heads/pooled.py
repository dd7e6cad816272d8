"""A linear head on the pooled word vectors. It learns from a few dozen rows, and knows unseen words."""

import numpy as np

from preprocessing.vectors.word_vectors import unit_rows
from trainer.classifier.data import batches
from trainer.classifier.heads.base import Problem
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.layers.pooling import PooledLogits, pool_vectors, sum_of
from trainer.classifier.layers.word_lookup import trim_padding
from trainer.classifier.solver import Linear


class PooledHead(LinearHead):
    penalty_setting = "pooled_l2"

    def features(self) -> np.ndarray:
        problem, pooled = self.problem, pooled_features(self.problem)
        dim, columns = problem.embedding.output_dim, problem.task.columns
        self.logits = PooledLogits(dim, columns, doubts=True, unit_length=True)
        assert self.logits.nearness
        self.trust = self.logits.nearness.fit(sum_of(pooled), problem.members)
        return unit_rows(pooled)

    def make_layer(self, linear: Linear) -> PooledLogits:
        if self.problem.config.fine_tune:  # The LSTM has moved the vectors since they were pooled.
            linear = self.new_regression(self.regression.l2).whole
        self.logits.dense.set_weights(linear)
        return self.logits


def pooled_features(problem: Problem) -> np.ndarray:
    blocks = map(trim_padding, batches(problem.ids))
    return np.concatenate([pool_vectors(problem.embedding(ids), ids) for ids in blocks])
