"""From a corpus to word vectors, for the stage and for the trials of a search."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from preprocessing.corpus.vocabulary import Vocabulary
from preprocessing.errors import UserError, named
from preprocessing.native import Longs
from preprocessing.resources import Resources, require_disk
from preprocessing.vectors import WordVectors
from trainer.checkpoints import CheckpointStore
from trainer.configs.embed import EmbedConfig
from trainer.embedding import state
from trainer.embedding.callbacks.averaging import AverageWorkers
from trainer.embedding.callbacks.saving import SaveState
from trainer.embedding.callbacks.schedule import Schedule
from trainer.embedding.corpus import Corpus
from trainer.embedding.preparing import dim_of, require_room
from trainer.embedding.recipes import recipe_of
from trainer.embedding.recipes.recipe import Recipe
from trainer.embedding.team import ALONE, Team
from trainer.embedding.warm_start import WarmStart
from trainer.models.embedding import EmbeddingModel
from trainer.progress import Progress, StopOnDivergence

logger = logging.getLogger(__name__)

_NO_STORE = CheckpointStore()


@dataclass(frozen=True)
class FittedVectors:
    """The model's word `n` has row `rows[n]` of `vectors`, which after a warm start hold other words too."""

    model: EmbeddingModel
    vectors: WordVectors
    rows: Longs


def fit(
    corpus: Corpus,
    config: EmbedConfig,
    warm_start: WarmStart | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    store: CheckpointStore = _NO_STORE,
    team: Team = ALONE,
) -> FittedVectors:
    """Train the epochs that `store` has not seen yet, and save each of them there."""
    recipe, resumes = recipe_of(config), state.STATE in store
    epochs = state.EpochCount(*team.from_chief(state.saved_epochs(store)).tolist()).heading_for(config.epochs)
    vocabulary = state.saved_vocabulary(store) if resumes else recipe.tokens(corpus).vocabulary
    model = _new_model(recipe, vocabulary, corpus.resources, warm_start)
    if resumes:
        state.restore_tables(store, model)
    if epochs.done and team.has_others:
        for table in model.tables:
            table.assign(team.from_chief(table.numpy()))

    if epochs.done == epochs.last:
        logger.info("This job has finished its %d epochs already", epochs.done)
    else:
        if resumes and recipe.tokens(corpus).vocabulary.words != vocabulary.words:
            raise UserError(f"The corpus gives other words than this job has. Name a new {named('job_dir')}.")
        if store.folder:
            # Two checkpoints while one replaces the other, model.keras and the vectors.
            require_disk(store.folder, 3 * 4 * model.count_params(), "The model")
            callbacks = [SaveState(store, epochs), *callbacks]
        _train(model, recipe, corpus, epochs, team, callbacks)

    if warm_start:
        vectors, rows = warm_start.join(model)
        return FittedVectors(model, model.completed(vectors, rows), rows)
    return FittedVectors(model, model.to_vectors(), np.argsort(model.output_order))


def _new_model(
    recipe: Recipe[Any], vocabulary: Vocabulary, resources: Resources, warm_start: WarmStart | None
) -> EmbeddingModel:
    """A compiled model at its first weights. One that would not fit is refused before it is made."""
    config, dim = recipe.config, dim_of(recipe.config, warm_start)
    require_room(config, vocabulary, resources, warm_start)
    options = {name: getattr(config, name) for name in ("learning_rate", "engine", "seed")}
    model = recipe.model(vocabulary, dim=dim, threads=resources.threads, **options)
    model.compile()
    if warm_start:
        warm_start.start(model)
    return model


def _train(
    model: EmbeddingModel,
    recipe: Recipe[Any],
    corpus: Corpus,
    epochs: state.EpochCount,
    team: Team,
    callbacks: Sequence[keras.callbacks.Callback],
) -> None:
    if epochs.done:
        logger.info("Resuming after epoch %d", epochs.done)
    config, batches = recipe.config, recipe.batches(corpus, model.step_engine, team.share)
    if team.sum(np.int64(batches.steps == 0)):
        raise UserError(f"The corpus is too small for {team.share.workers} workers. Train it on one machine.")
    last = min(epochs.last, math.ceil(config.max_steps / batches.steps)) if config.max_steps else epochs.last
    schedule = Schedule(range(epochs.first, last), config.max_steps, recipe.rate_falls)
    averaging = [AverageWorkers(team, config.rounds, recipe.early_rounds)] if team.has_others else []
    model.fit(
        batches.dataset(range(epochs.done, last)),
        initial_epoch=epochs.done,
        epochs=last,
        steps_per_epoch=batches.steps,
        shuffle=False,
        callbacks=[schedule, StopOnDivergence(), *averaging, *callbacks, Progress(config.model)],
        verbose=0,
    )
