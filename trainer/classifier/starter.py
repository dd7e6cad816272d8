"""The bundled word vectors, which serve where the user names none."""

from functools import cache
from pathlib import Path

from preprocessing.files.digests import digest
from preprocessing.vectors import WordVectors, read_vectors
from trainer.classifier.inputs import Inputs
from trainer.data import STARTER_VECTORS


@cache
def read_starter(path: Path = STARTER_VECTORS) -> WordVectors:
    """Read once in a process, however many models it fits."""
    return read_vectors(path)


def or_starter_vectors(inputs: Inputs) -> Inputs:
    if inputs.vectors is not None:
        return inputs
    return inputs.with_vectors(read_starter(), digest([STARTER_VECTORS]))
