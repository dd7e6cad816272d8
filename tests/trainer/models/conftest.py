import numpy as np
import pytest

from preprocessing.corpus.vocabulary import Vocabulary


@pytest.fixture
def make():
    """Makes a compiled model with random weights."""

    def model(kind, dim=5, words=12, **options):
        made = kind(Vocabulary([f"w{n}" for n in range(words)], np.arange(words, 0, -1)), dim, **options)
        made.compile()
        random, ids = np.random.default_rng(0), np.arange(words)
        for table in made.tables:
            values = random.normal(size=made.rows(table, ids).shape) / dim**0.25
            made.set_rows(table, ids, values if table.trainable else 1 + abs(values))
        return made

    return model


@pytest.fixture
def weights():
    """A model's tables as float64 copies."""
    return lambda model: [model.rows(t, np.arange(t.shape[0])).astype(np.float64) for t in model.tables]
