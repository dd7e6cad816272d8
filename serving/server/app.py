"""The routes: TensorFlow Serving's REST API, its metrics path, and the page."""

import asyncio
import re
import time
from typing import Any
from urllib.parse import unquote

import orjson
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from serving.server.body import BodyReader
from serving.server.codec import decode_inputs, encode_reply, parse_request
from serving.server.errors import Code, RestError
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.page import page_routes
from serving.server.servable import Servable
from serving.server.tensor_specs import Arrays, Signature
from serving.server.watcher import Watcher

METRICS_PATH = "/monitoring/prometheus/metrics"
_MODEL = r"(?i:/v1/models)/(?P<name>[^/:]+)(?i:/versions/(?P<version>[0-9]{1,19})|/labels/(?P<label>[^/:]+))?"
_PATHS = {
    "GET": re.compile(_MODEL + r"(?:/(?P<verb>metadata))?"),
    "POST": re.compile(_MODEL + r":(?P<verb>predict|classify|regress)"),
}
_CORS_HEADERS = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": "POST, GET",
    "access-control-allow-headers": "Content-Type",
}


def create_app(options: Options, watcher: Watcher, metrics: Metrics) -> ASGIApp:
    async def prometheus(request: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def not_found(request: Request, error: Exception) -> Response:
        hint = f"No such path. Post to /v1/models/{options.model_name}:predict."
        return JSONResponse({"error": hint}, 404)

    api = RestApi(options, watcher, metrics)
    routes = [Route(METRICS_PATH, prometheus), *page_routes(options.model_name)]
    site = Starlette(routes=routes, exception_handlers={404: not_found})

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (api if scope["path"].startswith(("/v1/", "/V1/")) else site)(scope, receive, send)

    return app


class RestApi:
    """All that is under /v1/. It routes for itself, because the stock server has 400 for a wrong method."""

    def __init__(self, options: Options, watcher: Watcher, metrics: Metrics) -> None:
        self._options = options
        self._watcher = watcher
        self._metrics = metrics
        self._bodies = BodyReader(options.max_request_bytes, options.timeout_seconds)
        metrics.body_bytes.set_function(lambda: self._bodies.held_bytes)
        self._headers = _CORS_HEADERS if options.rest_api_enable_cors_support else {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            code, content = Code.OK, await self._answer(Request(scope, receive))
        except RestError as error:
            code, content = error.code, orjson.dumps({"error": _printable(str(error))})
        headers = {**self._headers, "retry-after": "1"} if code is Code.UNAVAILABLE else self._headers
        await Response(content, code.value, headers, "application/json")(scope, receive, send)

    async def _answer(self, request: Request) -> bytes:
        if request.method == "OPTIONS" and "origin" in request.headers:
            return b""
        target = request.scope["raw_path"].decode("latin-1")
        if query := request.scope["query_string"]:  # The stock server takes it for a part of the path.
            target += "?" + query.decode("latin-1")
        pattern = _PATHS.get(request.method)
        path = pattern.fullmatch(target) if pattern else None
        if not path:
            raise RestError(f"Malformed request: {request.method} {target}")
        if path["verb"] == "predict":
            return await self._measured_predict(request, path)
        if path["verb"] is None:
            return orjson.dumps(self._status(path))
        servable = self._servable(path)
        if path["verb"] == "metadata":
            return orjson.dumps(servable.metadata)
        raise RestError(f"This server has no :{path['verb']}. Use :predict.")

    def _status(self, path: re.Match[str]) -> dict[str, Any]:
        statuses = self._watcher.statuses() if unquote(path["name"]) == self._options.model_name else []
        if path["version"]:
            statuses = [status for status in statuses if int(status["version"]) == int(path["version"])]
        if not statuses:
            raise _not_found(path)
        return {"model_version_status": statuses}

    def _servable(self, path: re.Match[str]) -> Servable:
        if path["label"]:
            raise RestError(f"Unrecognized servable version label: {unquote(path['label'])}")
        servable = self._watcher.current
        if servable is None or unquote(path["name"]) != self._options.model_name:
            raise _not_found(path)
        if path["version"] and int(path["version"]) != servable.version:
            raise _not_found(path)
        return servable

    async def _measured_predict(self, request: Request, path: re.Match[str]) -> bytes:
        started = time.perf_counter()
        try:
            async with self._bodies.read(request) as body:
                reply = await self._predict(body, path)
        except RestError as error:
            self._metrics.requests[error.code].inc()
            raise
        self._metrics.requests[Code.OK].inc()
        self._metrics.request_latency.observe((time.perf_counter() - started) * 1e6)
        return reply

    async def _predict(self, body: bytearray, path: re.Match[str]) -> bytes:
        # Nothing yields between choosing a version and joining its queue, so a swap cannot come between.
        servable, signature, inputs, in_rows = self._decode(body, path)
        seconds = self._options.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                outputs = await servable.batcher.submit(signature, inputs)
        except TimeoutError:
            message = f"The model did not answer within {seconds:g} s (--rest_api_timeout_in_ms)."
            raise RestError(message, Code.DEADLINE_EXCEEDED) from None
        return encode_reply(outputs, signature, in_rows)

    def _decode(self, body: bytearray, path: re.Match[str]) -> tuple[Servable, Signature, Arrays, bool]:
        """The parsed JSON can be many times the body's size, so it lives only as long as this call."""
        if self._watcher.current:
            self._watcher.current.batcher.check_room()  # Under overload, refusing must cost little.
        request = parse_request(body)
        servable = self._servable(path)
        signature = servable.signature(request.signature_name)
        inputs = decode_inputs(request, signature, self._options.max_batch_size)
        return servable, signature, inputs, request.in_rows


def _not_found(path: re.Match[str]) -> RestError:
    name = unquote(path["name"])
    wanted = f"Specific({name}, {path['version']})" if path["version"] else f"Latest({name})"
    return RestError(f"Servable not found for request: {wanted}", Code.NOT_FOUND)


def _printable(message: str) -> str:
    """A message may quote a request, which can be long and need not be UTF-8."""
    return message[:2000].encode(errors="replace").decode()
