"""Joins what several workers have learnt."""

from typing import Any

import keras
import numpy as np

from trainer.embedding.team import Team


class AverageWorkers(keras.callbacks.Callback):
    def __init__(self, team: Team) -> None:
        super().__init__()
        self.team = team
