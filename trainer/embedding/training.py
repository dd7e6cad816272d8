"""Fitting an embedding model."""

import math
from collections.abc import Sequence

import keras

from preprocessing.corpus.batches import Batches, Share
from preprocessing.vectors import WordVectors
from trainer.configs.embed import EmbedConfig, NegativeSamplingConfig
from trainer.embedding.callbacks.schedule import Schedule
from trainer.embedding.checkpoint import Position
from trainer.embedding.corpus import Corpus
from trainer.embedding.recipes import build_batches, build_model
from trainer.embedding.warm_start import WarmStart
from trainer.models.embedding import EmbeddingModel
from trainer.progress import Progress, StopOnDivergence


def fit(
    model: EmbeddingModel,
    batches: Batches,
    config: EmbedConfig,
    position: Position,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> None:
    """Train from `position` to the end of its schedule."""
    last = min(
        position.last, math.ceil(config.max_steps / batches.steps) if config.max_steps else position.last
    )
    schedule = Schedule(
        range(position.first, last), config.max_steps, isinstance(config, NegativeSamplingConfig)
    )
    model.fit(
        batches.dataset(range(position.done, last)),
        initial_epoch=position.done,
        epochs=last,
        steps_per_epoch=batches.steps,
        shuffle=False,
        callbacks=[schedule, StopOnDivergence(), *callbacks, Progress(config.model)],
        verbose=0,
    )


def train_vectors(
    config: EmbedConfig,
    corpus: Corpus,
    warm_start: WarmStart | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> WordVectors:
    """Train from start to end and store nothing, as a trial of a search does."""
    tokens = corpus.tokens(config)
    model = build_model(config, tokens.vocabulary, corpus.resources, warm_start)
    batches = build_batches(config, corpus, model.uses_kernel, Share())
    fit(model, batches, config, Position().heading_for(config.epochs), callbacks)
    return warm_start.join(model) if warm_start else model.to_vectors()
