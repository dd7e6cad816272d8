"""All that training needs to know about one embedding model."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from trainer.configs.embed import EmbedConfig

if TYPE_CHECKING:
    from preprocessing.corpus.batches import Batches
    from preprocessing.corpus.share import Share
    from preprocessing.corpus.tokens import Tokens
    from preprocessing.corpus.vocabulary import Vocabulary
    from trainer.embedding.corpus import Corpus
    from trainer.models.embedding import EmbeddingModel
    from trainer.models.engines.engine import Engine

ConfigT = TypeVar("ConfigT", bound=EmbedConfig)

TOKENS_A_TENSOR_STEP = 2048
_FEWEST_STEPS = 16  # In an epoch of a small corpus, so that the rate falls smoothly.


@dataclass(frozen=True)
class Recipe(ABC, Generic[ConfigT]):
    """A model's config, Keras model and batches. --help reads recipes, so only methods import TensorFlow."""

    config: ConfigT

    config_class: ClassVar[type[EmbedConfig]]
    keeps_unknown: ClassVar[bool] = False  # UNK is word 0, and stands for all words outside the vocabulary.
    rate_falls: ClassVar[bool] = False
    early_rounds: ClassVar[tuple[int, ...]] = ()  # The least rounds of averaging in each of the first epochs.
    prints_neighbors: ClassVar[bool] = False

    @abstractmethod
    def model(self, vocabulary: "Vocabulary", **options: Any) -> "EmbeddingModel":
        """A new model. `options` are the other arguments of `EmbeddingModel`."""

    @abstractmethod
    def batches(self, corpus: "Corpus", engine: "Engine", share: "Share") -> "Batches":
        """One worker's share of what the model trains on."""

    def prepare(self, corpus: "Corpus") -> None:
        """Make the files that `batches` reads. This must not import TensorFlow."""
        self.tokens(corpus)

    def table_rows(self, vocabulary: "Vocabulary", old_words: int) -> int:
        """How many vectors the model holds, where it continues the vectors of `old_words`."""
        return 2 * len(vocabulary)

    def step_bytes_a_word(self) -> int:
        """The memory that a step takes for each word of the vocabulary, beside the tables."""
        return 0

    def tokens(self, corpus: "Corpus") -> "Tokens":
        return corpus.tokens(self.config, self.keeps_unknown)

    def batch_size(self, tokens: "Tokens", share: "Share", most: int = TOKENS_A_TENSOR_STEP) -> int:
        """The config's, or else `most` tokens, or fewer for a small corpus."""
        return self.config.batch_size or min(most, math.ceil(len(tokens) / (_FEWEST_STEPS * share.workers)))
