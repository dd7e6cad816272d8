"""The quality of `embed` with no flags, of softmax at equal time, and of --init-vectors."""

import csv
import tempfile
from pathlib import Path

import cyclopts

from benchmarks.embedding import COLUMNS, figures, quality, shown
from benchmarks.measure import EMOJIFY, measure, print_table
from trainer.data import STARTER_VECTORS


def main(corpus: Path, word_tests: Path, other_field: Path, *, new_words: str = "bestie brunch") -> None:
    """Print the scores of each recipe.

    Args:
        corpus: Raw text.
        word_tests: As for benchmarks.embed.
        other_field: A CSV table whose first column is text of another kind.
        new_words: Words of that text whose neighbours are printed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "other.txt")
        with other_field.open(encoding="utf-8", newline="") as table:
            text.write_text("\n".join(row[0] for row in csv.reader(table)), "utf-8")
        further = ["--corpus", text, "--init-vectors", STARTER_VECTORS]
        small = ["--corpus", corpus, "--max-vocab", 10_000, "--dim", 300, "--window", 2]
        recipes = {
            "No flags": ["--corpus", corpus],
            "softmax, 1,500 steps": [*small, "--model", "softmax", "--max-steps", 1500],
            "skipgram, the same sizes, 6 epochs": [*small, "--model", "skipgram", "--epochs", 6],
            "Starter, further with glove": further,
            "Starter, further with skipgram": [*further, "--model", "skipgram"],
        }
        rows = [["Starter vectors", "", "", *shown(quality(STARTER_VECTORS, word_tests))]]
        for name, flags in recipes.items():
            vectors = Path(scratch, "vectors.bin")
            measured = measure([*EMOJIFY, "embed", *flags, "--output", vectors], cwd=scratch)
            rows.append([name, *figures(measured, vectors, word_tests)])
            if STARTER_VECTORS in flags:
                print(name, measure([*EMOJIFY, "neighbors", *new_words.split(), "--vectors", vectors]).stdout)
    print_table(["Recipe", *COLUMNS], rows)


if __name__ == "__main__":
    cyclopts.run(main)
