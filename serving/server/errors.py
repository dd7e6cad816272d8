"""Refusals, and the HTTP status that TensorFlow Serving gives to each kind."""

from enum import Enum


class Code(Enum):
    """Members are named as TensorFlow's error codes are, since the metrics and the status show the names."""

    OK = 200
    INVALID_ARGUMENT = 400
    UNAUTHENTICATED = 401
    PERMISSION_DENIED = 403
    NOT_FOUND = 404
    REQUEST_TIMEOUT = 408
    ABORTED = 409
    CONTENT_TOO_LARGE = 413
    RESOURCE_EXHAUSTED = 429
    CANCELLED = 499
    INTERNAL = 500
    UNIMPLEMENTED = 501
    UNAVAILABLE = 503
    DEADLINE_EXCEEDED = 504


class RestError(Exception):
    """The reply `{"error": message}`. The message may quote a request, so it is never logged."""

    def __init__(self, message: str, code: Code = Code.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code
