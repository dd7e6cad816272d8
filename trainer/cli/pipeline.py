"""`pipeline`: the stages as a TFX pipeline, which pushes only a model that beats the last."""

import io
import logging
import warnings
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from preprocessing.console import import_tensorflow_quietly, stdout
from preprocessing.errors import UserError
from preprocessing.flags import flags_of, takes
from trainer.cli.app import app
from trainer.cli.report import percents, show_table
from trainer.cli.run import RUN_FLAGS, configs
from trainer.configs.pipeline import PipelineConfig

if TYPE_CHECKING:
    from trainer.pipeline.runners import PipelineResult

_GROUP = "Pipeline"
_OWN_FLAGS = flags_of({"pipeline": PipelineConfig}, _GROUP)
_COMPILE = "Run nothing, and write a definition: .json for Vertex AI, .yaml for Kubeflow Pipelines."


@app.command
# The vectors are an artifact, whose place TFX chooses.
@takes(_OWN_FLAGS, {name: flag for name, flag in RUN_FLAGS.items() if name != "output"})
def pipeline(
    *,
    compile: Annotated[Path | None, Parameter(help=_COMPILE, group=_GROUP)] = None,
    image: Annotated[
        str | None, Parameter(help="The image that compiled steps run in.", group=_GROUP)
    ] = None,
    **given: Any,
) -> None:
    """Check the data, train, and push the model if it beats the last one, as a TFX pipeline."""
    if (compile is None) != (image is None):
        raise UserError("Give --compile and --image together, or neither.")
    config = PipelineConfig(**{name: given.pop(name) for name in _OWN_FLAGS if name in given})
    stages = configs(given)
    if find_spec("tfx") is None:
        raise UserError(
            "The pipeline needs TFX. In a clone, run: pip install '.[tfx]'\n"
            "From a wheel or a git URL: pip install 'emojify[tfx] @ URL'\n"
            "It installs on Linux with glibc 2.39 or newer, such as Debian 13 or Ubuntu 24.04."
        )
    import_tensorflow_quietly()
    _quiet_tfx()
    from trainer.pipeline.runners import compile_pipeline, run_pipeline

    if compile is not None and image is not None:
        compile_pipeline(config, *stages, compile, image)
        stdout.print(f"Wrote {compile}")
        return
    with redirect_stdout(io.StringIO()):  # The Tuner prints pages of what the log has already said.
        result = run_pipeline(config, *stages)
    _show(result)


def _quiet_tfx() -> None:
    # A level would not hold, since each Beam step has absl parse its flags again. Failures are raised too.
    logging.getLogger("absl").addFilter(lambda record: False)
    logging.getLogger("apache_beam").setLevel(logging.ERROR)
    logging.getLogger("serving.export.exporting").setLevel(
        logging.WARNING
    )  # Only the Pusher's version is news.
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
