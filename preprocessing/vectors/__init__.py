"""Word vectors: the type, its files and its scores. Nothing here imports TensorFlow."""

from preprocessing.vectors.gensim_import import from_gensim
from preprocessing.vectors.plot import plot_neighbors
from preprocessing.vectors.reading import locate_vectors, read_vectors
from preprocessing.vectors.scoring import Score, score_analogies, score_pairs
from preprocessing.vectors.subwords import Ngrams, SubwordVectors
from preprocessing.vectors.word_vectors import UnknownWordError, WordVectors
from preprocessing.vectors.writing import check_output_name, write_vectors

__all__ = [
    "Ngrams",
    "Score",
    "SubwordVectors",
    "UnknownWordError",
    "WordVectors",
    "check_output_name",
    "from_gensim",
    "locate_vectors",
    "plot_neighbors",
    "read_vectors",
    "score_analogies",
    "score_pairs",
    "write_vectors",
]
