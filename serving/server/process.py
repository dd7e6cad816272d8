"""The server's life: bind, load, serve, and stop without dropping a request."""

import asyncio
import gc
import logging
import math
import signal
import socket
import sys
from typing import Any, cast

import uvicorn

from preprocessing.errors import UserError
from serving.server.app import create_app
from serving.server.connections import IDLE_SECONDS, Connections
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.runtimes import import_runtime
from serving.server.watcher import Watcher

logger = logging.getLogger(__name__)

# The kernel would take megabytes of a reply that a client does not read, outside the limit on memory.
_SEND_BUFFER_BYTES = 2**17


def serve(options: Options) -> None:
    metrics = Metrics(options.model_names[-1])
    watcher = Watcher(options, metrics, import_runtime(options))
    connections = Connections(options)
    metrics.connections.set_function(lambda: len(connections))
    config = uvicorn.Config(
        create_app(options, watcher, metrics),
        http=cast(Any, connections.protocol),
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # A path can hold users' text.
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        # A body, the model and the reply may each take the whole time-out.
        timeout_graceful_shutdown=math.ceil(3 * options.timeout_seconds),
    )
    gc.freeze()  # Spares each full collection a walk over the runtime's modules.
    # uvicorn takes SIGTERM over, and raises it again once the last request has been answered.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bind(options) as listener, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(_serve(uvicorn.Server(config), listener, watcher, connections, options))


async def _serve(
    server: uvicorn.Server,
    listener: socket.socket,
    watcher: Watcher,
    connections: Connections,
    options: Options,
) -> None:
    await watcher.start()
    listener.listen(server.config.backlog)  # Only now, so that an open port means a warm model.
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    logger.info("Serving %s at %s/ (Ctrl-C stops it).", options.model_names[0], address)
    chores = [asyncio.create_task(watcher.watch()), asyncio.create_task(connections.time_out())]
    try:
        await server.serve([listener])
    finally:
        for chore in chores:
            chore.cancel()
        await watcher.replace(None)


def _bind(options: Options) -> socket.socket:
    host, port = options.rest_api_host, options.rest_api_port
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Give another --rest_api_port or --rest_api_host."
        ) from None
    return listener
