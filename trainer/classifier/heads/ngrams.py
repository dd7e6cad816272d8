"""A linear head on hashed word and character n-grams. It sees typos, hashtags and words with no vector."""

import tensorflow as tf
from scipy import sparse

from trainer.classifier.data import batches
from trainer.classifier.heads.base import Problem
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.layers.ngrams import NgramLogits, count_ngrams, hash_ngrams
from trainer.classifier.solver import Linear
from trainer.configs.classify import HybridConfig

# Hundreds of labels get fewer n-grams, and not a table of gigabytes.
MOST_NGRAM_WEIGHTS = 20_000_000


class NgramHead(LinearHead):
    penalty_setting = "ngram_l2"

    def features(self) -> sparse.csr_matrix:
        self.logits, features = ngram_features(self.problem, self.problem.task.columns, MOST_NGRAM_WEIGHTS)
        return features

    def make_layer(self, linear: Linear) -> NgramLogits:
        self.logits.set_linear(*linear)
        return self.logits


def ngram_features(
    problem: Problem, columns: int, most_weights: int
) -> tuple[NgramLogits, sparse.csr_matrix]:
    """A layer that knows the commonest n-grams of the training rows, and its `x` for every row."""
    config = HybridConfig(**problem.config.settings_of(HybridConfig))
    lengths = config.word_ngrams, config.char_ngrams
    tokens, training_rows = problem.rows.tokens, problem.splits.training_rows
    train, valid = (
        [(*hash_ngrams(tf.constant(batch), *lengths), len(batch)) for batch in batches(part)]
        for part in (tokens[:training_rows], tokens[training_rows:])
    )
    limit = min(config.max_ngrams, most_weights // columns)
    keys, counts = count_ngrams((keys for _, keys, _ in train), limit)
    layer = NgramLogits(len(keys), columns, *lengths)
    layer.set_ngrams(keys, counts, training_rows)
    return layer, sparse.vstack([_block(layer, *hashed) for hashed in train + valid], "csr")


def _block(layer: NgramLogits, rows: tf.Tensor, keys: tf.Tensor, row_count: int) -> sparse.csr_matrix:
    """Some rows of the layer's `x`, without the last column, which has no weight."""
    columns, values = (tensor.numpy() for tensor in layer.features(rows, keys, row_count))
    known = columns < layer.size
    return sparse.csr_matrix((values[known], (rows.numpy()[known], columns[known])), (row_count, layer.size))
