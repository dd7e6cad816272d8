"""Clients that send some bytes to a server, and then neither read nor send."""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def stalled_clients(port: int, data: bytes, count: int) -> Iterator[None]:
    """The block starts while they are still sending."""

    def send(connection: socket.socket) -> None:
        with suppress(ConnectionError):  # The server may drop it at any point.
            connection.connect(("127.0.0.1", port))
            connection.sendall(data)

    with ExitStack() as stack, ThreadPoolExecutor(8) as senders:
        for _ in range(count):
            connection = stack.enter_context(socket.socket())
            # Otherwise the kernel would read most of a reply on the client's behalf.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**12)
            senders.submit(send, connection)
        yield
