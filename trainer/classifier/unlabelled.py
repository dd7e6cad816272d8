"""Which of the user's unlabelled sentences a teacher labels."""

import logging
import random
import unicodedata
from collections.abc import Iterable, Sequence

from preprocessing.errors import UserError, named

logger = logging.getLogger(__name__)

# The teacher's answers are held once for each split, and each takes 4 bytes for a sentence and a label.
_MOST_ANSWERS = 40_000_000
_MOST_SENTENCES = 500_000


def new_sentences(texts: Sequence[str], labelled: Iterable[str], labels: int, seed: int) -> list[str]:
    """Each of `texts` once, but for those that a table has: a row that scores the model must not teach it."""
    known = {"", *map(_gist, labelled)}
    by_gist = {_gist(text): text for text in texts}
    kept = [text for gist, text in by_gist.items() if gist not in known]
    if not kept:
        raise UserError(f"{named('unlabelled')} has no sentence that the labelled tables lack. Add new ones.")
    if left_out := len(texts) - len(kept):
        logger.info(f"{left_out:,} unlabelled sentences are empty, repeated or labelled, and are left out.")
    if len(kept) > (most := min(_MOST_SENTENCES, _MOST_ANSWERS // labels)):
        logger.warning(f"Only a random {most:,} of the {len(kept):,} unlabelled sentences are used.")
        return random.Random(seed).sample(kept, most)
    return kept


def _gist(text: str) -> str:
    """Case, spacing and punctuation do not make a sentence another."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] not in "PZC")
