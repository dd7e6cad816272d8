"""The protocol and its limits, against one real server."""

import gzip
import json

import pytest

from serving.client import Client, Prediction, ServerError
from tests.serving.server.harness import LABELS, MODEL, PREDICT, eventually, finish


def test_rows_give_an_object_for_each_sentence(server):
    reply = server.predict(instances=["hi", ""]).json()
    assert reply["predictions"][0] == {
        "emoji": "😄",
        "emojified": "hi 😄",
        "top_emojis": LABELS[2:] + LABELS[:2],
        "top_scores": [0.6, 0.2, 0.1, 0.06, 0.04],
    }
    assert reply["predictions"][1]["emojified"] == " ❤️"


@pytest.mark.parametrize(
    "path", [PREDICT, f"{MODEL}/versions/001:predict", "/V1/MODELS/emoji%66y/Versions/1:predict"]
)
def test_columns_give_a_list_for_each_output(server, path):
    response = server.http.post(path, content='{"inputs": {"text": ["a", "雨"]}}')
    assert response.headers["content-type"] == "application/json"
    assert response.json()["outputs"]["emojified"] == ["a ⚾", "雨 <b>bold</b>"]


def test_a_named_signature_takes_several_numeric_inputs(server):
    rows = [{"pair": [1, 0.5], "times": 3}, {"pair": [2, -1], "times": 2**40}]
    assert server.predict(signature_name="scale", instances=rows).json()["predictions"] == [
        {"scaled": [3, 1.5], "times": 3},
        {"scaled": pytest.approx([2**41, -(2**40)]), "times": 2**40},
    ]


def test_bytes_that_are_not_utf8_reach_the_model_and_leave_the_reply_valid(server):
    (row,) = server.predict(instances=[{"b64": "/w=="}]).json()["predictions"]
    assert row["emojified"] == "\ufffd ⚾"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b'\xef\xbb\xbf{"instances": ["a"]}', b"a"),
        (rb'{"instances": ["pizza \udf55"]}', b"pizza \xed\xbd\x95"),
        (rb'{"instances": ["caf\udcc3\udca9"]}', b"caf\xed\xb3\x83\xed\xb2\xa9"),
        (rb'{"instances": ["\ud83c\udf55 \\udf55"]}', "🍕 \\udf55".encode()),
        (b'{"instances": ["first"], "instances": ["last"]}', b"first"),
        (b'{"inputs": {"text": ["first"], "text": ["last"]}}', b"first"),
        (b'{"instances": [{"b64": "YQ=="}]}', b"a"),
        (b'{"instances": [{"b64": "YQ"}]}', b"a"),
    ],
)
def test_odd_json_gives_the_model_the_bytes_that_the_stock_server_would(server, body, text):
    reply = server.http.post(PREDICT, content=body).json()
    found = reply["outputs"]["emojified"][0] if "outputs" in reply else reply["predictions"][0]["emojified"]
    assert found == f"{text.decode(errors='replace')} {LABELS[len(text) % 5]}"


def test_base64_with_half_its_padding_is_refused(server):
    response = server.predict(instances=[{"b64": "YQ="}])
    assert response.status_code == 400
    assert "padding" in response.json()["error"]


def test_a_request_with_no_rows_is_answered(server):
    assert server.predict(inputs=[]).json()["outputs"]["emoji"] == []


def test_rows_of_the_wrong_shape_fail_no_other_caller(server):
    with server.model_held() as holder:
        valid = [server.begin(instances=["a"]) for _ in range(31)]
        eventually(lambda: server.metric("emojify_waiting_rows") == 31)
        assert server.predict(instances=[["a"]]).status_code == 400
    assert {finish(connection)[0] for connection in (holder, *valid)} == {200}


def test_status_and_metadata(server):
    healthy = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    for path in (MODEL, f"{MODEL}/versions/1", f"{MODEL}/labels/ignored"):
        assert server.http.get(path).json() == {"model_version_status": [healthy]}
    metadata = server.http.get(f"{MODEL}/metadata").json()
    assert metadata["model_spec"] == {"name": "emojify", "signature_name": "", "version": "1"}
    assert metadata["metadata"]["signature_def"]["signature_def"]["embed"]["inputs"]["text"] == {
        "dtype": "DT_STRING",
        "tensor_shape": {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False},
        "name": "embed_text:0",
    }


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/v1/models", 400, "Malformed"),
        ("GET", PREDICT, 400, "Malformed"),
        ("DELETE", MODEL, 400, "Malformed"),
        ("POST", MODEL, 400, "Malformed"),
        ("POST", f"{MODEL}:PREDICT", 400, "Malformed"),
        ("POST", f"{PREDICT}?fast=1", 400, "Malformed"),
        ("POST", f"{MODEL}/versions/{'9' * 5000}:predict", 400, "Malformed"),
        ("POST", f"{MODEL}:regress", 400, "Use :predict"),
        ("POST", f"{MODEL}/labels/canary:predict", 400, "canary"),
        ("POST", f"{MODEL}/versions/0:predict", 404, "Specific(emojify, 0)"),
        ("POST", "/v1/models/moods:predict", 404, "Latest(moods)"),
        ("GET", "/v1/models/moods", 404, "moods"),
        ("GET", f"{MODEL}/versions/12", 404, "12"),
        ("GET", f"{MODEL}/versions/12/metadata", 404, "12"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_wrong_path_or_method_is_named(server, method, path, status, cause):
    response = server.http.request(method, path, content='{"instances": ["hi"]}')
    assert response.status_code == status
    assert list(response.json()) == ["error"]
    assert cause in response.json()["error"]


@pytest.mark.parametrize("name", ["summarise", "__saved_model_init_op", "\ud800"], ids=ascii)
def test_an_unknown_signature_is_refused_with_the_known_ones(server, name):
    response = server.predict(signature_name=name, instances=["hi"])
    assert response.status_code == 400
    assert "serving_default" in response.json()["error"]


def test_syntax_is_checked_before_the_model_name_and_other_paths_are_not_found(server):
    assert server.http.post("/v1/models/moods:predict", content="{").status_code == 400
    elsewhere = server.http.get("/v2/models/emojify")
    assert elsewhere.status_code == 404
    assert "/v1/models/tickets:predict" in elsewhere.json()["error"]


def test_a_model_with_no_given_name_also_answers_to_its_folders(server):
    assert server.http.get("/v1/models/tickets/metadata").json()["model_spec"]["name"] == "tickets"
    assert server.http.post("/v1/models/tickets:predict", json={"instances": ["hi"]}).status_code == 200


def test_cors_is_off_by_default(server):
    response = server.http.options(PREDICT, headers={"origin": "http://localhost"})
    assert response.status_code == 200
    assert "access-control-allow-origin" not in response.headers


def test_gzip_is_inflated_within_the_limit(server):
    def post(content):
        return server.http.post(PREDICT, content=content, headers={"content-encoding": "gzip"})

    packed = gzip.compress(b'{"instances": ["hi"]}')
    assert post(packed).json()["predictions"][0]["emojified"] == "hi 😄"
    members = gzip.compress(b'{"instances": ') + gzip.compress(b'["hi"]}')
    assert post(members).json() == post(packed).json()
    assert "1,000 gzip members" in post(gzip.compress(b"") * 1001).json()["error"]
    assert "cut short" in post(packed[:-3]).json()["error"]
    assert "gzip" in post(b"plain words").json()["error"]
    assert post(gzip.compress(b" " * 20_000_000)).status_code == 413


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(server):
    connection = server.connect()
    connection.request("POST", PREDICT, headers={"content-length": str(10**12)})
    status, reply = finish(connection)
    assert status == 413
    assert "100,000 bytes (--max_request_bytes)" in reply["error"]
    assert server.http.post(PREDICT, content=iter([b" " * 30_000] * 4)).status_code == 413
    assert server.http.post(PREDICT, content=b'{"instances": ["hi"]}'.ljust(100_000)).status_code == 200


def test_open_bodies_share_a_limit_that_is_freed_when_clients_leave(server):
    stalled = [server.connect() for _ in range(16)]
    for connection in stalled:
        connection.request("POST", PREDICT, b" " * 99_999, {"content-length": "100000"})
    eventually(lambda: server.metric("emojify_body_bytes") == 16 * 99_999)
    assert server.predict(instances=["a small one always has room"]).status_code == 200
    response = server.predict(instances=["x" * 20_000])
    assert response.status_code == 503
    assert "1,600,000 bytes" in response.json()["error"]
    for connection in stalled:
        connection.close()
    eventually(lambda: server.metric("emojify_body_bytes") == 0)
    assert server.predict(instances=["x" * 20_000]).status_code == 200


def test_rows_are_limited(server):
    assert len(server.predict(instances=["a"] * 300).json()["predictions"]) == 300
    response = server.predict(inputs=["a"] * 301)
    assert response.status_code == 400
    assert "301 rows, but the limit is 300" in response.json()["error"]


def test_waiting_requests_run_as_one_batch_while_the_event_loop_stays_free(server):
    with server.model_held() as holder:
        batches = server.metric("emojify_batch_rows_count")
        waiting = [server.begin(instances=["x" * size] * size) for size in range(1, 7)]
        eventually(lambda: server.metric("emojify_waiting_rows") == 21)
    assert finish(holder) == (200, {"outputs": ""})
    for size, connection in enumerate(waiting, 1):
        answers = [row["emojified"] for row in finish(connection)[1]["predictions"]]
        assert answers == [f"{'x' * size} {LABELS[size % 5]}"] * size
    assert server.metric("emojify_batch_rows_count") == batches + 2


def test_a_queue_full_of_large_requests_refuses_only_the_large_and_recovers(server):
    with server.model_held(large=True) as holder:
        waiting = [server.begin(instances=["a"] * 300) for _ in range(2)]
        eventually(lambda: server.metric("emojify_waiting_rows") == 600)
        response = server.predict(instances=["a"] * 17)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert "queue of 600 rows is full" in response.json()["error"]
        assert server.predict(instances=["a"] * 16).status_code == 200
    assert [finish(connection)[0] for connection in (holder, *waiting)] == [200] * 3
    assert server.predict(instances=["a"] * 17).status_code == 200


def test_a_large_request_runs_in_slices_and_one_row_does_not_wait_for_it(server):
    texts = [f"{row:03}" * 100 for row in range(300)]
    with server.model_held(large=True) as holder:
        large = server.begin(instances=texts)
        eventually(lambda: server.metric("emojify_waiting_rows") == 300)
        assert server.predict(instances=["hi"]).status_code == 200
        batches = server.metric("emojify_batch_rows_count")
    assert finish(holder)[0] == 200
    assert [row["emojified"] for row in finish(large)[1]["predictions"]] == [f"{text} ❤️" for text in texts]
    assert server.metric("emojify_batch_rows_count") == batches + 1 + 2  # The holder, and 90 kB in two.


def test_a_row_that_the_graph_refuses_fails_only_its_caller_and_is_not_logged(server):
    with server.model_held() as holder:
        waiting = [server.begin(signature_name="number", instances=[text]) for text in ("1", "diary", "3")]
        eventually(lambda: server.metric("emojify_waiting_rows") == 3)
    _, first, second, third = map(finish, (holder, *waiting))
    assert (first, third) == ((200, {"predictions": [1]}), (200, {"predictions": [3]}))
    assert second[0] == 400
    assert "diary" in second[1]["error"]
    server.http.post("/v1/models/diary:predict", content=json.dumps({"instances": ["diary"]}))
    assert "diary" not in server.log() + server.http.get("/monitoring/prometheus/metrics").text
    assert "Traceback" not in server.log()


def test_metrics_have_the_stock_names(server):
    def counts():
        return [
            server.metric(":tensorflow:serving:request_count", 'status="OK"'),
            server.metric(":tensorflow:serving:request_count", 'status="INVALID_ARGUMENT"'),
            server.metric(":tensorflow:serving:request_latency_count", 'entrypoint="REST"'),
            server.metric(":tensorflow:serving:runtime_latency_count", 'model_name="emojify"'),
        ]

    before = counts()
    for instances in (["a"], ["b"], [7]):
        server.predict(instances=instances)
    assert [after - earlier for after, earlier in zip(counts(), before, strict=True)] == [2, 1, 2, 2]


def test_the_page_and_its_parts_are_served(server):
    page = server.http.get("/")
    assert server.http.get("/model.json").json().items() >= {("name", "tickets"), ("version", "1")}
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert server.http.get("/page.js").headers["content-type"].startswith("text/javascript")


def test_the_client_against_the_server(server):
    with Client(server.url) as client:
        predictions = client.predict("x" * (size % 7) for size in range(700))
        assert [row.emoji for row in predictions] == [LABELS[size % 7 % 5] for size in range(700)]
        assert predictions[0] == Prediction("❤️", " ❤️", LABELS, [0.6, 0.2, 0.1, 0.06, 0.04])
        assert client.embed(["abc"]) == [[3, -3]]
    with (
        Client(server.url, model_name="moods") as client,
        pytest.raises(ServerError, match=r"404.*moods.*NAME"),
    ):
        client.predict(["hi"])
