"""The ids of a pretrained encoder's own tokeniser."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import re2

from emojify_lite.errors import ModelError
from emojify_lite.inputs.arrays import Ids, padded
from emojify_lite.steps import following
from emojify_lite.words import Sentence, Words

_PADDING = -1


class SubwordIds:
    def __init__(self, rules: Mapping[str, Any], words: Words) -> None:
        self._max_bytes, self._max_length = rules["max_bytes"], rules["max_length"]
        self._first, self._last = rules["first_id"], rules["last_id"]
        self._clean, self._clean_part = following(rules["steps"]), following(rules["part_steps"])
        self._markers = {marker.encode(): at for marker, at in rules["markers"].items()}
        self._at_markers = _Split(rules["marker_pattern"], rules["marker_pattern"])
        self._splits = [_Split(**split) for split in rules["splits"]]
        self._pieces: Callable[[bytes], list[int]] = (
            _WordPiece(rules["wordpiece"]) if "wordpiece" in rules else _SentencePiece(rules["sentencepiece"])
        )

    def __call__(self, sentences: Sequence[Sentence]) -> Ids:
        rows = (islice(self._ids(sentence.text), self._max_length - 2) for sentence in sentences)
        return padded([[self._first, *row, self._last] for row in rows], _PADDING)

    def _ids(self, text: bytes) -> Iterator[int]:
        for part in self._at_markers(self._clean(text[: self._max_bytes])):
            if part in self._markers:
                yield self._markers[part]
                continue
            words = iter([self._clean_part(part)])
            for split in self._splits:
                words = split.each(words)
            for word in words:
                yield from self._pieces(word)


class _Split:
    """Gives what lies between the matches of `pattern`, and those matches that are wholly one of `keep`."""

    def __init__(self, pattern: str, keep: str) -> None:
        self._pattern, self._keep = re2.compile(pattern.encode()), re2.compile(keep.encode())

    def __call__(self, text: bytes) -> Iterator[bytes]:
        end = 0
        for match in self._pattern.finditer(text):
            if match.start() > end:
                yield text[end : match.start()]
            if self._keep.fullmatch(match[0]):
                yield match[0]
            end = match.end()
        if end < len(text):
            yield text[end:]

    def each(self, texts: Iterator[bytes]) -> Iterator[bytes]:
        return (part for text in texts for part in self(text))


class _WordPiece:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._ids = {piece: at for at, piece in enumerate(rules["pieces"])}
        self._prefix, self._longest, self._unknown = (
            rules["prefix"],
            rules["longest_word"],
            rules["unknown_id"],
        )

    def __call__(self, word: bytes) -> list[int]:
        rest, prefix, ids = word.decode(errors="replace"), "", []
        if len(rest) > self._longest:
            return [self._unknown]
        while rest:
            end = next((end for end in range(len(rest), 0, -1) if prefix + rest[:end] in self._ids), None)
            if end is None:
                return [self._unknown]
            ids.append(self._ids[prefix + rest[:end]])
            rest, prefix = rest[end:], self._prefix
        return ids


class _SentencePiece:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError:
            raise ModelError(
                "This model's encoder needs one more package. Install it: pip install sentencepiece"
            ) from None
        self._model = SentencePieceProcessor(model_proto=base64.b64decode(rules["model"]))
        self._letters = rules["byte_letters"]

    def __call__(self, word: bytes) -> list[int]:
        return self._model.encode(word.decode("latin-1").translate(self._letters) if self._letters else word)
