"""The server's flags. Those that TensorFlow Serving has are spelled as it spells them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter, UnknownOptionError
from cyclopts.validators import Number

from preprocessing.errors import UserError

Count = Annotated[int, Parameter(validator=Number(gte=0, lt=2**31))]
Positive = Annotated[int, Parameter(validator=Number(gte=1, lt=2**31))]
Port = Annotated[int, Parameter(validator=Number(gte=0, lt=2**16))]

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


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options:
    model_name: str = "emojify"
    """The name in /v1/models/NAME."""
    model_base_path: str = "saved_models/emojify"
    """The folder of numbered versions."""
    rest_api_port: Port = 8501
    """The port; 0 takes a free one."""
    rest_api_host: str = "127.0.0.1"
    """The address to listen on; 0.0.0.0 is every interface."""
    rest_api_timeout_in_ms: Positive = 30_000
    """The time that a body may take to arrive, and then the model to answer."""
    rest_api_enable_cors_support: bool = False
    """Let pages from any origin call the API."""
    file_system_poll_wait_seconds: Count = 1
    """The pause between looks at the folder; 0 looks once."""
    enable_model_warmup: bool = True
    """Replay a version's warm-up requests before it takes traffic."""
    enable_batching: bool = True
    """Merge waiting requests and cut large ones. Give =false for a model whose rows affect each other."""
    max_batch_size: Positive = 1000
    """The most rows in a request, and in a batch."""
    max_enqueued_batches: Positive = 10
    """The length of the queue, in full batches."""
    max_request_bytes: Positive = 4 * 2**20
    """The largest body, after gzip is undone."""
    tensorflow_intra_op_parallelism: Count = 0
    """Threads within one operation; 0 lets TensorFlow choose."""
    tensorflow_inter_op_parallelism: Count = 0
    """Operations that run at once; 0 lets TensorFlow choose."""

    def __post_init__(self) -> None:
        if not self.model_name or {"/", ":"} & set(self.model_name):
            raise UserError(f"--model_name must be a name without / or :, but it is {self.model_name!r}.")

    @property
    def timeout_seconds(self) -> float:
        return self.rest_api_timeout_in_ms / 1000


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
    def given(options: Options = Options()) -> Options:
        return options

    try:
        return app(arguments, exit_on_error=False, print_error=False)
    except UnknownOptionError as error:
        flag = (error.token.keyword or error.token.value).partition("=")[0]
        advice = _STOCK_FLAGS.get(flag, "--help lists the flags that it has.")
        raise UserError(f"This server has no {flag}. {advice}") from None
    except CycloptsError as error:
        raise UserError(f"{error} See --help.") from None
