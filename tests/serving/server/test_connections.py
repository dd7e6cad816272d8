"""Clients that stall, crowd or speak HTTP unusually, against real servers."""

import http.client
import json
import re
import select
import socket
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.serving.server.harness import MODEL, PREDICT, Server, eventually, finish

FILES = 256
CONNECTIONS = FILES - 64
BODY_BYTES = 2**20
HELLO = b'{"instances": ["hi"]}'


@pytest.fixture(scope="module")
def impatient(tiny_export, tmp_path_factory):
    flags = ["--rest_api_timeout_in_ms=3000", f"--max_request_bytes={BODY_BYTES}"]
    scratch = tmp_path_factory.mktemp("impatient")
    with Server(tiny_export, scratch, *flags, "--rest_api_enable_cors_support", max_files=FILES) as running:
        yield running
        assert "Traceback" not in running.log()


@pytest.fixture
def send():
    """Opens a connection that lasts for the test, and sends bytes on it."""
    with ExitStack() as connections:

        def send(server, data):
            connection = connections.enter_context(socket.socket())
            connection.settimeout(60)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
            connection.connect(("127.0.0.1", int(server.port)))
            with suppress(ConnectionError):
                connection.sendall(data)
            return connection

        yield send


def post(body, headers=""):
    return f"POST {PREDICT} HTTP/1.1\r\n{headers}content-length: {len(body)}\r\n\r\n".encode() + body


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read()


def read_to_the_end(connection):
    received = bytearray()
    with suppress(ConnectionError):
        while chunk := connection.recv(2**16):
            received += chunk
    return bytes(received)


def wait_until_all_are_dropped(server):
    eventually(lambda: server.metric("emojify_connections") == 1)  # The one that asks.


def test_replies_that_are_not_read_count_against_the_limit_and_time_out(impatient, send):
    request = post(json.dumps({"instances": ["x" * (BODY_BYTES - 100)]}).encode())
    assert reply_on(send(impatient, request))[0] == 200
    memory = psutil.Process(impatient.process.pid).memory_info
    before, deaf, held, sizes = memory().rss, [], [], []
    for _ in range(120):
        deaf.append(send(impatient, request))
        select.select([deaf[-1]], [], [], 60)
        held.append(impatient.metric("emojify_body_bytes"))
        sizes.append(memory().rss)
    assert 0 < max(held) <= 16 * BODY_BYTES
    assert max(sizes) - before < 60 * BODY_BYTES
    assert impatient.predict(instances=["hi"]).status_code == 200
    eventually(lambda: impatient.metric("emojify_body_bytes") == 0)
    cut_short = read_to_the_end(deaf[0])
    assert cut_short.startswith(b"HTTP/1.1 200")
    assert len(cut_short) < BODY_BYTES / 2
    assert reply_on(send(impatient, request))[0] == 200


def test_more_stalled_connections_than_files_lock_nobody_out_and_time_out(impatient, send):
    beginnings = [b"", b"POST /v1/mod", b"GET / HTTP/1.1\r\nhost: ", post(HELLO)[:-1], post(HELLO) + b"PO"]
    stalled = [send(impatient, beginnings[index % 5]) for index in range(2 * FILES)]
    assert finish(impatient.begin(instances=["hi"]))[0] == 200
    assert impatient.metric("emojify_connections") <= CONNECTIONS
    wait_until_all_are_dropped(impatient)
    statuses = {read_to_the_end(connection)[9:12] for connection in stalled}
    assert statuses <= {b"", b"200", b"408"}
    assert f"up to {CONNECTIONS} connections" in impatient.log()


def test_a_crowd_takes_the_place_of_the_longest_stalled_but_not_of_one_that_waits_for_the_model(server, send):
    with server.model_held() as waiting:
        crowd = [send(server, b"POST /v1/mod") for _ in range(120)]
        assert read_to_the_end(crowd[0]) == b""
    assert finish(waiting)[0] == 200
    crowd[-1].sendall(post(HELLO).removeprefix(b"POST /v1/mod"))
    assert reply_on(crowd[-1])[0] == 200
    assert server.metric("emojify_connections") <= 100


def test_headers_that_trickle_in_time_out_but_an_idle_connection_stays(impatient, send):
    idle = send(impatient, post(HELLO))
    refused = send(impatient, post(b" " * (BODY_BYTES + 1)))
    assert (reply_on(idle)[0], reply_on(refused)[0]) == (200, 413)
    trickling = send(impatient, b"GET / HTTP/1.1\r\ncookie: ")

    def is_dropped():
        try:
            trickling.sendall(b"x")
        except ConnectionError:
            return True

    eventually(is_dropped, seconds=30)
    for connection in (idle, refused):
        connection.sendall(post(HELLO))
        assert reply_on(connection)[0] == 200


def test_a_slow_body_and_a_slow_model_time_out_with_their_statuses(impatient, send):
    stalled = send(impatient, post(HELLO)[:-1])
    with impatient.model_held() as slow:
        status, reply = finish(slow)
    assert status == 504
    assert "within 3 s" in reply["error"]
    assert re.match(rb"(?s)HTTP/1.1 408.*connection: close", read_to_the_end(stalled))
    response = impatient.predict(instances=["hi"])
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, "*")


@pytest.mark.parametrize(("size", "status"), [(2**16, 200), (2**16 + 1, 400), (120_000, 400)])
def test_the_limit_on_headers_is_exact_on_a_new_connection_and_on_a_used_one(server, send, size, status):
    head = f"GET {MODEL} HTTP/1.1\r\ncookie: ".encode().ljust(size - 4, b"x") + b"\r\n\r\n"
    assert reply_on(send(server, head))[0] == status
    used = send(server, post(HELLO))
    reply_on(used)
    used.sendall(head)
    assert reply_on(used)[0] == status


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"GET / HTTP/1.1\r\ncookie: ".ljust(70_000, b"x"), b"65,536 bytes"),
        (b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 257 + b"\r\n", b"256 headers"),
        (
            f"POST {PREDICT} HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n0\r\na: ".encode() + b"x" * 70_000,
            b"65,536 bytes",
        ),
        (b"hello\r\n\r\n", b"not valid HTTP"),
        (b"CONNECT / HTTP/1.1\r\n\r\n", b"not valid HTTP"),
    ],
    ids=["no end", "many", "after the body", "not HTTP", "a tunnel"],
)
def test_headers_that_cannot_be_taken_are_refused_with_the_cause(server, send, data, cause):
    status, message = reply_on(send(server, data))
    assert status == 400
    assert cause in message


def test_requests_sent_without_waiting_are_answered_in_order(server, send):
    bodies = [b'{"signature_name": "number", "instances": ["%d"]}' % number for number in range(300)]
    connection = send(server, b"".join(map(post, bodies)) + post(HELLO, "connection: close\r\n"))
    numbers = re.findall(rb'"predictions":\[(\d+)', read_to_the_end(connection))
    assert list(map(int, numbers)) == list(range(300))


def test_a_client_that_keeps_sending_and_never_reads_is_held_back_and_dropped(impatient, send):
    connection = send(impatient, b"")
    request = post(json.dumps({"instances": ["x" * 10_000]}).encode())
    with pytest.raises(ConnectionError):
        connection.sendall(request * 10_000)
    wait_until_all_are_dropped(impatient)
    assert "Traceback" not in impatient.log()


@pytest.mark.parametrize("wish", ["Upgrade, HTTP2-Settings", "Upgrade, close"])
def test_an_offer_of_http_2_is_passed_over(server, send, wish):
    """Java's HttpClient and `curl --http2` make one with every first request."""
    status, reply = reply_on(send(server, post(HELLO, f"connection: {wish}\r\nupgrade: h2c\r\n")))
    assert (status, json.loads(reply)["predictions"][0]["emojified"]) == (200, "hi 😄")
