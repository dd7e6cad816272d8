"""The two architectures with fixed heads, as version 1 of `model.keras` holds them.

A fit gives a `SentenceClassifier`, which may have any heads. Importing either module registers that too.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import keras

from preprocessing.text.rules import Tokenizer
from serving.export.decision import Decision
from trainer.classifier.layers.head import HeadLayer
from trainer.classifier.layers.lstm import LstmLogits
from trainer.classifier.model import SentenceClassifier


class Classifier(SentenceClassifier):
    """An LSTM head, and any `linear_heads` beside it, on version 1 of the tokeniser."""

    architecture: ClassVar[str]

    def __init__(
        self,
        *,
        labels: Sequence[str],
        words: Sequence[str],
        dim: int,
        tokenizer: str,
        max_length: int,
        cut_chinese: bool,
        lstm_units: int,
        dropout: float,
        linear_heads: Mapping[str, HeadLayer] | None = None,
        **kwargs: Any,
    ) -> None:
        lstm = LstmLogits(self.architecture, dim, len(labels), lstm_units, dropout)
        super().__init__(
            labels=labels,
            words=words,
            dim=dim,
            tokenizer=Tokenizer(tokenizer, 1),
            max_length=max_length,
            cut_chinese=cut_chinese,
            heads={"lstm": lstm, **(linear_heads or {})},
            columns=len(labels),
            decision=Decision(),
            **kwargs,
        )
        self.lstm_units, self.dropout = lstm_units, dropout
        self.reader, self.lstm_head = lstm.reader, lstm.dense

    @property
    def layers(self) -> list[keras.Layer]:
        """Keras files each weight under its layer's class and place in this list."""
        return [self.encoder, self.embedding, self.reader, self.lstm_head, self.mixture]

    def get_config(self) -> dict[str, Any]:
        own = {
            "tokenizer": self.encoder.tokenizer.name,
            "lstm_units": self.lstm_units,
            "dropout": self.dropout,
        }
        return self.lookup_config() | own

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)
