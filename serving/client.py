"""A client for a served export, on our server or on TensorFlow Serving. It imports no TensorFlow."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import httpx
import orjson
import tenacity

from preprocessing.errors import UserError
from preprocessing.tables.in_memory import checked_texts

__all__ = ["Client", "LabelPrediction", "Prediction", "ServerError"]

_BUSY_STATUSES = {429, 502, 503, 504}
_CHUNK_BYTES = 2**19  # Under the megabyte that proxies commonly allow.


@dataclass(frozen=True, slots=True)
class Prediction:
    """One row of the export's `serving_default` signature."""

    emoji: str
    emojified: str
    top_emojis: list[str]
    top_scores: list[float]


@dataclass(frozen=True, slots=True)
class LabelPrediction:
    """One row of the export's `labels` signature.

    `label` is empty where the model abstains. Several labels are joined by the model's separator.
    """

    label: str
    score: float
    top_labels: list[str]
    top_scores: list[float]

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        """The same answer from an export that has no `labels` signature."""
        return cls(prediction.emoji, prediction.top_scores[0], prediction.top_emojis, prediction.top_scores)


Answer = TypeVar("Answer", Prediction, LabelPrediction)


class ServerError(UserError):
    """The server refused a request or could not be reached, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Asks a server for emoji.

    Example:
        with Client("http://localhost:8501") as client:
            client.predict(["pizza tonight?"])[0].emoji

    `url` is the server, or one model on it, such as `http://host:8501/v1/models/moods/versions/2`.
    `timeout` is the seconds to wait at each step of a request. A server that is busy or out of reach is
    tried `retries` more times, after growing pauses. A request holds at most `chunk_size` sentences.
    """

    def __init__(
        self,
        url: str = "http://localhost:8501",
        *,
        model_name: str = "emojify",
        timeout: float = 30.0,
        retries: int = 4,
        chunk_size: int = 256,
    ) -> None:
        if chunk_size < 1:
            raise UserError(f"chunk_size must be at least 1, but it is {chunk_size}.")
        self._url = _predict_url(url, model_name)
        self._shown_url = self._url.copy_with(userinfo=b"", query=None)  # Messages must hold no secret.
        self._chunk_size = chunk_size
        self._http = httpx.Client(timeout=timeout, headers={"content-type": "application/json"})
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(retries + 1),
            wait=tenacity.wait_exponential(multiplier=0.2, max=5) + tenacity.wait_random(0, 0.1),
            reraise=True,
        )

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """A prediction for each sentence, in order."""
        return list(self.stream(texts))

    def stream(self, texts: Iterable[str]) -> Iterator[Prediction]:
        """As `predict`, but it holds only one chunk at a time."""
        return self._answers(Prediction, texts, "serving_default")

    def labels(self, texts: Iterable[str]) -> list[LabelPrediction]:
        """The label or labels of each sentence, in order."""
        return list(self.stream_labels(texts))

    def stream_labels(self, texts: Iterable[str]) -> Iterator[LabelPrediction]:
        """As `labels`, but it holds only one chunk at a time."""
        has_signature = True
        for chunk in chunks(checked_texts(texts), self._chunk_size):
            if has_signature:
                try:
                    yield from self._answers(LabelPrediction, chunk, "labels")
                except ServerError as error:
                    if error.status != httpx.codes.BAD_REQUEST or "signature" not in str(error).lower():
                        raise
                    has_signature = False
            if not has_signature:
                yield from map(LabelPrediction.of, self.stream(chunk))

    def embed(self, texts: Iterable[str]) -> list[list[float]]:
        """A vector for each sentence, in order."""
        return list(self._rows(texts, "embed"))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _answers(self, kind: type[Answer], texts: Iterable[str], signature_name: str) -> Iterator[Answer]:
        names = [field.name for field in fields(kind)]
        for row in self._rows(texts, signature_name):
            try:
                yield kind(*(row[name] for name in names))
            except (KeyError, TypeError):
                raise ServerError(f"The model at {self._shown_url} is not an Emojify export.", 200) from None

    def _rows(self, texts: Iterable[str], signature_name: str) -> Iterator[Any]:
        for chunk in chunks(checked_texts(texts), self._chunk_size):
            yield from self._retrying(self._ask, chunk, signature_name)

    def _ask(self, texts: list[str], signature_name: str) -> list[Any]:
        body = orjson.dumps({"signature_name": signature_name, "instances": texts})
        try:
            response = self._http.post(self._url, content=body)
        except httpx.RequestError as error:
            raise ServerError(
                f"No answer from {self._shown_url}: {error}. Check the address, and that the server runs."
            ) from error
        status = response.status_code
        if status != httpx.codes.OK:
            cause = _field(response, "error") or response.reason_phrase
            if status == httpx.codes.NOT_FOUND:
                cause += ". If the model has another name, end the URL with /v1/models/NAME."
            raise ServerError(f"{self._shown_url} answered {status}: {cause}", status)
        rows = _field(response, "predictions")
        if not isinstance(rows, list) or len(rows) != len(texts):
            raise ServerError(f"{self._shown_url} did not give a prediction for each sentence.", status)
        return rows


def chunks(texts: Iterable[str], max_rows: int) -> Iterator[list[str]]:
    """Group sentences by number and by size. One that is over the size goes alone."""
    chunk: list[str] = []
    size = 0
    for text in texts:
        text_size = len(orjson.dumps(text))
        if chunk and (len(chunk) == max_rows or size + text_size > _CHUNK_BYTES):
            yield chunk
            chunk, size = [], 0
        chunk.append(text)
        size += text_size
    if chunk:
        yield chunk


def _predict_url(url: str, model_name: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise UserError("The server's address must be a URL such as http://localhost:8501.")
    path = parsed.path.rstrip("/").removesuffix(":predict")
    if not re.search("/v1/models/.", path):
        path = re.sub("/v1(/models)?$", "", path) + f"/v1/models/{model_name}"
    return parsed.copy_with(path=f"{path}:predict")


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, ServerError) and (error.status is None or error.status in _BUSY_STATUSES)


def _field(response: httpx.Response, key: str) -> Any:
    try:
        return response.json()[key]
    except (ValueError, KeyError, TypeError):
        return None
