"""An engine is one way to apply a batch's update to an embedding model's tables."""

import logging
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import keras
import tensorflow as tf

from trainer.models.engines.in_place import call_in_place, can_write_in_place

logger = logging.getLogger(__name__)


class Engine(ABC):
    """Where it `is_sequential`, each example sees the steps before it, so a batch may be of any size."""

    is_sequential: ClassVar[bool] = False
    device: ClassVar[str | None] = None  # Where the tables must lie.

    @abstractmethod
    def step(self, model: keras.Model, x: Any, y: Any, examples: tf.Tensor) -> tf.Tensor:
        """Update the model, and return the batch's summed loss."""


class KernelEngine(Engine):
    """Calls the model's `kernel_step` on NumPy views of its tables."""

    is_sequential, device = True, "CPU"

    def step(self, model: keras.Model, x: Any, y: Any, examples: tf.Tensor) -> tf.Tensor:
        batch = x if y is None else {**x, "y": y}
        tables = [table.value for table in model.tables]
        return call_in_place(model.kernel_step, tables, {**batch, "rate": model.rate.value})


class TensorEngine(Engine):
    """Hands the gradients of the model's `compute_loss` to its `tensor_step`."""

    def step(self, model: keras.Model, x: Any, y: Any, examples: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = model.compute_loss(x, y, model(x)) * tf.cast(examples, tf.float32)
        model.tensor_step(tape.gradient(loss, model.trainable_weights), examples)
        return loss


def choose_engine(name: str, has_kernel: bool) -> Engine:
    """`auto` is the kernel even beside a GPU, on which the tensor engine's speed has not been measured."""
    if name not in (names := ("auto", "kernel", "tensor")):
        raise ValueError(f"`engine` must be one of {names}. Received: engine={name!r}")
    if name == "tensor" or not has_kernel:
        return TensorEngine()
    if can_write_in_place():
        return KernelEngine()
    logger.warning("This TensorFlow does not let kernels write to variables. Using the slower tensor engine.")
    return TensorEngine()
