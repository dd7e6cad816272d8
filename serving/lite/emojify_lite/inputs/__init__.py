"""Sentences to the graph's inputs. The file names the kind of each input, and each kind is one module."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from emojify_lite.errors import ModelError
from emojify_lite.inputs.arrays import Ids
from emojify_lite.inputs.familiarity import WordCounts
from emojify_lite.inputs.ngrams import NgramIds
from emojify_lite.inputs.phrases import PhraseIds
from emojify_lite.inputs.subwords import SubwordIds
from emojify_lite.inputs.tokens import TokenIds
from emojify_lite.words import Sentence, Words

Input = Callable[[Sequence[Sentence]], Ids]

_KINDS: dict[str, Callable[[Mapping[str, Any], Words], Input]] = {
    "tokens": TokenIds,
    "phrases": PhraseIds,
    "ngrams": NgramIds,
    "familiarity": WordCounts,
    "subwords": SubwordIds,
}


def make_input(rules: Mapping[str, Any], words: Words) -> Input:
    if rules["kind"] not in _KINDS:
        raise ModelError(f"The model has an input of the kind {rules['kind']!r}. Upgrade emojify-lite.")
    return _KINDS[rules["kind"]](rules, words)
