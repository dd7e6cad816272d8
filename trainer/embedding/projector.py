"""Word vectors for TensorBoard's projector."""

from pathlib import Path

import numpy as np
import orjson
from tensorboard.plugins import projector

from preprocessing.escaping import for_word_list
from preprocessing.files.atomic import replacing
from preprocessing.native import Longs
from preprocessing.vectors import WordVectors

MOST_WORDS = 10_000  # More would be slow to draw, and the projector samples them for t-SNE and UMAP anyway.


def write_projector(vectors: WordVectors, corpus_rows: Longs, log_root: Path) -> None:
    """Write the corpus's words and then the others, where `tensorboard --logdir` finds them."""
    shown = np.r_[corpus_rows, np.delete(np.arange(len(vectors)), corpus_rows)][:MOST_WORDS]
    rows = orjson.dumps(vectors.matrix[shown], option=orjson.OPT_SERIALIZE_NUMPY)
    # The projector skips a blank line and splits at a tab, and either shifts every later label.
    labels = "".join(for_word_list(vectors.words[row]) + "\n" for row in shown.tolist())
    config = projector.ProjectorConfig()
    entry = config.embeddings.add(tensor_name="words", tensor_path="vectors.tsv", metadata_path="words.tsv")
    with replacing(log_root / entry.tensor_path) as unfinished:
        unfinished.write_bytes(rows[2:-2].replace(b"],[", b"\n").replace(b",", b"\t") + b"\n")
    with replacing(log_root / entry.metadata_path) as unfinished:
        unfinished.write_bytes(labels.encode())
    projector.visualize_embeddings(str(log_root), config)
