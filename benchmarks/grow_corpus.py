"""Makes a corpus ten times as long, with new words and new pairs of words, as more real text would bring."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

COPIES = 10
COMMON = 5000
RENAMED_SHARE = 0.26  # Ten times the text then has about three times the words, as by Heaps's law.


def grow(source: Path, target: Path) -> None:
    ids, words = pd.factorize(np.array(source.read_text("utf-8").replace("\n", " \n ").split(" "), object))
    ranks = np.argsort(np.argsort(-np.bincount(ids), kind="stable"))
    random = np.random.default_rng(0)
    with target.open("w", encoding="utf-8") as file:
        for copy in range(COPIES):
            # Past the first 100, words change places with others of nearly their frequency.
            spelled = words[np.argsort(np.where(ranks < 100, ranks, ranks + 8 * random.random(len(ranks))))][
                ranks
            ]
            renamed = (ranks > COMMON) & (random.random(len(ranks)) < RENAMED_SHARE) & (copy > 0)
            spelled[renamed] += f"_{copy}"
            file.write(" ".join(spelled[ids].tolist()))


if __name__ == "__main__":
    grow(Path(sys.argv[1]), Path(sys.argv[2]))
