import itertools

import numpy as np
import pytest

from preprocessing.vectors import WordVectors, write_vectors
from tests.trainer.encoders.tiny import TOPICS, make_tiny_encoder


@pytest.fixture
def folder(tmp_path):
    return make_tiny_encoder(tmp_path / "encoder")


@pytest.fixture(scope="package")
def files(tmp_path_factory):
    """A quick job. Training has four words of each topic, and only the encoder knows what the others mean."""
    folder = tmp_path_factory.mktemp("files")
    make_tiny_encoder(folder / "tiny", synonyms=TOPICS.values())
    write_vectors(WordVectors(["the", "a"], np.eye(2)), folder / "vectors.bin")
    rows = [
        f"{' '.join(chosen)},{label}\n"
        for label, words in TOPICS.items()
        for chosen in itertools.permutations(words[:4], 2)
    ]
    (folder / "train.csv").write_text("text,label\n" + "".join(rows))
    return {"train": str(folder / "train.csv"), "vectors": str(folder / "vectors.bin")}


@pytest.fixture(scope="package")
def tiny(files):
    return files["train"].replace("train.csv", "tiny")
