"""The limits on clients' connections that uvicorn has no setting for.

It times out only a connection that is idle after a reply. One that never sends a whole request, or never
reads, would stay for good. This is the one module that extends uvicorn's internal protocol class.
"""

import asyncio
import logging
import resource
import time
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from serving.server.options import Options

logger = logging.getLogger(__name__)

MAX_HEAD_BYTES = 64 * 1024
MAX_HEADERS = 256
MAX_PIPELINED = 64
_SPARE_FILES = 64  # For loading a version, and for connections that are about to be closed.
_FEED_BYTES = 4096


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
            overdue = time.monotonic() - self._timeout_seconds
            for connection in [each for each in self._open if each.since < overdue and each.is_on_the_clock]:
                self._drop(connection)

    def _drop(self, connection: "Connection") -> None:
        self.discard(connection)
        connection.transport.abort()  # `close` would wait for the client to read.


class Connection(HttpToolsProtocol):
    def __init__(self, connections: Connections, **uvicorn_arguments: Any) -> None:
        super().__init__(**uvicorn_arguments)
        self._all = connections
        self.since = time.monotonic()  # When the present wait began.
        self._is_idle = False  # Nothing has come since the last reply.
        self._head_bytes: int | None = 0  # None while a body is being read.

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def is_on_the_clock(self) -> bool:
        """Sending a head or reading a reply. A body, the model and idling have time-outs of their own."""
        return self.transport.get_write_buffer_size() > 0 or not (self._has_request or self._is_idle)

    @property
    def waits_for_client(self) -> bool:
        return not self._has_request or self.cycle.more_body or self.transport.get_write_buffer_size() > 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._all.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._all.discard(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """The parser keeps all that it is fed, so it gets a little at a time, with checks in between."""
        if self._is_idle:
            self._is_idle = False
            self.since = time.monotonic()
        start = 0
        while start < len(data) and not self.transport.is_closing():
            size = _FEED_BYTES
            if self._head_bytes is not None:
                size = min(size, MAX_HEAD_BYTES - self._head_bytes, len(data) - start)
                self._head_bytes += size
            super().data_received(data[start : start + size])
            start += size
            self._check_limits()

    def _check_limits(self) -> None:
        if self._head_bytes == MAX_HEAD_BYTES:
            self.send_400_response(f"The headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")
        elif len(self.headers or ()) > MAX_HEADERS:
            self.send_400_response(f"The request has over {MAX_HEADERS} headers.")
        elif len(self.pipeline) > MAX_PIPELINED:
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self.since = time.monotonic()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def pause_writing(self) -> None:
        self.since = time.monotonic()
        super().pause_writing()

    def on_response_complete(self) -> None:
        self.since = time.monotonic()
        self._is_idle = not self.pipeline and self._head_bytes == 0
        super().on_response_complete()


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
