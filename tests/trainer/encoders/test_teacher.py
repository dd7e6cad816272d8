"""A small model that learns from an encoder's labels."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from preprocessing.errors import UserError
from serving.saved_model import ExportedModel
from tests.serving.stock_server import graph_ops
from tests.trainer.encoders.tiny import TOPICS
from trainer import HybridConfig, TextClassifier
from trainer.classifier import fitting
from trainer.classifier.data import prepare
from trainer.classifier.inputs import read_inputs
from trainer.classifier.unlabelled import new_sentences
from trainer.cli.classify import show
from trainer.stages.classify import classify

UNLABELLED = [" ".join(each) for words in TOPICS.values() for each in itertools.product(words[4:], repeat=3)]
UNSEEN = {word: label for label, words in TOPICS.items() for word in words[4:]}


@pytest.fixture
def config(files, tiny, tmp_path):
    (tmp_path / "raw.txt").write_text("\n".join([*UNLABELLED, "Burger!"]))
    pd.DataFrame(UNSEEN.items(), columns=["text", "label"]).to_csv(tmp_path / "test.csv", index=False)
    paths = {"unlabelled": "raw.txt", "test": "test.csv", "job_dir": "job", "export_dir": "export"}
    paths = {name: str(tmp_path / path) for name, path in paths.items()}
    return HybridConfig(**files, **paths, teacher=tiny, heads="ngrams")


def test_the_student_learns_what_only_the_teacher_knew_and_holds_no_transformer(config, capsys):
    result = classify(config)
    models = result.metrics["comparison"]
    assert models["teacher"]["test"]["accuracy"] == models["student"]["test"]["accuracy"] == 1
    assert models["without_teacher"]["test"]["accuracy"] < 0.7
    assert result.metrics["training"]["teacher"]["sentences"] == len(UNLABELLED)  # Not the test's "burger".
    assert len(pd.read_csv(result.job_dir / "predictions.csv")) == result.metrics["validation"]["rows"] == 36
    with ExportedModel(result.export_path) as export:
        assert list(export.predict(list(UNSEEN), "labels")["label"]) == list(UNSEEN.values())
    assert not graph_ops(result.export_path) & {"Einsum", "Erf", "Erfc"}
    show(result)
    assert "Without a teacher" in capsys.readouterr().out

    pd.DataFrame({"text": UNLABELLED[:2], "label": "food"}).to_csv(config.test, index=False)
    with pytest.raises(UserError, match="`unlabelled` has changed"):
        classify(config)


def test_a_held_out_row_teaches_nothing_through_the_teacher(config, tmp_path):
    """One row has a fourth label. Its fold cannot know that, though some unlabelled rows are like it."""
    table = pd.read_csv(config.train)
    table.loc[len(table)] = ["zzzz qqqq", "odd"]
    table.to_csv(tmp_path / "train.csv", index=False)
    config = replace(config, train=str(tmp_path / "train.csv"))
    alike = ["zzzz qqqq " * count for count in (2, 3)] + ["qqqq zzzz " * count for count in (1, 2, 3)]
    fitted = fitting.fit(prepare(read_inputs(config, unlabelled=UNLABELLED + alike), config), config)
    [held_out] = [row for row in fitted.predictions if row.label == "odd"]
    assert held_out.label_score < 0.1
    assert fitted.model.labels[np.argmax(fitted.model(["qqqq"]))] == "odd"


def test_a_validation_tables_labels_change_none_of_the_teachers(config, tmp_path, monkeypatch):
    teachers, teacher = [], fitting.Teacher
    monkeypatch.setattr(fitting, "Teacher", lambda *given: teachers.append(teacher(*given)) or teachers[-1])
    config = replace(config, valid=config.test, test=None)
    data = prepare(read_inputs(config), config)
    assert fitting.validate(data, config)["accuracy"] == 1
    fitting.validate(replace(data, valid=replace(data.valid, targets=data.valid.targets[::-1])), config)
    first, second = (each.problem.splits.taught["all-rows"][each.added] for each in teachers)
    np.testing.assert_array_equal(first, second)


def test_the_estimator_teaches_several_labels_from_a_list_to_every_head(files, tiny):
    table = pd.read_csv(files["train"])
    labels = [[label, "fun"] if label == "sport" else [label] for label in table["label"]]
    settings = {"heads": "lstm,pooled,ngrams", "lstm_units": 4, "epochs": 1, "vectors": files["vectors"]}
    model = TextClassifier(teacher=tiny, unlabelled=UNLABELLED, **settings).fit(table["text"], labels)
    assert model.classes_[model.predict(["umpire glove"])[0] == 1].tolist() == ["fun", "sport"]


def test_sentences_that_a_table_has_are_left_out_however_they_are_typed():
    texts = ["Where's my CARD?", "ｗｈｅｒｅｓ my card", "new", "New!", "😭", "🍕", "..."]
    assert new_sentences(texts, ["where's  my card", "🍕"], labels=2, seed=0) == ["New!", "😭"]
    with pytest.raises(UserError, match="no sentence that the labelled tables lack"):
        new_sentences(["a"], ["A."], labels=2, seed=0)


@pytest.mark.parametrize("missing", ["teacher", "unlabelled"])
def test_a_teacher_and_unlabelled_text_go_together(config, missing):
    with pytest.raises(UserError, match="Give both, or neither"):
        classify(replace(config, **{missing: None}))
