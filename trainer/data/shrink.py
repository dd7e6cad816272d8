"""Makes the starter vectors small: `python -m trainer.data.shrink VECTORS`. See README.md for the recipe."""

import sys

import numpy as np

from preprocessing.vectors import WordVectors, read_vectors, write_vectors
from trainer.data import STARTER_VECTORS

if __name__ == "__main__":
    vectors = read_vectors(sys.argv[1])
    # Tenths of a scale on which the deviation is 0.5: about five bits a number, once xz has packed them.
    tenths = np.round(vectors.matrix * (0.5 / vectors.matrix.std()), 1) + 0.0
    write_vectors(WordVectors(vectors.words, tenths), STARTER_VECTORS)
