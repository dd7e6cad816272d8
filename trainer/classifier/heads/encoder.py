"""A linear head on a pretrained transformer. It knows the language before it has seen a row."""

from functools import cached_property

import numpy as np

from trainer.classifier.heads.base import Head, HeldOut, Problem
from trainer.classifier.heads.linear import LinearHead
from trainer.classifier.heads.tuned_encoder import TunedEncoderHead
from trainer.classifier.layers.encoder import EncoderLogits
from trainer.classifier.solver import Linear
from trainer.classifier.tasks.base import Task
from trainer.configs.classify import ClassifyConfig


class EncoderHead(LinearHead):
    penalty_setting = "encoder_l2"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.encoder
        self.encoder = problem.encoder
        self.choices["encoder"] = self.encoder.source.credit
        self.logits = EncoderLogits(self.encoder.layer, problem.task.columns)

    @classmethod
    def of(cls, problem: Problem) -> Head:
        return (
            TunedEncoderHead(problem) if getattr(problem.config, "fine_tune_encoder", False) else cls(problem)
        )

    @classmethod
    def is_tried(cls, config: ClassifyConfig, task: Task) -> bool:
        return bool(cls.required_by(config))

    @classmethod
    def required_by(cls, config: ClassifyConfig) -> str | None:
        return "encoder" if getattr(config, "encoder", None) else None

    def held_out(self) -> HeldOut:
        self.trust = self.logits.nearness.fit(self.vectors, self.problem.members)
        return super().held_out()

    def features(self) -> np.ndarray:
        return self.vectors

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.encoder.encode(self.problem.rows.texts, self.problem.checkpoints)

    def make_layer(self, linear: Linear) -> EncoderLogits:
        self.logits.dense.set_weights(linear)
        return self.logits
