"""Whether continued vectors take a text's meanings, and what that costs on analogies."""

import tempfile
from pathlib import Path

import cyclopts

import trainer
from benchmarks.measure import print_table
from preprocessing.vectors import WordVectors, read_vectors
from preprocessing.vectors.scoring import score_analogies
from trainer.configs.embed import EmbedConfig
from trainer.embedding.recipes import MODELS

app = cyclopts.App(default_parameter=cyclopts.Parameter(consume_multiple=True))


def rank(vectors: WordVectors, word: str, neighbor: str) -> int:
    """1 for the word's nearest neighbour."""
    return 1 + [near for near, _ in vectors.neighbors(word, len(vectors))].index(neighbor)


@app.default
def main(
    corpus: Path,
    analogies: Path,
    *pairs: str,
    init_vectors: str = "starter",
    models: tuple[str, ...] = ("glove", "skipgram", "cbow"),
    seeds: int = 5,
    adapt: float | None = EmbedConfig.adapt,
) -> None:
    """Print the rank of each pair and the analogy score, for the old vectors and for each model and seed.

    Args:
        corpus: The text of a domain, as for embed.
        analogies: Such as google-analogies.txt.
        pairs: Such as charge:fee, for the rank of fee among the neighbours of charge.
        init_vectors: The vectors to continue from.
        models: Which to train.
        seeds: How many seeds each model is trained with.
        adapt: As for embed.
    """
    words = [pair.split(":") for pair in pairs]

    def figures(vectors: WordVectors) -> list[object]:
        ranks = [f"{rank(vectors, *pair):,}" for pair in words]
        return [*ranks, f"{100 * score_analogies(vectors, analogies).score:.1f}"]

    old = read_vectors(init_vectors)
    rows = [["Old vectors", "", *figures(old)]]
    for model in models:
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as job:
                config = MODELS[model](
                    corpus=(str(corpus),), init_vectors=init_vectors, adapt=adapt, seed=seed, job_dir=job
                )
                result = trainer.embed(config, saves_model=False, old_vectors=old)
            rows.append([model, seed, *figures(result.vectors)])
    print_table(["Model", "Seed", *(f"{near} for {word}" for word, near in words), "Analogies"], rows)


if __name__ == "__main__":
    app()
