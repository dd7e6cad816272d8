"""Joins what several workers have learnt."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from trainer.embedding.team import Team


class AverageWorkers(keras.callbacks.Callback):
    """`rounds` times an epoch, gives every worker the same weights. List it before any that reads them.

    The mean of the workers' moves suits a frequent word, which they all move the same way. It would halve the
    move of a rare word that one of two workers saw. So a row moves by the sum of the moves d, times
    `sum(|d|^2) / |sum(d)|^2` held to [1 / workers, 1]: the mean where they agree, and the sum where they are
    unrelated. Moves travel as float16.

    `early_rounds` holds the least number of rounds for each of the first epochs.
    """

    def __init__(self, team: Team, rounds: int, early_rounds: Sequence[int] = ()) -> None:
        super().__init__()
        self.team, self.usual_rounds, self.early_rounds = team, rounds, early_rounds

    def on_train_begin(self, logs: Any = None) -> None:
        self.agreed = [tf.Variable(table.value) for table in self.model.tables]
        self.join = tf.function(self._join, autograph=False)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        # Workers may differ in their steps, but not in their rounds. The last round ends the epoch.
        due = min(self.rounds * (batch + 1) // self.params["steps"], self.rounds - 1)
        self._catch_up(due)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        early = self.early_rounds[epoch] if epoch < len(self.early_rounds) else 0
        self.rounds, self.rounds_done = max(self.usual_rounds, early), 0

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self._catch_up(self.rounds)
        loss, examples = self.team.sum(np.array([logs["loss"] * logs["examples"], logs["examples"]])).tolist()
        logs.update(loss=loss / max(examples, 1), examples=examples)

    def _catch_up(self, rounds: int) -> None:
        while self.rounds_done < rounds:
            with self.team.naming_a_lost_worker():
                self.join()
            self.rounds_done += 1

    def _join(self) -> None:
        for table, agreed in zip(self.model.tables, self.agreed, strict=True):
            move = table.value - agreed
            if len(table.shape) == 2:
                summed = tf.cast(self.team.add_up(tf.cast(move, tf.float16)), tf.float32)
            else:
                summed = self.team.add_up(move)
            if table.trainable:  # The others are AdaGrad's sums, which add up as they are.
                share = tf.math.divide_no_nan(self.team.add_up(_squares(move)), _squares(summed))
                summed *= tf.clip_by_value(share, 1 / self.team.share.workers, 1)
            table.value.assign(agreed.assign_add(summed))


def _squares(rows: tf.Tensor) -> tf.Tensor:
    return tf.einsum("ij,ij->i", rows, rows)[:, None] if rows.shape.rank == 2 else tf.square(rows)
