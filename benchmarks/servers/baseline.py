"""The server that a user would write: an ASGI handler that calls the loaded signature once a request.

It has the same uvicorn, event loop and HTTP parser as ours, and logs no requests either.
"""

import sys

import tensorflow as tf
import tensorflow_text  # noqa: F401  (registers the export's ops)
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from serving.server.connections import IDLE_SECONDS


def main(version_folder: str, port: str) -> None:
    model = tf.saved_model.load(version_folder)
    signature = model.signatures["serving_default"]

    async def predict(request: Request) -> JSONResponse:
        outputs = signature(text=tf.constant((await request.json())["instances"]))
        columns = {name: tensor.numpy() for name, tensor in outputs.items()}
        rows = [
            {
                "emoji": columns["emoji"][row].decode(),
                "emojified": columns["emojified"][row].decode(),
                "top_emojis": [label.decode() for label in columns["top_emojis"][row]],
                "top_scores": columns["top_scores"][row].tolist(),
            }
            for row in range(len(columns["emoji"]))
        ]
        return JSONResponse({"predictions": rows})

    app = Starlette(routes=[Route("/v1/models/emojify:predict", predict, methods=["POST"])])
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=int(port),
        log_level="warning",
        access_log=False,
        timeout_keep_alive=IDLE_SECONDS,  # The benchmark's connection idles during the other servers' turns.
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
