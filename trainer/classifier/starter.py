"""The bundled word vectors, which serve where the user names none."""

from functools import cache
from pathlib import Path

from preprocessing.files.digests import digest
from preprocessing.vectors import WordVectors, read_vectors
from trainer.classifier.inputs import Inputs
from trainer.data import STARTER_VECTORS
from trainer.data.versions import as_begun
from trainer.job import recorded_digests


@cache
def read_starter(path: Path) -> WordVectors:
    """Read once in a process, however many models it fits."""
    return read_vectors(path)


def starter_of(job_dir: str | None) -> Path:
    return as_begun(STARTER_VECTORS, recorded_digests(job_dir).values())


def or_starter_vectors(inputs: Inputs, job_dir: str | None = None) -> Inputs:
    if inputs.vectors is not None:
        return inputs
    path = starter_of(job_dir)
    return inputs.with_vectors(read_starter(path), digest([path]))
