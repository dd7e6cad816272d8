import subprocess
import sys
from itertools import product

import numpy as np
import pytest

TOPICS = [[f"{topic}{n}" for n in range(100)] for topic in ("food", "sport")]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Lines that each keep mostly to one of two topics. Its 200 words are enough for several tiles."""
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    # GloVe learns only from pairs that occur, so a few words stray.
    lines = (random.choice(9 * TOPICS[n % 2] + TOPICS[1 - n % 2], 12) for n in range(1500))
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path


@pytest.fixture(scope="session")
def separates_topics():
    """Whether nearly every word's nearest neighbour is of its own topic."""

    def check(vectors):
        nearest = [vectors.neighbors(word, 1)[0][0] in topic for topic in TOPICS for word in topic]
        within, across = (
            np.mean([vectors.similarity(a, b) for a, b in product(TOPICS[0][:20], others[20:40])])
            for others in TOPICS
        )
        return np.mean(nearest) > 0.95 and within > across + 0.2

    return check


@pytest.fixture
def start(tmp_path, corpus):
    """Starts `embed` as a real process, and kills whatever is left at the end."""
    processes = []

    def started(*flags, **options):
        command = [sys.executable, "-m", "trainer.task", "embed", "--corpus", corpus, "--dim", 8, *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(list(map(str, command)), cwd=tmp_path, **pipes, **options))
        return processes[-1]

    yield started
    for process in processes:
        process.kill()
        process.communicate()
