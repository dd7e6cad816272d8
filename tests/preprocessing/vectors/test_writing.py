import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from preprocessing.errors import UserError
from preprocessing.vectors import WordVectors, read_vectors, write_vectors

FORMATS = [".bin", ".vec", ".txt"]
WORDS = st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f\0"), min_size=1, max_size=6)
NUMBER_LIKE = st.sampled_from(["3", "0.5", "nan", "-1e5", "#", '"', "\ufeff", "<html>"])
SAMPLE = WordVectors(
    ["the", "7", "café", "x\u00a0y", "❤️", "面条"], np.random.default_rng(0).normal(size=(6, 5)) * 1e-3
)


@st.composite
def word_vectors(draw):
    words = draw(st.lists(WORDS | NUMBER_LIKE, min_size=1, max_size=6, unique=True))
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return WordVectors(
        words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 5))), elements=numbers))
    )


@pytest.mark.parametrize("suffix", [*FORMATS, ".bin.gz", ".vec.bz2", ".TXT.xz"])
@given(vectors=word_vectors())
def test_what_is_written_reads_back_the_same(tmp_path_factory, suffix, vectors):
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    write_vectors(vectors, path)
    found = read_vectors(path)
    assert found.words == vectors.words
    assert found.matrix.tobytes() == vectors.matrix.tobytes()


@pytest.mark.parametrize(
    ("suffix", "magic"), [(".gz", b"\x1f\x8b"), (".BZ2", b"BZh"), (".xz", b"\xfd7z"), (".zst", b"\x28\xb5")]
)
def test_the_same_vectors_are_compressed_to_the_same_bytes(tmp_path, monkeypatch, suffix, magic):
    write_vectors(SAMPLE, first := tmp_path / f"first.vec{suffix}")
    monkeypatch.setattr("time.time", lambda: 1e9)
    write_vectors(SAMPLE, second := tmp_path / f"second.vec{suffix}")
    assert first.read_bytes().startswith(magic)
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("suffix", [*FORMATS, ".bin.gz"])
def test_gensim_opens_what_is_written(tmp_path, suffix):
    write_vectors(SAMPLE, path := tmp_path / f"vectors{suffix}")
    found = KeyedVectors.load_word2vec_format(str(path), binary="bin" in suffix, no_header=suffix == ".txt")
    assert found.index_to_key == SAMPLE.words
    np.testing.assert_array_equal(found.vectors, SAMPLE.matrix)


@pytest.mark.parametrize("binary", [False, True])
def test_what_gensim_writes_is_read(tmp_path, binary):
    theirs = KeyedVectors(SAMPLE.dim)
    theirs.add_vectors(SAMPLE.words, SAMPLE.matrix)
    theirs.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    found = read_vectors(tmp_path / "vectors")
    assert found.words == SAMPLE.words
    np.testing.assert_array_equal(found.matrix, SAMPLE.matrix)


@pytest.mark.parametrize(("suffix", "spelling"), [(".txt", "new york"), (".bin", "new_york")])
def test_a_word_with_a_space_is_warned_of(tmp_path, caplog, suffix, spelling):
    write_vectors(WordVectors(["new york"], [[1, 2]]), path := tmp_path / f"vectors{suffix}")
    assert read_vectors(path).words == [spelling]
    assert "Words with a space: 1" in caplog.text


@pytest.mark.parametrize(
    ("word", "row", "name", "message"),
    [
        ("cat", [1.0], "vectors.csv", "does not name a format"),
        ("cat", [np.nan], "vectors.bin", "'cat' is not finite"),
        ("a\nb", [1.0], "vectors.bin", "would not read back"),
        ("version 2.0", [1.0], "vectors.txt", "would not read back"),
    ],
)
def test_a_refusal_leaves_the_earlier_file_whole(tmp_path, word, row, name, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(UserError, match=message):
        write_vectors(WordVectors([word], [row]), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
