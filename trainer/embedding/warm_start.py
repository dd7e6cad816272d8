"""Continuing from existing vectors, so that old words adapt to a new text and new words join them."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from preprocessing.errors import UserError, named
from preprocessing.native import Longs
from preprocessing.text.rules import Tokenizer
from preprocessing.vectors import WordVectors, read_vectors
from trainer.configs.embed import EmbedConfig
from trainer.embedding.adapting import Adaptation
from trainer.embedding.blending import blended, centred, mean_length

if TYPE_CHECKING:
    from trainer.models.embedding import EmbeddingModel

logger = logging.getLogger(__name__)

_START_LENGTH = 1.0  # Longer starts leave new words too short beside the old.
_WORDS_AT_ONCE = 4096


@dataclass(frozen=True)
class WarmStart:
    """The old vectors may come from any model and have any scale.

    Training sees them centred and scaled. Afterwards the result is brought into their space, and an old
    word moves as far as `adapt` and its count in the new text allow. `adapt` is None in a job that is older
    than the setting.
    """

    old: WordVectors
    tokenizer: Tokenizer
    adapt: float | None

    @classmethod
    def of(cls, config: EmbedConfig, already_read: WordVectors | None = None) -> "WarmStart | None":
        if config.init_vectors is None:
            if config.adapt not in (None, EmbedConfig.adapt):
                logger.warning(f"{named('adapt')} has no effect, as there are no {named('init_vectors')}.")
            return None
        old = already_read or read_vectors(config.init_vectors)
        if config.dim not in (None, old.dim):
            raise UserError(
                f"{named('dim')} is {config.dim}, but {named('init_vectors')} has {old.dim}. "
                f"Leave {named('dim')} out."
            )
        return cls(old, config.tokenizer_rules, config.adapt)

    @property
    def peak_bytes(self) -> int:
        return 2 * self.old.matrix.nbytes + 400 * len(self.old)

    def start(self, model: "EmbeddingModel") -> None:
        ids, rows = self._shared_words(model)
        if len(ids) < 2:
            raise UserError(
                f"The corpus and {named('init_vectors')} have hardly a word in common. Leave the second out."
            )
        logger.info(
            f"{len(ids):,} words go on from their vectors, and {len(model.vocabulary) - len(ids):,} are new"
        )
        vectors = centred(self.old.matrix[rows])
        model.start_from(ids, vectors * (_START_LENGTH / mean_length(vectors)))

    def join(self, model: "EmbeddingModel") -> tuple[WordVectors, Longs]:
        """The old words, then the new ones by falling count; and the row there of each of the model's."""
        ids, rows = self._shared_words(model)
        new_ids = model.output_order[~np.isin(model.output_order, ids)]
        counts, old = np.asarray(model.vocabulary.counts), self.old.matrix
        every_id = np.arange(len(counts))
        if self.adapt is None:
            matrix = blended(model.embeddings(every_id), counts, ids, new_ids, old, rows)
        else:
            adaptation = Adaptation(model.embeddings(every_id), counts, ids, old, rows)
            matrix = np.concatenate([old, *map(adaptation.placed, _pieces(new_ids))])
            for pairs in _pieces(np.concatenate([np.c_[ids, rows], self._later_spellings(model)])):
                matrix[pairs[:, 1]] = adaptation.moved(pairs[:, 0], pairs[:, 1], self.adapt)
        row_of_id = np.empty(len(counts), np.int64)
        row_of_id[ids], row_of_id[new_ids] = rows, np.arange(len(self.old), len(matrix))
        return WordVectors([*self.old.words, *model.vocabulary.take(new_ids).words], matrix), row_of_id

    @cached_property
    def _old_rows(self) -> dict[str, int]:
        """Of old words that the tokeniser spells alike, the first stands for all."""
        respelled = list(enumerate(self.tokenizer.normalize_words(self.old.words)))
        return {word: row for row, word in chain(enumerate(self.old.words), reversed(respelled))}

    def _shared_words(self, model: "EmbeddingModel") -> tuple[Longs, Longs]:
        """The model's id and the old row of each word that both have."""
        rows = self._old_rows
        pairs = [(at, rows[word]) for at, word in enumerate(model.vocabulary.words) if word in rows]
        ids, old_rows = np.array(pairs, np.int64).reshape(-1, 2).T
        return ids, old_rows

    def _later_spellings(self, model: "EmbeddingModel") -> Longs:
        """The id and the old row of each word, such as `apple`, for which an earlier `Apple` stands.

        The classifier reads the earlier row and a query this one, so both must move.
        """
        own = ((at, word) for at, word in enumerate(model.vocabulary.words) if word in self.old)
        pairs = [(at, row) for at, word in own if (row := self.old.row(word)) != self._old_rows[word]]
        return np.array(pairs, np.int64).reshape(-1, 2)


def _pieces(array: Longs) -> list[Longs]:
    return np.array_split(array, len(array) // _WORDS_AT_ONCE + 1)
