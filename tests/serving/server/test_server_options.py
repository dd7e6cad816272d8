import subprocess
import sys

import pytest

from preprocessing.errors import UserError
from serving.server.options import Options, parse_options


def test_flags_are_spelled_as_the_stock_server_spells_them():
    typed = "--model_name=moods --rest_api_port 9000 --enable_batching=false --rest_api_enable_cors_support"
    assert parse_options(typed.split()) == Options(
        model_name="moods", rest_api_port=9000, enable_batching=False, rest_api_enable_cors_support=True
    )


def test_it_listens_on_loopback_by_default():
    assert parse_options([]).rest_api_host == "127.0.0.1"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("--port=8500", "no --port. It has no gRPC"),
        ("--model_config_file models.config", "no --model_config_file. It serves one model"),
        ("--xla_cpu_compilation_enabled", "no --xla_cpu_compilation_enabled. --help"),
        ("--rest_api_port=70000", "--rest_api_port must be at most 65535"),
        ("--max_batch_size=0", "max_batch_size"),
        ("--model_name=a/b", "without / or :"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(typed, message):
    with pytest.raises(UserError, match=message):
        parse_options(typed.split())


@pytest.mark.parametrize(
    ("flag", "status", "text"), [("--help", 0, "--model_base_path"), ("--port=1", 2, "gRPC")]
)
def test_help_and_refusals_come_before_tensorflow_is_imported(flag, status, text):
    command = [sys.executable, "-X", "importtime", "-m", "serving", flag]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status
    assert text in result.stdout + result.stderr
    assert "tensorflow" not in result.stderr
