"""Word vectors for TensorBoard's projector."""

from pathlib import Path

import orjson
from tensorboard.plugins import projector

from preprocessing.escaping import for_word_list
from preprocessing.files.atomic import replacing
from preprocessing.vectors import WordVectors

MOST_WORDS = 10_000  # More would be slow to draw, and the projector samples them for t-SNE and UMAP anyway.


def write_projector(vectors: WordVectors, log_root: Path) -> None:
    """Write the first words, with one visible label a row, where `tensorboard --logdir` finds them."""
    rows = orjson.dumps(vectors.matrix[:MOST_WORDS], option=orjson.OPT_SERIALIZE_NUMPY)
    # The projector skips a blank line and splits at a tab, and either shifts every later label.
    labels = "".join(for_word_list(word) + "\n" for word in vectors.words[:MOST_WORDS])
    config = projector.ProjectorConfig()
    entry = config.embeddings.add(tensor_name="words", tensor_path="vectors.tsv", metadata_path="words.tsv")
    with replacing(log_root / entry.tensor_path) as unfinished:
        unfinished.write_bytes(rows[2:-2].replace(b"],[", b"\n").replace(b",", b"\t") + b"\n")
    with replacing(log_root / entry.metadata_path) as unfinished:
        unfinished.write_bytes(labels.encode())
    projector.visualize_embeddings(str(log_root), config)
