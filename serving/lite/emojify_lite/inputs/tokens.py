"""The ids of a sentence's words."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from emojify_lite.inputs.arrays import Ids, padded
from emojify_lite.words import UNKNOWN_ID, Sentence, Words

_PADDING_ID = 0


class TokenIds:
    def __init__(self, rules: Mapping[str, Any], words: Words) -> None:
        self._ids, self._max_length = words.ids, rules["max_length"]

    def __call__(self, sentences: Sequence[Sentence]) -> Ids:
        rows = (islice(self._tokens(sentence), self._max_length) for sentence in sentences)
        return padded([[self._ids.get(token, UNKNOWN_ID) for token in row] for row in rows], _PADDING_ID)

    def _tokens(self, sentence: Sentence) -> Iterable[bytes]:
        return sentence.tokens
