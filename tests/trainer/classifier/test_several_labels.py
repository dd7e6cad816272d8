"""A table with several labels to a row, from training to a server."""

import csv
import itertools
from dataclasses import replace

import pytest

from tests.serving.server.harness import Server
from tests.serving.stock_server import unservable
from tests.trainer.classifier.conftest import TOPICS
from trainer import EvaluateConfig, TextClassifier, evaluate
from trainer.stages.classify import classify

TOPIC_OF = {word: label for label, words in TOPICS.items() for word in words}
WRONG_ROW = 7


@pytest.fixture(scope="module")
def job(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    pairs = itertools.permutations(TOPIC_OF, 2)
    rows = [(" ".join(pair), "+".join(sorted({TOPIC_OF[word] for word in pair}))) for pair in pairs]
    rows[WRONG_ROW - 1] = ("=pizza soup", "⚾")
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    places = {"train": folder / "table.csv", "job_dir": folder / "job", "export_dir": folder / "export"}
    config = replace(config, **places, valid=None, multi_label=True, label_separator="+")
    return config, classify(config)


def test_a_server_gives_every_label_and_the_best_as_the_emoji(job, tmp_path):
    config, result = job
    assert result.metrics["validation"]["micro_f1"] > 0.95
    assert not unservable(result.export_path)
    texts = ["soup inning", "kiss dear"]
    with Server(config.export_dir, tmp_path) as server:
        several, one = server.predict(signature_name="labels", inputs=texts).json()["outputs"]["label"]
        best = server.predict(inputs=texts).json()["outputs"]["emoji"]
    assert (set(several.split("+")), one) == ({"🍴", "⚾"}, "❤️")
    assert best == [several.split("+")[0], one]


def test_evaluate_takes_the_separator_from_the_export(job):
    config, _ = job
    report = evaluate(EvaluateConfig(export_dir=config.export_dir, test=config.train))
    assert min(report["micro_f1"], report["macro_f1"]) > 0.95


def test_the_wrong_label_heads_the_predictions(job):
    _, result = job
    with (result.job_dir / "predictions.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["row", "text", "label", "answer", "score", "label_score"]
    assert rows[0][:4] == [str(WRONG_ROW), "'=pizza soup", "⚾", "🍴"]  # No spreadsheet will run it.
    assert sorted(int(row[0]) for row in rows) == list(range(1, 133))
    assert [float(row[-1]) for row in rows] == sorted(float(row[-1]) for row in rows)


def test_the_job_opens_as_an_estimator(job):
    model = TextClassifier.from_job(job[1].job_dir)
    assert model.classes_[model.predict(["soup inning"])[0] == 1].tolist() == sorted(["🍴", "⚾"])
    assert (model.multi_label, model.predictions_["row"][0]) == (True, WRONG_ROW)
