import pytest

from tests.trainer.encoders.tiny import make_tiny_encoder


@pytest.fixture
def folder(tmp_path):
    return make_tiny_encoder(tmp_path / "encoder")
