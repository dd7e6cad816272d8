import json

import pytest

from preprocessing.errors import UserError
from trainer.embedding.roles import Role, is_chief


@pytest.fixture
def as_task(monkeypatch):
    def role(cluster, kind, index=0):
        monkeypatch.setenv(
            "TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": kind, "index": index}})
        )
        return Role.from_tf_config()

    return role


@pytest.mark.parametrize("first", ["chief", "master"])
def test_a_cluster_has_one_chief_and_only_its_workers_train(as_task, first):
    cluster = {"worker": ["b:1", "c:1"], "ps": ["p:1"], first: ["a:1"]}
    tasks = {(first, 0): 0, ("worker", 0): 1, ("worker", 1): 2, ("ps", 0): None, ("evaluator", 0): None}
    for task, index in tasks.items():
        assert as_task(cluster, *task) == Role(("a:1", "b:1", "c:1"), index)
        assert is_chief() == (index == 0)


def test_a_lone_worker_is_the_chief_but_its_evaluator_is_not(as_task, monkeypatch):
    assert as_task({"worker": ["a:1"]}, "worker") == Role()
    assert as_task({"worker": ["a:1"]}, "evaluator").index is None
    monkeypatch.delenv("TF_CONFIG")
    assert is_chief()


@pytest.mark.parametrize("text", ["{", "[]", '{"cluster": {"worker": ["a:1", "b:1"]}}'])
def test_a_tf_config_that_places_no_task_is_refused(monkeypatch, text):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(UserError, match="TF_CONFIG is not valid"):
        is_chief()
