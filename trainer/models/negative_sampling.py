"""What skip-gram and CBOW share: telling a window's true centre from words drawn at random."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.corpus.windows import NO_WORD
from preprocessing.native import Floats, as_ids
from trainer.models.embedding import EmbeddingModel
from trainer.models.engines import window_kernel
from trainer.models.engines.tensor_ops import descend
from trainer.models.engines.threads import sum_over_pieces

Windows = dict[str, tf.Tensor]


class NegativeSampling(EmbeddingModel):
    """An input vector v has the loss `-ln sigmoid(u_center . v) - sum(ln sigmoid(-u_negative . v))`.

    Inputs are `{"centers": [windows], "contexts": [windows, width], "negatives": [windows, count]}`, where -1
    pads the contexts. Outputs are the scores `u . v`, [windows, inputs, 1 + count], with the centre's first.
    A negative that equals its centre adds no loss. The update is SGD on the summed loss.
    """

    averages_context: ClassVar[bool]

    def __init__(self, vocabulary: Vocabulary, dim: int, learning_rate: float, **kwargs: Any) -> None:
        super().__init__(vocabulary, dim, learning_rate, **kwargs)
        self.word_vectors = self.add_table("word_vectors", spread=1 / dim)
        self.output_vectors = self.add_table("output_vectors", spread=0)

    def input_vectors(self, context_vectors: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        """[windows, inputs, dim], from the vectors of the context words, where padding's are zero."""
        raise NotImplementedError

    def inputs_present(self, x: Windows) -> tf.Tensor:
        """[windows, inputs]: which of the input vectors are real."""
        raise NotImplementedError

    def look_up(self, ids: tf.Tensor) -> tf.Tensor:
        """The vectors of words as inputs."""
        return tf.gather(self.word_vectors.value, ids)

    def call(self, inputs: Windows) -> tf.Tensor:
        present = tf.cast(inputs["contexts"] != NO_WORD, tf.float32)[..., None]
        contexts = self.look_up(tf.maximum(inputs["contexts"], 0)) * present
        outputs = tf.concat([inputs["centers"][:, None], inputs["negatives"]], axis=1)
        u = tf.gather(self.output_vectors.value, outputs)
        return tf.matmul(self.input_vectors(contexts, present), u, transpose_b=True)

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, **_: Any) -> tf.Tensor:
        differs = tf.cast(x["negatives"] != x["centers"][:, None], tf.float32)[:, None, :]
        losses = tf.nn.softplus(-y_pred[..., 0]) + tf.reduce_sum(
            differs * tf.nn.softplus(y_pred[..., 1:]), -1
        )
        present = tf.cast(self.inputs_present(x), tf.float32)
        return tf.math.divide_no_nan(tf.reduce_sum(present * losses), tf.reduce_sum(present))

    def count_examples(self, x: Windows) -> tf.Tensor:
        return tf.reduce_sum(tf.cast(self.inputs_present(x), tf.int32))

    def kernel_step(self, tables: Sequence[Floats], batch: dict[str, Any]) -> float:
        centers, contexts, negatives = (as_ids(batch[name]) for name in ("centers", "contexts", "negatives"))
        if not len(centers) == len(contexts) == len(negatives):
            raise ValueError("Centers, contexts and negatives must have a row for each window.")
        loss = self.run_kernel(window_kernel.Windows(centers, contexts, negatives), tables, batch["rate"][()])
        if math.isnan(loss):
            self.check_ids(batch["centers"])
            self.check_ids(batch["contexts"], lowest=NO_WORD)
            self.check_ids(batch["negatives"])
        return loss

    def run_kernel(self, windows: window_kernel.Windows, tables: Sequence[Floats], rate: Any) -> float:
        pieces = math.ceil(len(windows.centers) / window_kernel.WINDOWS_A_PIECE)
        arguments = windows, tables, rate, self.averages_context
        return sum_over_pieces(window_kernel.train_windows, pieces, self.threads, *arguments)

    def tensor_step(self, gradients: Sequence[tf.IndexedSlices], examples: tf.Tensor) -> None:
        for table, gradient in zip(self.trainable_weights, gradients, strict=True):
            descend(table.value, tf.IndexedSlices(self.rate * gradient.values, gradient.indices))

    def embeddings(self, ids: Any) -> Floats:
        """The input vectors less the mean of all, a direction that all words share and that blurs cosines."""
        vectors = self.rows(self.word_vectors, ids)
        vectors -= self.view(self.word_vectors).mean(axis=0, dtype="float64").astype("float32")
        return vectors
