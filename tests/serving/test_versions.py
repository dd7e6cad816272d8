import errno
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from preprocessing.errors import UserError
from preprocessing.files import transfer
from preprocessing.files.addresses import list_files, list_folder
from serving.versions import draft_version, find_version, list_versions, publish, version_folders
from tests.stores import get, put

FILES = ["assets.extra/model_card.json", "saved_model.pb", "variables/variables.index"]


def add_version(base, content="weights", before_publishing=lambda: None):
    with draft_version(str(base)) as draft:
        for name in FILES:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(content)
        before_publishing()
        return publish(draft, str(base))


def test_versions_are_the_children_with_numeric_names(tmp_path):
    for name in ("10", "9", "007", "latest", ".draft-1", "1.5", "٣", "9" * 20):
        (tmp_path / name).mkdir()
    assert list_versions(tmp_path) == [7, 9, 10]
    assert version_folders(tmp_path)[7] == str(tmp_path / "007")
    assert add_version(tmp_path) == str(tmp_path / "11")
    assert list_versions(tmp_path / "missing") == []


def test_a_folder_of_versions_means_the_highest_that_has_a_graph(tmp_path):
    with pytest.raises(UserError, match="no export in"):
        find_version(tmp_path)
    first, second = add_version(f"file://{tmp_path}"), add_version(tmp_path)
    (tmp_path / "3").mkdir()
    (tmp_path / "4").touch()
    assert find_version(tmp_path) == second
    assert find_version(first) == first == str(tmp_path / "1")
    with pytest.raises(UserError, match="no export in"):
        find_version(tmp_path / "4")


def test_exports_at_once_get_a_number_each(tmp_path):
    together = threading.Barrier(8, timeout=30)
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda n: add_version(tmp_path, str(n), together.wait), range(8)))
    assert sorted(path.name for path in tmp_path.iterdir()) == list("12345678")
    assert [Path(version, "saved_model.pb").read_text() for version in versions] == list("01234567")


def test_an_export_that_loses_its_number_takes_the_next(tmp_path, monkeypatch):
    add_version(tmp_path, "rival")
    monkeypatch.setattr("serving.versions.list_versions", lambda base: [])
    assert add_version(tmp_path) == str(tmp_path / "2")
    assert (tmp_path / "1/saved_model.pb").read_text() == "rival"


def test_a_killed_export_leaves_no_version_and_the_next_one_clears_its_draft(tmp_path):
    killed = (
        "import os, sys; from tests.serving.test_versions import add_version; "
        "add_version(sys.argv[1], before_publishing=lambda: os.kill(os.getpid(), 9))"
    )
    process = subprocess.run([sys.executable, "-c", killed, tmp_path], cwd=Path(__file__).parents[2])
    assert process.returncode == -signal.SIGKILL
    assert list(tmp_path.rglob("saved_model.pb"))
    assert list_versions(tmp_path) == []
    add_version(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "1"]


@pytest.fixture(params=["address", "mount"])
def cannot_rename(request, bucket, tmp_path, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(Path, "rename", refuse)
    return f"{bucket}/emojify" if request.param == "address" else str(tmp_path)


def test_without_rename_the_graph_goes_last_and_a_failed_copy_is_taken_back(cannot_rename, monkeypatch):
    base, copied, upload = cannot_rename, [], transfer.upload

    def copy_until_full(file, address):
        if len(copied) == len(FILES) + 1:
            raise OSError("Over quota")
        copied.append(address)
        upload(file, address)

    monkeypatch.setattr(transfer, "upload", copy_until_full)
    assert add_version(base) == f"{base}/1"
    assert copied[-1] == f"{base}/1/saved_model.pb"
    with pytest.raises(OSError, match="Over quota"):
        add_version(base)
    assert list(list_files(base)) == [f"1/{name}" for name in FILES]
    assert list_versions(base) == [1]


@pytest.mark.parametrize(("oldest", "failures"), [(1, 1), (5, 1), (1, 9)])
def test_a_listing_that_fails_as_not_found_costs_no_version(oldest, failures, bucket, monkeypatch):
    put(f"{bucket}/{oldest}/saved_model.pb", "old")
    calls = []

    def flaky(address):
        calls.append(address)
        if len(calls) <= failures:
            raise FileNotFoundError(address)
        return list_folder(address)

    monkeypatch.setattr("serving.versions.list_folder", flaky)
    assert add_version(bucket) == f"{bucket}/{oldest + 1}"
    assert get(f"{bucket}/{oldest}/saved_model.pb") == "old"
