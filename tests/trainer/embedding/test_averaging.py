from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np

from preprocessing.corpus.share import Share
from preprocessing.corpus.vocabulary import Vocabulary
from trainer.embedding.callbacks.averaging import AverageWorkers
from trainer.embedding.team import Team
from trainer.models.glove import Glove


def test_like_moves_are_averaged_and_unrelated_ones_are_added():
    moves = np.float32([[[2, 0], [2, 0], [2, 0], [0, 0]], [[2, 0], [0, 2], [0, 0], [0, 0]]])
    offered, barrier, ids = [None, None], Barrier(2, timeout=60), np.arange(4)

    class TwoThreads(Team):
        def sum(self, value):
            offered[self.share.worker] = value
            barrier.wait()
            summed = offered[0] + offered[1]
            barrier.wait()
            return summed

    callbacks = [AverageWorkers(TwoThreads(Share(worker, 2)), rounds=1) for worker in (0, 1)]
    for callback, move in zip(callbacks, moves, strict=True):
        callback.set_model(model := Glove(Vocabulary(list("abcd"), np.ones(4)), dim=2))
        first = [model.rows(table, ids) for table in model.tables]
        callback.on_train_begin()
        callback.rows_an_exchange = 3
        for table, before in zip(model.tables, first, strict=True):
            model.set_rows(table, ids, before + (move if before.ndim == 2 else move[:, 0]))
    with ThreadPoolExecutor(2) as pool:
        for _ in range(2):  # The second round has nothing to add.
            list(pool.map(AverageWorkers.join, callbacks))

    vectors, biases, sums = [[2, 0], [2, 2], [2, 0], [0, 0]], [2, 2, 2, 0], [4, 2, 2, 0]
    for model in (callback.model for callback in callbacks):
        expected = vectors, vectors, biases, biases, sums, sums
        for table, before, move in zip(model.tables, first, expected, strict=True):
            np.testing.assert_allclose(model.rows(table, ids) - before, move, atol=1e-5)


def test_the_first_epochs_have_more_rounds():
    callback = AverageWorkers(Team(Share()), rounds=2, early_rounds=(5, 1))
    callback.set_params({"steps": 3})
    rounds = []
    callback.join = lambda: rounds.append(epoch)
    for epoch in range(3):
        callback.on_epoch_begin(epoch)
        for batch in range(3):
            callback.on_train_batch_end(batch)
        callback.on_epoch_end(epoch, {"loss": 1.0, "examples": 1.0})
    assert np.bincount(rounds).tolist() == [5, 2, 2]
