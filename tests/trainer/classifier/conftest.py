import itertools

import numpy as np
import pytest

from preprocessing.vectors import WordVectors, write_vectors
from trainer.classifier.data import prepare
from trainer.classifier.inputs import read_inputs
from trainer.configs.classify import HybridConfig

TOPICS = {
    "🍴": ["pizza", "lunch", "noodles", "soup"],
    "⚾": ["game", "bat", "pitch", "inning"],
    "❤️": ["love", "kiss", "dear", "you"],
}
# Never in a training sentence, and past the words that every vocabulary keeps.
UNSEEN = {"burger": "🍴", "umpire": "⚾"}


def load_data(config):
    return prepare(read_inputs(config), config)


@pytest.fixture(scope="package")
def settings(tmp_path_factory):
    """A quick job: three topics that cased vectors keep well apart."""
    folder = tmp_path_factory.mktemp("topics")
    topic_of = {word: label for label, words in TOPICS.items() for word in words}
    words = [f"filler{rank}" for rank in range(1100)] + ["good", "ПРИВЕТ", "école", *UNSEEN]
    words[200:200] = map(str.title, topic_of)
    matrix = np.random.default_rng(0).normal(0, 0.2, (len(words), 32))
    for row, word in enumerate(words):
        if label := (topic_of | UNSEEN).get(word.lower()):
            matrix[row, list(TOPICS).index(label)] += 3
    write_vectors(WordVectors(words, matrix), folder / "vectors.bin")
    for name, length, end in (("train", 2, ""), ("valid", 1, " good")):
        rows = [
            f"{' '.join(chosen)}{end},{label}\n"
            for label, words in TOPICS.items()
            for chosen in itertools.permutations(words, length)
        ]
        (folder / f"{name}.csv").write_text("".join(rows), "utf-8")
    files = {"train": "train.csv", "valid": "valid.csv", "vectors": "vectors.bin"}
    return {name: str(folder / file) for name, file in files.items()} | {"lstm_units": 8, "epochs": 3}


@pytest.fixture(scope="package")
def config(settings):
    return HybridConfig(**settings)


@pytest.fixture(scope="package")
def data(config):
    return load_data(config)
