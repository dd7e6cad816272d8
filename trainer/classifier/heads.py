"""The hybrid's two linear heads: their features for every row, and their place in the model."""

import logging

import numpy as np
import tensorflow as tf
from scipy import sparse

from trainer.checkpoints import CheckpointStore
from trainer.classifier.data import Sentences, batches
from trainer.classifier.layers.ngrams import NgramHead
from trainer.classifier.linear import LinearTrainer
from trainer.classifier.lstm import trim_padding
from trainer.classifier.splits import Split
from trainer.configs.classify import HybridConfig
from trainer.models.hybrid import HybridClassifier

logger = logging.getLogger(__name__)


class LinearHeads:
    """Fits the pooled and n-gram heads on features that the model's own layers compute."""

    def __init__(
        self,
        model: HybridClassifier,
        rows: Sentences,
        ids: np.ndarray,
        config: HybridConfig,
        checkpoints: CheckpointStore,
    ) -> None:
        self.model, self.ids = model, ids
        self._pooled: dict[Split, np.ndarray] = {}
        ngrams = ngram_matrix(model.ngram_head, rows.tokens)
        # The pooled head is quick to fit, and a checkpoint would go stale if fine-tuning carried on.
        self.pooled = LinearTrainer(
            "pooled", self._pooled.__getitem__, rows.targets, config.pooled_l2, config.seed, CheckpointStore()
        )
        self.ngrams = LinearTrainer(
            "ngrams", lambda _: ngrams, rows.targets, config.ngram_l2, config.seed, checkpoints
        )

    def pool(self, split: Split) -> None:
        """Pool the word vectors as the LSTM's fit on `split` has left them."""
        pooled = [self.model.pooled_vectors(trim_padding(ids)) for ids in batches(self.ids)]
        self._pooled[split] = np.concatenate(pooled)

    def validate(self, splits: list[Split], log_prior: np.ndarray) -> list[np.ndarray]:
        logger.info("Fitting the pooled and n-gram heads.")
        return [head.validate(splits, log_prior) for head in (self.pooled, self.ngrams)]

    def finish(self, split: Split) -> dict[str, float]:
        """Leave the model with the heads of `split`, and return the penalties that were chosen."""
        self.model.pooled_head.set_weights(self.pooled.fit(split))
        self.model.ngram_head.set_linear(*self.ngrams.fit(split))
        return {"pooled_l2": self.pooled.l2, "ngram_l2": self.ngrams.l2}


def ngram_matrix(head: NgramHead, tokens: list[bytes]) -> sparse.csr_matrix:
    """The head's `x`, a row for each sentence, without the column that has no weight."""
    blocks = []
    for batch in batches(tokens):
        rows, columns, values = (tensor.numpy() for tensor in head.features(tf.constant(batch)))
        blocks.append(sparse.csr_matrix((values, (rows, columns)), (len(batch), head.size + 1))[:, :-1])
    return sparse.vstack(blocks, "csr")
