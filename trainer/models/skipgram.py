"""Skip-gram with negative sampling (Mikolov et al., 2013)."""

from typing import Any

import keras
import tensorflow as tf

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.corpus.windows import NO_WORD
from trainer.configs.embed import SkipGramConfig
from trainer.models.negative_sampling import NegativeSampling, Windows

__all__ = ["SkipGram"]


@keras.saving.register_keras_serializable("emojify")
class SkipGram(NegativeSampling):
    """Each word of a window's context predicts its centre, against negatives that the window shares.

    Example:
        >>> model = SkipGram(Vocabulary(["ice", "cold", "sun"], [9, 4, 2]), dim=8)
        >>> model.compile()
        >>> window = {"centers": [0], "contexts": [[1, -1]], "negatives": [[2]]}
        >>> model.train_on_batch({name: np.array(ids) for name, ids in window.items()})
    """

    averages_context = False

    def __init__(
        self,
        vocabulary: Vocabulary,
        dim: int,
        learning_rate: float = SkipGramConfig.learning_rate,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary, dim, learning_rate, **kwargs)

    def input_vectors(self, context_vectors: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        return context_vectors

    def inputs_present(self, x: Windows) -> tf.Tensor:
        return x["contexts"] != NO_WORD
