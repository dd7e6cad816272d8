"""Which settings a search varies, and the values that it tries."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from preprocessing.errors import UserError, named
from preprocessing.settings import Config
from trainer.configs.classify import ClassicConfig, HybridConfig
from trainer.configs.embed import CbowConfig, EmbedConfig, GloveConfig, SkipGramConfig, SoftmaxConfig

__all__ = ["Space", "Values"]

Values = Mapping[str, Any]

_LSTM = {
    "learning_rate": (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016),
    "lstm_units": (32, 64, 128, 256),
    "dropout": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6),
    "fine_tune": (False, True),
}
_DIMS = (50, 100, 200, 300)
_NEGATIVE_SAMPLING = {
    "dim": _DIMS,
    "window": (2, 3, 5, 8, 12),
    "negatives": (3, 5, 10, 15),
    "subsample": (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2),
}
# Nothing here changes the vocabulary: fewer words would win by leaving out the hard questions.
_CHOICES: dict[type[Config], Mapping[str, tuple[Any, ...]]] = {
    HybridConfig: {
        **_LSTM,
        "word_ngrams": (1, 2, 3),
        "char_ngrams": (3, 4, 5, 6),
        "max_ngrams": (20_000, 40_000, 80_000, 160_000, 320_000),
    },
    ClassicConfig: {**_LSTM, "batch_size": (16, 32, 64, 128), "patience": (0, 3, 10)},
    GloveConfig: {
        "dim": _DIMS,
        "window": (5, 10, 15),
        "weighting": ("count", "distance"),
        "x_max": (5.0, 10.0, 25.0, 50.0, 100.0),
        "alpha": (0.5, 0.75, 1.0),
        "learning_rate": (0.025, 0.05, 0.1, 0.2),
    },
    SkipGramConfig: {**_NEGATIVE_SAMPLING, "learning_rate": (0.0125, 0.025, 0.05, 0.075, 0.1)},
    CbowConfig: {**_NEGATIVE_SAMPLING, "learning_rate": (0.05, 0.1, 0.2, 0.3, 0.4)},
    SoftmaxConfig: {
        "dim": _DIMS,
        "window": (1, 2, 3, 5),
        "batch_size": (64, 128, 256),
        "learning_rate": (0.25, 0.5, 1.0, 2.0, 4.0),
    },
}


@dataclass(frozen=True)
class Space:
    """The values that each searched setting may take, in rising order, and those of the first trial."""

    choices: Mapping[str, list[Any]]
    first: Values

    @classmethod
    def around(cls, config: Config, fixed: Collection[str] | None = None) -> "Space":
        """Start from `config` and vary all but the `fixed` settings: by default, those that it changes."""
        fixed = config.changed_settings() if fixed is None else fixed
        choices = next(choices for kind, choices in _CHOICES.items() if isinstance(config, kind))
        start = {name: getattr(config, name) for name in choices if name not in fixed}
        if isinstance(config, EmbedConfig) and "dim" in start:
            start["dim"] = None if config.init_vectors else config.dim or config.default_dim
        # None leaves a choice to the stage. keras-tuner wants one type, and 1 may stand for 1.0.
        first = {name: type(choices[name][0])(value) for name, value in start.items() if value is not None}
        if not first:
            raise UserError(f"Nothing is left to search. Leave out one of {', '.join(map(named, choices))}.")
        return cls({name: sorted({*choices[name], value}) for name, value in first.items()}, first)

    def describe(self) -> dict[str, str]:
        """Each searched setting as a job folder records it, in words that suit a refusal."""
        return {name: f"searched from {self.first[name]} in {self.choices[name]}" for name in self.choices}
