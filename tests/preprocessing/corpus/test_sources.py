import bz2
import gzip
import lzma
import os
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.corpus.sources import find_sources, read_chunks
from preprocessing.errors import UserError
from preprocessing.files import reading
from preprocessing.vectors import WordVectors, write_vectors

TEXT = "red apple, green pear\nblue 鲸鱼\n"


def read(*specs, **options):
    return "".join(read_chunks(find_sources(specs), **options))


@pytest.fixture
def folder(tmp_path):
    for name, text in {"b.txt": "two", "a.txt": "one\n", "in/c.txt": "three", ".git/x": "hidden"}.items():
        (path := tmp_path / "corpus" / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    return tmp_path / "corpus"


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_told_by_content(tmp_path, compress):
    (tmp_path / "corpus").write_bytes(compress(TEXT.encode()))
    assert read(tmp_path / "corpus") == TEXT


@given(
    st.lists(st.text("a é鲸😄", max_size=5), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(4, 9),
)
def test_a_chunk_may_end_anywhere(tmp_path_factory, lines, end, size):
    path = tmp_path_factory.getbasetemp() / "chunked"
    path.write_bytes("".join(line + end for line in lines).encode("utf-8-sig"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "CHUNK_BYTES", size)
        assert read(path) == "".join(line + "\n" for line in lines)


def test_one_long_line_comes_in_pieces(tmp_path):
    (tmp_path / "line").write_text(text := "word " * 500_000)
    chunks = list(read_chunks([tmp_path / "line"]))
    assert "".join(chunks) == text + "\n"
    assert max(map(len, chunks)) <= reading.CHUNK_BYTES


def test_files_come_in_order_once_each_and_never_share_a_line(folder):
    assert read(folder) == "one\ntwo\nthree\n"
    assert read(folder / "b.txt", folder / "*.txt") == "two\none\n"
    assert read(folder / "**" / "c.*") == "three\n"


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_reads_as_its_folder_does(folder, kind):
    assert read(shutil.make_archive(str(folder), kind, folder)) == read(folder)


@pytest.mark.parametrize("name", ["v.txt", "v.vec", "v.bin", "v.txt.gz"])
def test_a_vector_file_is_no_corpus(tmp_path, name):
    write_vectors(WordVectors(list("abcd"), np.random.default_rng(0).normal(size=(4, 50))), tmp_path / name)
    with pytest.raises(UserError, match="holds word vectors"):
        read(tmp_path / name)


def test_text_that_starts_with_numbers_is_a_corpus(tmp_path):
    text = "1984 2001\nscores 1.5 2.5 3.5\nyears 1 2 3 4 5 6 7 8 9 10 11\n"
    (tmp_path / "text").write_text(text)
    assert read(tmp_path / "text") == text


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(TEXT.encode()))
    os.close(writing)
    assert read(f"/dev/fd/{reading}") == TEXT
    os.close(reading)


def test_a_table_gives_its_text_column(tmp_path):
    (tmp_path / "a.csv").write_text('id,title,body\n1,red fruit,"red, ripe apple"\n2,big fish,blue whale\n')
    assert read(tmp_path / "a.csv") == "red, ripe apple\nblue whale\n"
    assert read(tmp_path / "a.csv", text_column="title") == "red fruit\nbig fish\n"


def test_prose_with_commas_is_no_table(tmp_path):
    (tmp_path / "a.txt").write_text(prose := "sound, text, and pictures\n")
    assert read(tmp_path / "a.txt") == prose


def test_bytes_that_do_not_fit_are_refused_with_their_place(tmp_path):
    (path := tmp_path / "corpus").write_bytes(b"word\n" * 200_000 + "café\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"line 200,001 \(byte 1,000,004\).*`encoding`"):
        read(path)
    assert read(path, encoding="cp1252").endswith("word\ncafé\n")


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (lzma.compress(TEXT.encode())[:-20], "utf-8", "damaged or cut off"),
        (b"PK\3\4 and no more", "utf-8", "damaged or cut off"),
        ("plain words".encode("utf-16-le"), "utf-8", "give `encoding`"),
        (b"%PDF-1.7\n", "utf-8", "is a PDF"),
        (b"words", "utf-9", "`encoding` utf-9 is unknown"),
    ],
    ids=["cut xz", "cut zip", "utf-16", "pdf", "unknown encoding"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, encoding, message):
    (tmp_path / "corpus").write_bytes(data)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "corpus", encoding=encoding)


def test_an_office_document_is_not_taken_for_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    with pytest.raises(UserError, match="Save it as CSV"):
        read(tmp_path / "book.xlsx")


@pytest.mark.parametrize(("name", "message"), [("absent*", "does not exist.*text8"), (".", "holds no files")])
def test_a_source_with_no_files_is_refused(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)
