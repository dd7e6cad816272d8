"""The routes: TensorFlow Serving's REST API, its metrics path, and the page."""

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

from serving.server.body import read_body
from serving.server.errors import Code, RestError
from serving.server.memory import SMALL_BYTES, Claim, MemoryLimit
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.page import page_routes
from serving.server.predicting import Predictor
from serving.server.servable import Servable
from serving.server.watcher import Watcher

METRICS_PATH = "/monitoring/prometheus/metrics"
_MODEL = r"(?i:/v1/models)/(?P<name>[^/:]+)(?i:/versions/(?P<version>[0-9]{1,19})|/labels/(?P<label>[^/:]+))?"
_PATHS = {
    "GET": re.compile(_MODEL + r"(?:/(?P<verb>metadata))?"),
    "POST": re.compile(_MODEL + r":(?P<verb>predict|classify|regress)"),
}
_CORS_HEADERS = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-allow-methods", b"POST, GET"),
    (b"access-control-allow-headers", b"Content-Type"),
]


def create_app(options: Options, watcher: Watcher, metrics: Metrics) -> ASGIApp:
    async def prometheus(request: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def not_found(request: Request, error: Exception) -> Response:
        hint = f"No such path. Post to /v1/models/{options.model_names[0]}:predict."
        return JSONResponse({"error": hint}, 404)

    api = RestApi(options, watcher, metrics)
    routes = [Route(METRICS_PATH, prometheus), *page_routes(options.model_names[0], lambda: watcher.current)]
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
        self._predictor = Predictor(options, watcher)
        self._memory = MemoryLimit(options.max_request_bytes)
        metrics.body_bytes.set_function(lambda: self._memory.held_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with Claim(self._memory) as claim:
            try:
                code, content = Code.OK, await self._answer(Request(scope, receive), claim)
            except RestError as error:
                claim.resize(0)
                code, content = error.code, orjson.dumps({"error": _printable(str(error))})
            await self._reply(send, code, content)

    async def _reply(self, send: Send, code: Code, content: bytes) -> None:
        """Return once the client has read all but the last few kilobytes, or has been cut off."""
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
        if self._options.rest_api_enable_cors_support:
            headers += _CORS_HEADERS
        if code is Code.UNAVAILABLE:
            headers.append((b"retry-after", b"1"))
        elif code is Code.REQUEST_TIMEOUT:
            headers.append((b"connection", b"close"))
        await send({"type": "http.response.start", "status": code.value, "headers": headers})
        if len(content) > SMALL_BYTES:  # A `send` waits for the bytes of the one before it, not for its own.
            await send({"type": "http.response.body", "body": content, "more_body": True})
            content = b""
        await send({"type": "http.response.body", "body": content})

    async def _answer(self, request: Request, claim: Claim) -> bytes:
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
            return await self._predict(request, claim, path)
        if path["verb"] is None:
            return orjson.dumps(self._status(path))
        servable = self._servable(path)
        if path["verb"] == "metadata":
            return orjson.dumps(_metadata(unquote(path["name"]), servable))
        raise RestError(f"This server has no :{path['verb']}. Use :predict.")

    def _status(self, path: re.Match[str]) -> dict[str, Any]:
        statuses = self._watcher.statuses() if unquote(path["name"]) in self._options.model_names else []
        if path["version"]:
            statuses = [status for status in statuses if int(status["version"]) == int(path["version"])]
        if not statuses:
            raise _not_found(path)
        return {"model_version_status": statuses}

    def _servable(self, path: re.Match[str]) -> Servable:
        if path["label"]:
            raise RestError(f"Unrecognized servable version label: {unquote(path['label'])}")
        servable = self._watcher.current
        if servable is None or unquote(path["name"]) not in self._options.model_names:
            raise _not_found(path)
        if path["version"] and int(path["version"]) != servable.version:
            raise _not_found(path)
        return servable

    async def _predict(self, request: Request, claim: Claim, path: re.Match[str]) -> bytes:
        started = time.perf_counter()
        try:
            body = await read_body(request, claim, self._options)
            reply = await self._predictor.predict(body, claim, lambda: self._servable(path))
        except RestError as error:
            self._metrics.requests[error.code].inc()
            raise
        self._metrics.requests[Code.OK].inc()
        self._metrics.request_latency.observe((time.perf_counter() - started) * 1e6)
        return reply


def _metadata(name: str, servable: Servable) -> dict[str, Any]:
    return {
        "model_spec": {"name": name, "signature_name": "", "version": str(servable.version)},
        # The stock server doubles the key.
        "metadata": {"signature_def": {"signature_def": servable.signature_defs}},
    }


def _not_found(path: re.Match[str]) -> RestError:
    name = unquote(path["name"])
    wanted = f"Specific({name}, {path['version']})" if path["version"] else f"Latest({name})"
    return RestError(f"Servable not found for request: {wanted}", Code.NOT_FOUND)


def _printable(message: str) -> str:
    """A message may quote a request, which can be long and need not be UTF-8."""
    return message[:2000].encode(errors="replace").decode()
