"""The textbook skip-gram trains on pairs of a word and one near it."""

from typing import TYPE_CHECKING, Any

from trainer.configs.embed import SoftmaxConfig
from trainer.embedding.recipes.recipe import TOKENS_A_TENSOR_STEP, Recipe

if TYPE_CHECKING:
    from preprocessing.corpus.batches import Batches
    from preprocessing.corpus.share import Share
    from preprocessing.corpus.vocabulary import Vocabulary
    from trainer.embedding.corpus import Corpus
    from trainer.models.embedding import EmbeddingModel
    from trainer.models.engines.engine import Engine


class SoftmaxRecipe(Recipe[SoftmaxConfig]):
    config_class = SoftmaxConfig
    keeps_unknown = True
    prints_neighbors = True

    def model(self, vocabulary: "Vocabulary", **options: Any) -> "EmbeddingModel":
        from trainer.models.softmax import SoftmaxSkipGram

        return SoftmaxSkipGram(vocabulary, **options)

    def batches(self, corpus: "Corpus", engine: "Engine", share: "Share") -> "Batches":
        from preprocessing.corpus.pairs import PairBatches

        tokens = self.tokens(corpus)
        return PairBatches(
            tokens, self.batch_size(tokens, share), self.config.seed, share, self.config.window
        )

    def step_bytes_a_word(self) -> int:
        return 3 * 4 * (self.config.batch_size or TOKENS_A_TENSOR_STEP)  # Logits, softmax and gradient.
