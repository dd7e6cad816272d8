"""Vectors with phrases, and vectors with subwords."""

import json
from dataclasses import replace

import numpy as np
import pytest

from emojify_lite import Model
from preprocessing.tables import LabelledTexts
from preprocessing.vectors import WordVectors, write_vectors
from preprocessing.vectors.subwords import Ngrams, SubwordVectors
from serving.saved_model import ExportedModel
from tests.serving.stock_server import unservable
from trainer import HybridConfig, classify
from trainer.classifier.data import prepare
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.classifier.release import shrunk
from trainer.job import Job
from trainer.models.stored import load_classifier

FILLERS = [f"filler{rank}" for rank in range(1100)]
# Only the phrases tell the labels apart, and no training row has the last two.
PHRASES = {"Hot_Dog": "food", "home run": "sport", "ice_cream_cone": "food", "slam_dunk": "sport"}
ROWS = [f"{word} {phrase}" for phrase in ("hot dog", "home run") for word in FILLERS[:8]]
TABLE = LabelledTexts(ROWS, ["food"] * 8 + ["sport"] * 8)


def vectors_of(words):
    matrix = np.random.default_rng(0).normal(0, 0.1, (len(words), 4))
    matrix[:, 0] += [{"food": 3, "sport": -3}.get(PHRASES.get(word), 0) for word in words]
    return WordVectors(words, matrix)


INPUTS = Inputs({"train": TABLE}, vectors_of([*FILLERS, "dog", "cone", *PHRASES]))


def test_both_runtimes_answer_by_phrases_that_training_never_had(tmp_path):
    paths = {name: str(tmp_path / name) for name in ("job_dir", "export_dir", "onnx")}
    config = HybridConfig(heads="pooled", **paths)
    result, asked = classify(config, INPUTS), ["Ice cream cone", "a slam dunk", "dunk slam", ""]
    assert not unservable(result.export_path)
    light, stored = Model(result.onnx), load_classifier(result.job_dir)
    assert light.card["vocabulary"]["joins_phrases"]
    assert light.predict(asked, "labels")["label"][:2].tolist() == ["food", "sport"]
    with ExportedModel(result.export_path) as exported:
        wanted = exported.predict(asked, "probabilities")["probabilities"]
    np.testing.assert_allclose(light.predict(asked, "probabilities")["probabilities"], wanted, atol=1e-5)
    np.testing.assert_allclose(stored(asked), wanted, atol=1e-5)

    small = shrunk(stored, replace(config, export_vocab=0), ROWS)
    assert small.encoder.words[1000:] == ["dog", "hot_dog", "home_run"]
    np.testing.assert_allclose(small(ROWS), stored(ROWS), atol=1e-6)


def test_a_phrase_counts_as_one_known_token(caplog):
    data = prepare(INPUTS, HybridConfig(max_length=2))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert data.vocabulary(data.used_rows)[0][1000:] == ["dog", "hot_dog", "home_run"]
    assert data.train.tokens[0] == b"filler0 hot dog"


def test_stray_underscores_change_nothing():
    vectors = vectors_of(["_", "__", "a_", "formula_1", ". . .", "dog"])
    data = prepare(replace(INPUTS, vectors=vectors), HybridConfig())
    assert (data.join_phrases, data.vectors.words) == (False, ["_", "__", "a_", "formula_1", "dog"])


def test_a_job_from_before_phrases_goes_on_without_them(tmp_path):
    job, config = Job(tmp_path, "classify"), HybridConfig()
    job.begin(config, {})
    assert job.continuing(config) == config
    record = json.loads((tmp_path / "config.json").read_text())
    del record["classify"]["settings"]["finds_phrases"]
    (tmp_path / "config.json").write_text(json.dumps(record))
    job.begin(job.continuing(config), {})
    data = prepare(INPUTS, job.continuing(config))
    assert not data.join_phrases
    assert "home_run" not in data.vectors


@pytest.mark.parametrize(
    ("settings", "whole", "composed"),
    [
        ({}, ["pizza", "game"], ["pizzza", "weather", "innning"]),
        ({"max_vocab": 1}, ["pizza"], ["pizzza", "game", "weather", "innning"]),
        ({"tokenizer": "whitespace"}, ["Pizza", "game"], ["pizza", "Pizzza", "weather", "innning"]),
    ],
)
def test_only_words_that_teach_are_composed(settings, whole, composed, tmp_path):
    buckets = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    source = SubwordVectors(["Pizza", "game"], np.eye(2, 4), Ngrams(4, 5, 50), buckets)
    # A word too short for any n-gram, one too long to be a token, and one that the byte limit cuts in half.
    texts = ["pizza Pizzza a", f"game {'x' * 1993} éé"]
    tables = {"train": LabelledTexts(texts, ["food", "sport"])}
    tables |= {name: LabelledTexts([name], ["food"]) for name in ("valid", "test")}
    config = HybridConfig(vectors=str(tmp_path / "model.fasttext.bin"), **settings)
    write_vectors(source, config.vectors)
    for given in (source, read_inputs(config, tables).vectors):
        inputs = Inputs(tables, given, out_of_scope=["weather"], unlabelled=["innning"])
        vectors = prepare(inputs, config).vectors
        assert vectors.words == whole + composed
        wanted = np.concatenate([source.matrix[: len(whole)], source.composed(composed)])
        np.testing.assert_allclose(vectors.matrix, wanted, atol=1e-5)
