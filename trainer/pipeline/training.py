"""`run_fn` and `tuner_fn`, for this pipeline or any other whose examples have a `text` and a `label`.

    tfx.components.Trainer(
        examples=example_gen.outputs["examples"],
        run_fn="trainer.pipeline.training.run_fn",
        custom_config={"vectors": "glove.6B.50d", "epochs": 20},
    )

`custom_config` holds the settings of `emojify classify`. A `base_model` from `Vectors` replaces `vectors`.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfx import v1 as tfx

from preprocessing.files.transfer import upload_folder, writing_folder
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.configs.classify import ClassifyConfig
from trainer.configs.tune import SearchConfig
from trainer.pipeline.examples import VALID, read_examples
from trainer.pipeline.settings import classify_config
from trainer.pipeline.vectors import vectors_in
from trainer.stages.classify import classify
from trainer.tuning.classify import classifier_tuner, with_hyperparameters

__all__ = ["run_fn", "tuner_fn"]


def run_fn(fn_args: tfx.components.FnArgs) -> None:
    """Run the classifier stage, with the Trainer's `model_run` artifact as its job folder."""
    with TemporaryDirectory() as scratch, writing_folder(fn_args.model_run_dir) as job_dir:
        config = _config(fn_args, fn_args.custom_config, scratch)
        if fn_args.hyperparameters:
            config = with_hyperparameters(config, fn_args.hyperparameters["values"])
        result = classify(replace(config, job_dir=str(job_dir)), _inputs(fn_args, config))
        upload_folder(Path(result.export_path), fn_args.serving_model_dir)


def tuner_fn(fn_args: tfx.components.FnArgs) -> tfx.components.TunerFnResult:
    """Search the settings that `custom_config` leaves at their defaults. It may also give `max_trials`."""
    settings = dict(fn_args.custom_config or {})
    max_trials = settings.pop("max_trials", SearchConfig().max_trials)
    with TemporaryDirectory() as scratch:
        config = _config(fn_args, settings, scratch)
        tuner = classifier_tuner(config, fn_args.working_dir, max_trials, _inputs(fn_args, config))
    return tfx.components.TunerFnResult(tuner, fit_kwargs={})


def _config(
    fn_args: tfx.components.FnArgs, settings: Mapping[str, Any] | None, scratch: str
) -> ClassifyConfig:
    """Only the Pusher writes to the user's export folder."""
    config = replace(classify_config(settings), export_dir=scratch)
    if fn_args.base_model:
        config = replace(config, vectors=vectors_in(fn_args.base_model))
    return config


def _inputs(fn_args: tfx.components.FnArgs, config: ClassifyConfig) -> Inputs:
    """The Evaluator judges by the eval split, so it is only ever scored, and nothing is chosen on it."""
    valid = [files for files in fn_args.train_files if posixpath.dirname(files).endswith(f"/Split-{VALID}")]
    train = [files for files in fn_args.train_files if files not in valid]
    return read_inputs(config, read_examples(train=train, valid=valid, test=fn_args.eval_files))
