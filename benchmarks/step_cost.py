"""Shows that a training step costs about the same for any size of vocabulary."""

import timeit
from functools import partial

import numpy as np

from benchmarks.measure import print_table
from preprocessing.corpus.vocabulary import Vocabulary
from trainer.models.glove import Glove

CELLS = 16_384


def step_milliseconds(engine: str, words: int) -> str:
    model = Glove(Vocabulary([str(word) for word in range(words)], np.ones(words)), dim=50, engine=engine)
    model.compile()
    ids = np.random.default_rng(0).integers(10_000, size=(2, CELLS))
    step = partial(model.train_on_batch, {"words": ids[0], "contexts": ids[1]}, np.ones(CELLS))
    return f"{1000 * np.median(timeit.repeat(step, number=1, repeat=50)):.1f}"


if __name__ == "__main__":
    sizes = 10_000, 500_000
    rows = [[engine, *(step_milliseconds(engine, size) for size in sizes)] for engine in ("kernel", "tensor")]
    print_table(["Engine", *(f"ms with {size:,} words" for size in sizes)], rows)
