"""The client against a scripted server on loopback. tests/serving/server has it against the real one."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

import pytest

from preprocessing.errors import UserError
from serving.client import Client, LabelPrediction, ServerError


class Scripted(BaseHTTPRequestHandler):
    """Plays the server's `script` of faults, and then answers properly."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["instances"]
        self.server.requests.append((self.path, texts))
        rows = [{"emoji": "⚾", "emojified": text, "top_emojis": ["⚾"], "top_scores": [1]} for text in texts]
        step = self.server.script.pop(0) if self.server.script else (200, json.dumps({"predictions": rows}))
        if step == "stall":
            self.rfile.read()  # Until the client gives up.
        elif step != "hang up":
            self.send_response(step[0])
            self.end_headers()
            self.wfile.write(step[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.script, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", (seconds := []).append)
    return seconds


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("", "/v1/models/emojify:predict"),
        ("/v1/models/", "/v1/models/emojify:predict"),
        ("/behind/proxy/", "/behind/proxy/v1/models/emojify:predict"),
        ("/v1/models/moods", "/v1/models/moods:predict"),
        ("/v1/models/moods/versions/2:predict", "/v1/models/moods/versions/2:predict"),
    ],
)
def test_the_url_may_be_the_server_or_a_model(stub, given, asked):
    with Client(stub.url + given) as client:
        client.predict(["hi"])
    assert stub.requests == [(asked, ["hi"])]


@pytest.mark.parametrize("url", ["", "ftp://localhost", "http://localhost:port"])
def test_what_is_no_url_is_refused(url):
    with pytest.raises(UserError, match="must be a URL"):
        Client(url)


def test_an_endless_stream_goes_in_chunks_and_in_order(stub):
    with Client(stub.url, chunk_size=3) as client:
        first = islice(client.stream(map(str, count())), 5)
        assert [row.emojified for row in first] == list("01234")
    assert [texts for _, texts in stub.requests] == [list("012"), list("345")]


def test_long_sentences_make_smaller_chunks(stub):
    with Client(stub.url) as client:
        assert len(client.predict(["x" * 200_000] * 3 + ["x" * 900_000, "x"])) == 5
    assert [len(texts) for _, texts in stub.requests] == [2, 1, 1, 1]


def test_passing_faults_are_retried_after_growing_pauses(stub, pauses):
    stub.script = [(503, '{"error": "busy"}'), "hang up", (502, "<html>")]
    with Client(stub.url) as client:
        assert client.predict(["hi"])[0].emojified == "hi"
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


def test_time_outs_and_retries_are_bounded_and_no_password_is_shown(stub, pauses):
    stub.script = ["stall"] * 5
    url = stub.url.replace("//", "//me:secret@")
    with (
        Client(url, timeout=0.1, retries=2) as client,
        pytest.raises(ServerError, match="timed out") as error,
    ):
        client.predict(["hi"])
    assert len(pauses) == 2
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((400, '{"error": "too many rows"}'), "400: too many rows"),
        ((404, "<html>"), "404: Not Found"),
        ((200, "<html>"), "a prediction for each"),
        ((200, '{"predictions": []}'), "a prediction for each"),
        ((200, '{"predictions": [0.5]}'), "not an Emojify export"),
    ],
)
def test_a_lasting_fault_is_named_and_not_retried(stub, reply, message):
    stub.script = [reply]
    with Client(stub.url) as client, pytest.raises(ServerError, match=message):
        client.predict(["hi"])
    assert len(stub.requests) == 1


def test_labels_come_from_their_signature(stub):
    row = {"label": "a|b", "score": 0.9, "top_labels": ["a", "b"], "top_scores": [0.9, 0.8]}
    stub.script = [(200, json.dumps({"predictions": [row]}))]
    with Client(stub.url) as client:
        assert client.labels(["hi"]) == [LabelPrediction("a|b", 0.9, ["a", "b"], [0.9, 0.8])]


def test_an_export_without_that_signature_is_asked_for_it_once(stub):
    stub.script = [
        (400, json.dumps({"error": 'Serving signature name: "labels" not found in signature def'}))
    ]
    with Client(stub.url, chunk_size=1) as client:
        assert client.labels(["a", "b"]) == [LabelPrediction("⚾", 1, ["⚾"], [1])] * 2
    assert [texts for _, texts in stub.requests] == [["a"], ["a"], ["b"]]


@pytest.mark.parametrize(("texts", "message"), [({"text": ["a"]}, "one column"), (["a", None], "Row 1")])
def test_what_is_no_column_of_texts_is_not_sent(stub, texts, message):
    with Client(stub.url) as client, pytest.raises(UserError, match=message):
        client.predict(texts)
    assert not stub.requests


def test_it_imports_no_tensorflow():
    script = "import sys, serving.client; print('tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
