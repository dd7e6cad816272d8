"""An LSTM over the word vectors. It sees word order and negation, and needs thousands of rows."""

import math

import keras
import numpy as np

from trainer.classifier.annealing import RiseAndFall
from trainer.classifier.heads.base import Problem
from trainer.classifier.heads.network import MANY_ROWS, NetworkHead, Schedule, seeding_keras
from trainer.classifier.layers.lstm import LstmLogits
from trainer.configs.classify import ClassifyConfig

_SENTENCES_IN_A_BUDGET = 200_000


class LstmHead(NetworkHead):
    name = "lstm"

    def __init__(self, problem: Problem) -> None:
        config, embedding = problem.config, problem.embedding
        with seeding_keras(config.seed):
            self.logits = LstmLogits(
                config.architecture,
                embedding.output_dim,
                problem.task.columns,
                config.lstm_units,
                config.dropout,
            )
        embedding.trainable = config.fine_tune
        ids = keras.Input((None,), dtype="int32")
        network = keras.Model(ids, self.logits.dense(self.logits.reader(embedding(ids))))
        schedule = Schedule(
            keras.optimizers.Adam(config.learning_rate),
            config.epochs,
            config.patience,
            config.batch_size or int(np.clip(len(problem.ids) // 200, 32, 128)),
            config.batches_by_length,
        )
        rows = len(problem.splits.single.train)
        if rows > MANY_ROWS and config.patience and config.named_heads is None:
            # On a large table the loss creeps down for many slow epochs. Annealing gets most of that in few.
            budget = max(2, math.ceil(_SENTENCES_IN_A_BUDGET / rows))
            annealing = RiseAndFall(2 * config.learning_rate, budget)
            schedule = schedule._replace(epochs=min(config.epochs, budget), annealing=annealing)
        super().__init__(problem, network, problem.ids, schedule)

    @classmethod
    def required_by(cls, config: ClassifyConfig) -> str | None:
        return "fine_tune" if config.fine_tune else None

    def layer(self) -> LstmLogits:
        self.refit()
        return self.logits
