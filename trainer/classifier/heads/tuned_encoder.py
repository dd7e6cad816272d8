"""The encoder's head with the transformer trained too. It pays from a few thousand rows, and takes minutes.

The Dense layer is fitted first, on the frozen vectors, so that its early errors do not undo what the
transformer knows.
"""

import logging
import time

import keras
import numpy as np
import tensorflow as tf

from preprocessing.errors import named
from serving.saved_model import text_tensor
from trainer.classifier.annealing import RiseAndFall
from trainer.classifier.data import batches
from trainer.classifier.heads.base import HeldOut, Problem
from trainer.classifier.heads.linear import Regression
from trainer.classifier.heads.network import NetworkHead, Schedule, seeding_keras
from trainer.classifier.layers.encoder import EncoderLogits
from trainer.classifier.layers.word_lookup import stack_padded, trim_padding
from trainer.classifier.mixing import fit_mix
from trainer.configs.classify import HybridConfig
from trainer.encoders.sentence_encoder import SentenceEncoder
from trainer.encoders.tokenizer import PADDING

logger = logging.getLogger(__name__)

_BATCH_SIZE = 32
_FEW_ROWS = 500
_FIRST_PENALTY = 1.0
_PASSES_IN_A_STEP = 4.5  # What a training step costs, in forward passes over the same rows.


class TunedEncoderHead(NetworkHead):
    name = "encoder"
    leads = True
    refits_below = 2_000

    def __init__(self, problem: Problem) -> None:
        config = problem.config
        assert problem.encoder and isinstance(config, HybridConfig)
        with seeding_keras(config.seed):
            encoder = problem.encoder.trainable_copy()
        # Words that the rows lack must stay in step with those that they have.
        encoder.body.token_embedding.trainable = False
        self.logits = EncoderLogits(encoder, problem.task.columns)
        self.peak_rate = config.encoder_learning_rate
        schedule = Schedule(
            keras.optimizers.Adam(self.peak_rate, global_clipnorm=1.0),
            config.encoder_epochs,
            patience=1,
            batch_size=_BATCH_SIZE,
            batches_by_length=True,
            annealing=RiseAndFall(self.peak_rate, config.encoder_epochs),
        )
        ids = keras.Input((None,), dtype="int32")
        network = keras.Model(ids, self.logits.dense(encoder.body(ids + PADDING)))
        super().__init__(problem, network, _padded_with_zeros(encoder, problem.rows.texts), schedule)
        self._announce_time()
        if problem.splits.training_rows < _FEW_ROWS:
            logger.warning(
                "Fine-tuning seldom gains on so few rows, and few are held out to score it. "
                f"Try the same without {named('fine_tune_encoder')}."
            )

    def held_out(self) -> HeldOut:
        problem = self.problem
        assert problem.encoder
        features = problem.encoder.encode(problem.rows.texts, problem.checkpoints)
        regression = Regression(
            features, problem.rows.targets, problem.task, problem.splits, problem.config.seed
        )
        self.logits.dense.set_weights(regression.fit(problem.splits.single, _FIRST_PENALTY))
        self.start_from_here()
        held_out = super().held_out()
        self.choices = {"encoder": problem.encoder.source.credit, "encoder_epochs": self.best_epoch}
        return held_out

    def layer(self) -> EncoderLogits:
        self.refit()
        self.logits.encoder.trainable = False
        return self.logits

    def held_out_loss(self, logits: np.ndarray, targets: np.ndarray) -> float:
        """After calibration. A transformer grows too sure of itself while its answers still improve."""
        task = self.problem.task
        mix = fit_mix(task, [logits], targets, task.prior_logits(targets))
        return super().held_out_loss(mix.apply([logits]), targets)

    def _announce_time(self) -> None:
        splits, lengths = self.problem.splits, np.count_nonzero(self.ids, axis=1)
        middle = np.argsort(lengths)[len(lengths) // 2 :][:_BATCH_SIZE]
        sample = trim_padding(self.ids[middle])
        self._predict(sample)  # The first call traces.
        started = time.perf_counter()
        self._predict(sample)
        seconds_for_an_id = (time.perf_counter() - started) / lengths[middle].sum()
        fits = [splits.single, splits.whole] if self.is_refitted else [splits.single]
        ids = self.schedule.epochs * sum(lengths[split.train].sum() for split in fits)
        minutes = seconds_for_an_id * (_PASSES_IN_A_STEP * ids + lengths.sum()) / 60
        logger.info(
            f"Fine-tuning the encoder takes about {max(minutes, 1):,.0f} min here, or less if it stops early."
        )


def _padded_with_zeros(encoder: SentenceEncoder, texts: list[str]) -> np.ndarray:
    """The tokeniser's ids, moved up so that its padding is 0."""
    return stack_padded(
        [encoder.tokenizer(tf.constant(text_tensor(batch))) - PADDING for batch in batches(texts)]
    )
