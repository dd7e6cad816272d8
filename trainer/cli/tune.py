"""`tune embed` and `tune classify`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cyclopts import App

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import named
from preprocessing.flags import as_flags, configure, flags_of, takes
from trainer.cli import classify, embed
from trainer.cli.app import app
from trainer.cli.report import show_table
from trainer.configs.classify import ARCHITECTURES
from trainer.configs.tune import JudgeConfig, SearchConfig

if TYPE_CHECKING:
    from trainer.stages.tune import Findings

_SEARCH_FLAGS = flags_of({"search": SearchConfig}, "Search")
_JUDGE_FLAGS = flags_of({"judge": JudgeConfig}, "Scoring a trial")
_MOST_TRIALS = 5

tune = App(name="tune", help="Search a stage's settings, and train the winner.")
app.command(tune)


@tune.command(name="embed")
@takes(_SEARCH_FLAGS, _JUDGE_FLAGS, embed.EMBED_FLAGS)
def tune_embed(**given: Any) -> None:
    """Search the settings of word vectors, and write the winner's. Flags that you give stay fixed."""
    own = _only(given, embed.EMBED_FLAGS)
    config, search = embed.embed_config(own), SearchConfig(**_only(given, _SEARCH_FLAGS))
    judge = JudgeConfig(**_only(given, _JUDGE_FLAGS))
    import_tensorflow_quietly()
    from trainer.stages import tune as stage

    if result := stage.tune_embed(config, judge, search, fixed=own):
        _show_trials(result.findings)
        embed.show(result.trained)
        _show_command("embed", own, result.findings)


@tune.command(name="classify")
@takes(_SEARCH_FLAGS, classify.CLASSIFY_FLAGS)
def tune_classify(**given: Any) -> None:
    """Search the settings of the classifier, and export the winner. Flags that you give stay fixed."""
    own = _only(given, classify.CLASSIFY_FLAGS)
    config = configure(ARCHITECTURES, "architecture", own)
    search = SearchConfig(**_only(given, _SEARCH_FLAGS))
    import_tensorflow_quietly()
    from trainer.stages import tune as stage

    if result := stage.tune_classify(config, search, fixed=own):
        _show_trials(result.findings)
        classify.show(result.trained)
        _show_command("classify", own, result.findings)


def _only(given: Mapping[str, Any], flags: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in flags}


def _show_trials(findings: "Findings") -> None:
    """A column for each of the best trials, and one for the first, which shows what the search gained."""
    scored = [trial for trial in findings.trials if trial.metrics]
    ranked = sorted(scored, key=lambda trial: -trial.metrics[findings.objective])
    shown = [trial for rank, trial in enumerate(ranked) if rank < _MOST_TRIALS or trial.number == 1]
    if shown:
        scores = [findings.objective, *(f"{trial.metrics[findings.objective]:.1%}" for trial in shown)]
        settings = [[named(name), *(str(trial.values[name]) for trial in shown)] for name in findings.best]
        header = [f"Best of {len(findings.trials)}", *(f"Trial {trial.number}" for trial in shown)]
        show_table(header, [scores, *settings])


def _show_command(stage: str, own: Mapping[str, Any], findings: "Findings") -> None:
    settings = {name: value for name, value in own.items() if name != "job_dir"}
    stdout.print(f"Train the winner again:  emojify {stage} {as_flags({**settings, **findings.best})}")
