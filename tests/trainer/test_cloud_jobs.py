"""The stages under the variables that a cloud's training service sets."""

import json

import pytest

from preprocessing.errors import UserError
from serving.versions import list_versions
from tests.stores import put
from trainer.configs.classify import EvaluateConfig, HybridConfig
from trainer.configs.embed import GloveConfig
from trainer.configs.tune import JudgeConfig
from trainer.stages.classify import classify
from trainer.stages.evaluate import evaluate
from trainer.stages.run import run
from trainer.stages.tune import tune_classify, tune_embed

ALONE = {"master": ["127.0.0.1:1"]}
WITH_A_WORKER = ALONE | {"worker": ["127.0.0.1:2"]}


@pytest.fixture(autouse=True)
def as_task(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda cluster, kind: monkeypatch.setenv(
        "TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": kind, "index": 0}})
    )


def test_a_cluster_makes_one_export_and_evaluate_finds_it(as_task, s3_bucket, monkeypatch):
    put(table := f"{s3_bucket}/train.csv", "text,label\n" + "good day,a\nbad day,b\n" * 5)
    put(vectors := f"{s3_bucket}/words.txt", "good 1 0\nbad 0 1\nday 1 1\n")
    monkeypatch.setenv("AIP_MODEL_DIR", folder := f"{s3_bucket}/model")
    for kind in ("worker", "master", "evaluator"):
        as_task(WITH_A_WORKER, kind)
        classify(HybridConfig(train=table, vectors=vectors, heads="pooled"))
    assert list_versions(folder) == [1]
    report = evaluate(EvaluateConfig(test=table))
    assert (report["export"], report["accuracy"]) == (f"{folder}/1", 1)
    with pytest.raises(UserError, match="no export in saved_models/emojify"):
        evaluate(EvaluateConfig(test=table, export_dir="saved_models/emojify"))


@pytest.mark.parametrize(
    "stage",
    [
        lambda: run(HybridConfig()),
        lambda: tune_classify(HybridConfig()),
        lambda: tune_embed(GloveConfig(corpus="absent.txt"), JudgeConfig(pairs="absent.txt")),
    ],
)
def test_a_stage_for_one_machine_idles_as_an_evaluator_and_refuses_a_second_worker(stage, as_task, tmp_path):
    as_task(ALONE, "evaluator")
    stage()
    as_task(WITH_A_WORKER, "master")
    with pytest.raises(UserError, match="TF_CONFIG names several workers"):
        stage()
    assert not list(tmp_path.iterdir())
