"""Reading request bodies within a limit for each, and a limit for all that are open at once."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from serving.server.errors import Code, RestError

FULL_BODIES_AT_ONCE = 16
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


class BodyReader:
    def __init__(self, max_bytes: int, timeout_seconds: float) -> None:
        self._max_bytes = max_bytes
        self._timeout_seconds = timeout_seconds
        self.held_bytes = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytearray]:
        """Yield the body. Its size counts against the shared limit until the block ends."""
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            await self._receive(request, body)
            yield body
        finally:
            self.held_bytes -= len(body)

    async def _receive(self, request: Request, body: bytearray) -> None:
        gzipped = request.headers.get("content-encoding", "").lower() == "gzip"
        inflater = zlib.decompressobj(_GZIP_FORMAT) if gzipped else None
        received = 0
        try:
            async with asyncio.timeout(self._timeout_seconds):
                async for chunk in request.stream():
                    received += len(chunk)
                    if inflater:  # One byte past the limit is all that need be inflated.
                        chunk = inflater.decompress(chunk, self._max_bytes - len(body) + 1)
                    self._check_size(max(received, len(body) + len(chunk)))
                    self._hold(len(chunk))
                    body += chunk
        except TimeoutError:
            message = f"The body took over {self._timeout_seconds:g} s to arrive (--rest_api_timeout_in_ms)."
            raise RestError(message, Code.REQUEST_TIMEOUT) from None
        except ClientDisconnect:
            raise RestError("The client left.", Code.CANCELLED) from None
        except zlib.error as error:
            raise RestError(f"The body is not valid gzip: {error}") from None
        if inflater and not inflater.eof:
            raise RestError("The body is not valid gzip: it is cut short.")

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise RestError(
                f"The body is over the limit of {self._max_bytes:,} bytes (--max_request_bytes). "
                "Send it in parts.",
                Code.CONTENT_TOO_LARGE,
            )

    def _hold(self, size: int) -> None:
        limit = FULL_BODIES_AT_ONCE * self._max_bytes
        if self.held_bytes + size > limit:
            raise RestError(
                f"The server is busy: open requests hold its limit of {limit:,} bytes. Try again shortly.",
                Code.UNAVAILABLE,
            )
        self.held_bytes += size
