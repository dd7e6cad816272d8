"""The definition for Vertex AI. No cluster runs it here."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import tensorflow as tf
from google.protobuf import json_format
from kfp.pipeline_spec import pipeline_spec_pb2
from tfx.utils.import_utils import import_class_by_path

from preprocessing.errors import UserError
from tests.trainer.pipeline.inputs import ROWS
from trainer.configs.classify import HybridConfig
from trainer.configs.embed import GloveConfig
from trainer.configs.pipeline import PipelineConfig
from trainer.pipeline.runners import compile_pipeline

PIPELINE = PipelineConfig(job_dir="ram://bucket/pipeline", max_trials=5)
CLASSIFIER = HybridConfig(export_dir="ram://bucket/models")


def compiled(path, pipeline=PIPELINE, embedding=None, classifier=CLASSIFIER):
    compile_pipeline(pipeline, embedding or GloveConfig(), classifier, path, "team/emojify:1")
    return json.loads(path.read_text())


def test_the_definition_is_valid_and_trains_only_on_checked_data(tmp_path):
    definition = compiled(tmp_path / "pipeline.json")["pipelineSpec"]
    tasks = json_format.ParseDict(definition, pipeline_spec_pb2.PipelineSpec()).root.dag.tasks
    assert "AnomalyGate" in tasks["Vectors"].dependent_tasks
    assert {"Vectors", "Tuner"} <= set(tasks["Trainer"].dependent_tasks)
    assert "Evaluator" in tasks["Pusher"].dependent_tasks
    assert not any(task.caching_options.enable_cache for task in tasks.values())


def test_every_step_of_the_vertex_job_names_the_image_and_code_that_it_has(tmp_path):
    job = compiled(tmp_path / "pipeline.json")
    assert job["runtimeConfig"]["gcsOutputDirectory"] == PIPELINE.job_dir
    executors = job["pipelineSpec"]["deploymentSpec"]["executors"].values()
    steps = [executor["container"] for executor in executors if "container" in executor]
    assert len(steps) == 11
    for step in steps:
        assert step["image"] == "team/emojify:1"
        assert import_class_by_path(step["args"][1]).Do


def test_each_root_has_a_name_and_so_a_baseline_of_its_own(tmp_path):
    def name(**settings):
        job = compiled(tmp_path / "pipeline.json", replace(PIPELINE, **settings))
        return job["pipelineSpec"]["pipelineInfo"]["name"]

    assert name(job_dir="ram://bucket/a") == name(job_dir="ram://bucket/a/") != name(job_dir="ram://bucket/b")
    assert name(name="emojify") == "emojify"


def test_what_a_step_can_download_needs_no_address(tmp_path):
    classifier = replace(CLASSIFIER, vectors="glove.6B.50d", encoder="team/encoder")
    assert "team/encoder" in str(compiled(tmp_path / "pipeline.json", classifier=classifier))


def test_a_definition_for_kubeflow_is_refused(tmp_path):
    with pytest.raises(UserError, match="Kubeflow Pipelines cannot run"):
        compiled(tmp_path / "pipeline.yaml")


def test_the_first_step_runs_from_its_compiled_arguments(tmp_path):
    (tmp_path / "train.csv").write_text(
        "a;b;c\n" + "".join(f"{label};x;{text}\n" for text, label in ROWS), "utf-16"
    )
    options = {"encoding": "utf-16", "text_column": ("b", "c"), "label_column": "a", "header": True}
    classifier = replace(CLASSIFIER, train=str(tmp_path / "train.csv"), **options)
    definition = compiled(tmp_path / "pipeline.json", classifier=classifier)["pipelineSpec"]
    parameters = definition["root"]["dag"]["tasks"]["ExampleGen"]["inputs"]["parameters"]
    output = definition["components"]["ExampleGen"]["outputDefinitions"]["artifacts"]["examples"]
    artifact = {"name": "examples", "type": output["artifactType"], "uri": str(tmp_path / "examples")}
    # What the cluster puts in the place of {{$}}.
    invocation = {
        "inputs": {
            "parameterValues": {name: p["runtimeValue"]["constant"] for name, p in parameters.items()}
        },
        "outputs": {"artifacts": {"examples": {"artifacts": [artifact]}}, "outputFile": f"{tmp_path}/out"},
    }
    step = definition["deploymentSpec"]["executors"]["ExampleGen_executor"]["container"]
    arguments = [argument.replace("{{$}}", json.dumps(invocation)) for argument in step["args"]]
    subprocess.run([sys.executable, *step["command"][1:], *arguments], check=True)
    records = tf.data.TFRecordDataset([*map(str, tmp_path.glob("examples/Split-*/*"))], "GZIP")
    assert len(list(records)) == len(ROWS)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pipeline": PipelineConfig()}, "`job_dir` jobs/pipeline means nothing"),
        ({"pipeline": PipelineConfig(job_dir="s3://bucket/pipeline")}, "TFX cannot open s3://"),
        ({"classifier": replace(CLASSIFIER, train="train.csv")}, "`train` train.csv"),
        ({"classifier": replace(CLASSIFIER, vectors="words.bin")}, "`vectors` words.bin"),
        ({"classifier": replace(CLASSIFIER, out_of_scope="other.txt")}, "`out_of_scope` other.txt"),
        ({"classifier": replace(CLASSIFIER, encoder=".")}, r"`encoder` \. means"),
        ({"embedding": GloveConfig(corpus=("text8", "books/"))}, "`corpus` books/"),
    ],
)
def test_a_path_that_no_container_would_see_is_refused(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        compiled(tmp_path / "pipeline.json", **changes)
    assert not list(tmp_path.iterdir())
