import pytest

from preprocessing.tables import read_labelled


@pytest.fixture
def save(tmp_path):
    def save(name, data):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@pytest.fixture
def pairs():
    def pairs(path, **options):
        found = read_labelled(path, **options)
        return list(zip(found.texts, found.labels, strict=True))

    return pairs
