"""A trial of an embedding model."""

from dataclasses import replace

import keras

from trainer.configs.embed import EmbedConfig
from trainer.configs.tune import JudgeConfig
from trainer.embedding.corpus import Corpus
from trainer.embedding.fitting import fit
from trainer.embedding.recipes import recipe_of
from trainer.embedding.warm_start import WarmStart
from trainer.tuning.judge import Judge
from trainer.tuning.space import Values
from trainer.tuning.tuner import Scorer

__all__ = ["embedding_scorer"]


def embedding_scorer(config: EmbedConfig, judging: JudgeConfig, corpus: Corpus) -> Scorer:
    """The trials share `corpus`, so it is tokenised once, and counted once for each window and weighting."""
    warm_start = WarmStart.of(config)
    words = recipe_of(config).tokens(corpus).vocabulary.words
    old_words = warm_start.old.words if warm_start else ()
    judge = Judge(judging, config, list(dict.fromkeys([*old_words, *words])))

    def score(values: Values, stop: keras.callbacks.Callback) -> dict[str, float]:
        return judge.score(fit(corpus, replace(config, **values), warm_start, [stop]).vectors)

    return score
