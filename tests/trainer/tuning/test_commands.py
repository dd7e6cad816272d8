"""`tune` as real processes: alone, and as a chief with its workers on loopback."""

import json
import os
import shlex
import socket
import subprocess
import sys

import keras_tuner
import pytest

from preprocessing.errors import UserError
from preprocessing.flags import configure
from preprocessing.vectors import read_vectors
from trainer.configs.classify import ARCHITECTURES
from trainer.configs.embed import GloveConfig
from trainer.configs.tune import JudgeConfig
from trainer.stages.tune import tune_embed
from trainer.task import app
from trainer.tuning.cluster import SearchRole

PATIENCE = 300


@pytest.mark.slow
def test_the_winner_is_exported_and_the_printed_command_has_its_settings(emojify, files, tmp_path):
    # 0.3 is also the default, and typing it must fix it all the same.
    given = ["--train", files["train"], "--valid", files["valid"], "--epochs", 1, "--dropout", 0.3]
    printed = emojify(
        "tune", "classify", *given, "--lstm-units", 4, "--max-trials", 2, "--job-dir", "job"
    ).stdout
    assert (tmp_path / "saved_models/emojify/1/saved_model.pb").exists()
    findings = json.loads((tmp_path / "job/metrics.json").read_text())["tune-classify"]
    assert len(findings["trials"]) == 2
    assert not findings["best"].keys() & {"dropout", "lstm_units"}

    words = shlex.split(printed.splitlines()[-1].partition(" emojify ")[2])
    again = configure(ARCHITECTURES, "architecture", app.parse_args(words)[1].kwargs)
    trained = json.loads((tmp_path / "job/config.json").read_text())["classify"]["settings"]
    assert {"architecture": again.architecture, **again.result_settings()} == trained
    assert (words[0], again.train, again.epochs, again.job_dir) == ("classify", files["train"], 1, None)


def test_vectors_need_something_to_be_scored_on(emojify, files):
    refusal = emojify("tune", "embed", "--corpus", files["corpus"], status=2).stderr
    assert "Give --train, --pairs or --analogies" in refusal


def test_help_imports_neither_the_tuner_nor_tensorflow(emojify):
    imported = emojify("tune", "embed", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "trainer.cli.tune" in imported
    assert "keras" not in imported
    assert "tensorflow" not in imported


@pytest.mark.parametrize(
    ("port", "name", "message"), [("8000", "", "needs KERASTUNER_TUNER_ID"), ("http", "chief", "1 to 65535")]
)
def test_faulty_variables_are_named(monkeypatch, port, name, message):
    for variable, value in {"ORACLE_IP": "127.0.0.1", "ORACLE_PORT": port, "TUNER_ID": name}.items():
        monkeypatch.setenv(f"KERASTUNER_{variable}", value)
    with pytest.raises(UserError, match=message):
        SearchRole.from_environment()


@pytest.fixture
def start(files, tmp_path, monkeypatch):
    """Starts one process of a search, in a folder of its own as on a machine of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        monkeypatch.setenv("KERASTUNER_ORACLE_PORT", str(probe.getsockname()[1]))
    monkeypatch.setenv("KERASTUNER_ORACLE_IP", "127.0.0.1")
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    command = [sys.executable, "-m", "trainer.task", "tune", "embed", "--corpus", files["corpus"]]
    command += [
        "--pairs",
        files["pairs"],
        "--dim=8",
        "--epochs=2",
        "--threads=1",
        "--max-trials=6",
        "--job-dir=job",
    ]
    processes = []

    def start(name):
        (tmp_path / name).mkdir()
        options = {"env": os.environ | {"KERASTUNER_TUNER_ID": name}, "cwd": tmp_path / name, "text": True}
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_workers_share_a_search_and_the_chief_trains_its_winner(start, files, tmp_path, monkeypatch):
    chief = start("chief")
    assert any("Waiting for workers" in line for line in chief.stderr)
    monkeypatch.setenv("KERASTUNER_TUNER_ID", "stranger")
    with pytest.raises(UserError, match="The chief was given other data or settings"):
        tune_embed(GloveConfig(corpus=files["corpus"], dim=9), JudgeConfig(pairs=files["pairs"]))
    # As if both workers had died in their first trial. They get it again when they come back.
    oracle = keras_tuner.RandomSearch(lambda _: None, directory=str(tmp_path / "stranger")).oracle
    assert [oracle.create_trial(name).status for name in ("worker1", "worker2")] == ["RUNNING"] * 2

    workers = [start("worker1"), start("worker2")]
    logs = [process.communicate(timeout=PATIENCE)[1] for process in (*workers, chief)]
    assert [process.returncode for process in (*workers, chief)] == [0, 0, 0], logs
    assert "Trial 1:" in logs[0]
    assert "Trial 2:" in logs[1]
    assert [sum(log.count(f"Trial {number}:") for log in logs) for number in range(1, 8)] == [1] * 6 + [0]
    assert not list(tmp_path.glob("worker*/*"))

    job = tmp_path / "chief" / "job"
    trials = json.loads((job / "metrics.json").read_text())["tune-embed"]["trials"]
    assert [trial["number"] for trial in trials if trial["metrics"]] == [1, 2, 3, 4, 5, 6]
    assert len(list(job.glob("logs/tune-embed/trial-*/events.*"))) == 6
    assert read_vectors(job / "vectors.bin").dim == 8
