"""The SavedModel's signatures, spelt from the graph's numbers. The graph has made every decision."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emojify_lite.network import Arrays

# What each signature needs of the graph.
OUTPUTS = {
    "serving_default": ["answers", "top_ids", "top_scores"],
    "labels": ["given", "probabilities", "top_ids", "top_scores"],
    "probabilities": ["probabilities"],
    "embed": ["embedding"],
}


class Signatures:
    def __init__(self, card: Mapping[str, Any]) -> None:
        self._labels = np.array(card["labels"], object)
        self._separator = card["decision"]["separator"]

    def spell(self, name: str, texts: Sequence[bytes], outputs: Arrays) -> Arrays:
        match name:
            case "serving_default":
                return self._serving_default(texts, outputs)
            case "labels":
                return self._with_labels(outputs)
        return outputs

    def _serving_default(self, texts: Sequence[bytes], outputs: Arrays) -> Arrays:
        top = self._labels[outputs["top_ids"]]
        emoji = [row[0] if answers else "" for row, answers in zip(top, outputs["answers"], strict=True)]
        emojified = [
            text.decode(errors="replace") + (label and f" {label}")
            for text, label in zip(texts, emoji, strict=True)
        ]
        return {
            "emoji": np.array(emoji, object),
            "emojified": np.array(emojified, object),
            "top_emojis": top,
            "top_scores": outputs["top_scores"],
        }

    def _with_labels(self, outputs: Arrays) -> Arrays:
        label = [
            self._separator.join(self._labels[given][(-scores[given]).argsort(kind="stable")])
            for given, scores in zip(outputs["given"], outputs["probabilities"], strict=True)
        ]
        return {
            "label": np.array(label, object),
            "score": outputs["top_scores"][:, 0].copy(),
            "top_labels": self._labels[outputs["top_ids"]],
            "top_scores": outputs["top_scores"],
        }
