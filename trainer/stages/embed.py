"""From a corpus to word vectors."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest
from preprocessing.files.staging import local_files, mirrored_logs
from preprocessing.head_start import head_start
from preprocessing.native import keep_freed_memory
from preprocessing.resources import Resources
from preprocessing.vectors import SubwordVectors, WordVectors, check_output_name, locate_vectors
from preprocessing.vectors.writing import keeps_subwords
from trainer.checkpoints import CheckpointStore
from trainer.configs.embed import EmbedConfig
from trainer.embedding.corpus import Corpus
from trainer.embedding.preparing import prepare
from trainer.embedding.roles import Role
from trainer.embedding.state import STATE, saved_loss
from trainer.embedding.team import ALONE, Team
from trainer.embedding.warm_start import WarmStart
from trainer.job import Job, open_job

__all__ = ["EmbedResult", "embed"]

logger = logging.getLogger(__name__)

StartUp = Callable[[], None] | None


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
    start_up: StartUp = None,
) -> EmbedResult:
    """Train word vectors, or go on with the job in `config.job_dir`, and write them.

    `texts` stands in for `config.corpus`. `old_vectors` is `config.init_vectors`, if it has been read.
    `start_up` imports TensorFlow in a command's own way, and a second process reads the corpus meanwhile.

    >>> embed(SkipGramConfig(corpus="articles.txt", dim=50)).vectors.neighbors("river")
    """
    if texts is not None and config.corpus:
        raise UserError(f"{named('texts')} and {named('corpus')} are both given. Give one of them.")
    if (role := Role.from_tf_config()).index is None:
        logger.info("Only the chief and the workers of TF_CONFIG train, so this task has nothing to do.")
        return EmbedResult(WordVectors([], np.empty((0, 0))), None, Path(config.job_dir or ""), {})
    team = _join_team(role, start_up)
    with (
        aliasing_settings({} if texts is None else {"corpus": "texts"}),
        local_files(config if team.is_chief else replace(config, output=None)) as local,
        open_job(team.job_dir(local.job_dir), "embed") as job,
    ):
        if not team.is_chief:
            job.forget_settings()  # The chief's folder decides what may be resumed.
        local = job.continuing(local)
        local = replace(local, tokenizer_version=int(team.from_chief(local.tokenizer_version)))
        output = Path(local.output or job.path / local.output_name)
        check_output_name(output)
        if local.memory is None:  # The default cap leaves room for what is kept.
            keep_freed_memory()
        corpus = Corpus(
            local.corpus, job.checkpoints, Resources.of(local.threads, local.memory_bytes()), texts
        )
        corpus.refuse_as_output(output)
        warm_start = WarmStart.of(local, old_vectors)
        _warn_of_lost_ngrams(local, output, warm_start)
        _begin(job, local, corpus, team)
        with _forgetting_a_false_start(job, team):
            if start_up:
                # A cap has no room for a second process.
                is_free = corpus.resources.threads > 1 and local.memory is None
                work = partial(prepare, corpus, local, warm_start, CheckpointStore(job.checkpoints))
                with head_start(work) if is_free else nullcontext():
                    start_up()
            from trainer.embedding.fitting import fit
            from trainer.embedding.in_job import fit_in_job, write_result

            if not team.is_chief:
                vectors = fit(corpus, local, warm_start, team=team).vectors
                shutil.rmtree(job.path)
                return EmbedResult(vectors, None, job.path, {})
            with mirrored_logs(job.log_root):
                fitted = fit_in_job(job, corpus, local, warm_start, team)
                vectors = write_result(fitted, output, job, local.epochs)
        if saves_model:
            with replacing(job.path / "model.keras") as unfinished:
                fitted.model.save(unfinished)
        loss = saved_loss(CheckpointStore(job.checkpoints))
        metrics = {"words": len(vectors), "dim": vectors.dim, "epochs": config.epochs, "loss": loss}
        job.write_metrics(metrics)
        return EmbedResult(vectors, config.output or str(output), job.path, metrics)


def _warn_of_lost_ngrams(config: EmbedConfig, output: Path, warm_start: WarmStart | None) -> None:
    if keeps_subwords(config.output_name) and not keeps_subwords(output):
        logger.warning(f"{named('output')} must end with .fasttext.bin to keep the n-grams.")
    if warm_start and isinstance(warm_start.old, SubwordVectors) and not keeps_subwords(config.output_name):
        remedy = named("subwords", "3-6")
        logger.warning(f"Only the whole words of {named('init_vectors')} go on. For n-grams, add {remedy}.")


def _begin(job: Job, config: EmbedConfig, corpus: Corpus, team: Team) -> None:
    inputs = {"corpus": corpus.digest}
    if config.init_vectors:
        inputs["init_vectors"] = digest([locate_vectors(config.init_vectors)])
    team.require_agreement((config.result_settings(), inputs, config.epochs, config.rounds))
    job.begin(config, inputs)


def _join_team(role: Role, start_up: StartUp) -> Team:
    if not role.workers:
        return ALONE
    if start_up:
        start_up()
    from trainer.embedding.cluster import join_cluster

    return join_cluster(role)


@contextmanager
def _forgetting_a_false_start(job: Job, team: Team) -> Iterator[None]:
    """With no epoch to protect, the folder stays free for the corrected command."""
    try:
        yield
    except UserError:
        if not team.has_others and STATE not in CheckpointStore(job.checkpoints):
            job.forget()
        raise
