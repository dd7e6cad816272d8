"""Running the pipeline on this machine, and compiling it for Kubeflow Pipelines or Vertex AI."""

import logging
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfx import v1 as tfx
from tfx.orchestration.metadata import Metadata

from preprocessing.errors import UserError, named
from preprocessing.files.addresses import default_export_dir, has_scheme
from preprocessing.files.atomic import replacing
from preprocessing.files.downloads import CORPORA, VECTORS
from preprocessing.files.transfer import reporting_failure
from serving.export.versions import list_versions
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
    """Write a Vertex AI pipeline job (.json) or a Kubeflow pipeline (.yaml), whose steps run in `image`."""
    if output.suffix not in (".json", ".yaml", ".yml"):
        raise UserError(
            f"{named('compile')} takes a .json file for Vertex AI or a .yaml for Kubeflow, not {output}."
        )
    for name, path in _paths(config, embed_config, classify_config):
        if path and not (has_scheme(path) or posixpath.isabs(path) or path in CORPORA | VECTORS):
            raise UserError(
                f"Each step runs in a container of its own, where {named(name)} {path} means nothing. "
                "Give an address such as gs://bucket/folder, or the absolute path of a shared mount."
            )
    kubeflow = tfx.orchestration.experimental
    options = kubeflow.KubeflowV2DagRunnerConfig(default_image=image, use_pipeline_spec_2_1=True)
    with replacing(output) as partial:
        runner = kubeflow.KubeflowV2DagRunner(options, str(partial.parent), partial.name)
        runner.run(create_pipeline(config, embed_config, classify_config))


def _paths(
    config: PipelineConfig, embed_config: EmbedConfig, classify_config: ClassifyConfig
) -> Iterator[tuple[str, str | None]]:
    yield from (("job_dir", config.job_dir), ("schema", config.schema))
    yield from (("corpus", path) for path in embed_config.corpus)
    yield "init_vectors", embed_config.init_vectors
    yield "export_dir", classify_config.export_dir or default_export_dir()
    for name in ("train", "valid", "test", "labels", "vectors"):
        yield name, getattr(classify_config, name)
