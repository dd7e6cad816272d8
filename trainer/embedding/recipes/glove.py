"""GloVe trains on the entries of the co-occurrence matrix."""

from typing import TYPE_CHECKING, Any

from trainer.configs.embed import GloveConfig
from trainer.embedding.recipes.recipe import Recipe

if TYPE_CHECKING:
    from preprocessing.corpus.batches import Batches
    from preprocessing.corpus.cells import Cells
    from preprocessing.corpus.share import Share
    from preprocessing.corpus.vocabulary import Vocabulary
    from trainer.embedding.corpus import Corpus
    from trainer.models.embedding import EmbeddingModel
    from trainer.models.engines.engine import Engine

_CELLS_A_TENSOR_STEP = 16_384
_MOST_BYTES_KEPT = 512 << 20  # Cells that are read again in each epoch cost a tenth of its time.
_BYTES_OF_BUNDLES = 400 << 20  # One in training, two that wait and one being read.


class GloveRecipe(Recipe[GloveConfig]):
    config_class = GloveConfig

    def model(self, vocabulary: "Vocabulary", **options: Any) -> "EmbeddingModel":
        from preprocessing.corpus.cells import dealt_order
        from trainer.models.glove import Glove

        in_tile_order = vocabulary.take(dealt_order(len(vocabulary)))
        return Glove(in_tile_order, x_max=self.config.x_max, alpha=self.config.alpha, **options)

    def prepare(self, corpus: "Corpus") -> None:
        self._cells(corpus)

    def batches(self, corpus: "Corpus", engine: "Engine", share: "Share") -> "Batches":
        from preprocessing.corpus.cell_batches import MOST_CELLS_A_READ, MixedCellBatches, TileBatches

        config, cells, size = self.config, self._cells(corpus), self.config.batch_size
        if not engine.is_sequential:
            return MixedCellBatches(cells, size or _CELLS_A_TENSOR_STEP, config.seed, share)
        spare = 0 if config.memory else min(corpus.resources.memory // 8, _MOST_BYTES_KEPT)
        counts_steps = size or config.max_steps or config.rounds > 1  # These must not depend on the memory.
        bundles = not counts_steps and min(cells.nbytes, _BYTES_OF_BUNDLES) < spare
        return TileBatches(
            cells, size or MOST_CELLS_A_READ, config.seed, share, cells.nbytes < spare, bundles
        )

    def _cells(self, corpus: "Corpus") -> "Cells":
        return corpus.cells(self.tokens(corpus), self.config.window, self.config.weighting)
