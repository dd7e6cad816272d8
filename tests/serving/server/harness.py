"""A tiny SavedModel with a signature for each thing that a server must handle, and a server to run it in."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

MODEL = "/v1/models/emojify"
PREDICT = f"{MODEL}:predict"
# A sentence of n bytes gets LABELS[n % 5].
LABELS = ["❤️", "⚾", "😄", "<b>bold</b>", "=1+1"]


def save_tiny_model(folder, stamp=1):
    import tensorflow as tf

    module = tf.Module()
    module.stamp = tf.Variable(stamp)
    strings = tf.TensorSpec([None], tf.string)

    def serving_default(text):
        ranks = (tf.strings.length(text)[:, None] + tf.range(5)) % 5
        top_emojis = tf.gather(LABELS, ranks)
        return {
            "emoji": top_emojis[:, 0],
            "emojified": text + " " + top_emojis[:, 0],
            "top_emojis": top_emojis,
            "top_scores": tf.ones_like(ranks, tf.float32) * [0.6, 0.2, 0.1, 0.06, 0.04],
        }

    def embed(text):
        return {"embedding": tf.cast(tf.strings.length(text), tf.float32)[:, None] * [1.0, -1.0]}

    def stamped(text):
        return {"stamp": tf.fill(tf.shape(text), module.stamp)}

    def number(text):
        return {"number": tf.strings.to_number(text)}

    def gate(entered, pipe):
        """Opening a named pipe waits for its reader, so a test can hold the model for as long as it likes."""
        with tf.control_dependencies([tf.io.write_file(entered, "")]):
            opened = tf.io.write_file(pipe, "")
        with tf.control_dependencies([opened]):
            return {"passed": tf.strings.substr(pipe, 0, 0)}

    def scale(pair, times):
        return {"scaled": pair * tf.cast(times, tf.float32)[:, None], "times": times}

    specs = {
        **{function: [strings] for function in (serving_default, embed, stamped, number)},
        gate: [tf.TensorSpec([], tf.string)] * 2,
        scale: [tf.TensorSpec([None, 2], tf.float32), tf.TensorSpec([None], tf.int64)],
    }
    signatures = {
        function.__name__: tf.function(function, autograph=False).get_concrete_function(*spec)
        for function, spec in specs.items()
    }
    tf.saved_model.save(module, str(folder), signatures)
    return folder


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return result


class Server:
    """`python -m serving` as a real process, on a free port."""

    def __init__(self, base_path, scratch, *flags, port=0, max_files=None):
        self._scratch = scratch
        self._readers = []
        self._log_path = scratch / "server.log"
        command = [sys.executable, "-m", "serving", "--model_base_path", base_path, f"--rest_api_port={port}"]
        if max_files:
            command = ["sh", "-c", f'ulimit -n {max_files} && exec "$@"', "sh", *command]
        environment = {name: value for name, value in os.environ.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen([*command, *flags], stdout=log, stderr=log, env=environment)

    def __enter__(self):
        def address():
            assert self.process.poll() is None, self.log()
            return re.search(r"(http://127\.0\.0\.1:(\d+))/", self.log())

        try:
            self.url, self.port = eventually(address, seconds=120).groups()
        except BaseException:
            self.process.kill()
            raise
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.process.kill()
        self.process.wait()
        for reader in self._readers:
            os.close(reader)

    def log(self):
        return self._log_path.read_text()

    def predict(self, **body):
        return self.http.post(PREDICT, content=json.dumps(body))

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", int(self.port), timeout=60)

    def begin(self, **body):
        """Send a request, and leave its reply for `finish`."""
        connection = self.connect()
        connection.request("POST", PREDICT, json.dumps(body))
        return connection

    def metric(self, name, label=""):
        lines = self.http.get("/monitoring/prometheus/metrics").text.splitlines()
        return next(
            float(line.split()[-1]) for line in lines if line.startswith(name + "{") and label in line
        )

    @contextmanager
    def model_held(self, large=False):
        """Keep the thread of the small or the large requests busy with one, whose connection is yielded."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        entered, pipe = folder / "entered", folder / "pipe"
        os.mkfifo(pipe)
        inputs = {"entered": str(entered), "pipe": str(pipe)}
        connection = self.begin(signature_name="gate", inputs=inputs, padding=" " * 20_000 * large)
        try:
            eventually(entered.exists)
            yield connection
        finally:
            self._readers.append(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK))


def finish(connection):
    response = connection.getresponse()
    reply = json.loads(response.read())
    connection.close()
    return response.status, reply
