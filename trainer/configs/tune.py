"""The settings of a search, beside those of the stage that it tunes."""

from dataclasses import dataclass
from typing import Literal

from preprocessing.errors import UserError, named
from preprocessing.settings import Config, path_setting, setting
from preprocessing.tables.options import LabelOptions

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
class JudgeConfig(LabelOptions):
    """What the vectors of a trial are scored on. Of several scores, the mean counts."""

    train: str | None = path_setting("Table of sentences and labels, to fit a linear classifier on.")
    valid: str | None = path_setting(
        "Table to score that classifier on. By default rows are held out of --train."
    )
    pairs: str | None = path_setting("Two words and a rating a line: cup mug 8.5.")
    analogies: str | None = path_setting("Four words a line: man king woman queen.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.train or self.pairs or self.analogies):
            raise UserError(
                "The search needs something to score vectors on, because losses under different settings "
                f"do not compare. Give {named('train')}, {named('pairs')} or {named('analogies')}."
            )
        if not self.train and (self.valid or self.labels or self.label_column):
            raise UserError(
                f"{named('valid')}, {named('labels')} and {named('label_column')} go with {named('train')}. "
                "Give it, or leave them out."
            )
