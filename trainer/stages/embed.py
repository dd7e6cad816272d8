"""From a corpus to word vectors."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest
from preprocessing.files.staging import local_files, mirrored_logs
from preprocessing.native import keep_freed_memory
from preprocessing.resources import Resources
from preprocessing.vectors import WordVectors, check_output_name, locate_vectors, read_vectors, write_vectors
from trainer.checkpoints import CheckpointStore
from trainer.configs.embed import EmbedConfig
from trainer.embedding.callbacks.neighbors import ProbeNeighbors
from trainer.embedding.corpus import Corpus
from trainer.embedding.fitting import FittedVectors, fit
from trainer.embedding.projector import write_projector
from trainer.embedding.recipes import recipe_of
from trainer.embedding.roles import Role
from trainer.embedding.state import STATE, saved_loss
from trainer.embedding.team import Team, join_team
from trainer.embedding.warm_start import WarmStart
from trainer.job import Job, open_job
from trainer.progress import Throughput

__all__ = ["EmbedResult", "embed"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EmbedResult:
    """`output` is None in a process that is not its cluster's chief, which writes nothing."""

    vectors: WordVectors
    output: str | None
    job_dir: Path
    metrics: dict[str, Any]


def embed(
    config: EmbedConfig,
    *,
    texts: Iterable[str] | None = None,
    saves_model: bool = True,
    old_vectors: WordVectors | None = None,
) -> EmbedResult:
    """Train word vectors, or go on with the job in `config.job_dir`, and write them.

    `texts` stands in for `config.corpus`. `old_vectors` is `config.init_vectors`, if it has been read.

    >>> embed(SkipGramConfig(corpus="articles.txt", dim=50)).vectors.neighbors("river")
    """
    if texts is not None and config.corpus:
        raise UserError(f"{named('texts')} and {named('corpus')} are both given. Give one of them.")
    if (role := Role.from_tf_config()).index is None:
        logger.info("Only the chief and the workers of TF_CONFIG train, so this task has nothing to do.")
        return EmbedResult(WordVectors([], np.empty((0, 0))), None, Path(config.job_dir or ""), {})
    team = join_team(role)
    with (
        aliasing_settings({} if texts is None else {"corpus": "texts"}),
        local_files(config if team.is_chief else replace(config, output=None)) as local,
        open_job(team.job_dir(local.job_dir), "embed") as job,
    ):
        if not team.is_chief:
            job.forget_settings()  # The chief's folder decides what may be resumed.
        local = job.continuing(local)
        local = replace(local, tokenizer_version=int(team.from_chief(local.tokenizer_version)))
        output = Path(local.output or job.path / "vectors.bin")
        check_output_name(output)
        if local.memory is None:  # The default cap leaves room for what is kept.
            keep_freed_memory()
        corpus = Corpus(
            local.corpus, job.checkpoints, Resources.of(local.threads, local.memory_bytes()), texts
        )
        corpus.refuse_as_output(output)
        warm_start = WarmStart.of(local, old_vectors)
        _begin(job, local, corpus, team)
        if not team.is_chief:
            vectors = fit(corpus, local, warm_start, team=team).vectors
            shutil.rmtree(job.path)
            return EmbedResult(vectors, None, job.path, {})

        with mirrored_logs(job.log_root):
            fitted = _fit_in_job(job, corpus, local, warm_start, team)
            vectors = _write(fitted, output, job, local.epochs)
        if saves_model:
            with replacing(job.path / "model.keras") as unfinished:
                fitted.model.save(unfinished)
        loss = saved_loss(CheckpointStore(job.checkpoints))
        metrics = {"words": len(vectors), "dim": vectors.dim, "epochs": config.epochs, "loss": loss}
        job.write_metrics(metrics)
        return EmbedResult(vectors, config.output or str(output), job.path, metrics)


def _begin(job: Job, config: EmbedConfig, corpus: Corpus, team: Team) -> None:
    inputs = {"corpus": corpus.digest}
    if config.init_vectors:
        inputs["init_vectors"] = digest([locate_vectors(config.init_vectors)])
    team.require_agreement((config.result_settings(), inputs, config.epochs, config.rounds))
    job.begin(config, inputs)


def _fit_in_job(
    job: Job, corpus: Corpus, config: EmbedConfig, warm_start: WarmStart | None, team: Team
) -> FittedVectors:
    store = CheckpointStore(job.checkpoints)
    # After a warm start, the vectors are in the result's space only once training has ended.
    probes = ProbeNeighbors(
        job.logs / "train", config.probe_words, recipe_of(config).prints_neighbors, not warm_start
    )
    callbacks = [Throughput("examples"), keras.callbacks.TensorBoard(job.logs, write_graph=False), probes]
    try:
        fitted = fit(corpus, config, warm_start, callbacks, store, team)
    except UserError:
        # With no epoch to protect, the folder stays free for the corrected command.
        if team.strategy is None and STATE not in store:
            job.forget()
        raise
    probes.show_result(fitted.vectors, fitted.rows)
    corpus.remove_spill_files()
    return fitted


def _write(fitted: FittedVectors, output: Path, job: Job, epochs: int) -> WordVectors:
    # A classifier in this folder is held to the file's bytes, and an SVD rounds differently elsewhere.
    in_use = replace(job, stage="classify").recorded_digest("vectors")
    was_finished = (job.read_metrics() or {}).get("epochs") == epochs
    if was_finished and in_use and output.exists() and digest([output]) == in_use:
        return read_vectors(output)
    write_vectors(fitted.vectors, output)
    write_projector(fitted.vectors, fitted.rows[fitted.model.output_order], job.log_root)
    return fitted.vectors
