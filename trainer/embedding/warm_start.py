"""Continuing from existing vectors, so that old words keep their place and new words join them."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.linalg import orthogonal_procrustes

from preprocessing.errors import UserError, named
from preprocessing.native import Floats, Longs
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors import WordVectors, read_vectors
from trainer.configs.embed import EmbedConfig
from trainer.models.embedding import EmbeddingModel

logger = logging.getLogger(__name__)

_START_LENGTH = 1.0  # Longer starts leave new words too short beside the old.
# Vector files hold no counts. If the last word was seen this often, Zipf's law gives the others'.
_RAREST_COUNT = 25


@dataclass(frozen=True)
class WarmStart:
    """The old vectors may come from any model and have any scale.

    Training sees them centred and scaled. Afterwards the result is turned back onto them, and an old word
    moves only as far as its count in the new text weighs against its likely count in the old.
    """

    old: WordVectors
    tokenizer: Tokenizer

    @classmethod
    def of(cls, config: EmbedConfig, already_read: WordVectors | None = None) -> "WarmStart | None":
        if config.init_vectors is None:
            return None
        old = already_read or read_vectors(config.init_vectors)
        if config.dim not in (None, old.dim):
            raise UserError(
                f"{named('dim')} is {config.dim}, but {named('init_vectors')} has {old.dim}. "
                f"Leave {named('dim')} out."
            )
        return cls(old, config.tokenizer_rules)

    @property
    def peak_bytes(self) -> int:
        return 2 * self.old.matrix.nbytes + 400 * len(self.old)

    def start(self, model: EmbeddingModel) -> None:
        ids, rows = self._shared_words(model)
        if len(ids) < 2:
            raise UserError(
                f"The corpus and {named('init_vectors')} have hardly a word in common. Leave the second out."
            )
        logger.info(
            f"{len(ids):,} words go on from their vectors, and {len(model.vocabulary) - len(ids):,} are new"
        )
        vectors = _centred(self.old.matrix[rows])
        model.start_from(ids, vectors * (_START_LENGTH / _length(vectors)))

    def join(self, model: EmbeddingModel) -> tuple[WordVectors, Longs]:
        """The old words, then the new ones by falling count; and the row there of each of the model's."""
        ids, rows = self._shared_words(model)
        trained = _aligned(model.embeddings(np.arange(len(model.vocabulary))), ids, self.old.matrix[rows])
        new_ids = model.output_order[~np.isin(model.output_order, ids)]
        matrix = np.concatenate([self.old.matrix, trained[new_ids]])
        counts = np.asarray(model.vocabulary.counts)[ids]
        old_counts = _RAREST_COUNT * len(self.old) / (rows + 1)
        matrix[rows] += (counts / (counts + old_counts))[:, None] * (trained[ids] - matrix[rows])
        row_of_id = np.empty(len(trained), np.int64)
        row_of_id[ids], row_of_id[new_ids] = rows, np.arange(len(self.old), len(matrix))
        return WordVectors([*self.old.words, *model.vocabulary.take(new_ids).words], matrix), row_of_id

    @cached_property
    def _old_rows(self) -> dict[str, int]:
        """Of old words that the tokeniser spells alike, the first stands for all."""
        respelled = list(enumerate(self.tokenizer.normalize_words(self.old.words)))
        return {word: row for row, word in chain(enumerate(self.old.words), reversed(respelled))}

    def _shared_words(self, model: EmbeddingModel) -> tuple[Longs, Longs]:
        """The model's id and the old row of each word that both have."""
        rows = self._old_rows
        pairs = [(at, rows[word]) for at, word in enumerate(model.vocabulary.words) if word in rows]
        ids, old_rows = np.array(pairs, np.int64).reshape(-1, 2).T
        return ids, old_rows


def _centred(vectors: Floats) -> Floats:
    return vectors - vectors.mean(axis=0)


def _length(vectors: Floats) -> float:
    return float(np.linalg.norm(vectors, axis=1).mean()) or 1.0


def _aligned(vectors: Floats, anchors: Longs, targets: Floats) -> Floats:
    """Shift, rotate and scale `vectors` so that those of the `anchors` come nearest to `targets`."""
    vectors = vectors - vectors[anchors].mean(axis=0)
    rotation, _ = orthogonal_procrustes(vectors[anchors], _centred(targets))
    scale = _length(_centred(targets)) / _length(vectors[anchors])
    return vectors @ (scale * rotation) + targets.mean(axis=0)
