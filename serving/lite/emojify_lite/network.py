"""The file in ONNX Runtime: its graph, and the data that it carries."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from emojify_lite.errors import ModelError

# Unless this is set before it starts, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

# Raise this when an input, an output or a field of the metadata changes its meaning or goes away.
FORMAT_VERSION = 1
PREFIX = "emojify."
_FATAL_ONLY = 4  # Each error is raised as well as logged, and the log may quote a request.
_REMEDY = "Write one with `emojify run --onnx FILE`."

Arrays = dict[str, NDArray[Any]]


class Network:
    def __init__(self, path: str, threads: int) -> None:
        if Path(path).is_dir():
            raise ModelError(
                f"{path} is a folder. Name the file, such as a version's assets.extra/model.onnx."
            )
        if not Path(path).is_file():
            raise ModelError(f"There is no file {path}. {_REMEDY}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # It keeps a plan for each shape, and few sentences share one.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no class.
            raise ModelError(f"{path} is not a whole ONNX file. {_REMEDY} The cause: {error}") from None
        self._path = path
        self.input_names = [each.name for each in self._session.get_inputs()]

    def read_metadata(self) -> dict[str, Any]:
        stored = self._session.get_modelmeta().custom_metadata_map
        version = stored.get(f"{PREFIX}format_version")
        if version is None:
            raise ModelError(f"{self._path} is an ONNX file, but not one of Emojify's. {_REMEDY}")
        if int(version) > FORMAT_VERSION:
            raise ModelError(
                f"{self._path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade emojify-lite."
            )
        return {key.removeprefix(PREFIX): json.loads(stored[key]) for key in stored if key.startswith(PREFIX)}

    def run(self, outputs: Sequence[str], inputs: Mapping[str, NDArray[Any]]) -> Arrays:
        return dict(zip(outputs, self._session.run(outputs, inputs), strict=True))
