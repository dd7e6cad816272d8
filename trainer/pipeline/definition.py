"""The pipeline's components, and how they are joined."""

import hashlib
import json
import posixpath
from collections.abc import Sequence

from tfx import v1 as tfx

from preprocessing.files.addresses import default_export_dir
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.pipeline import PipelineConfig
from trainer.pipeline import training
from trainer.pipeline.examples import ExampleGen
from trainer.pipeline.metrics import eval_config
from trainer.pipeline.pusher import Pusher
from trainer.pipeline.schema import AnomalyGate, SchemaKeeper
from trainer.pipeline.settings import check_supported, to_settings
from trainer.pipeline.vectors import Vectors
from trainer.stages.run import check_vector_sources

__all__ = ["create_pipeline"]

# Beam's default runner downloads a program. Told of no image, TFX packs a copy of itself at every step.
IN_PROCESS_BEAM = ("--runner=FnApiRunner", "--sdk_container_image=unused")


def create_pipeline(
    config: PipelineConfig,
    embed_config: EmbedConfig,
    classify_config: ClassifyConfig,
    *,
    metadata: tfx.orchestration.metadata.ConnectionConfigType | None = None,
    beam_args: Sequence[str] = IN_PROCESS_BEAM,
) -> tfx.dsl.Pipeline:
    """The pipeline, for any of TFX's runners. One that keeps its own metadata needs none given."""
    settings = to_settings(classify_config)
    check_supported(settings)
    check_vector_sources(embed_config, classify_config)
    example_gen = ExampleGen(classify_config)
    examples = example_gen.outputs["examples"]
    statistics_gen = tfx.components.StatisticsGen(examples)
    statistics = statistics_gen.outputs["statistics"]
    schema_gen = tfx.components.SchemaGen(statistics)
    schema_path = config.schema or posixpath.join(config.job_dir, "schema.pbtxt")
    keeper = SchemaKeeper(inferred=schema_gen.outputs["schema"], path=schema_path)
    validator = tfx.components.ExampleValidator(statistics, keeper.outputs["schema"])
    gate = AnomalyGate(anomalies=validator.outputs["anomalies"], schema_path=schema_path)

    vectors = Vectors(
        examples=examples,
        embed_settings=json.dumps(to_settings(embed_config)),
        classify_settings=json.dumps(settings),
    )
    vectors.add_upstream_node(gate)
    data = {
        "examples": examples,
        "base_model": vectors.outputs["vectors"],
        "train_args": tfx.proto.TrainArgs(splits=example_gen.training_splits),
    }
    tuner = None
    if config.max_trials:
        search = settings | {"max_trials": config.max_trials}
        tuner = tfx.components.Tuner(**data, tuner_fn=f"{training.__name__}.tuner_fn", custom_config=search)
    trainer = tfx.components.Trainer(
        **data,
        hyperparameters=tuner.outputs["best_hyperparameters"] if tuner else None,
        run_fn=f"{training.__name__}.run_fn",
        custom_config=settings,
    )

    resolver = tfx.dsl.Resolver(
        tfx.dsl.experimental.LatestBlessedModelStrategy,
        model=tfx.dsl.Channel(type=tfx.types.standard_artifacts.Model),
        model_blessing=tfx.dsl.Channel(type=tfx.types.standard_artifacts.ModelBlessing),
    )
    score = "accuracy" if classify_config.optimize == "accuracy" else "macro_f1"
    evaluator = tfx.components.Evaluator(
        examples=examples,
        model=trainer.outputs["model"],
        baseline_model=resolver.outputs["model"],
        eval_config=eval_config(score, config.min_score),
    )
    export_dir = classify_config.export_dir or default_export_dir()
    pusher = Pusher(
        model=trainer.outputs["model"],
        model_blessing=evaluator.outputs["blessing"],
        push_destination=tfx.proto.PushDestination(filesystem={"base_directory": export_dir}),
    )

    checks = [statistics_gen, schema_gen, keeper, validator, gate]
    steps = [example_gen, *checks, vectors, tuner, trainer, resolver, evaluator, pusher]
    return tfx.dsl.Pipeline(
        config.name or _default_name(config.job_dir, shares_metadata=metadata is None),
        config.job_dir,
        metadata,
        [step for step in steps if step],
        # TFX's cache sees neither a changed file nor changed code, and would hand on a stale model.
        enable_cache=False,
        beam_pipeline_args=list(beam_args),
    )


def _default_name(root: str, shares_metadata: bool) -> str:
    """The Resolver finds the baseline by this name, and Vertex AI has one store for all of a project."""
    mark = hashlib.sha256(root.rstrip("/").encode()).hexdigest()[:12]
    return f"emojify-{mark}" if shares_metadata else "emojify"
