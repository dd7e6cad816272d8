"""Each kind of classifier as an ONNX file, against the signatures of its SavedModel."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pandas as pd
import pytest
import tensorflow as tf

from emojify_lite import Model, ModelError
from preprocessing.errors import UserError
from serving.export import light
from serving.export.decision import Decision
from serving.export.exporting import ExportMismatchError, export
from serving.export.signatures import trace_signatures
from serving.saved_model import text_tensor
from tests.serving.lite.models import DIM, LABELS, NGRAMS, random_classifier
from tests.serving.lite.texts import SENTENCES
from tests.trainer.encoders.tiny import make_tiny_encoder
from trainer.classifier.layers.bag import BagLogits
from trainer.classifier.layers.encoder import EncoderLogits
from trainer.classifier.layers.lstm import LstmLogits
from trainer.classifier.layers.ngrams import NgramLogits
from trainer.classifier.layers.pooling import PooledLogits
from trainer.encoders.sentence_encoder import SentenceEncoder
from trainer.encoders.source import find_encoder

COLUMNS = len(LABELS)


def several_labels(_):
    heads = {
        "lstm": LstmLogits("hybrid", DIM, COLUMNS, 4, 0.3),
        "pooled": PooledLogits(DIM, COLUMNS, doubts=True),
        "ngrams": NgramLogits(NGRAMS, COLUMNS, 2, 5),
    }
    decision = Decision(label_thresholds=[0.3] * COLUMNS, needs_a_label=False, separator=" & ")
    return random_classifier(heads, decision, cut_chinese=True)


def classic(_):
    heads = {"lstm": LstmLogits("classic", DIM, COLUMNS, 4, 0.3)}
    return random_classifier(heads, Decision(threshold=0.2), "classic")


def quantised_suggester(_):
    heads = {"bag": BagLogits(NGRAMS, DIM, COLUMNS + 2, 2, 5)}
    model = random_classifier(heads, Decision(least_total=0.5), columns=COLUMNS + 2)
    model.quantize_tables()
    return model


def quantised_encoder(folder):
    encoder = SentenceEncoder.load(find_encoder(str(make_tiny_encoder(folder))))
    model = random_classifier({"encoder": EncoderLogits(encoder, COLUMNS)}, Decision(threshold=0.2))
    model.quantize_tables()
    return model


def written(model, path):
    light.write_light(model, path, {"labels": LABELS, "decision": vars(model.decision)})
    return path


@pytest.mark.parametrize("make", [several_labels, classic, quantised_suggester, quantised_encoder])
def test_every_signature_answers_as_the_saved_models(make, tmp_path):
    model = make(tmp_path)
    file = written(model, tmp_path / "model.onnx")
    onnx.checker.check_model(file, full_check=True)
    stored = onnx.load(file)
    assert [each.domain for each in stored.opset_import] == [""]
    constants = {each.name: each.dims for each in stored.graph.initializer}
    assert [COLUMNS, COLUMNS] not in constants.values()
    assert not any(node.op_type == "Shape" and node.input[0] in constants for node in stored.graph.node)
    loaded = Model(file)
    for name, signature in trace_signatures(model).items():
        wanted = signature(tf.constant(text_tensor(SENTENCES)))
        together, alone = (
            loaded.predict(SENTENCES, name),
            [loaded.predict([each], name) for each in SENTENCES],
        )
        assert together.keys() == wanted.keys()
        for output, tensor in wanted.items():
            assert loaded.predict([], name)[output].shape == (0, *tensor.shape[1:])
            for found in (together[output], np.concatenate([row[output] for row in alone])):
                if tensor.dtype == tf.string:
                    assert found.tolist() == np.vectorize(bytes.decode, "O")(tensor.numpy()).tolist()
                else:
                    np.testing.assert_allclose(found, tensor, atol=1e-5, strict=True)
    labels = loaded.predict(SENTENCES, "labels")["label"]
    assert "" in labels and any(labels)
    assert any(" & " in label for label in labels) == (make is several_labels)


def pooled():
    return random_classifier({"pooled": PooledLogits(DIM, COLUMNS)}, Decision())


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return written(pooled(), tmp_path_factory.mktemp("light") / "model.onnx")


def test_quantised_tables_stay_in_8_bits(tmp_path):
    model = pooled()
    model.quantize_tables()
    weights = onnx.load(written(model, tmp_path / "model.onnx")).graph.initializer
    shape = list(model.embedding.embeddings.shape)
    assert [each.data_type for each in weights if each.dims == shape] == [onnx.TensorProto.INT8]


def test_threads_and_large_batches_keep_each_row_its_answer(file):
    model = Model(file)
    wanted = np.tile(model.predict(SENTENCES, "embed")["embedding"], (30, 1))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: model.predict(iter(SENTENCES * 30), "embed"), range(4)):
            np.testing.assert_allclose(found["embedding"], wanted, atol=1e-6)


def test_a_wrong_question_is_named(file):
    model = Model(file)
    with pytest.raises(TypeError, match="one string"):
        model.predict("hi")
    with pytest.raises(ModelError, match="column"):
        model.predict(pd.DataFrame({"text": ["hi"]}))
    with pytest.raises(ModelError, match="Row 1"):
        model.predict(["hi", None])
    with pytest.raises(ModelError, match="It has embed, labels, probabilities, serving_default"):
        model.predict(["hi"], "classify")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": None}, "not one of Emojify's"),
        ({"format_version": "2"}, "has format 2.*Upgrade"),
        ({"inputs": '{"token_ids": {"kind": "pixels"}}'}, "'pixels'. Upgrade"),
        ({"inputs": "{}"}, "damaged"),
        ({"tokenizer": "{"}, "damaged"),
        ({"card": None}, "damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused(file, tmp_path, changes, message):
    graph = onnx.load(file)
    stored = {each.key: each.value for each in graph.metadata_props}
    stored |= {f"emojify.{key}": value for key, value in changes.items()}
    onnx.helper.set_model_props(graph, {key: value for key, value in stored.items() if value})
    onnx.save(graph, tmp_path / "changed.onnx")
    with pytest.raises(ModelError, match=message):
        Model(tmp_path / "changed.onnx")


def test_a_missing_or_cut_file_is_refused(file, tmp_path):
    with pytest.raises(ModelError, match="is a folder"):
        Model(tmp_path)
    with pytest.raises(ModelError, match="There is no file"):
        Model(tmp_path / "cut.onnx")
    (tmp_path / "cut.onnx").write_bytes(file.read_bytes()[:-500])
    with pytest.raises(ModelError, match="not a whole ONNX file"):
        Model(tmp_path / "cut.onnx")


def test_a_file_that_answers_otherwise_adds_no_version(tmp_path, monkeypatch):
    model = pooled()
    rules = model.light_rules
    rules["tokenizer"]["words"].reverse()
    monkeypatch.setattr(type(model), "light_rules", rules)
    with pytest.raises(ExportMismatchError, match="ONNX file"):
        export(model, str(tmp_path), {}, SENTENCES, light=True)
    assert not list(tmp_path.iterdir())


def test_a_model_too_large_for_one_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(light, "_MOST_BYTES", 100)
    with pytest.raises(UserError, match="quantize"):
        written(pooled(), tmp_path / "model.onnx")
