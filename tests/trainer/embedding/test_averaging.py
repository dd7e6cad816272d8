from types import SimpleNamespace

import numpy as np
import tensorflow as tf

from preprocessing.corpus.batches import Share
from preprocessing.corpus.vocabulary import Vocabulary
from trainer.embedding.callbacks.averaging import AverageWorkers
from trainer.embedding.team import Team
from trainer.models.skipgram import SkipGram


def test_like_moves_are_averaged_and_unrelated_ones_are_added():
    ours = np.float32([[2, 0], [2, 0], [2, 0], [0, 0]])
    theirs = np.float32([[2, 0], [0, 2], [0, 0], [0, 0]])
    padded = np.pad(theirs, [(0, 0), (0, 14)])

    def add_theirs(_, value, axis):
        their_value = padded if value.shape[1] > 1 else (theirs**2).sum(axis=1, keepdims=True)
        return value + tf.cast(their_value, value.dtype)

    model = SkipGram(Vocabulary(list("abcd"), np.ones(4)), dim=2)
    callback = AverageWorkers(Team(Share(0, 2), SimpleNamespace(reduce=add_theirs)), rounds=1)
    callback.set_model(model)
    callback.set_params({"steps": 1})
    callback.on_train_begin()
    callback.on_epoch_begin(0)
    model.set_rows(model.output_vectors, np.arange(4), ours)
    callback._catch_up(1)
    assert model.rows(model.output_vectors, np.arange(4)).tolist() == [[2, 0], [2, 2], [2, 0], [0, 0]]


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
