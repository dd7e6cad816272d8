"""From a corpus to word vectors."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest
from preprocessing.files.staging import local_files, mirrored_logs
from preprocessing.files.transfer import require_writable
from preprocessing.native import keep_freed_memory
from preprocessing.resources import Resources, require_disk
from preprocessing.vectors import WordVectors, check_output_name, locate_vectors, write_vectors
from trainer.configs.embed import EmbedConfig, NegativeSamplingConfig, SoftmaxConfig
from trainer.embedding.callbacks.averaging import AverageWorkers
from trainer.embedding.callbacks.neighbors import ProbeNeighbors
from trainer.embedding.checkpoint import Checkpoint, Position, SaveCheckpoint
from trainer.embedding.corpus import Corpus
from trainer.embedding.projector import write_projector
from trainer.embedding.recipes import build_batches, build_model
from trainer.embedding.team import Team, join_team
from trainer.embedding.training import fit
from trainer.embedding.warm_start import WarmStart
from trainer.job import Job, open_job
from trainer.models.embedding import EmbeddingModel
from trainer.progress import Throughput

__all__ = ["EmbedResult", "embed"]

logger = logging.getLogger(__name__)

# While their rate is high and the space takes shape, skip-gram's and CBOW's workers drift apart quickly.
_EARLY_ROUNDS = (12, 3)


@dataclass(frozen=True)
class EmbedResult:
    """`output` is None on a worker that is not the chief, which writes nothing."""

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
    team = join_team()
    with (
        aliasing_settings({} if texts is None else {"corpus": "texts"}),
        local_files(config) as local,
        open_job(team.job_dir(local.job_dir), "embed") as job,
    ):
        local = job.continuing(local)
        output = Path(local.output or job.path / "vectors.bin").expanduser()
        if not team.is_chief:
            job.forget_settings()  # The chief's folder decides what may be resumed.
            vectors = _trained(local, job, team, texts, old_vectors)[1]
            shutil.rmtree(job.path)
            return EmbedResult(vectors, None, job.path, {})
        check_output_name(output)
        require_writable(output.parent, "output")
        output.parent.mkdir(parents=True, exist_ok=True)
        with mirrored_logs(job.log_root):
            model, vectors = _trained(local, job, team, texts, old_vectors)
            write_vectors(vectors, output)
            write_projector(vectors, job.log_root)
        if saves_model:
            with replacing(job.path / "model.keras") as unfinished:
                model.save(unfinished)
        loss = _checkpoint(job).loss()
        metrics = {"words": len(vectors), "dim": vectors.dim, "epochs": config.epochs, "loss": loss}
        job.write_metrics(metrics)
        return EmbedResult(vectors, config.output or str(output), job.path, metrics)


def _checkpoint(job: Job) -> Checkpoint:
    return Checkpoint(job.checkpoints / "state.npz")


def _trained(
    config: EmbedConfig, job: Job, team: Team, texts: Iterable[str] | None, old_vectors: WordVectors | None
) -> tuple[EmbeddingModel, WordVectors]:
    resources = Resources.of(config.threads, config.memory_bytes())
    if config.memory is None:  # The default cap leaves room for what is kept.
        keep_freed_memory()
    corpus = Corpus(config.corpus, job.checkpoints, resources, texts)
    if config.output and Path(config.output).resolve() in map(Path.resolve, corpus.sources):
        raise UserError(f"{named('output')} {config.output} would replace the corpus. Name another file.")
    settings, inputs = config.result_settings(), {"corpus": corpus.digest}
    if config.init_vectors:
        inputs["init_vectors"] = digest([locate_vectors(config.init_vectors)])
    team.require_agreement((settings, inputs, config.epochs, config.rounds))
    job.begin(config, inputs)
    try:
        warm_start = WarmStart.of(config, old_vectors)
        model = _train(config, corpus, warm_start, job, team)
    except UserError:
        # With no epoch to protect, the folder stays free for the corrected command.
        if team.strategy is None and not _checkpoint(job).path.exists():
            job.forget()
        raise
    corpus.remove_spill_files()
    return model, warm_start.join(model) if warm_start else model.to_vectors()


def _train(
    config: EmbedConfig, corpus: Corpus, warm_start: WarmStart | None, job: Job, team: Team
) -> EmbeddingModel:
    checkpoint = _checkpoint(job)
    position = Position(*team.chiefs(checkpoint.position()).tolist()).heading_for(config.epochs)
    resumes = checkpoint.path.exists()
    vocabulary = checkpoint.vocabulary() if resumes else corpus.tokens(config).vocabulary
    model = build_model(config, vocabulary, corpus.resources, warm_start)
    if resumes:
        checkpoint.restore(model)
    if position.done and team.strategy:
        for table in model.tables:
            table.assign(team.chiefs(table.numpy()))
    if position.done == position.last:
        logger.info("%s has finished its %d epochs already", job.path, position.done)
        return model
    if position.done:
        logger.info("Resuming after epoch %d", position.done)

    batches = build_batches(config, corpus, model.uses_kernel, team.share)
    early_rounds = _EARLY_ROUNDS if isinstance(config, NegativeSamplingConfig) else ()
    callbacks = [AverageWorkers(team, config.rounds, early_rounds)] if team.strategy else []
    if team.is_chief:
        # Two checkpoints while one replaces the other, model.keras and the vectors.
        require_disk(job.path, 3 * 4 * model.count_params(), "The model")
        callbacks += [
            SaveCheckpoint(checkpoint, position),
            Throughput("examples"),
            keras.callbacks.TensorBoard(job.logs, write_graph=False),
            ProbeNeighbors(job.logs / "train", config.probe_words, prints=isinstance(config, SoftmaxConfig)),
        ]
    fit(model, batches, config, position, callbacks)
    return model
