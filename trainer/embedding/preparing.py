"""What comes before training, and needs no TensorFlow."""

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import named
from preprocessing.lanes import padded_width
from preprocessing.resources import Resources
from trainer.checkpoints import CheckpointStore
from trainer.configs.embed import EmbedConfig
from trainer.embedding.corpus import Corpus
from trainer.embedding.recipes import recipe_of
from trainer.embedding.state import saved_epochs
from trainer.embedding.warm_start import WarmStart

_COPIES_AT_THE_PEAK = 3  # Of the tables, while they are saved or averaged.
_BYTES_A_WORD = 400  # Its spelling and its places in lists and dictionaries.
_BYTES_FOR_BATCHES = 160 << 20


def prepare(
    corpus: Corpus, config: EmbedConfig, warm_start: WarmStart | None, store: CheckpointStore
) -> None:
    """Read and count the corpus if there are epochs left to train, so that `fit` finds that done."""
    if saved_epochs(store).done < config.epochs:
        recipe = recipe_of(config)
        require_room(config, recipe.tokens(corpus).vocabulary, corpus.resources, warm_start)
        recipe.prepare(corpus)


def dim_of(config: EmbedConfig, warm_start: WarmStart | None) -> int:
    return warm_start.old.dim if warm_start else config.dim or config.default_dim


def require_room(
    config: EmbedConfig, vocabulary: Vocabulary, resources: Resources, warm_start: WarmStart | None
) -> None:
    """Refuse a model that would not fit in memory, before it is made."""
    recipe, dim = recipe_of(config), dim_of(config, warm_start)
    rows = recipe.table_rows(vocabulary, len(warm_start.old) if warm_start else 0)
    tables = _COPIES_AT_THE_PEAK * 4 * (padded_width(dim) + 2) * rows
    words = len(vocabulary) * (_BYTES_A_WORD + recipe.step_bytes_a_word())
    resources.require_memory(
        tables + words + _BYTES_FOR_BATCHES + (warm_start.peak_bytes if warm_start else 0),
        f"A model of {len(vocabulary):,} words and {dim} dimensions",
        f"lower {named('max_vocab')} or {named('dim')}",
    )
