"""Reading a request's body within the limits on its size and its time."""

import asyncio
import zlib

from starlette.requests import ClientDisconnect, Request

from serving.server.errors import Code, RestError
from serving.server.memory import Claim
from serving.server.options import Options

MAX_GZIP_MEMBERS = 1000  # Each costs time, though it may hold nothing.
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


async def read_body(request: Request, claim: Claim, options: Options) -> bytearray:
    """The body, with gzip undone. `claim` grows as it arrives."""
    max_bytes = options.max_request_bytes
    _check_size(int(request.headers.get("content-length", 0)), max_bytes)
    inflater = _Inflater() if request.headers.get("content-encoding", "").lower() == "gzip" else None
    body, received = bytearray(), 0
    try:
        async with asyncio.timeout(options.timeout_seconds):
            async for chunk in request.stream():
                received += len(chunk)
                if inflater:  # One byte past the limit is all that need be inflated.
                    chunk = inflater.inflate(chunk, max_bytes - len(body) + 1)
                _check_size(max(received, len(body) + len(chunk)), max_bytes)
                claim.resize(len(body) + len(chunk))
                body += chunk
    except TimeoutError:
        message = f"The body took over {options.timeout_seconds:g} s to arrive (--rest_api_timeout_in_ms)."
        raise RestError(message, Code.REQUEST_TIMEOUT) from None
    except ClientDisconnect:
        raise RestError("The client left.", Code.CANCELLED) from None
    except zlib.error as error:
        raise RestError(f"The body is not valid gzip: {error}") from None
    if inflater and not inflater.member.eof:
        raise RestError("The body is not valid gzip: it is cut short.")
    return body


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise RestError(
            f"The body is over the limit of {max_bytes:,} bytes (--max_request_bytes). Send it in parts.",
            Code.CONTENT_TOO_LARGE,
        )


class _Inflater:
    """A gzip stream is a row of members, and zlib stops at the end of each."""

    def __init__(self) -> None:
        self.member = zlib.decompressobj(_GZIP_FORMAT)
        self._members = 1

    def inflate(self, data: bytes, max_bytes: int) -> bytes:
        inflated = bytearray()
        while data and len(inflated) < max_bytes:
            if self.member.eof:
                self.member = zlib.decompressobj(_GZIP_FORMAT)
                self._members += 1
            if self._members > MAX_GZIP_MEMBERS:
                raise RestError(f"The body has over {MAX_GZIP_MEMBERS:,} gzip members. Compress it as one.")
            inflated += self.member.decompress(data, max_bytes - len(inflated))
            data = self.member.unused_data
        return bytes(inflated)
