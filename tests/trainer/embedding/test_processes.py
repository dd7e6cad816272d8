import json
import os
import re
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack

import pytest

from preprocessing.files.addresses import read_bytes
from preprocessing.vectors import read_vectors
from trainer import GloveConfig, embed

LONG = ("--epochs", 60, "--job-dir", "job")


def await_an_epoch(process):
    assert any(", epoch " in line for line in process.stderr), "It ended before any epoch."


def resumed_after(log):
    return int(re.search(r"Resuming after epoch (\d+)", log)[1])


@pytest.mark.slow
def test_a_run_survives_each_signal_with_the_bytes_of_an_unbroken_one(start, corpus, tmp_path):
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        # A shell's background job ignores SIGINT, and its children would too.
        process = start(*LONG, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        await_an_epoch(process)
        process.send_signal(stop)
        _, log = process.communicate(timeout=120)
        assert process.returncode in (-stop, 128 + stop)
        assert "Traceback" not in log
    printed, log = start(*LONG).communicate(timeout=120)
    assert resumed_after(log) >= 9
    assert "Wrote 200 words" in printed
    embed(GloveConfig(corpus=corpus, dim=8, epochs=60, job_dir=str(tmp_path / "unbroken")))
    assert (tmp_path / "job/vectors.bin").read_bytes() == (tmp_path / "unbroken/vectors.bin").read_bytes()


@pytest.mark.slow
def test_a_second_process_on_a_job_is_refused(start):
    await_an_epoch(first := start(*LONG))
    first.send_signal(signal.SIGSTOP)
    second = start(*LONG)
    assert "Another process is using job" in second.communicate(timeout=120)[1]
    assert second.returncode == 2


def test_the_command_reads_beside_its_start_up_and_writes_what_python_does(start, corpus, tmp_path):
    process = start("--epochs", 2, "--threads", 2, "--job-dir", "job")
    log = process.communicate(timeout=120)[1]
    assert (process.returncode, log.count(" tokens; "), log.count(" co-occurrence entries")) == (0, 1, 1)
    embed(GloveConfig(corpus=corpus, dim=8, epochs=2, job_dir=str(tmp_path / "python")))
    assert (tmp_path / "job/vectors.bin").read_bytes() == (tmp_path / "python/vectors.bin").read_bytes()


def test_all_that_comes_before_training_needs_no_tensorflow(corpus, tmp_path):
    script = f"""
import pathlib, sys
from trainer.stages import embed as stage
from trainer import GloveConfig, SkipGramConfig
corpus = stage.Corpus([{str(corpus)!r}], pathlib.Path("job"), stage.Resources.of())
for config in GloveConfig(phrases=True), SkipGramConfig(subwords="3-6"):
    stage.prepare(corpus, config, None, stage.CheckpointStore())
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert list(tmp_path.glob("job/spill/cells-*/bounds.npy"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--corpus", "absent.txt"], "absent.txt does not exist"),
        (["--corpus", "x", "--negatives", "3"], "--negatives does not apply to --model glove"),
        (["--corpus", "x", "--subwords", "6-3"], "--subwords must be the least and the greatest length"),
        (["--corpus", "x", "--model", "glove", "--subwords", "3-6"], "--subwords does not apply"),
        (["--corpus", "x", "--memory", "lots"], "--memory must be a size"),
        (["--corpus", "x", "--dim", "0"], "--dim must be at least 1"),
        ([], "--corpus is missing"),
    ],
)
def test_a_mistake_gets_one_line(emojify, tmp_path, flags, message):
    [line] = emojify("embed", *flags, status=2).stderr.splitlines()
    assert message in line
    assert not list(tmp_path.glob("jobs/*"))


@pytest.fixture
def start_workers(start, tmp_path):
    def started(*flags, kinds=("worker", "worker")):
        cluster, tasks = defaultdict(list), []
        with ExitStack() as stack:
            for kind in kinds:
                port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                tasks.append({"type": kind, "index": len(cluster[kind])})
                cluster[kind].append(f"127.0.0.1:{port}")
        environment = os.environ | {"EMOJIFY_CACHE_DIR": str(tmp_path / "cache")}
        configs = (json.dumps({"cluster": cluster, "task": task}) for task in tasks)
        return [start(*flags, "--threads", 1, env=environment | {"TF_CONFIG": each}) for each in configs]

    return started


@pytest.mark.slow
def test_two_workers_stop_together_and_resume(start_workers, separates_topics, tmp_path):
    flags = ("--model", "skipgram", "--subsample", 0, "--epochs", 40, "--job-dir", "job")
    chief, worker = start_workers(*flags)
    await_an_epoch(chief)
    worker.kill()
    assert "Another worker has stopped" in chief.communicate(timeout=200)[1]
    assert chief.returncode == 2

    (printed, log), (workers_printed, workers_log) = (
        each.communicate(timeout=200) for each in start_workers(*flags)
    )
    assert resumed_after(log) == resumed_after(workers_log) >= 2
    assert "epoch 2/40" not in log
    assert ("Wrote 200 words" in printed, workers_printed) == (True, "")
    assert separates_topics(read_vectors(tmp_path / "job/vectors.bin"))
    assert not list(tmp_path.glob("cache/workers/*"))


@pytest.mark.slow
def test_a_master_a_worker_and_a_ps_all_end_well_with_one_remote_output(start_workers, s3_bucket):
    output = f"{s3_bucket}/vectors.vec"
    tasks = start_workers("--epochs", 2, "--output", output, kinds=("master", "worker", "ps"))
    printed, logs = zip(*(task.communicate(timeout=200) for task in tasks), strict=True)
    assert [task.returncode for task in tasks] == [0, 0, 0], logs
    assert ["Wrote 200 words" in each for each in printed] == [True, False, False]
    assert "epoch 2/2" in logs[1]
    assert read_bytes(output).startswith(b"200 8\n")
