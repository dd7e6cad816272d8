import asyncio
import gc
import shutil
import weakref

import numpy as np
import pytest

from preprocessing.errors import UserError
from serving.export.warmup import write_warmup
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.runtimes import saved_model
from serving.server.watcher import Watcher


@pytest.fixture
def add(tiny_export, tmp_path):
    return lambda name: shutil.copytree(tiny_export / "1", tmp_path / name)


@pytest.fixture
def watch(tmp_path):
    """Starts a watcher, and returns a function that polls once and gives each version's state."""
    watchers = []

    def start(base_path=tmp_path, **options):
        options = Options(model_base_path=str(base_path), **options)
        watcher = Watcher(options, Metrics("emojify"), saved_model.LoadedSavedModel)
        watchers.append(watcher)
        runner.run(watcher.start())

        def poll():
            runner.run(watcher.refresh())
            return {
                int(row["version"]): row["status"]["error_message"] or row["state"]
                for row in watcher.statuses()
            }

        return poll

    with asyncio.Runner() as runner:
        yield start
        for watcher in watchers:
            runner.run(watcher.replace(None))


def test_versions_are_numbers_and_a_broken_newest_is_passed_over_at_the_start(add, watch, tmp_path):
    add("9"), add("010"), add("draft")
    (add("11") / "saved_model.pb").write_bytes(b"\x08")
    (tmp_path / "12").write_text("a file")
    states = watch()()
    assert list(states) == [12, 11, 10]
    assert states[10] == "AVAILABLE"
    assert "can be loaded" in states[11]
    assert "no saved_model.pb" in states[12]


def test_a_half_copied_version_is_tried_again_only_when_it_changes(add, watch, tmp_path, monkeypatch):
    add("1")
    poll = watch()
    (add("2") / "variables").rename(tmp_path / "late")
    loads = []
    load = saved_model.ExportedModel
    monkeypatch.setattr(saved_model, "ExportedModel", lambda path, **k: loads.append(path) or load(path, **k))
    assert poll()[1] == poll()[1] == "AVAILABLE"
    assert len(loads) == 1
    (tmp_path / "late").rename(tmp_path / "2/variables")
    assert poll() == {2: "AVAILABLE", 1: "END"}


def test_a_version_whose_warm_up_fails_takes_no_traffic(add, watch):
    add("1")
    write_warmup(add("2"), [("number", {"text": np.array([b"diary"], object)})])
    assert watch()() == {2: "Its warm-up failed with InvalidArgumentError.", 1: "AVAILABLE"}
    assert watch(enable_model_warmup=False)() == {2: "AVAILABLE"}


def test_an_empty_folder_is_waited_on_and_emptying_it_frees_the_model(add, watch, monkeypatch):
    models = weakref.WeakSet()
    load = saved_model.ExportedModel

    def tracked(path, **options):
        models.add(model := load(path, **options))
        return model

    monkeypatch.setattr(saved_model, "ExportedModel", tracked)
    poll = watch()
    assert poll() == {}
    version = add("1")
    assert poll() == {1: "AVAILABLE"}
    assert len(models) == 1
    shutil.rmtree(version)
    assert poll() == {1: "END"}
    gc.collect()
    assert not models


def test_a_deleted_version_is_not_served_on_beside_a_broken_one(add, watch):
    version = add("1")
    (add("2") / "saved_model.pb").write_bytes(b"\x08")
    poll = watch()
    assert poll()[1] == "AVAILABLE"
    shutil.rmtree(version)
    assert poll()[1] == "END"


def test_a_start_that_cannot_serve_names_the_cause(watch, tiny_export, tmp_path):
    with pytest.raises(UserError, match="There is no folder"):
        watch(tmp_path / "typo")
    with pytest.raises(UserError, match="is one version"):
        watch(tiny_export / "1")
    with pytest.raises(UserError, match="is a file"):
        watch(tiny_export / "1" / "saved_model.pb")
    with pytest.raises(UserError, match="looks once"):
        watch(file_system_poll_wait_seconds=0)
    (tmp_path / "1").mkdir()
    with pytest.raises(UserError, match="No version"):
        watch()
