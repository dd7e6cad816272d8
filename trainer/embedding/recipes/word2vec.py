"""Skip-gram and CBOW train on windows with negative samples."""

from typing import TYPE_CHECKING, Any

from trainer.configs.embed import CbowConfig, NegativeSamplingConfig, SkipGramConfig
from trainer.embedding.recipes.recipe import TOKENS_A_TENSOR_STEP, Recipe

if TYPE_CHECKING:
    from preprocessing.corpus.batches import Batches
    from preprocessing.corpus.share import Share
    from preprocessing.corpus.vocabulary import Vocabulary
    from trainer.embedding.corpus import Corpus
    from trainer.models.embedding import EmbeddingModel
    from trainer.models.engines.engine import Engine

_IDS_A_KERNEL_STEP = 1 << 23  # Enough to hide the cost of a Keras step.


class NegativeSamplingRecipe(Recipe[NegativeSamplingConfig]):
    rate_falls = True
    early_rounds = (12, 3)  # While the rate is high and the space takes shape, workers drift apart quickly.

    def table_rows(self, vocabulary: "Vocabulary", old_words: int) -> int:
        from trainer.models.spelling import MOST_OLD_WORDS_SPELLED, spelling_of

        rows = super().table_rows(vocabulary, old_words)
        if lengths := self.config.subword_lengths():
            rows += len(spelling_of(vocabulary, *lengths).buckets) + 5 * min(
                old_words, MOST_OLD_WORDS_SPELLED
            )
        return rows

    def batches(self, corpus: "Corpus", engine: "Engine", share: "Share") -> "Batches":
        from preprocessing.corpus.windows import WindowBatches

        config, tokens = self.config, self.tokens(corpus)
        ids_a_token = 1 + 2 * config.window + config.negatives
        most = _IDS_A_KERNEL_STEP // ids_a_token if engine.is_sequential else TOKENS_A_TENSOR_STEP
        size = self.batch_size(tokens, share, most)
        return WindowBatches(
            tokens, size, config.seed, share, config.window, config.negatives, config.subsample
        )


class SkipGramRecipe(NegativeSamplingRecipe):
    config_class = SkipGramConfig

    def model(self, vocabulary: "Vocabulary", **options: Any) -> "EmbeddingModel":
        from trainer.models.skipgram import SkipGram
        from trainer.models.subwords import SubwordSkipGram

        if lengths := self.config.subword_lengths():
            return SubwordSkipGram(vocabulary, lengths=lengths, **options)
        return SkipGram(vocabulary, **options)


class CbowRecipe(NegativeSamplingRecipe):
    config_class = CbowConfig

    def model(self, vocabulary: "Vocabulary", **options: Any) -> "EmbeddingModel":
        from trainer.models.cbow import Cbow
        from trainer.models.subwords import SubwordCbow

        if lengths := self.config.subword_lengths():
            return SubwordCbow(vocabulary, lengths=lengths, **options)
        return Cbow(vocabulary, **options)
