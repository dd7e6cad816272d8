"""What TensorFlow Serving needs of an export, held against those that `classify` really writes.

`make test-serving-runtime` runs this with SERVING_PYTHON, a Python that has the server's TensorFlow.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text

import serving
from preprocessing.vectors import WordVectors, write_vectors
from serving.saved_model import ExportedModel, text_tensor
from tests.serving.stock_server import SERVER_RELEASE, graph_ops, unservable
from trainer.configs.classify import ClassicConfig, HybridConfig
from trainer.stages.classify import classify

SERVING_PYTHON = os.environ.get("SERVING_PYTHON")
ENGLISH = {"I love you": "❤️", "love this": "❤️", "good game": "⚾", "a game": "⚾", "pizza now": "🍴"}
CHINESE = {"我爱你": "❤️", "喜欢你": "❤️", "比赛赢了": "⚾", "看比赛": "⚾", "想吃面条": "🍴"}
KINDS = {
    "classic": (ClassicConfig, ENGLISH, {}),
    "quantised-chinese": (HybridConfig, ENGLISH | CHINESE, {"quantize": True}),
}
# Those two have every op between them, so the quick run stops there.
if SERVING_PYTHON:
    KINDS |= {"hybrid": (HybridConfig, ENGLISH, {}), "chinese": (HybridConfig, CHINESE, {})}
WORDS = ["i", "love", "you", "good", "game", "pizza", "école", "喜欢", "比赛", "面条", "你"]
SENTENCES = [*ENGLISH, *CHINESE, "", "   ", "?!", "ÉCOLE, don't! 👩‍👩‍👧 🇫🇷", "我想吃pizza", "love " * 1000]
HOSTILE = [
    b"",
    b"\0",
    b"\xff\xfe",
    b"cut \xe4\xb8",
    "面".encode() * 1_000_000,
    b"x" * 1_000_000,
    b"a " * 500_000,
]


class Export(NamedTuple):
    version: Path
    probabilities: np.ndarray


def train(folder, config_class, rows, settings):
    """An export that has been moved, and whose job folder and inputs are gone."""
    job = folder / "job"
    job.mkdir()
    with (job / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows.items()])
    matrix = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)
    write_vectors(WordVectors(WORDS, matrix), job / "words.bin")
    files = {"train": job / "rows.csv", "valid": job / "rows.csv", "vectors": job / "words.bin"}
    files |= {"job_dir": job, "export_dir": job / "exports"}
    paths = {name: str(path) for name, path in files.items()}
    result = classify(config_class(**paths, **settings, epochs=1, lstm_units=8))
    probabilities = keras.saving.load_model(job / "model.keras")(SENTENCES).numpy()
    version = Path(result.export_path).rename(folder / "1")
    shutil.rmtree(job)
    return Export(version, probabilities)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return {kind: train(tmp_path_factory.mktemp(kind), *recipe) for kind, recipe in KINDS.items()}


@pytest.fixture(scope="module")
def session_answers(exports):
    script = Path(__file__).with_name("plain_session.py")
    command = [
        SERVING_PYTHON or sys.executable,
        "-I",
        script,
        *(export.version for export in exports.values()),
    ]
    process = subprocess.run(command, input=json.dumps(SENTENCES), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    reply = json.loads(process.stdout)
    if SERVING_PYTHON:
        assert [release.rpartition(".")[0] for release in reply["releases"]] == [SERVER_RELEASE] * 2
    return dict(zip(exports, reply["answers"], strict=True))


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(exports, kind):
    with ExportedModel(exports[kind].version) as loaded:
        yield loaded


def test_the_graph_has_only_ops_that_the_server_links_and_asks_for_no_xla(exports, kind):
    version = exports[kind].version
    assert unservable(version) == set()
    assert ("WordpieceTokenizeWithOffsets" in graph_ops(version)) == ("chinese" in kind)


def test_that_check_sees_python_nfkc_and_xla(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def faulty(text):
        size = tf.py_function(len, [tensorflow_text.normalize_utf8(text)], tf.int32)
        return tf.function(lambda size: size * 2, jit_compile=True, autograph=False)(size)

    tf.saved_model.save(tf.Module(), tmp_path, faulty)
    assert unservable(tmp_path) == {"EagerPyFunc", "NormalizeUTF8", "_XlaMustCompile"}


def test_the_compose_file_leaves_batching_off_and_mounts_only_files_that_exist():
    """The stock server's batching hangs on `{"inputs": []}`, and lets one caller fail another."""
    deploy = Path(serving.__file__).with_name("deploy")
    compose = (deploy / "compose.yaml").read_text()
    assert not re.search(r"--\w*batching", compose)
    assert set(re.findall(r"- \./([\w.]+):", compose)) == {path.name for path in deploy.glob("*.pbtxt")}


def test_a_plain_session_in_another_process_gives_the_trained_models_answers(
    exports, kind, model, session_answers
):
    answers = session_answers[kind]
    tolerance = 0.02 if "quantised" in kind else 1e-5
    np.testing.assert_allclose(answers["probabilities"], exports[kind].probabilities, atol=tolerance)
    for signature in ("serving_default", "embed", "probabilities"):
        for name, ours in model.predict(SENTENCES, signature).items():
            assert_same(np.array(answers[name], ours.dtype), ours)


@pytest.mark.parametrize("signature", ["serving_default", "embed"])
def test_no_callers_text_changes_anothers_answer_or_makes_it_fail(model, signature):
    texts = [*SENTENCES, *HOSTILE]
    together = model.run(signature, {"text": text_tensor(texts)})
    for row, text in enumerate(texts):
        for name, alone in model.run(signature, {"text": text_tensor([text])}).items():
            assert len(together[name]) == len(texts)
            assert_same(together[name][row : row + 1], alone)


def assert_same(found, wanted):
    assert found.shape == wanted.shape
    if wanted.dtype == object:
        assert (found == wanted).all()
    else:
        np.testing.assert_allclose(found, wanted, atol=1e-5, equal_nan=False)
