import hashlib
import socket
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from preprocessing.corpus.sources import find_sources, read_chunks
from preprocessing.errors import UserError
from preprocessing.files import downloads
from preprocessing.vectors import read_vectors


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(downloads.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def served(tmp_path, cache):
    """An archive on a loopback server."""
    with zipfile.ZipFile(path := tmp_path / "files.zip", "w") as archive:
        archive.writestr("a.txt", "café 1 2\n")
        archive.writestr("b.txt", "dog 3 4\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/files.zip"
        yield downloads.Download(url, hashlib.sha256(path.read_bytes()).hexdigest())
        server.shutdown()


def test_a_named_corpus_is_downloaded_once(served, tmp_path, monkeypatch):
    monkeypatch.setitem(downloads.CORPORA, "tiny", served)
    first = find_sources(["tiny"])
    (tmp_path / "files.zip").unlink()
    assert find_sources(["tiny"]) == first
    assert "".join(read_chunks(first)) == "café 1 2\ndog 3 4\n"


def test_named_vectors_share_an_archive_and_are_always_utf8(served, tmp_path, monkeypatch):
    for name in "ab":
        monkeypatch.setitem(downloads.VECTORS, name, replace(served, member=f"{name}.txt"))
    assert read_vectors("a", encoding="cp1252").words == ["café"]
    (tmp_path / "files.zip").unlink()
    assert read_vectors("b").words == ["dog"]


@pytest.mark.parametrize(("data", "message"), [(b"<html>", "SHA-256"), (None, "HTTP 404")])
def test_a_failed_download_leaves_nothing(served, tmp_path, cache, data, message):
    (tmp_path / "files.zip").unlink()
    if data:
        (tmp_path / "files.zip").write_bytes(data)
    with pytest.raises(UserError, match=message):
        downloads.fetch(served)
    assert not list(cache.iterdir())


def test_a_saved_archive_is_known_by_either_digest_or_refused_with_the_reason(served, cache):
    cache.mkdir()
    (cache / "files.zip").write_bytes(b"repacked")
    found = hashlib.sha256(b"repacked").hexdigest()
    with pytest.raises(UserError, match=f"files.zip has the SHA-256 {found}, not {served.sha256}"):
        downloads.fetch(served)
    assert downloads.fetch(replace(served, mirror_sha256=found)).read_bytes() == b"repacked"


def test_offline_the_message_says_what_to_get_and_where_to_put_it(served, tmp_path, cache):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = replace(served, url=f"http://127.0.0.1:{deaf.getsockname()[1]}/files.zip")
        with pytest.raises(UserError) as refusal:
            downloads.fetch(offline)
        assert offline.url in str(refusal.value)
        assert str(refusal.value).endswith(f"save it as {cache / 'files.zip'}")
        (tmp_path / "files.zip").rename(cache / "files.zip")
        assert downloads.fetch(offline) == cache / "files.zip"
