"""What the word-vector models have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.embedding_layers import frozen_embedding
from preprocessing.lanes import padded_width
from preprocessing.native import Floats, Longs
from preprocessing.vectors import WordVectors
from trainer.models.engines.engine import choose_engine


class EmbeddingModel(keras.Model):
    """A model that learns a vector for each word of a vocabulary.

    A subclass states its loss in `compute_loss`, and its update for each engine: `kernel_step`, on the CPU
    and one example after another, and `tensor_step`, from gradients and for the whole batch at once.
    The update is part of the model, so `compile()` takes no optimizer and no loss.

    Args:
        vocabulary: The words. Inputs hold their ids.
        dim: The size of a vector. Tables are padded with zeros to whole SIMD registers.
        learning_rate: The first value of the weight `rate`, which a callback may change.
        engine: "kernel", "tensor" or "auto", which is the kernel wherever the model has one.
        threads: How many threads the kernel runs on.
        seed: The seed of the first weights.
    """

    has_kernel: ClassVar[bool] = True

    def __init__(
        self,
        vocabulary: Vocabulary,
        dim: int,
        learning_rate: float,
        engine: str = "auto",
        threads: int = 1,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary, self.dim, self.learning_rate = vocabulary, dim, learning_rate
        self.engine, self.threads, self.seed = engine, threads, seed
        self.step_engine = choose_engine(engine, self.has_kernel)
        self.rate = self.add_state("rate", np.float32(learning_rate), trainable=False)
        # In float32, a mean over hundreds of millions of examples stops moving.
        self.mean_loss = keras.metrics.Mean("loss", dtype="float64")
        self.example_count = keras.metrics.Sum("examples", dtype="float64")
        self.built = True

    def add_state(self, name: str, value: Any, trainable: bool = True) -> keras.Variable:
        with tf.device(self.step_engine.device):
            first_value = lambda shape, dtype: tf.constant(value, dtype)  # noqa: E731
            return self.add_weight(name=name, shape=value.shape, initializer=first_value, trainable=trainable)

    def add_table(self, name: str, spread: float, height: int | None = None) -> keras.Variable:
        """A row for each word, or `height` rows, uniform in (-spread, spread)."""
        random = np.random.default_rng([self.seed, len(self.weights)])
        shape = len(self.vocabulary) if height is None else height, padded_width(self.dim)
        rows = random.random(shape, np.float32)
        rows *= 2 * spread
        rows -= spread
        rows[:, self.dim :] = 0
        return self.add_state(name, rows)

    def padded_view(self, table: keras.Variable) -> Floats:
        return np.asarray(memoryview(table.value.read_value_no_copy()))

    def view(self, table: keras.Variable) -> Floats:
        """A table without its padding, not copied."""
        padded = self.padded_view(table)
        return padded[:, : self.dim] if padded.ndim == 2 else padded

    def rows(self, table: keras.Variable, ids: Any) -> Floats:
        """A copy of some rows, without their padding."""
        return self.view(table)[ids]

    def set_rows(self, table: keras.Variable, ids: Any, rows: Floats) -> None:
        """Replace some rows. Their padding is added here."""
        padding = [(0, 0), *((0, width - self.dim) for width in table.shape[1:])]
        table.value.scatter_update(
            tf.IndexedSlices(np.pad(rows, padding).astype(np.float32, copy=False), ids)
        )

    @property
    def tables(self) -> list[keras.Variable]:
        """The weights that training changes, the trainable ones first."""
        return [weight for weight in self.weights if weight is not self.rate]

    @property
    def metrics(self) -> list[keras.Metric]:
        return [self.mean_loss, self.example_count]

    def compile(self, **kwargs: Any) -> None:
        # XLA cannot hold a kernel's call, nor the rows of a batch, whose number changes.
        super().compile(**kwargs | {"optimizer": None, "jit_compile": False})

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile()

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        examples = self.count_examples(x)
        loss = self.step_engine.step(self, x, y, examples)
        return self._record(
            tf.math.divide_no_nan(tf.cast(loss, tf.float64), tf.cast(examples, tf.float64)), examples
        )

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        x, y, _ = keras.utils.unpack_x_y_sample_weight(data)
        return self._record(self.compute_loss(x, y, self(x)), self.count_examples(x))

    def _record(self, mean_loss: tf.Tensor, examples: tf.Tensor) -> dict[str, tf.Tensor]:
        examples = tf.cast(examples, tf.float64)
        self.mean_loss.update_state(tf.cast(mean_loss, tf.float64), sample_weight=examples)
        self.example_count.update_state(examples)
        return self.get_metrics_result()

    def check_ids(self, ids: Any, lowest: int = 0) -> None:
        """Tell a wrong id from divergence, after a kernel has answered either with NaN."""
        if ids.size and not (lowest <= ids.min() and ids.max() < len(self.vocabulary)):
            raise ValueError(
                f"Ids must be from {lowest} to {len(self.vocabulary) - 1}. "
                f"Received: {ids.min()} to {ids.max()}"
            )

    def count_examples(self, x: Any) -> tf.Tensor:
        """How many terms `compute_loss` is the mean of."""
        raise NotImplementedError

    def kernel_step(self, tables: Sequence[Floats], batch: dict[str, Any]) -> float:
        """Update these views of `self.tables`, and return the summed loss."""
        raise NotImplementedError

    def tensor_step(self, gradients: Sequence[Any], examples: tf.Tensor) -> None:
        """Update the weights from the gradients of the summed loss."""
        raise NotImplementedError

    def start_from(self, ids: Any, vectors: Floats) -> None:
        """Give these words these vectors, both as words and as contexts."""
        for table in self.tables[:2]:
            self.set_rows(table, ids, vectors)

    def embeddings(self, ids: Any) -> Floats:
        """The vectors of these words."""
        raise NotImplementedError

    @property
    def output_order(self) -> Any:
        return self.vocabulary.ranking

    def stored_order(self, table: keras.Variable) -> Any:
        """The order of a table's rows in a checkpoint."""
        return self.output_order

    def completed(self, vectors: WordVectors, rows: Longs) -> WordVectors:
        """Add what else the model has learnt to `vectors`, whose `rows` were made from its words' vectors."""
        return vectors

    def to_vectors(self, limit: int | None = None) -> WordVectors:
        """A copy of the vectors, the most frequent word first."""
        ids = self.output_order[:limit]
        return WordVectors(self.vocabulary.take(ids).words, self.embeddings(ids))

    def to_frozen_embedding(
        self, tokenizer: str = "standard"
    ) -> tuple[keras.layers.TextVectorization, keras.layers.Embedding]:
        """The layer that holds the vocabulary, and the frozen layer that holds the vectors."""
        return frozen_embedding(self.to_vectors(), tokenizer)

    def get_config(self) -> dict[str, Any]:
        names = "name", "dim", "learning_rate", "engine", "threads", "seed"
        return {"vocabulary": self.vocabulary.to_text()} | {name: getattr(self, name) for name in names}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "EmbeddingModel":
        options = dict(config)
        return cls(Vocabulary.from_text(options.pop("vocabulary")), **options)
