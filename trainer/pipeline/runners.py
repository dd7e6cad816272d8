"""Running the pipeline on this machine, and compiling it for Vertex AI."""

import logging
import posixpath
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfx import v1 as tfx
from tfx.orchestration.metadata import Metadata

from preprocessing.errors import UserError, named
from preprocessing.files.addresses import default_export_dir, has_scheme
from preprocessing.files.atomic import replacing
from preprocessing.files.downloads import CORPORA, VECTORS
from preprocessing.files.staging import check_destinations, path_settings, refuse_as_output
from preprocessing.files.transfer import reporting_failure
from preprocessing.settings import Config
from preprocessing.vectors.reading import STARTER
from serving.versions import list_versions
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.pipeline import PipelineConfig
from trainer.job import open_job
from trainer.pipeline.definition import create_pipeline
from trainer.pipeline.metrics import objections, read_scores

__all__ = ["PipelineResult", "compile_pipeline", "run_pipeline"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PipelineResult:
    """`export_path` is the version that was pushed. If none was, `objections` says why.

    Both models are scored on this run's eval split. Until a model has been blessed there is no baseline.
    """

    job_dir: Path
    export_path: str | None
    scores: dict[str, float]
    baseline_scores: dict[str, float] | None
    objections: list[str]


def run_pipeline(
    config: PipelineConfig, embed_config: EmbedConfig, classify_config: ClassifyConfig
) -> PipelineResult:
    """Run every step in this process, with the metadata in JOB_DIR/metadata.sqlite."""
    check_destinations(classify_config)
    export_dir = classify_config.export_dir or default_export_dir()
    with reporting_failure(f"use {export_dir} for {named('export_dir')}"):
        versions = list_versions(export_dir)
    with open_job(config.job_dir, "pipeline") as job:
        # The metadata names artifacts by path, and the next run may start in another folder.
        root = job.path.resolve()
        metadata = tfx.orchestration.metadata.sqlite_metadata_connection_config(str(root / "metadata.sqlite"))
        config = replace(config, job_dir=str(root))
        pipeline = create_pipeline(config, embed_config, classify_config, metadata=metadata)
        tfx.orchestration.LocalDagRunner().run(pipeline)
        with Metadata(metadata) as opened:
            evaluation, pushed = (_latest(opened.store, name) for name in ("ModelEvaluation", "PushedModel"))
    destination = pushed.custom_properties["pushed_destination"].string_value
    scores, baseline_scores = read_scores(evaluation.uri)
    if destination and versions and not baseline_scores:
        logger.warning(
            f"Version %d is not from this {named('job_dir')}, so it was not compared.", versions[-1]
        )
    return PipelineResult(job.path, destination or None, scores, baseline_scores, objections(evaluation.uri))


def _latest(store: Any, artifact_type: str) -> Any:
    return max(store.get_artifacts_by_type(artifact_type), key=lambda artifact: artifact.id)


def compile_pipeline(
    config: PipelineConfig,
    embed_config: EmbedConfig,
    classify_config: ClassifyConfig,
    output: Path,
    image: str,
) -> None:
    """Write a Vertex AI pipeline job, whose steps run in `image`."""
    if output.suffix != ".json":
        raise UserError(
            f"{named('compile')} takes a .json file for Vertex AI, not {output}. "
            "Kubeflow Pipelines cannot run the step that finds the last blessed model, "
            "so there, run `emojify pipeline` as one step."
        )
    if config.job_dir.startswith(("s3://", "az://")):
        raise UserError(f"TFX cannot open {config.job_dir}. Give a gs:// address as {named('job_dir')}.")
    refuse_as_output(classify_config, str(output))
    _check_reachable(config)
    # TFX chooses where the stages work, and where the vectors go.
    _check_reachable(replace(embed_config, job_dir=None, output=None))
    _check_reachable(replace(classify_config, job_dir=None))
    kubeflow = tfx.orchestration.experimental
    options = kubeflow.KubeflowV2DagRunnerConfig(default_image=image, use_pipeline_spec_2_1=True)
    with replacing(output) as partial:
        runner = kubeflow.KubeflowV2DagRunner(options, str(partial.parent), partial.name)
        runner.run(create_pipeline(config, embed_config, classify_config))


def _check_reachable(config: Config) -> None:
    for name, value, _ in path_settings(config):
        for path in value if isinstance(value, tuple) else [value]:
            if path and not (has_scheme(path) or posixpath.isabs(path) or _is_name(name, path)):
                raise UserError(
                    f"Each step runs in a container of its own, where {named(name)} {path} means nothing. "
                    "Give an address such as gs://bucket/folder, or the absolute path of a shared mount."
                )


def _is_name(setting: str, value: str) -> bool:
    """Whether a step can fetch `value` for itself."""
    if setting in ("encoder", "teacher"):
        return not Path(value).exists()
    return value in (*CORPORA, *VECTORS, STARTER)
