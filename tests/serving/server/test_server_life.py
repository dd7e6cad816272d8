"""Swaps and stopping, against real servers of their own."""

import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest

from preprocessing.errors import UserError
from serving.server.options import Options
from serving.server.process import _bind
from tests.serving.server.harness import MODEL, Server, eventually, finish, save_tiny_model


def test_no_request_fails_across_a_new_version_a_broken_one_a_rollback_and_sigterm(tiny_export, tmp_path):
    base = shutil.copytree(tiny_export, tmp_path / "models")
    second = save_tiny_model(tmp_path / "second", stamp=2)
    done = threading.Event()

    def states():
        return {row["version"]: row["state"] for row in server.http.get(MODEL).json()["model_version_status"]}

    def keep_asking():
        replies = []
        while not done.wait(0.005):
            replies.append(finish(server.begin(signature_name="stamped", instances=["hi"])))
        return replies

    with Server(base, tmp_path) as server, ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            second.rename(base / "2")
            eventually(lambda: states() == {"2": "AVAILABLE", "1": "END"})
            (base / "3").mkdir()
            eventually(lambda: states() == {"3": "END", "2": "AVAILABLE", "1": "END"})
            (broken,) = server.http.get(f"{MODEL}/versions/3").json()["model_version_status"]
            assert "no saved_model.pb" in broken["status"]["error_message"]
            base.rename(tmp_path / "unmounted")
            eventually(lambda: "Serving goes on unchanged" in server.log())
            shutil.rmtree(tmp_path / "unmounted/2")
            (tmp_path / "unmounted").rename(base)
            eventually(lambda: states() == {"3": "END", "2": "END", "1": "AVAILABLE"})
        finally:
            done.set()
        for caller in callers:
            assert {status for status, _ in caller.result()} == {200}
            stamps = [stamp for stamp, _ in groupby(reply["predictions"][0] for _, reply in caller.result())]
            assert stamps in ([1, 2, 1], [2, 1], [1, 2], [2])

        (base / "1").rename(tmp_path / "retired")
        eventually(lambda: states() == {"3": "END", "2": "END", "1": "END"})
        assert server.predict(instances=["only a broken version is left"]).status_code == 404
        (tmp_path / "retired").rename(base / "1")
        eventually(lambda: states()["1"] == "AVAILABLE")

        with server.model_held() as running:
            waiting = server.begin(signature_name="stamped", instances=["hi"])
            eventually(lambda: server.metric("emojify_waiting_rows") == 1)
            server.process.terminate()
            eventually(lambda: not accepts_connections(server))
        assert finish(running)[0] == 200
        assert finish(waiting) == (200, {"predictions": [1]})
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log()


def accepts_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(server.port))) == 0


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"port {port}.*--rest_api_port"):
            _bind(Options(rest_api_port=port))
