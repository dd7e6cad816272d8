"""A linear head on hashed word and character n-grams. It sees typos, hashtags and words with no vector."""

import tensorflow as tf
from scipy import sparse

from trainer.classifier.data import batches
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.layers.ngrams import NgramLogits, count_ngrams, hash_ngrams
from trainer.classifier.solver import Linear
from trainer.configs.classify import HybridConfig

# Hundreds of labels get fewer n-grams, and not a table of gigabytes.
MOST_NGRAM_WEIGHTS = 20_000_000


class NgramHead(LinearHead):
    penalty_setting = "ngram_l2"

    def features(self) -> sparse.csr_matrix:
        problem = self.problem
        config = HybridConfig(**problem.config.settings_of(HybridConfig))
        lengths, columns = (config.word_ngrams, config.char_ngrams), problem.task.columns
        tokens, training_rows = problem.rows.tokens, problem.splits.training_rows
        train, valid = (
            [(*hash_ngrams(tf.constant(batch), *lengths), len(batch)) for batch in batches(part)]
            for part in (tokens[:training_rows], tokens[training_rows:])
        )
        limit = min(config.max_ngrams, MOST_NGRAM_WEIGHTS // columns)
        keys, counts = count_ngrams((keys for _, keys, _ in train), limit)
        self.logits = NgramLogits(len(keys), columns, *lengths)
        self.logits.set_ngrams(keys, counts, training_rows)
        return sparse.vstack([self._block(*hashed) for hashed in train + valid], "csr")

    def _block(self, rows: tf.Tensor, keys: tf.Tensor, row_count: int) -> sparse.csr_matrix:
        """Some rows of the layer's `x`, without the last column, which has no weight."""
        columns, values = (tensor.numpy() for tensor in self.logits.features(rows, keys, row_count))
        known = columns < self.logits.size
        entries = values[known], (rows.numpy()[known], columns[known])
        return sparse.csr_matrix(entries, (row_count, self.logits.size))

    def make_layer(self, linear: Linear) -> NgramLogits:
        self.logits.set_linear(*linear)
        return self.logits
