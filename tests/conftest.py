import os
import subprocess
import sys

import pytest
from hypothesis import settings

pytest_plugins = ["tests.stores"]

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    # Importing tf2onnx sets this, and a command that inherits it prints TensorFlow's start-up notes.
    os.environ.pop("TF_CPP_MIN_LOG_LEVEL", None)


@pytest.fixture
def emojify(tmp_path):
    """Runs the command line as a real process in an empty folder, and checks its exit status."""

    def run(*arguments, status=0, env=None, **options):
        result = subprocess.run(
            [sys.executable, "-m", "trainer.task", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            **options,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
