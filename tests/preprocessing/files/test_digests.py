from hashlib import sha256

from preprocessing.files.digests import digest
from tests.stores import put


def test_files_have_their_sha256(tmp_path):
    put(f"{tmp_path}/a", "soup")
    one = sha256(b"soup").hexdigest()
    assert digest([tmp_path / "a"]) == one
    assert digest([tmp_path / "a"] * 2) == sha256(one.encode() * 2).hexdigest()


def test_a_folder_is_known_by_its_visible_names_and_contents(tmp_path):
    folders = {
        "first": {"deep/a": "soup"},
        ".moved": {"deep/a": "soup", ".DS_Store": "x", ".cache/b": "y"},
        "renamed": {"deep/b": "soup"},
        "edited": {"deep/a": "stew"},
    }
    for folder, files in folders.items():
        for name, text in files.items():
            put(f"{tmp_path}/{folder}/{name}", text)
    first, moved, renamed, edited = (digest([tmp_path / folder]) for folder in folders)
    assert first == moved
    assert len({first, renamed, edited}) == 3
