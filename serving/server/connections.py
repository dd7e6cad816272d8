"""The limits on clients' connections that uvicorn has no setting for.

It times out only a connection that is idle after a reply. One that never sends a whole request, or never
reads, would stay for good. This is the one module that extends uvicorn's internal protocol class.
"""

import asyncio
import logging
import resource
import time
from collections import deque
from contextlib import suppress
from typing import Any, cast

import httptools
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from serving.server.options import Options

logger = logging.getLogger(__name__)

MAX_HEAD_BYTES = 64 * 1024
MAX_HEADERS = 256
# Longer than the usual load balancer's minute, so that it never sends into a closing connection.
IDLE_SECONDS = 75
_SPARE_FILES = 64  # For loading a version, and for connections that are about to be closed.
_FEED_BYTES = 4096
_NOT_HTTP = "The request is not valid HTTP/1.1."


class Connections:
    """All that are open. At the limit, a new one takes the place of the one that has stalled the longest."""

    def __init__(self, options: Options) -> None:
        self._timeout_seconds = options.timeout_seconds
        self._limit = _allow_files(options.max_connections)
        self._open: set[Connection] = set()

    def __len__(self) -> int:
        return len(self._open)

    def protocol(self, **uvicorn_arguments: Any) -> "Connection":
        return Connection(self, **uvicorn_arguments)

    def add(self, connection: "Connection") -> None:
        self._open.add(connection)
        if len(self._open) > self._limit:
            # The new one waits for its client too, so it goes itself if all others wait for the model.
            waiting = (other for other in self._open if other.waits_for_client)
            self._drop(min(waiting, key=lambda other: other.since))

    def discard(self, connection: "Connection") -> None:
        self._open.discard(connection)

    async def time_out(self) -> None:
        """Run for the server's life. One sweep costs less than a timer for each request."""
        while True:
            await asyncio.sleep(min(1, self._timeout_seconds / 10))
            now = time.monotonic()
            for connection in [each for each in self._open if each.is_overdue(now, self._timeout_seconds)]:
                self._drop(connection)

    def _drop(self, connection: "Connection") -> None:
        self.discard(connection)
        connection.transport.abort()  # `close` would wait for the client to read.


class _Flow(FlowControl):
    """uvicorn reads on whenever a request asks for its body, however many others wait behind it."""

    unparsed = memoryview(b"")

    def resume_reading(self) -> None:
        if not self.unparsed:
            super().resume_reading()


class _JoinedWrites:
    """One reply's transport. uvicorn writes the head and the body apart, at a system call each."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data if self._head else data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    flow: _Flow

    def __init__(self, connections: Connections, **uvicorn_arguments: Any) -> None:
        super().__init__(**uvicorn_arguments)
        self._all = connections
        self.since = time.monotonic()  # When the present wait began.
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._is_receiving = True  # A request has begun, or the first is due.
        self._head_bytes = 0  # Since the last byte of a body, so that headers after one count too.

    def is_overdue(self, now: float, timeout_seconds: float) -> bool:
        """A body and the model have time-outs of their own, which give a status."""
        if self.transport.get_write_buffer_size() > 0:
            return now > self.since + timeout_seconds
        if self._unanswered:
            return False
        return now > self.since + (timeout_seconds if self._is_receiving else IDLE_SECONDS)

    @property
    def waits_for_client(self) -> bool:
        if not self._unanswered or self.transport.get_write_buffer_size() > 0:
            return True
        return self._unanswered[0].more_body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Flow(transport)
        self._all.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._all.discard(self)
        for cycle in self._unanswered:  # uvicorn tells only the newest.
            cycle.disconnected = True
            cycle.message_event.set()
        # Without these three, a reset connection's buffers would stay for as long as an idle one may.
        self._unanswered.clear()
        self.flow.unparsed = memoryview(b"")
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.flow.unparsed = memoryview(bytes(self.flow.unparsed) + data)
        self._parse()

    def _parse(self) -> None:
        """The parser keeps all that it is fed, so it gets a little at a time, and none while some wait."""
        flow = self.flow
        while flow.unparsed and not self.pipeline and not self.transport.is_closing():
            self._unset_keepalive_if_required()
            piece = flow.unparsed[: min(_FEED_BYTES, MAX_HEAD_BYTES - self._head_bytes)]
            self._head_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
                flow.unparsed = flow.unparsed[len(piece) :] or memoryview(b"")  # An empty slice keeps it all.
            except httptools.HttpParserUpgrade as upgrade:
                self._pass_over_upgrade(flow.unparsed[upgrade.args[0] :])
            except httptools.HttpParserError:
                self.send_400_response(_NOT_HTTP)
                return
            if self._head_bytes == MAX_HEAD_BYTES:
                self.send_400_response(f"The headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")
            elif len(self.headers or ()) > MAX_HEADERS:
                self.send_400_response(f"The request has over {MAX_HEADERS} headers.")
        if flow.unparsed and not self.transport.is_closing():
            flow.pause_reading()

    def _pass_over_upgrade(self, rest: memoryview) -> None:
        """The parser skips the body after an offer of HTTP/2, so a new one reads the request without it."""
        if b"upgrade" not in dict(self.headers):  # CONNECT.
            self.send_400_response(_NOT_HTTP)
            return
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        headers = b"".join(b"%s:%s\r\n" % header for header in self.headers if header[0] != b"upgrade")
        self.flow.unparsed = memoryview(
            b"%s %s HTTP/%s\r\n%s\r\n%s" % (method, self.url, version, headers, rest)
        )
        self.parser = httptools.HttpRequestParser(self)
        self._head_bytes = 0

    def on_message_begin(self) -> None:
        if not self._is_receiving and not self._unanswered:
            self.since = time.monotonic()
        self._is_receiving = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._unanswered.append(self.cycle)
            if self.scope["method"] == "POST":  # The reply to a HEAD has no body to wait for.
                self.cycle.transport = cast(asyncio.Transport, _JoinedWrites(self.transport))

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            self._is_receiving = False
            super().on_message_complete()

    def pause_writing(self) -> None:
        self.since = time.monotonic()
        super().pause_writing()

    def on_response_complete(self) -> None:
        self.since = time.monotonic()
        if self._unanswered:
            self._unanswered.popleft()
        super().on_response_complete()
        if self.flow.unparsed:
            self._parse()
            self.flow.resume_reading()


def _allow_files(connections: int) -> int:
    """Raise the process's limit on open files, and return the number of connections that it has room for."""
    wanted = connections + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return connections
    with suppress(ValueError, OSError):  # macOS allows less than its hard limit says.
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        soft = allowed
    if soft < wanted:
        connections = max(soft - _SPARE_FILES, 1)
        logger.info("Taking up to %d connections, since `ulimit -n` allows %d files.", connections, soft)
    return connections
