"""The limit on the bytes that all open requests and their replies hold together."""

from typing import Self

from serving.server.errors import Code, RestError

FULL_BODIES_AT_ONCE = 16
# A body or reply up to this size is never refused. The limit on connections bounds their sum.
SMALL_BYTES = 2**14


class MemoryLimit:
    def __init__(self, max_request_bytes: int) -> None:
        self.max_bytes = FULL_BODIES_AT_ONCE * max_request_bytes
        self.held_bytes = 0


class Claim:
    """What one request holds, from its body's first byte until the client has read its reply."""

    def __init__(self, limit: MemoryLimit) -> None:
        self._limit = limit
        self.size = 0

    def resize(self, size: int) -> None:
        """A reply that is over the whole limit goes through where no other large request is open."""
        limit = self._limit
        others = limit.held_bytes - _counted(self.size)
        if others and size > max(self.size, SMALL_BYTES) and others + size > limit.max_bytes:
            raise RestError(
                f"The server is busy: open requests hold its limit of {limit.max_bytes:,} bytes. "
                "Try again shortly.",
                Code.UNAVAILABLE,
            )
        limit.held_bytes = others + _counted(size)
        self.size = size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.resize(0)


def _counted(size: int) -> int:
    return size if size > SMALL_BYTES else 0
