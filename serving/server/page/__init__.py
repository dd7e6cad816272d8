"""The page at /, where a user types a text and sees the model's answer."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from serving.server.servable import Servable

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}": (name, "text/javascript") for name in ("page.js", "api.js", "view.js")},
}
_WORD_HEADS = {"lstm", "pooled"}  # These stop at the setting `max_length`, and the others read on.


def page_routes(model_name: str, in_service: Callable[[], Servable | None]) -> list[Route]:
    async def model(request: Request) -> Response:
        servable = in_service()
        return JSONResponse({"name": model_name, **(_facts(servable) if servable else {})}, 200, _HEADERS)

    def static(name: str, kind: str) -> Response:
        return Response(files(__name__).joinpath(name).read_bytes(), 200, _HEADERS, kind)

    routes = [Route(path, static(*file), methods=["GET"]) for path, file in _FILES.items()]
    return [*routes, Route("/model.json", model)]


def _facts(servable: Servable) -> dict[str, Any]:
    card = servable.card
    heads = card.get("training", {}).get("head_scales", {})
    return {
        "version": str(servable.version),  # JavaScript's numbers are too short for some.
        "signature": "labels" if "labels" in servable.signatures else "serving_default",
        "labels": card.get("labels", []),
        "max_words": card.get("settings", {}).get("max_length") if set(heads) <= _WORD_HEADS else None,
    }
