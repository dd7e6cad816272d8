"""From `--onnx` to each command that answers from the file, in processes that cannot import TensorFlow."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict

from emojify_lite import Model
from preprocessing.errors import UserError
from preprocessing.files.addresses import read_bytes
from preprocessing.vectors import WordVectors, write_vectors
from serving.saved_model import ExportedModel
from serving.versions import ONNX_FILE, list_versions
from tests.release import driving
from tests.serving.server.harness import MODEL, Server, eventually
from trainer import HybridConfig, TextClassifier, classify
from trainer.pipeline.settings import classify_config

TEXTS = ["hot pizza", "good game", "", "zzz 😄"]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """A finished job, whose version 1 has no ONNX file and whose version 2 has."""
    folder = tmp_path_factory.mktemp("light")
    topics = {"food": ["pizza", "soup", "lunch"], "sport": ["game", "bat", "pitch"]}
    rows = [f"{a} {b},{label}\n" for label, words in topics.items() for a in words for b in words]
    (folder / "train.csv").write_text("text,label\n" + "".join(rows))
    write_vectors(WordVectors(["pizza", "game"], np.eye(2)), folder / "vectors.bin")
    paths = {"train": "train.csv", "vectors": "vectors.bin", "job_dir": "job", "export_dir": "export"}
    config = HybridConfig(heads="ngrams", **{name: folder / path for name, path in paths.items()})
    classify(config)
    config = replace(config, onnx=folder / "new/model.onnx")
    classify(config)
    return config


@pytest.fixture(scope="module")
def saved(config):
    with ExportedModel(config.export_dir) as model:
        yield model


@pytest.fixture
def no_tensorflow(tmp_path, monkeypatch):
    for name in ("keras", "tensorflow"):
        (tmp_path / f"{name}.py").write_text(f"raise SystemExit('{name} was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def lite(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "emojify_lite", *arguments], capture_output=True, **options)


def test_the_version_holds_a_copy_which_a_finished_job_writes_anywhere(config, saved, bucket):
    assert Path(config.onnx).read_bytes() == Path(saved.path, ONNX_FILE).read_bytes()
    assert Model(config.onnx).card == saved.card
    classify(replace(config, onnx=f"{bucket}/again.onnx"))
    assert read_bytes(f"{bucket}/again.onnx") == Path(config.onnx).read_bytes()
    assert list_versions(config.export_dir) == [1, 2]


def test_a_file_that_cannot_be_written_is_refused(config):
    with pytest.raises(UserError, match=r"would replace the file of .*train"):
        classify(replace(config, onnx=config.train))
    with pytest.raises(UserError, match="is a folder"):
        classify(replace(config, onnx=config.job_dir))
    with pytest.raises(UserError, match="before it has judged"):
        classify_config({"onnx": "model.onnx"})


def test_the_estimator_writes_one(config, tmp_path):
    model = TextClassifier.from_job(config.job_dir).set_params(onnx=tmp_path / "model.onnx")
    model.export(tmp_path / "export")
    found = Model(tmp_path / "model.onnx").predict(TEXTS, "probabilities")["probabilities"]
    np.testing.assert_allclose(found, model.predict_proba(TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    "name",
    ["chinese", *(pytest.param(name, marks=pytest.mark.slow) for name in ("hybrid", "classic", "run"))],
)
def test_a_job_of_the_first_release_writes_one_without_training(name, tmp_path, monkeypatch):
    monkeypatch.chdir(driving.unpack(tmp_path))
    monkeypatch.setattr(keras.Model, "fit", lambda *_, **__: pytest.fail("A finished job was trained again."))
    recorded = driving.read_json("recorded.json")
    assert "emojify-lite old.onnx" in driving.emojify(f"{recorded['jobs'][name]['command']} --onnx old.onnx")
    found = Model("old.onnx").predict(recorded["sentences"], "probabilities")["probabilities"]
    np.testing.assert_allclose(found, recorded["exports"][name]["probabilities"], atol=1e-4)


def test_the_light_command(config, saved, no_tensorflow):
    lines = lite(config.onnx, input="\r\n".join(TEXTS).encode("utf-8-sig")).stdout.splitlines()
    rows = list(map(json.loads, lines))
    assert [row["text"] for row in rows] == TEXTS
    assert [row["label"] for row in rows] == saved.predict(TEXTS, "labels")["label"].tolist()
    printed = lite(config.onnx, "--signature", "serving_default", "pizza \x1b[2J\u202e").stdout
    assert printed.isascii() and json.loads(printed)["emojified"] == "pizza \x1b[2J\u202e food"
    for refused, cause in [
        (lite(config.train, "hi"), b"not a whole ONNX"),
        (lite(config.onnx, input=b"\xe9"), b"UTF-8"),
    ]:
        assert refused.returncode == 2 and cause in refused.stderr


def test_predict(config, saved, emojify, no_tensorflow):
    printed = emojify("predict", "--onnx", config.onnx, "--format", "jsonl", input="\n".join(TEXTS)).stdout
    rows, wanted = list(map(json.loads, printed.splitlines())), saved.predict(TEXTS)
    assert [row["emoji"] for row in rows] == wanted["emoji"].tolist()
    np.testing.assert_allclose([row["top_scores"] for row in rows], wanted["top_scores"], atol=1e-4)
    assert emojify("predict", "--export-dir", config.onnx, "soup").stdout == "soup food\n"
    assert "not a whole ONNX" in emojify("predict", "--onnx", config.train, "soup", status=2).stderr


def test_the_server_answers_alike_and_swaps_versions(config, saved, tmp_path, no_tensorflow):
    export = shutil.copytree(config.export_dir, tmp_path / "export")
    (export / "1").rename(export / "3")
    with Server(export, tmp_path, "--runtime", "onnx") as server:
        assert "Skipped version 3" in server.log() and "--onnx" in server.log()
        metadata = server.http.get(f"{MODEL}/metadata").json()["metadata"]["signature_def"]["signature_def"]
        for name in Model.signatures:
            assert unnamed(metadata[name]) == unnamed(as_json(saved.signatures[name]))
            wanted, found = (
                saved.predict(TEXTS, name),
                server.predict(signature_name=name, inputs=TEXTS).json(),
            )
            for output, array in wanted.items():
                column = found["outputs"][output] if len(wanted) > 1 else found["outputs"]
                if array.dtype == object:
                    assert column == array.tolist()
                else:
                    np.testing.assert_allclose(column, array, atol=1e-5)
        assert server.predict(instances=[["nested"]]).status_code == 400
        shutil.copytree(export / "2", tmp_path / "next").rename(export / "4")
        eventually(lambda: "Unloaded version 2" in server.log())
        assert server.predict(instances=["soup"]).json()["predictions"][0]["emoji"] == "food"


def as_json(signature):
    return MessageToDict(
        signature, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def unnamed(definition):
    """The graph's own names for its tensors mean nothing to a caller."""
    for tensor in (*definition["inputs"].values(), *definition["outputs"].values()):
        del tensor["name"]
    return definition
