"""`pipeline`: the stages as a TFX pipeline, which pushes only a model that beats the last."""

import io
import logging
import warnings
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import UserError
from preprocessing.files.staging import local_files
from preprocessing.flags import config_from, flags_of, takes
from trainer.cli.app import app
from trainer.cli.report import percents, show_table
from trainer.cli.run import RUN_FLAGS, configs
from trainer.configs.pipeline import CompileConfig, PipelineConfig
from trainer.pipeline.settings import check_supported, to_settings

if TYPE_CHECKING:
    from trainer.pipeline.runners import PipelineResult

_OWN_FLAGS = flags_of(PipelineConfig, "Pipeline") | flags_of(CompileConfig, "Pipeline")


@app.command
# The vectors are an artifact, whose place TFX chooses.
@takes(_OWN_FLAGS, {name: flag for name, flag in RUN_FLAGS.items() if name != "output"})
def pipeline(**given: Any) -> None:
    """Check the data, train, and push the model if it beats the last one, as a TFX pipeline."""
    config, target = config_from(PipelineConfig, given), config_from(CompileConfig, given)
    stages = configs({name: value for name, value in given.items() if name not in _OWN_FLAGS})
    check_supported(to_settings(stages[1]))
    if find_spec("tfx") is None:
        raise UserError(
            "The pipeline needs TFX. In a clone, run: pip install '.[tfx]'\n"
            "From a wheel or a git URL: pip install 'emojify[tfx] @ URL'\n"
            "It installs on Linux with glibc 2.39 or newer, such as Debian 13 or Ubuntu 24.04."
        )
    import_tensorflow_quietly()
    _quiet_tfx()
    from trainer.pipeline.runners import compile_pipeline, run_pipeline

    if target.image is not None:
        with local_files(target) as local:
            compile_pipeline(config, *stages, Path(str(local.compile)), target.image)
        stdout.print(f"Wrote {target.compile}")
        return
    with redirect_stdout(io.StringIO()):  # The Tuner prints pages of what the log has already said.
        result = run_pipeline(config, *stages)
    _show(result)


def _quiet_tfx() -> None:
    # A level would not hold, since each Beam step has absl parse its flags again. Failures are raised too.
    logging.getLogger("absl").addFilter(lambda record: False)
    logging.getLogger("apache_beam").setLevel(logging.ERROR)
    # Only the Pusher's version is news.
    logging.getLogger("serving.export.exporting").setLevel(logging.WARNING)
    # The scikit-learn that TFX pins gives SciPy an option that it has dropped.
    warnings.filterwarnings("ignore", "Unknown solver options: iprint")


def _show(result: "PipelineResult") -> None:
    models = {"This run": result.scores, "Last blessed": result.baseline_scores}
    show_table(
        ["On the eval rows", "Accuracy", "Macro-F1"],
        [[name, *percents(scores, "accuracy", "macro_f1")] for name, scores in models.items() if scores],
    )
    if result.export_path:
        stdout.print(f"Pushed {result.export_path}")
    else:
        stdout.print("Not pushed.", *result.objections)
