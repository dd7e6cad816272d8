"""Which settings a search varies, and the values that it tries."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from preprocessing.errors import UserError, named
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig

__all__ = ["Space", "Values"]

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Space:
    """The values that each searched setting may take, in rising order, and those of the first trial."""

    choices: Mapping[str, list[Any]]
    first: Values

    @classmethod
    def around(cls, config: ClassifyConfig | EmbedConfig, fixed: Collection[str] | None = None) -> "Space":
        """Start from `config` and vary all but the `fixed` settings: by default, those that it changes."""
        fixed = config.changed_settings() if fixed is None else fixed
        choices = config.search_space
        start = {name: getattr(config, name) for name in choices if name not in fixed}
        if isinstance(config, EmbedConfig) and "dim" in start:
            start["dim"] = None if config.init_vectors else config.dim or config.default_dim
        # None leaves a choice to the stage. keras-tuner wants one type, and 1 may stand for 1.0.
        first = {name: type(choices[name][0])(value) for name, value in start.items() if value is not None}
        if not first:
            given = f"one of {', '.join(map(named, choices))}" if choices else named("heads")
            raise UserError(f"Nothing is left to search. Leave out {given}.")
        return cls({name: sorted({*choices[name], value}) for name, value in first.items()}, first)

    def describe(self) -> dict[str, str]:
        """Each searched setting as a job folder records it, in words that suit a refusal."""
        return {name: f"searched from {self.first[name]} in {self.choices[name]}" for name in self.choices}
