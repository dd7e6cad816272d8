import pytest

from tests.serving.server.harness import Server, save_tiny_model

collect_ignore = ["browser"]  # It needs Chromium, so `make test-browser` names it.


@pytest.fixture(scope="session")
def tiny_export(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny") / "tickets/1").parent


@pytest.fixture(scope="session")
def server(tiny_export, tmp_path_factory):
    limits = ["--max_batch_size=300", "--max_enqueued_batches=2", "--max_request_bytes=100000"]
    with Server(tiny_export, tmp_path_factory.mktemp("server"), *limits, "--max_connections=100") as running:
        yield running
