"""What the heads share that train through Keras's `fit`: one split, early stopping, and resuming."""

import logging
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from preprocessing.errors import UserError, named
from trainer.classifier.data import batches
from trainer.classifier.heads.base import Head, HeldOut, Problem
from trainer.classifier.layers.word_lookup import trim_padding
from trainer.classifier.splits import Split
from trainer.progress import Logs, Progress, StopOnDivergence, Throughput

logger = logging.getLogger(__name__)

# With more rows than this, an epoch counts as several towards the patience, and the held-out rows are too
# small a part to be worth a second fit.
MANY_ROWS = 10_000
TRIAL_EPOCHS = 3
_LENGTH_JITTER = 8.0  # Batched by length, sentences are within about this many tokens of each other.


class Schedule(NamedTuple):
    optimizer: keras.Optimizer
    epochs: int
    patience: int
    batch_size: int
    batches_by_length: bool
    annealing: keras.callbacks.Callback | None = None


@dataclass
class _Run:
    """How far one fit has come."""

    split: Split
    best_weights: list[np.ndarray]
    epoch: int = 0
    best_epoch: int = 0
    best_loss: float = np.inf


class NetworkHead(Head):
    """Trains `network`, which turns rows of `ids` into logits. Zeros pad the rows."""

    is_quick = False
    name: ClassVar[str]  # Of its checkpoints and its curves.
    refits_below: ClassVar[int] = MANY_ROWS

    def __init__(self, problem: Problem, network: keras.Model, ids: np.ndarray, schedule: Schedule) -> None:
        super().__init__(problem)
        self.network, self.ids, self.schedule = network, ids, schedule
        # Batches differ in width, and XLA would compile for each.
        network.compile(schedule.optimizer, problem.task.keras_loss(), metrics=[accuracy], jit_compile=False)
        network.optimizer.build(network.trainable_weights)
        self._predict = tf.function(network, [tf.TensorSpec([None, None], tf.int32)], autograph=False)
        # All that a step changes: the weights, Dropout's seeds and the optimizer's moments.
        frozen = {id(weight) for weight in network.non_trainable_weights}
        self._state = [variable for variable in network.variables if id(variable) not in frozen]
        self._state += network.optimizer.variables
        self.start_from_here()

    def start_from_here(self) -> None:
        """Every fit that has no checkpoint begins with the weights as they are now."""
        self._first_state = _read(self._state)

    def held_out(self) -> HeldOut:
        split, epochs = self.problem.splits.single, self.schedule.epochs
        run = self._restore(split)
        if run.epoch > epochs:
            raise UserError(
                f"This job has had {run.epoch} epochs. "
                f"Raise {named('epochs')}, or name a new {named('job_dir')}."
            )
        self._fit(run, epochs)
        self.best_epoch = run.best_epoch
        self.choices |= {"epochs": run.best_epoch, "batch_size": self.schedule.batch_size}
        return HeldOut(split.held_out, self._logits(split.held_out))

    def refit(self) -> None:
        """Where rows are scarce, learn again from all of them, for the number of epochs that was best."""
        if self.is_refitted:
            self._fit(self._restore(self.problem.splits.whole), self.best_epoch)

    @property
    def is_refitted(self) -> bool:
        splits = self.problem.splits
        return len(splits.single.train) < splits.training_rows < self.refits_below

    def held_out_loss(self, logits: np.ndarray, targets: np.ndarray) -> float:
        """What picks the best epoch."""
        return float(self.problem.task.losses(logits, targets).mean())

    def _fit(self, run: _Run, epochs: int) -> None:
        """Leave the network with the weights of the best epoch: with no patience, the last."""
        if run.epoch < epochs and not self._out_of_patience(run):
            if run.epoch:
                logger.info("Resuming the %s head after epoch %d.", self.name, run.epoch)
            steps = math.ceil(len(run.split.train) / self.schedule.batch_size)
            self.network.fit(
                self._batches(run.split, steps, range(run.epoch, epochs)),
                initial_epoch=run.epoch,
                epochs=epochs,
                steps_per_epoch=steps,
                callbacks=self._callbacks(run),
                shuffle=False,
                verbose=0,
            )
        _write(self.network.trainable_weights, run.best_weights)

    def _logits(self, rows: np.ndarray) -> np.ndarray:
        by_length = np.argsort(np.count_nonzero(self.ids[rows], axis=1), kind="stable")
        blocks = [self._predict(trim_padding(ids)) for ids in batches(self.ids[rows[by_length]], 128)]
        return np.concatenate(blocks)[np.argsort(by_length)]

    def _batches(self, split: Split, steps: int, epochs: range) -> tf.data.Dataset:
        """Each epoch's order depends on the seed and its number alone, so a resumed run sees the same."""
        rows, taught = split.train, self.problem.splits.taught.get(split.name, self.problem.rows.targets)
        ids, targets = tf.constant(self.ids[rows]), tf.constant(taught[rows])
        lengths = tf.math.count_nonzero(ids, 1, dtype=tf.float32) if self.schedule.batches_by_length else 0.0
        # Batches are of equal size, because a last one of a few rows would jolt the weights.
        edges = tf.constant(np.arange(steps + 1) * len(rows) // steps)

        def rows_of_each_batch(epoch: tf.Tensor) -> tf.data.Dataset:
            seed = [self.problem.config.seed, tf.cast(epoch, tf.int32)]
            order = tf.argsort(lengths + tf.random.stateless_uniform([len(rows)], seed, 0, _LENGTH_JITTER))
            places = tf.random.experimental.stateless_shuffle(tf.range(steps), seed)
            return tf.data.Dataset.from_tensor_slices(places).map(lambda at: order[edges[at] : edges[at + 1]])

        def examples(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return trim_padding(tf.gather(ids, batch)), tf.cast(tf.gather(targets, batch), tf.float32)

        return tf.data.Dataset.range(epochs.start, epochs.stop).flat_map(rows_of_each_batch).map(examples)

    def _callbacks(self, run: _Run) -> list[keras.callbacks.Callback]:
        return [
            *filter(None, [self.schedule.annealing]),
            StopOnDivergence(),
            Throughput("sentences", len(run.split.train)),
            keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: self._end_epoch(run, logs)),
            Progress(f"{self.name}, {'validating' if len(run.split.held_out) else 'on all rows'}", lines=10),
            *self.problem.watchers(self.name, run.split),
        ]

    def _end_epoch(self, run: _Run, logs: Logs) -> None:
        run.epoch += 1
        if len(held_out := run.split.held_out):
            logits, targets = self._logits(held_out), self.problem.rows.targets[held_out]
            logs["val_loss"] = self.held_out_loss(logits, targets)
            logs["val_accuracy"] = float(np.mean(accuracy(targets, logits)))
        if (
            not (self.schedule.patience and len(held_out))
            or run.epoch == 1
            or logs["val_loss"] < run.best_loss
        ):
            run.best_epoch, run.best_loss = run.epoch, logs.get("val_loss", np.inf)
            run.best_weights = _read(self.network.trainable_weights)
        self.network.stop_training = self._out_of_patience(run)
        progress = [run.epoch, run.best_epoch, run.best_loss]
        self.problem.checkpoints.save(
            f"{self.name}-{run.split.name}",
            {"progress": progress, "state": _read(self._state), "best": run.best_weights},
        )

    def _restore(self, split: Split) -> _Run:
        saved = self.problem.checkpoints.load(f"{self.name}-{split.name}")
        if not saved and split is self.problem.splits.single:
            # The first release gave a small table five folds, and its first is this split.
            saved = self.problem.checkpoints.load(f"{self.name}-fold-1")
        _write(self._state, saved["state"] if saved else self._first_state)
        if not saved:
            return _Run(split, best_weights=[])
        return _Run(split, saved["best"], *(number.item() for number in saved["progress"]))

    def _out_of_patience(self, run: _Run) -> bool:
        epochs_worth = max(1, len(run.split.train) / MANY_ROWS)
        if not (self.schedule.patience and len(run.split.held_out)):
            return False
        has_failed = run.epoch * epochs_worth >= TRIAL_EPOCHS and run.best_loss > self.passing_loss
        return has_failed or self.schedule.patience <= (run.epoch - run.best_epoch) * epochs_worth


def accuracy(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """1 for each row whose best label is one of its own, and otherwise 0."""
    return tf.cast(tf.gather(targets, tf.argmax(logits, 1), batch_dims=1), tf.float32)


@contextmanager
def seeding_keras(seed: int) -> Iterator[None]:
    """Layers draw their seeds from Python's generator. The caller's own use of it is left undisturbed."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


def _read(variables: Sequence[keras.Variable]) -> list[np.ndarray]:
    return [variable.numpy() for variable in variables]


def _write(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
