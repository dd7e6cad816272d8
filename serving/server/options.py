"""The server's flags. Those that TensorFlow Serving has are spelled as it spells them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from cyclopts import App, CycloptsError, Parameter, UnknownOptionError

from preprocessing.errors import UserError, named, spelling_settings
from preprocessing.flags import flags_of, takes
from preprocessing.settings import Config, path_setting, setting

DEFAULT_NAME = "emojify"

_count = partial(setting, at_least=0, at_most=2**31 - 1)
_positive = partial(_count, at_least=1)

# What to do without each of the stock flags that users are most likely to bring along.
_STOCK_FLAGS = {
    "--port": "It has no gRPC; the REST port is --rest_api_port.",
    "--model_config_file": "It serves one model; give --model_name and --model_base_path.",
    "--batching_parameters_file": "Give --max_batch_size and --max_enqueued_batches instead.",
    "--monitoring_config_file": "Metrics are always at /monitoring/prometheus/metrics.",
    "--rest_api_num_threads": "One event loop takes all requests.",
    "--max_num_load_retries": "A broken version is tried again when its files change.",
    "--load_retry_interval_micros": "A broken version is tried again when its files change.",
}


@dataclass(frozen=True, kw_only=True)
class Options(Config):
    model_name: str | None = setting(
        f"The name in /v1/models/NAME. Without it, both the folder's name and {DEFAULT_NAME} work.", None
    )
    model_base_path: str = path_setting("The folder of numbered versions.", "saved_models/emojify", "work")
    runtime: Literal["tensorflow", "onnx"] = setting(
        "With onnx, serve the file that `emojify run --onnx` left in each version, with no TensorFlow.",
        "tensorflow",
    )
    rest_api_port: int = _count("The port; 0 takes a free one.", 8501, at_most=2**16 - 1)
    rest_api_host: str = setting("The address to listen on; 0.0.0.0 is every interface.", "127.0.0.1")
    rest_api_timeout_in_ms: int = _positive(
        "The time for each step: sending the headers, the body, the model's work, and reading the reply.",
        30_000,
    )
    rest_api_enable_cors_support: bool = setting("Let pages from any origin call the API.", False)
    file_system_poll_wait_seconds: int = _count("The pause between looks at the folder; 0 looks once.", 1)
    enable_model_warmup: bool = setting("Replay a version's warm-up requests before it takes traffic.", True)
    enable_batching: bool = setting(
        "Merge waiting requests and cut large ones. Give =false for a model whose rows affect each other.",
        True,
    )
    max_batch_size: int = _positive("The most rows in a request.", 1000)
    max_enqueued_batches: int = _positive("The length of a queue, in requests of the most rows.", 10)
    max_request_bytes: int = _positive("The largest body, after gzip is undone.", 4 * 2**20)
    max_connections: int = _positive("The most open connections.", 4096)
    tensorflow_intra_op_parallelism: int = _count("Threads in one operation; 0 lets TensorFlow choose.", 0)
    tensorflow_inter_op_parallelism: int = _count("Operations that run at once; 0 lets TensorFlow choose.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model_name is not None and not _is_name(self.model_name):
            raise UserError(
                f"{named('model_name')} must be a name without / or :, but it is {self.model_name!r}."
            )

    @cached_property
    def model_names(self) -> list[str]:
        """The names that the model answers to. The page shows the first, and the metrics carry the last."""
        if self.model_name:
            return [self.model_name]
        folder = os.path.basename(os.path.abspath(self.model_base_path))  # noqa: PTH100, PTH119  (Keeps links.)
        return [folder, DEFAULT_NAME] if _is_name(folder) else [DEFAULT_NAME]

    @property
    def timeout_seconds(self) -> float:
        return self.rest_api_timeout_in_ms / 1000


def _is_name(text: str) -> bool:
    return bool(text) and text.isprintable() and not {"/", ":"} & set(text)


def parse_options(arguments: Sequence[str] | None = None) -> Options | None:
    """Read the flags. The result is None where they only asked for help, which is then printed."""
    app = App(
        name="python -m serving",
        help="Serve the newest version of a SavedModel with TensorFlow Serving's REST API.",
        help_format="plaintext",
        default_parameter=Parameter(negative=(), name_transform=str),
        version_flags=(),
        result_action="return_value",
    )

    @app.default
    @takes(flags_of(Options, "Server"))
    def options(**given: Any) -> Options:
        with spelling_settings(lambda name, _: f"--{name}"):
            return Options(**given)

    try:
        return app(arguments, exit_on_error=False, print_error=False)
    except UnknownOptionError as error:
        flag = (error.token.keyword or error.token.value).partition("=")[0]
        advice = _STOCK_FLAGS.get(flag, "--help lists the flags that it has.")
        raise UserError(f"This server has no {flag}. {advice}") from None
    except CycloptsError as error:
        raise UserError(f"{error} See --help.") from None
