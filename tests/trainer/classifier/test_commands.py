"""`classify` and `evaluate` from end to end."""

import json
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from preprocessing.errors import UserError
from preprocessing.files.digests import digest
from preprocessing.tables import read_labelled
from preprocessing.vectors import WordVectors, write_vectors
from serving.card import read_card
from serving.saved_model import ExportedModel, text_tensor
from serving.versions import list_versions
from tests.serving.server.harness import Server, eventually
from tests.serving.stock_server import graph_ops, unservable
from tests.trainer.classifier.test_fitting import AWKWARD
from trainer.cli.classify import show
from trainer.configs.classify import ClassicConfig, EvaluateConfig, HybridConfig
from trainer.stages.classify import classify
from trainer.stages.evaluate import evaluate

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    """A job on the Chinese set. Its vectors are random, so the n-grams earn the score."""
    folder = tmp_path_factory.mktemp("chinese")
    words = ["我", "想", "吃", "面条", "棒球", "比赛", "开心", "难过", "pizza"]
    matrix = np.random.default_rng(0).normal(size=(len(words), 8))
    write_vectors(WordVectors(words, matrix), folder / "words.vec")
    config = HybridConfig(
        train=str(DATA / "chinese-train.csv"),
        test=str(DATA / "chinese-test.csv"),
        vectors=str(folder / "words.vec"),
        job_dir=str(folder / "job"),
        export_dir=str(folder / "my export"),
        heads="lstm,pooled,ngrams",
        epochs=1,
        lstm_units=8,
    )
    return config, classify(config)


def test_chinese_is_trained_exported_and_asked_over_rest(chinese, tmp_path):
    config, result = chinese
    test = read_labelled(config.test)
    assert "WordpieceTokenizeWithOffsets" in graph_ops(result.export_path)
    assert not unservable(result.export_path)
    with Server(config.export_dir, tmp_path) as server:
        answers = server.predict(inputs=test.texts).json()["outputs"]["emoji"]
        vectors = server.predict(signature_name="embed", instances=["面条", "面 条", "条面"]).json()
    accuracy = np.mean(np.array(answers) == test.labels)
    assert accuracy == result.metrics["test"]["accuracy"] > 0.6
    word, spaced, unknown = vectors["predictions"]
    assert np.allclose(word, spaced, atol=1e-6)
    assert not np.allclose(word, unknown, atol=1e-3)


def test_no_text_changes_or_fails_another_callers_answer_in_the_export(chinese):
    texts = text_tensor(["我想吃面条", *AWKWARD, "面" * 100_000])
    with ExportedModel(chinese[1].export_path) as model:
        for signature, output in (("serving_default", "top_scores"), ("embed", "embedding")):
            together = model.predict(texts, signature)[output]
            assert np.isfinite(together).all()
            alone = [model.predict([text], signature)[output][0] for text in texts]
            np.testing.assert_allclose(alone, together, atol=1e-5)


def test_the_card_has_scores_digests_and_settings_but_no_sentences_or_paths(chinese):
    config, result = chinese
    card = read_card(result.export_path)
    assert card["scores"]["test"]["macro_f1"] == result.metrics["test"]["macro_f1"]
    assert card["data_sha256"]["train"] == digest([config.train])
    assert (card["settings"]["architecture"], card["versions"]["tokenizer"]) == ("hybrid", 2)
    private = [config.train, config.export_dir, *read_labelled(config.train).texts]
    assert not any(text in json.dumps(card, ensure_ascii=False) for text in private)


def test_a_run_ends_with_scores_sentences_and_commands(chinese, capsys):
    config, result = chinese
    show(result)
    shown = capsys.readouterr().out
    assert f"{result.metrics['test']['accuracy']:.1%}" in shown
    assert all(sentence in shown for sentence in result.metrics["examples"])
    assert f"tensorboard --logdir {config.job_dir}/logs" in shown
    assert shlex.split(shown.splitlines()[-1])[4:8] == [
        *("--model_name", "my_export"),
        *("--model_base_path", config.export_dir),
    ]
    runs = {path.parent.name for path in Path(config.job_dir, "logs").rglob("events.*")}
    assert runs >= {"lstm-training", "lstm-held-out", "lstm-all-rows", "validation", "test"}


def test_a_finished_job_neither_trains_nor_exports_again(chinese):
    config, result = chinese
    written = {path: path.stat().st_mtime_ns for path in result.job_dir.rglob("*.*") if path.name != ".lock"}
    assert classify(config) == result
    assert list_versions(config.export_dir) == [1]
    assert written == {path: path.stat().st_mtime_ns for path in written}


@pytest.mark.parametrize("task", [{"type": "worker", "index": 0}, {"type": "evaluator", "index": 0}])
def test_only_the_chief_of_a_cluster_exports(config, task, tmp_path, monkeypatch):
    cluster = {"chief": ["localhost:1"], "worker": ["localhost:2"]}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
    result = classify(replace(config, job_dir=tmp_path / "job", export_dir=tmp_path / "export"))
    assert (result.export_path, list(tmp_path.iterdir())) == ("", [])


def test_a_changed_job_is_refused_with_what_differs(chinese):
    config, _ = chinese
    with pytest.raises(UserError, match=r"`dropout` was 0\.3 and is now 0\.1; the content of `train` has"):
        classify(replace(config, dropout=0.1, train=config.test))


def test_evaluate_scores_the_export_as_training_scored_the_model(chinese, emojify, tmp_path):
    config, result = chinese
    shown = emojify(
        "evaluate", "--test", config.test, "--job-dir", "job", env={"AIP_MODEL_DIR": config.export_dir}
    )
    report = json.loads((tmp_path / "job" / "metrics.json").read_bytes())["evaluate"]
    assert report["confusion"] == result.metrics["test"]["confusion"]
    assert report["loss"] == pytest.approx(result.metrics["test"]["loss"], rel=1e-4)
    assert f"{report['macro_f1']:.1%}" in shown.stdout


def test_evaluate_scores_vectors(emojify, tmp_path):
    (tmp_path / "vectors.txt").write_text("man 1 0 0\nking 1 0 1\nwoman 0 1 0\nqueen 0 1 1\ncar 1 1 -1\n")
    (tmp_path / "analogies.txt").write_text("man king woman queen\nman king woman car\nman king cat dog\n")
    (tmp_path / "pairs.txt").write_text("man king 9\nking queen 5\nman woman 1\n")
    flags = ["--vectors", "vectors.txt", "--analogies", "analogies.txt", "--pairs", "pairs.txt"]
    assert emojify("evaluate", *flags).stdout.splitlines() == [
        "analogies.txt: accuracy 0.5000 on 2 of 3 questions (66.7%)",
        "pairs.txt: spearman 1.0000 on 3 of 3 questions (100.0%)",
    ]
    assert "Give either" in emojify("evaluate", *flags, "--export-dir", "export", status=2).stderr


@pytest.mark.slow
def test_a_killed_job_goes_on_and_is_exported_smaller(settings, tmp_path, capsys):
    settings = settings | {"job_dir": str(tmp_path / "job"), "export_dir": str(tmp_path / "export")}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (settings | {"epochs": 10**6}).items()]
    command = [sys.executable, "-m", "trainer.task", "classify", "--architecture=classic", *flags]
    checkpoint = tmp_path / "job" / "checkpoints" / "classify" / "lstm-validated.npz"
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: checkpoint.exists() or process.poll() is not None, seconds=600)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert list_versions(tmp_path / "export") == []
    with np.load(checkpoint) as saved:
        done = int(saved["progress.0"])
    first_logs = set((tmp_path / "job").rglob("events.*"))

    result = classify(ClassicConfig(**settings | {"epochs": done + 2}, quantize=True, export_vocab=1000))
    for run in ("lstm-training", "lstm-held-out"):  # Equal tags put their curves on one chart.
        (resumed_log,) = set((tmp_path / "job").rglob(f"{run}/events.*")) - first_logs
        events = EventAccumulator(str(resumed_log)).Reload()
        for name in ("loss", "accuracy"):
            assert [event.step for event in events.Tensors(f"classifier/lstm/{name}")] == [done + 1, done + 2]
    assert not list((tmp_path / "job").rglob(".partial-*"))

    shrinking = result.metrics["shrinking"]
    assert result.metrics["export"]["bytes"] < shrinking["before"]["bytes"] - 2 * 32 * 1000
    assert shrinking["after"]["loss"] == pytest.approx(shrinking["before"]["loss"], abs=0.01)
    assert read_card(result.export_path)["vocabulary"]["words"] == 1001
    assert not unservable(result.export_path)
    show(result)
    assert "Calibration error" in capsys.readouterr().out.partition("Size")[2].partition("As exported")[0]


def test_a_model_of_joined_columns_warns_where_a_file_is_read_without_them(config, tmp_path, caplog):
    table = tmp_path / "tickets.csv"
    table.write_text("title,body,label\n" + "pizza,soup for lunch,food\ngame,bat and pitch,sport\n" * 3)
    places = {"train": table, "valid": None, "job_dir": tmp_path / "job", "export_dir": tmp_path / "export"}
    path = classify(replace(config, **places, heads="ngrams", text_column=("title", "body"))).export_path
    evaluate(EvaluateConfig(export_dir=path, test=table, text_column=("title", "body")))
    assert "joined" not in caplog.text
    evaluate(EvaluateConfig(export_dir=path, test=table))
    assert "trained on the columns 'title' and 'body' joined" in caplog.text
