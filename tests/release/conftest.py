import pytest

from .driving import read_json, unpack


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """Works in a fresh copy of what the release stored, and gives what it answered."""
    monkeypatch.chdir(unpack(tmp_path))
    return read_json("recorded.json")
