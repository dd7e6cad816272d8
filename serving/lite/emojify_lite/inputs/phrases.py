"""The ids of a sentence's words, where a phrase of the vocabulary has one id."""

from collections.abc import Iterator, Mapping
from typing import Any

from emojify_lite.inputs.tokens import TokenIds
from emojify_lite.words import Sentence, Words


class PhraseIds(TokenIds):
    def __init__(self, rules: Mapping[str, Any], words: Words) -> None:
        super().__init__(rules, words)
        self._join, self._most_words = rules["joiner"].encode().join, rules["most_words"]

    def _tokens(self, sentence: Sentence) -> Iterator[bytes]:
        start = 0
        while run := sentence.tokens[start : start + self._most_words]:
            while len(run) > 1 and self._join(run) not in self._ids:
                run.pop()
            yield self._join(run)
            start += len(run)
