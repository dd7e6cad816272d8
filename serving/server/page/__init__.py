"""The page at /, where a user types a sentence and sees its emoji."""

import html
from importlib.resources import files
from string import Template
from urllib.parse import quote

from starlette.responses import Response
from starlette.routing import Route

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def page_routes(model_name: str) -> list[Route]:
    def read(name: str) -> str:
        return files(__name__).joinpath(name).read_text("utf-8")

    index = Template(read("index.html")).substitute(
        name=html.escape(model_name), address=f"v1/models/{quote(model_name, safe='')}:predict"
    )
    pages = [
        ("/", index, "text/html"),
        ("/page.css", read("page.css"), "text/css"),
        ("/page.js", read("page.js"), "text/javascript"),
    ]
    return [Route(path, Response(text, 200, _HEADERS, kind), methods=["GET"]) for path, text, kind in pages]
