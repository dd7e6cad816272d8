import json
import shutil
import struct
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from preprocessing.errors import UserError
from serving.card import CARD_FILE
from serving.export.exporting import ExportMismatchError, export
from serving.export.warmup import WARMUP_FILE, read_warmup, write_warmup
from serving.saved_model import ExportedModel
from serving.versions import find_version, list_versions
from tests.serving.stock_server import graph_ops
from tests.serving.tiny_classifier import LABELS, SENTENCES, TinyClassifier

EMBEDDING_BYTES = 20_000_000
FACTS = {"scores": {"accuracy": np.float32(0.5), "loss": float("nan")}, "labels": ["not these"]}


@pytest.fixture(scope="module")
def model():
    return TinyClassifier(rows=EMBEDDING_BYTES // (4 * 50), dim=50)


@pytest.fixture(scope="module")
def version(model, tmp_path_factory):
    base = tmp_path_factory.mktemp("exports")
    assert export(model, str(base), FACTS, SENTENCES) == str(base / "1")
    return base / "1"


@pytest.fixture(scope="module")
def exported(version):
    with ExportedModel(version.parent) as loaded:
        yield loaded


def test_serving_default_ranks_the_trained_models_probabilities(model, exported):
    probabilities = model(tf.constant(SENTENCES)).numpy()
    ranks = np.argsort(-probabilities)[:, :5]
    best = [LABELS[row[0]] for row in ranks]
    answers = exported.predict(SENTENCES)
    assert answers.keys() == {"emoji", "emojified", "top_emojis", "top_scores"}
    assert answers["emoji"].tolist() == best
    assert answers["emojified"].tolist() == [f"{s} {e}" for s, e in zip(SENTENCES, best, strict=True)]
    assert answers["top_emojis"].tolist() == np.array(LABELS)[ranks].tolist()
    np.testing.assert_allclose(answers["top_scores"], np.take_along_axis(probabilities, ranks, 1), atol=1e-6)


def test_the_other_signatures_have_one_output_each(model, exported):
    text = tf.constant(SENTENCES)
    [(name, vectors)] = exported.predict(SENTENCES, "embed").items()
    assert name == "embedding"
    np.testing.assert_allclose(vectors, model.sentence_vectors(text), atol=1e-6)
    [(name, probabilities)] = exported.predict(SENTENCES, "probabilities").items()
    assert name == "probabilities"
    np.testing.assert_allclose(probabilities, model(text), atol=1e-6)


def test_emojified_is_utf8_whatever_came_in(exported):
    broken = [b"\xff", b"cut \xe4\xb8", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80"]
    answers = exported.run("serving_default", {"text": np.array(broken, object)})
    assert all("\ufffd" in answer.decode() for answer in answers["emojified"])
    assert exported.predict(["half \ud83d"])["emojified"][0].startswith("half \ufffd")


@pytest.mark.parametrize("rows", [0, 600])
def test_predict_gives_a_row_for_each_sentence(exported, rows):
    sentences = [f"pizza {row}" for row in range(rows)]
    answers = exported.predict(sentences)
    assert answers["top_scores"].shape == (rows, 5)
    assert [answer.rsplit(" ")[1] for answer in answers["emojified"]] == [str(row) for row in range(rows)]


def test_a_wrong_signature_or_input_is_named(exported):
    with pytest.raises(UserError, match="It has embed, labels, probabilities, serving_default"):
        exported.predict(["hi"], "classify")
    with pytest.raises(UserError, match=r"takes \['text'\]"):
        exported.run("embed", {"sentence": np.array([b"hi"], object)})
    with pytest.raises(TypeError, match="one string"):
        exported.predict("hi")


def test_the_embedding_is_stored_once_and_not_in_the_graph(version):
    size = sum(path.stat().st_size for path in version.rglob("*"))
    assert EMBEDDING_BYTES < size < 1.05 * EMBEDDING_BYTES
    assert (version / "saved_model.pb").stat().st_size < 0.05 * EMBEDDING_BYTES


def test_a_visible_gpu_leaves_no_cudnn_op(tmp_path, monkeypatch):
    model = TinyClassifier(labels=["yes", "no"])
    with monkeypatch.context() as patch:
        patch.setattr(import_module("keras.src.backend.tensorflow.rnn"), "_is_gpu_available", lambda: True)
        plain = tf.function(model).get_concrete_function(tf.TensorSpec([None], tf.string))
        assert "CudnnRNN" in str(plain.graph.as_graph_def())
        version = export(model, str(tmp_path), {}, SENTENCES)
    assert not [op for op in graph_ops(version) if "Cudnn" in op]
    assert model.lstm.use_cudnn == "auto"
    with ExportedModel(version) as loaded:
        assert loaded.predict(["hi"])["top_emojis"].shape == (1, 2)


def test_an_export_that_answers_differently_never_appears(tmp_path):
    class Unfaithful(TinyClassifier):
        def call(self, text):
            return super().call(text) if tf.executing_eagerly() else super().call(text)[:, ::-1]

    with pytest.raises(ExportMismatchError, match="probabilities differ"):
        export(Unfaithful(), str(tmp_path), {}, SENTENCES)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_a_message_and_leaves_nothing(model, tmp_path, monkeypatch):
    def fill_disk(root, folder, *arguments):
        tf.io.gfile.copy(__file__, f"{folder}/variables.data")
        raise tf.errors.ResourceExhaustedError(None, None, "No space left on device")

    monkeypatch.setattr(tf.saved_model, "save", fill_disk)
    with pytest.raises(UserError, match=r"Could not export to .*No space left"):
        export(model, str(tmp_path), {}, SENTENCES)
    assert not list(tmp_path.iterdir())


def test_an_export_goes_to_an_address_and_loads_from_it(model, exported, bucket):
    assert export(model, f"{bucket}/emojify/", {}, SENTENCES) == f"{bucket}/emojify/1"
    assert list_versions(f"{bucket}/emojify") == [1]
    with ExportedModel(f"{bucket}/emojify") as remote:
        assert remote.labels == LABELS
        assert (remote.predict(SENTENCES)["top_scores"] == exported.predict(SENTENCES)["top_scores"]).all()
    assert not remote.local_folder.exists()


def test_vertex_ais_folder_holds_the_graph_itself_beside_the_version(model, tmp_path, monkeypatch):
    monkeypatch.setenv("AIP_MODEL_DIR", folder := f"{tmp_path}/model/")
    assert export(model, folder, {}, SENTENCES) == find_version(folder) == f"{folder}1"
    shutil.rmtree(f"{folder}1")
    with ExportedModel(folder) as registered:
        assert registered.labels == LABELS


@pytest.mark.parametrize(
    ("texts", "message"), [(pd.DataFrame({"text": ["pizza"]}), "one column"), (["pizza", None], "Row 1")]
)
def test_what_is_no_list_of_sentences_is_refused(exported, texts, message):
    with pytest.raises(UserError, match=message):
        exported.predict(texts)


def test_the_card_is_strict_json_with_labels_scores_and_versions(version):
    card = json.loads((version / CARD_FILE).read_bytes(), parse_constant=pytest.fail)
    assert (card["format_version"], card["labels"]) == (1, LABELS)
    assert card["scores"] == {"accuracy": 0.5, "loss": None}
    assert card["versions"]["tensorflow"] == tf.__version__


@pytest.mark.parametrize(("card", "message"), [('{"format_version": 2}', "Upgrade"), ("[", "damaged")])
def test_a_card_that_cannot_be_read_still_lets_the_model_answer(version, tmp_path, card, message):
    copy = shutil.copytree(version, tmp_path / "1")
    (copy / CARD_FILE).write_text(card)
    with ExportedModel(copy) as loaded:
        assert loaded.predict(["hi"])["emoji"][0] in LABELS
        with pytest.raises(UserError, match=message):
            _ = loaded.labels


@pytest.mark.parametrize("name", ["saved_model.pb", "variables/variables.data-00000-of-00001"])
def test_a_version_that_is_cut_off_is_refused(version, tmp_path, name):
    file = shutil.copytree(version, tmp_path / "1") / name
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(UserError, match="not a SavedModel that can be loaded"):
        ExportedModel(tmp_path)


def test_warm_up_covers_every_signature(version):
    requests = {(name, len(inputs["text"])) for name, inputs in read_warmup(version)}
    signatures = ("serving_default", "labels", "embed", "probabilities")
    assert requests == {(name, n) for name in signatures for n in (1, 32)}


def test_warm_up_has_tensorflow_servings_field_numbers(tmp_path):
    def field(number, payload):
        return struct.pack("BB", number << 3 | 2, len(payload)) + payload

    text = np.array([b"hi"], object)
    write_warmup(tmp_path, [("embed", {"text": text})])
    entry = field(1, b"text") + field(2, tf.make_tensor_proto(text).SerializeToString())
    request = field(1, field(3, b"embed")) + field(2, entry)
    records = list(tf.data.TFRecordDataset(str(tmp_path / WARMUP_FILE)).as_numpy_iterator())
    assert records == [field(6, field(1, request))]


def test_warm_up_may_be_absent_but_not_cut_off_or_endless(tmp_path):
    assert list(read_warmup(tmp_path)) == []
    write_warmup(tmp_path, [("", {"x": np.float32([1, 2])})] * 1001)
    assert next(read_warmup(tmp_path))[0] == "serving_default"
    with pytest.raises(UserError, match="more than 1000"):
        list(read_warmup(tmp_path))
    file = tmp_path / WARMUP_FILE
    file.write_bytes(file.read_bytes()[:20])
    with pytest.raises(UserError, match="not a whole TFRecord"):
        list(read_warmup(tmp_path))


@pytest.mark.parametrize(("labels", "is_warned"), [(LABELS[1:], False), (["billing", "bug"], True)])
def test_replacing_a_model_of_other_labels_gets_a_warning(
    model, version, tmp_path, caplog, labels, is_warned
):
    shutil.copytree(version, tmp_path / "1")
    (tmp_path / "1" / CARD_FILE).write_text(json.dumps({"format_version": 1, "labels": labels}))
    export(model, str(tmp_path), {}, SENTENCES)
    assert ("a model with other labels" in caplog.text) == is_warned
