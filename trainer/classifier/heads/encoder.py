"""A linear head on a pretrained transformer. It knows the language before it has seen a row."""

import numpy as np

from trainer.classifier.heads.base import Head, Problem
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.heads.tuned_encoder import TunedEncoderHead
from trainer.classifier.layers.encoder import EncoderLogits
from trainer.classifier.solver import Linear
from trainer.configs.classify import ClassifyConfig


class EncoderHead(LinearHead):
    penalty_setting = "encoder_l2"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.encoder
        self.encoder = problem.encoder
        self.choices["encoder"] = self.encoder.source.credit

    @classmethod
    def of(cls, problem: Problem) -> Head:
        return (
            TunedEncoderHead(problem) if getattr(problem.config, "fine_tune_encoder", False) else cls(problem)
        )

    @classmethod
    def is_tried(cls, config: ClassifyConfig) -> bool:
        return bool(cls.required_by(config))

    @classmethod
    def required_by(cls, config: ClassifyConfig) -> str | None:
        return "encoder" if getattr(config, "encoder", None) else None

    def features(self) -> np.ndarray:
        return self.encoder.encode(self.problem.rows.texts, self.problem.checkpoints)

    def make_layer(self, linear: Linear) -> EncoderLogits:
        layer = EncoderLogits(self.encoder.layer, self.problem.task.columns)
        layer.dense.set_weights(linear)
        return layer
