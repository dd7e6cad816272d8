"""From a config to its model and to the batches that feed it."""

import math
from typing import Any

from preprocessing.corpus.batches import Batches, Share
from preprocessing.corpus.cell_batches import MOST_CELLS_A_READ, MixedCellBatches, TileBatches
from preprocessing.corpus.cells import dealt_order
from preprocessing.corpus.pairs import PairBatches
from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.corpus.windows import WindowBatches
from preprocessing.errors import named
from preprocessing.resources import Resources
from trainer.configs.embed import EmbedConfig, GloveConfig, NegativeSamplingConfig, SoftmaxConfig
from trainer.embedding.corpus import Corpus
from trainer.embedding.engines.lanes import padded_width
from trainer.embedding.warm_start import WarmStart
from trainer.models.cbow import Cbow
from trainer.models.embedding import EmbeddingModel
from trainer.models.glove import Glove
from trainer.models.skipgram import SkipGram
from trainer.models.softmax import SoftmaxSkipGram

_MODELS: dict[str, type[EmbeddingModel]] = {
    "glove": Glove,
    "skipgram": SkipGram,
    "cbow": Cbow,
    "softmax": SoftmaxSkipGram,
}
# A kernel's batch need only hide the cost of a Keras step. The tensor engine's is one update.
_IDS_A_KERNEL_STEP = 1 << 23
_CELLS_A_TENSOR_STEP = 16_384
_TOKENS_A_TENSOR_STEP = 2048
_FEWEST_STEPS = 16  # In an epoch of a small corpus, so that the rate falls smoothly.

_COPIES_AT_THE_PEAK = 3  # Of the two tables, while they are saved or averaged.
_BYTES_A_WORD = 400  # Its spelling and its places in lists and dictionaries.
_BYTES_FOR_BATCHES = 160 << 20


def build_model(
    config: EmbedConfig, vocabulary: Vocabulary, resources: Resources, warm_start: WarmStart | None = None
) -> EmbeddingModel:
    """A compiled model at its first weights. One that would not fit is refused before it is made."""
    dim = warm_start.old.dim if warm_start else config.dim or config.default_dim
    needed = _peak_bytes(config, len(vocabulary), dim) + (warm_start.peak_bytes if warm_start else 0)
    what = f"A model of {len(vocabulary):,} words and {dim} dimensions"
    resources.require_memory(needed, what, f"lower {named('max_vocab')} or {named('dim')}")

    options: dict[str, Any] = {"engine": config.engine, "threads": resources.threads, "seed": config.seed}
    if isinstance(config, GloveConfig):
        vocabulary = vocabulary.take(dealt_order(len(vocabulary)))
        options |= {"x_max": config.x_max, "alpha": config.alpha}
    model = _MODELS[config.model](vocabulary, dim, config.learning_rate, **options)
    model.compile()
    if warm_start:
        warm_start.start(model)
    return model


def _peak_bytes(config: EmbedConfig, words: int, dim: int) -> int:
    a_word = _COPIES_AT_THE_PEAK * 2 * 4 * (padded_width(dim) + 2) + _BYTES_A_WORD
    if isinstance(config, SoftmaxConfig):
        a_word += 3 * 4 * (config.batch_size or _TOKENS_A_TENSOR_STEP)  # Logits, softmax and gradient.
    return words * a_word + _BYTES_FOR_BATCHES


def build_batches(config: EmbedConfig, corpus: Corpus, uses_kernel: bool, share: Share) -> Batches:
    size, seed = config.batch_size, config.seed
    if isinstance(config, GloveConfig):
        cells = corpus.cells(config)
        if uses_kernel:
            return TileBatches(cells, size or MOST_CELLS_A_READ, seed, share)
        return MixedCellBatches(cells, size or _CELLS_A_TENSOR_STEP, seed, share)
    tokens = corpus.tokens(config)
    small_size = math.ceil(len(tokens) / (_FEWEST_STEPS * share.workers))
    if isinstance(config, NegativeSamplingConfig):
        ids_a_token = 1 + 2 * config.window + config.negatives
        size = size or min(
            _IDS_A_KERNEL_STEP // ids_a_token if uses_kernel else _TOKENS_A_TENSOR_STEP, small_size
        )
        return WindowBatches(tokens, size, seed, share, config.window, config.negatives, config.subsample)
    return PairBatches(tokens, size or min(_TOKENS_A_TENSOR_STEP, small_size), seed, share, config.window)
