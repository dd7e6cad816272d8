"""Training in a job folder, with its logs and checkpoints, and writing the result."""

from dataclasses import replace
from pathlib import Path

import keras

from preprocessing.files.digests import digest
from preprocessing.vectors import WordVectors, read_vectors, write_vectors
from trainer.checkpoints import CheckpointStore
from trainer.configs.embed import EmbedConfig
from trainer.embedding.callbacks.neighbors import ProbeNeighbors
from trainer.embedding.corpus import Corpus
from trainer.embedding.fitting import FittedVectors, fit
from trainer.embedding.projector import write_projector
from trainer.embedding.recipes import recipe_of
from trainer.embedding.team import Team
from trainer.embedding.warm_start import WarmStart
from trainer.job import Job
from trainer.progress import Throughput


class _EpochBoard(keras.callbacks.TensorBoard):
    def on_train_batch_end(self, batch: int, logs: object = None) -> None:
        """Keras would make each batch's summaries, only to throw them away."""


def fit_in_job(
    job: Job, corpus: Corpus, config: EmbedConfig, warm_start: WarmStart | None, team: Team
) -> FittedVectors:
    # After a warm start, the vectors are in the result's space only once training has ended.
    probes = ProbeNeighbors(
        job.logs / "train", config.probe_words, recipe_of(config).prints_neighbors, not warm_start
    )
    callbacks = [Throughput("examples"), _EpochBoard(job.logs, write_graph=False), probes]
    fitted = fit(corpus, config, warm_start, callbacks, CheckpointStore(job.checkpoints), team)
    probes.show_result(fitted.vectors, fitted.rows)
    corpus.remove_spill_files()
    return fitted


def write_result(fitted: FittedVectors, output: Path, job: Job, epochs: int) -> WordVectors:
    # A classifier in this folder is held to the file's bytes, and an SVD rounds differently elsewhere.
    in_use = replace(job, stage="classify").recorded_digest("vectors")
    was_finished = (job.read_metrics() or {}).get("epochs") == epochs
    if was_finished and in_use and output.exists() and digest([output]) == in_use:
        stored = read_vectors(output)
        return stored if type(stored) is type(fitted.vectors) else fitted.vectors  # It may lack the n-grams.
    write_vectors(fitted.vectors, output)
    write_projector(fitted.vectors, fitted.rows[fitted.model.output_order], job.log_root)
    return fitted.vectors
