"""The settings of a search, beside those of the stage that it tunes."""

from dataclasses import dataclass
from typing import Literal

from preprocessing.errors import UserError
from preprocessing.settings import Config, setting

__all__ = ["JudgeConfig", "SearchConfig"]


@dataclass(frozen=True, kw_only=True)
class SearchConfig(Config):
    """How trials are chosen, and when to stop."""

    algorithm: Literal["bayesian", "random"] = setting("How the next settings are chosen.", "bayesian")
    max_trials: int = setting(
        "Trials in all, with those that --job-dir holds.", 20, at_least=1, at_most=1000, shapes_result=False
    )
    time_budget: float | None = setting(
        "Seconds after which the search stops, even in mid-trial. The winner is trained after that.",
        None,
        above=0,
        shapes_result=False,
    )


@dataclass(frozen=True, kw_only=True)
class JudgeConfig(Config):
    """What the vectors of a trial are scored on. Of several scores, the mean counts."""

    train: str | None = setting(
        "Table of sentences and labels, to fit a linear classifier on.", None, shapes_result=False
    )
    valid: str | None = setting(
        "Table to score that classifier on. By default rows are held out of --train.",
        None,
        shapes_result=False,
    )
    labels: str | None = setting("Names of the labels 0, 1, 2..., a line each.", None, shapes_result=False)
    label_column: str | None = setting("The column that holds the label: a name, or 1, 2...", None)
    pairs: str | None = setting("Two words and a rating a line: cup mug 8.5.", None, shapes_result=False)
    analogies: str | None = setting("Four words a line: man king woman queen.", None, shapes_result=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.train or self.pairs or self.analogies):
            raise UserError(
                "The search needs something to score vectors on, because losses under different settings "
                "do not compare. Give --train, --pairs or --analogies."
            )
        if not self.train and (self.valid or self.labels or self.label_column):
            raise UserError(
                "--valid, --labels and --label-column go with --train. Give it, or leave them out."
            )
