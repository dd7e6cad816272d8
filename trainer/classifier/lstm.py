"""Training the recurrent head, with early stopping that survives a kill."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from preprocessing.errors import UserError, named
from preprocessing.tokenizer import PADDING_ID
from trainer.checkpoints import CheckpointStore
from trainer.classifier.calibration import cross_entropy
from trainer.classifier.data import batches
from trainer.classifier.splits import Split
from trainer.configs.classify import ClassifyConfig
from trainer.models.classifier import Classifier
from trainer.progress import Logs, StopOnDivergence, Throughput

logger = logging.getLogger(__name__)

# Makes the callbacks that watch the fit of one split.
Watchers = Callable[[Split], Sequence[keras.callbacks.Callback]]

# Batched by length, sentences are within about this many tokens of each other.
_LENGTH_JITTER = 8.0


@dataclass
class _Run:
    """How far one fit has come."""

    split: Split
    best_weights: list[np.ndarray]
    epoch: int = 0
    best_epoch: int = 0
    best_loss: float = np.inf


class LstmTrainer:
    """Fits a model's recurrent head on any split of the same rows, always from the same first weights.

    One network serves every split, because tracing its step costs more than a small fit does.
    """

    def __init__(
        self,
        model: Classifier,
        ids: np.ndarray,
        targets: np.ndarray,
        config: ClassifyConfig,
        checkpoints: CheckpointStore,
        watchers: Watchers,
    ) -> None:
        self.ids, self.targets = ids, targets
        self.config, self.checkpoints, self.watchers = config, checkpoints, watchers
        self.batch_size = config.batch_size or int(np.clip(len(ids) // 200, 32, 128))
        model.embedding.trainable = config.fine_tune
        inputs = keras.Input((None,), dtype="int32")
        self.network = keras.Model(inputs, model.lstm_head(model.reader(model.embedding(inputs))))
        self.network.compile(
            keras.optimizers.Adam(config.learning_rate),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            metrics=["accuracy"],
            jit_compile=False,  # Batches differ in width, and XLA would compile for each.
        )
        self.network.optimizer.build(self.network.trainable_weights)
        self._predict = tf.function(self.network, input_signature=[tf.TensorSpec([None, None], tf.int32)])
        # All that a step changes: the weights, Dropout's seeds and Adam's moments.
        frozen = {id(weight) for weight in self.network.non_trainable_weights}
        self._state = [variable for variable in self.network.variables if id(variable) not in frozen]
        self._state += self.network.optimizer.variables
        self._first_state = _read(self._state)

    def fit(self, split: Split, epochs: int) -> int:
        """Leave the model with the weights of the best epoch, and return that epoch's number.

        With nothing held out or no patience, the best epoch is the last.
        """
        run = self._restore(split)
        if run.epoch > epochs:
            raise UserError(
                f"This job has had {run.epoch} epochs. Raise {named('epochs')}, "
                f"or name a new {named('job_dir')}."
            )
        if run.epoch < epochs and not self._out_of_patience(run):
            if run.epoch:
                logger.info("Resuming %s after epoch %d.", split.name, run.epoch)
            steps = -(-len(split.train) // self.batch_size)
            self.network.fit(
                self._batches(split.train, steps, run.epoch, epochs),
                initial_epoch=run.epoch,
                epochs=epochs,
                steps_per_epoch=steps,
                callbacks=self._callbacks(run),
                shuffle=False,
                verbose=0,
            )
        _write(self.network.trainable_weights, run.best_weights)
        return run.best_epoch

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([self._predict(trim_padding(ids)) for ids in batches(self.ids[rows])])

    def _batches(self, rows: np.ndarray, steps: int, first_epoch: int, epochs: int) -> tf.data.Dataset:
        """Each epoch's order depends on the seed and its number alone, so a resumed run sees the same."""
        ids, targets = tf.constant(self.ids[rows]), tf.constant(self.targets[rows])
        lengths = tf.math.count_nonzero(ids, 1, dtype=tf.float32) if self.config.batches_by_length else 0.0
        # Batches are of equal size, because a last one of a few rows would jolt the weights.
        edges = tf.constant(np.arange(steps + 1) * len(rows) // steps)

        def rows_of_each_batch(epoch: tf.Tensor) -> tf.data.Dataset:
            seed = [self.config.seed, tf.cast(epoch, tf.int32)]
            order = tf.argsort(lengths + tf.random.stateless_uniform([len(rows)], seed, 0, _LENGTH_JITTER))
            places = tf.random.experimental.stateless_shuffle(tf.range(steps), seed)
            return tf.data.Dataset.from_tensor_slices(places).map(lambda at: order[edges[at] : edges[at + 1]])

        return (
            tf.data.Dataset.range(first_epoch, epochs)
            .flat_map(rows_of_each_batch)
            .map(lambda batch: (trim_padding(tf.gather(ids, batch)), tf.gather(targets, batch)))
        )

    def _callbacks(self, run: _Run) -> list[keras.callbacks.Callback]:
        return [
            StopOnDivergence(),
            Throughput("sentences", len(run.split.train)),
            keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: self._end_epoch(run, logs)),
            *self.watchers(run.split),
        ]

    def _end_epoch(self, run: _Run, logs: Logs) -> None:
        run.epoch += 1
        if len(held_out := run.split.held_out):
            logits, targets = self.logits(held_out), self.targets[held_out]
            logs["val_loss"] = cross_entropy(logits, targets)
            logs["val_accuracy"] = float(np.mean(logits.argmax(1) == targets))
        if not (self.config.patience and len(held_out)) or run.epoch == 1 or logs["val_loss"] < run.best_loss:
            run.best_epoch, run.best_loss = run.epoch, logs.get("val_loss", np.inf)
            run.best_weights = _read(self.network.trainable_weights)
        self.network.stop_training = self._out_of_patience(run)
        progress = [run.epoch, run.best_epoch, run.best_loss]
        self.checkpoints.save(
            f"lstm-{run.split.name}",
            {"progress": progress, "state": _read(self._state), "best": run.best_weights},
        )

    def _restore(self, split: Split) -> _Run:
        saved = self.checkpoints.load(f"lstm-{split.name}")
        _write(self._state, saved["state"] if saved else self._first_state)
        if not saved:
            return _Run(split, best_weights=[])
        return _Run(split, saved["best"], *(number.item() for number in saved["progress"]))

    def _out_of_patience(self, run: _Run) -> bool:
        return 0 < self.config.patience <= run.epoch - run.best_epoch


def trim_padding(ids: tf.Tensor | np.ndarray) -> tf.Tensor:
    """Drop the columns that hold only padding, but for the first."""
    width = tf.math.count_nonzero(tf.reduce_any(tf.not_equal(ids, PADDING_ID), 0), dtype=tf.int32)
    return tf.convert_to_tensor(ids)[:, : tf.maximum(width, 1)]


def _read(variables: Sequence[keras.Variable]) -> list[np.ndarray]:
    return [variable.numpy() for variable in variables]


def _write(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
