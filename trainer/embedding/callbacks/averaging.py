"""Joins what several workers have learnt."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from preprocessing.native import Floats, aligned
from trainer.embedding.moves import Halves, apply_moves, measure_moves
from trainer.embedding.team import Team

_NUMBERS_AN_EXCHANGE = 1 << 22  # An exchange has a fixed cost, and holds several copies of what it sends.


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
        tables = self.model.tables
        self.agreed = [self.model.padded_view(table).copy() for table in tables]
        dim = self.model.dim
        self.moves = [aligned((len(each), dim), np.uint16) for each in self.agreed if each.ndim == 2]
        self.rows_an_exchange = 32 * math.ceil(_NUMBERS_AN_EXCHANGE / dim / 32)  # Each block stays aligned.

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
            self.join()
            self.rounds_done += 1

    def join(self) -> None:
        tables, least_share = self.model.tables, np.float32(1 / self.team.share.workers)
        moves = iter(self.moves)
        numbers = []  # For a matrix its rows' squared moves, and for a list its moves and their squares.
        for table, agreed in zip(map(self.model.padded_view, tables), self.agreed, strict=True):
            if agreed.ndim == 2:
                numbers.append(np.empty(len(agreed), np.float32))
                measure_moves(table, agreed, next(moves), numbers[-1])
            else:
                numbers += [table - agreed, np.square(table - agreed)]
        del table  # A variable that is being looked at is copied when it is written to.

        moves = iter(self.moves)
        sums = iter(np.split(self.team.sum(np.concatenate(numbers)), np.cumsum([*map(len, numbers)])))
        for variable, agreed in zip(tables, self.agreed, strict=True):
            if agreed.ndim == 2:
                self._add_summed(agreed, next(moves), next(sums), least_share)
            else:
                move, squares = next(sums), next(sums)
                share = np.clip(squares / np.maximum(np.square(move), 1e-30), least_share, 1)
                agreed += move * share if variable.trainable else move  # AdaGrad's sums add up as they are.
            variable.value.scatter_update(tf.IndexedSlices(agreed, tf.range(len(agreed))))

    def _add_summed(self, agreed: Floats, moves: Halves, squares: Floats, least_share: np.float32) -> None:
        for start in range(0, len(agreed), self.rows_an_exchange):
            rows = slice(start, start + self.rows_an_exchange)
            summed = self.team.sum(moves[rows].view(np.float16))
            apply_moves(agreed[rows], summed.view(np.uint16), squares[rows], least_share)
