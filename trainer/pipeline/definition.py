"""The pipeline's components, and how they are joined."""

import json
import posixpath
from collections.abc import Sequence

from tfx import v1 as tfx

from serving.addresses import default_export_dir
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.pipeline import PipelineConfig
from trainer.pipeline import training
from trainer.pipeline.examples import ExampleGen
from trainer.pipeline.metrics import eval_config
from trainer.pipeline.pusher import Pusher
from trainer.pipeline.schema import AnomalyGate, SchemaKeeper
from trainer.pipeline.settings import to_settings
from trainer.pipeline.vectors import Vectors

__all__ = ["create_pipeline"]

NAME = "emojify"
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
    example_gen = ExampleGen(classify_config)
    examples = example_gen.outputs["examples"]
    statistics_gen = tfx.components.StatisticsGen(examples)
    statistics = statistics_gen.outputs["statistics"]
    schema_gen = tfx.components.SchemaGen(statistics)
    schema_path = config.schema or posixpath.join(config.job_dir, "schema.pbtxt")
    keeper = SchemaKeeper(inferred=schema_gen.outputs["schema"], path=schema_path)
    validator = tfx.components.ExampleValidator(statistics, keeper.outputs["schema"])
    gate = AnomalyGate(anomalies=validator.outputs["anomalies"], schema_path=schema_path)

    settings = to_settings(classify_config)
    vectors = Vectors(
        examples=examples,
        embed_settings=json.dumps(to_settings(embed_config)),
        classify_settings=json.dumps(settings),
    )
    vectors.add_upstream_node(gate)
    trainer = tfx.components.Trainer(
        examples=examples,
        base_model=vectors.outputs["vectors"],
        run_fn=f"{training.__name__}.run_fn",
        train_args=tfx.proto.TrainArgs(splits=example_gen.training_splits),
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
    return tfx.dsl.Pipeline(
        NAME,
        config.job_dir,
        metadata,
        [example_gen, *checks, vectors, trainer, resolver, evaluator, pusher],
        # TFX's cache sees neither a changed file nor changed code, and would hand on a stale model.
        enable_cache=False,
        beam_pipeline_args=list(beam_args),
    )
