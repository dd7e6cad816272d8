"""The server's life: bind, load, serve, and stop without dropping a request."""

import asyncio
import gc
import logging
import math
import signal
import socket
import sys

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from preprocessing.errors import UserError
from serving.server.app import create_app
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.watcher import Watcher

logger = logging.getLogger(__name__)

MAX_HEAD_BYTES = 64 * 1024


def serve(options: Options) -> None:
    metrics = Metrics(options.model_name)
    watcher = Watcher(options, metrics)
    config = uvicorn.Config(
        create_app(options, watcher, metrics),
        http=_BoundedHttp,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # A path can hold users' text.
        proxy_headers=False,
        server_header=False,
        # Longer than the usual load balancer's minute, so that it never sends into a closing connection.
        timeout_keep_alive=75,
        # A body and then its answer may each take the whole time-out.
        timeout_graceful_shutdown=math.ceil(2 * options.timeout_seconds),
    )
    gc.freeze()  # Spares each full collection a walk over TensorFlow's modules.
    # uvicorn takes SIGTERM over, and raises it again once the last request has been answered.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bind(options) as listener, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(_serve(uvicorn.Server(config), listener, watcher, options))


async def _serve(server: uvicorn.Server, listener: socket.socket, watcher: Watcher, options: Options) -> None:
    await watcher.start()
    listener.listen(server.config.backlog)  # Only now, so that an open port means a warm model.
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    logger.info("Serving %s at %s/ (Ctrl-C stops it).", options.model_name, address)
    watching = asyncio.create_task(watcher.watch())
    try:
        await server.serve([listener])
    finally:
        watching.cancel()
        await watcher.replace(None)


def _bind(options: Options) -> socket.socket:
    host, port = options.rest_api_host, options.rest_api_port
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Give another --rest_api_port or --rest_api_host."
        ) from None
    return listener


class _BoundedHttp(HttpToolsProtocol):
    """httptools sets no limit on a request's line and headers, and would keep them all in memory."""

    _head_bytes: int | None = 0  # None while a body is being read.

    def data_received(self, data: bytes) -> None:
        # Cut just past the limit, or headers that end within one large read would never be counted.
        room = len(data) if self._head_bytes is None else MAX_HEAD_BYTES + 1 - self._head_bytes
        self._parse(data[:room])
        if len(data) > room and not self.transport.is_closing():
            self.data_received(data[room:])

    def _parse(self, data: bytes) -> None:
        began_in_head = self._head_bytes is not None
        cycle = self.cycle
        super().data_received(data)
        if began_in_head and self.cycle is cycle and self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response(f"The headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()
