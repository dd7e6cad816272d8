import copy
import gzip
import pickle
import shutil
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.vectors import Ngrams, SubwordVectors, WordVectors, read_vectors, subwords, write_vectors
from preprocessing.vectors.fasttext.layout import HEADER, Header
from preprocessing.vectors.reading import holds_vectors

WORDS = ["the", "</s>", "naïve", "面条", "🍕", "direct_debit"]
UNKNOWN = ["anyting", "Naïveté", "面", "🍕🍕", "x"]


def example(words=WORDS, ngrams=None, dim=4):
    random, ngrams = np.random.default_rng(0), ngrams or Ngrams(2, 4, 30)
    table = random.normal(size=(ngrams.buckets, dim)).astype(np.float32)
    counts = 10 * np.arange(len(words), 0, -1)
    return SubwordVectors(words, random.normal(size=(len(words), dim)), ngrams, table, counts, "cbow")


def by_hand(words=(b"a", b"bc"), labels=(), rows=None, **settings):
    """Two dimensions, and one bucket, so that every n-gram has the last row."""
    sizes = {"entries": len(words) + len(labels), "words": len(words), "labels": len(labels)}
    header = Header(**{"dim": 2, "buckets": 1, "shortest": 3, "longest": 3} | sizes | settings)
    entries = [word + struct.pack("<xqb", 7, word in labels) for word in (*words, *labels)]
    rows = np.array(rows or [[2, 0]] * len(words) + [[0, 6]], "<f4")
    matrices = [struct.pack("<bqq", 0, *each.shape) + each.tobytes() for each in (rows, rows[:1])]
    return b"".join([HEADER.pack(*header), *entries, *matrices])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(data, name="model", **options):
        (path := tmp_path_factory.mktemp("read") / name).write_bytes(data)
        return read_vectors(path, **options)

    return read


def assert_same(vector_of, vectors, words):
    np.testing.assert_allclose(
        [vector_of(word) for word in words], [vectors[word] for word in words], atol=1e-5
    )


def test_a_word_is_the_mean_of_its_own_row_and_its_ngrams(read):
    vectors = read(by_hand())
    np.testing.assert_allclose(vectors.matrix, [[1, 3], [2 / 3, 4]])
    assert vectors["new"].tolist() == [0, 6]
    assert holds_vectors(by_hand())


@pytest.mark.parametrize(
    ("settings", "has_subwords"),
    [
        ({"version": 11}, True),
        ({"model": 3, "labels": [b"__label__x"]}, True),
        ({"model": 3, "labels": [b"__label__x"], "version": 11}, False),
        ({"longest": 0}, False),
    ],
)
def test_ngrams_count_where_fasttext_counts_them(read, settings, has_subwords):
    vectors = read(by_hand(**settings))
    assert vectors.words == ["a", "bc"]
    assert isinstance(vectors, SubwordVectors) == has_subwords
    assert vectors["a"].tolist() == ([1, 3] if has_subwords else [2, 0])


def test_unreadable_and_repeated_words_are_left_out(read, caplog):
    vectors = read(by_hand([b"a", b"\xc3", b"a", b"b"], rows=[[2, 0], [4, 0], [6, 0], [8, 0], [0, 6]]))
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 3], [4, 3]])
    assert "no readable word, at record 2" in caplog.text


@given(
    st.lists(st.text("aé条😀 \n", min_size=1, max_size=30), min_size=1, max_size=8, unique=True),
    st.sampled_from(["", ".gz"]),
    st.none() | st.integers(1, 9),
)
def test_what_is_written_reads_back(tmp_path_factory, words, compression, max_vocab):
    vectors, path = example(words), tmp_path_factory.mktemp("written") / f"v.fasttext.bin{compression}"
    write_vectors(vectors, path)
    found = read_vectors(path, max_vocab=max_vocab)
    assert (found.words, found.ngrams, found.model) == (words[:max_vocab], vectors.ngrams, "cbow")
    assert found.counts.tolist() == vectors.counts[:max_vocab].tolist()
    assert_same(found.__getitem__, vectors, [*found.words, *UNKNOWN])


def test_a_model_in_a_zip_archive_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("model.bin", by_hand())
    assert read_vectors(tmp_path / "model.zip")["new"].tolist() == [0, 6]


def test_other_formats_get_the_whole_words(tmp_path, caplog):
    write_vectors(example(), tmp_path / "v.bin")
    assert np.array_equal(read_vectors(tmp_path / "v.bin").matrix, example().matrix)
    assert len(caplog.records) == 1
    assert ".fasttext.bin keeps them" in caplog.text


@pytest.mark.parametrize(
    "vectors", [example(), WordVectors(WORDS, example().matrix)], ids=["subwords", "plain"]
)
class TestOthersOpenOurs:
    @pytest.fixture
    def path(self, vectors, tmp_path):
        write_vectors(vectors, tmp_path / "v.fasttext.bin")
        return str(tmp_path / "v.fasttext.bin")

    def test_fasttext(self, vectors, path):
        model = pytest.importorskip("fasttext").load_model(path)
        assert model.words == WORDS
        assert_same(model.get_word_vector, vectors, WORDS + UNKNOWN * isinstance(vectors, SubwordVectors))

    def test_gensim(self, vectors, path):
        from gensim.models.fasttext import load_facebook_model, load_facebook_vectors

        words = [word for word in WORDS if word != "</s>"]  # gensim gives it n-grams, and fastText does not.
        for found in (load_facebook_model(path).wv, load_facebook_vectors(path)):
            assert found.index_to_key == WORDS
            assert_same(found.get_vector, vectors, words + UNKNOWN * isinstance(vectors, SubwordVectors))


def test_we_open_gensims(tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    words = [word for word in WORDS if word != "</s>"]
    model = FastText([words] * 5, vector_size=4, bucket=50, min_n=1, epochs=1, workers=1)
    save_facebook_model(model, str(tmp_path / "model"))
    assert_same(model.wv.get_vector, read_vectors(tmp_path / "model"), words + UNKNOWN)


def test_we_open_fasttexts_but_not_a_quantised_one(tmp_path):
    fasttext = pytest.importorskip("fasttext")
    (tmp_path / "text").write_text("__label__a the naïve 面条\n__label__b the 🍕\n" * 5, "utf-8")
    # With under 11 threads, fastText leaves part of its matrix uninitialised.
    script = """import fasttext
model = fasttext.train_supervised("text", dim=4, minn=1, maxn=4, bucket=20000, thread=11, epoch=1, verbose=0)
model.save_model("model")
model.quantize(cutoff=300, dsub=4)
model.save_model("small")"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    model, vectors = fasttext.load_model(str(tmp_path / "model")), read_vectors(tmp_path / "model")
    assert vectors.words == model.words
    assert_same(model.get_word_vector, vectors, vectors.words + UNKNOWN)
    with pytest.raises(UserError, match="quantised"):
        read_vectors(tmp_path / "small")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (by_hand(version=13), "version 13"),
        (by_hand(dim=10**9), "limit is 1 to 10,000"),
        (by_hand(longest=10**9), "limit is 100"),
        (by_hand(buckets=2**31 - 1), "not of the size"),
        (by_hand(buckets=-1), "do not fit together"),
        (HEADER.pack(*Header(dim=2, entries=2**31 - 1, words=2**31 - 1)), "cut off"),
        (HEADER.pack(*Header(dim=2, entries=10**4, words=10**4)) + bytes(10**5), "not UTF-8"),
        (by_hand([b"a" * 50_000]), "longer than the limit"),
        (by_hand([b"\xff", b"\xfe", b"a"]), "not UTF-8"),
        (by_hand(pruned_buckets=0), r"quantised.*\.ftz.*Use the \.bin"),
        (by_hand(rows=[[1, 1], [np.nan, 1], [1, 1]]), "'bc'.*not finite"),
        (by_hand(rows=[[1, 1], [1, 1], [np.inf, 1]]), "n-gram.*not finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_bad_model_is_refused(read, pack, data, message):
    with pytest.raises(UserError, match=message):
        read(pack(data))


def test_a_quantised_model_is_refused_by_its_name_or_its_mark(read):
    marked = bytearray(by_hand())
    marked[HEADER.size + 23] = 1
    for data, name in ((by_hand(), "model.ftz"), (marked, "model.bin")):
        with pytest.raises(UserError, match="quantised"):
            read(data, name)


@given(st.integers(4, len(by_hand()) - 1), st.sampled_from([bytes, gzip.compress]))
def test_a_cut_is_always_seen(read, size, pack):
    with pytest.raises(UserError, match="cut off"):
        read(pack(by_hand()[:size]), max_vocab=1)


@given(st.integers(4, len(by_hand()) - 1), st.integers(0, 255))
def test_a_changed_byte_gives_a_refusal_or_finite_vectors(read, at, byte):
    data = bytearray(by_hand())
    data[at] = byte
    try:
        assert np.isfinite(read(data).matrix).all()
    except UserError as error:
        assert "model" in str(error)


def test_a_wrong_checksum_is_seen(read):
    data = bytearray(gzip.compress(by_hand()))
    data[-6] ^= 1
    with pytest.raises(UserError, match="damaged"):
        read(data)


def test_unpacking_needs_room(read, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=7)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(UserError, match="TMPDIR"):
        read(gzip.compress(by_hand()))


@pytest.mark.parametrize("word", ["", "a\0b"])
def test_a_word_that_the_format_cannot_hold_is_refused(tmp_path, word):
    with pytest.raises(UserError, match="would not read back"):
        write_vectors(example([word]), tmp_path / "v.fasttext.bin")
    assert not list(tmp_path.iterdir())


def test_the_ngrams_outlive_their_file_but_not_a_change_to_it(tmp_path):
    write_vectors(example(), path := tmp_path / "v.fasttext.bin")
    first = read_vectors(path)
    write_vectors(first, path)
    second = read_vectors(path)
    path.write_bytes(path.read_bytes() + b"more")
    path.unlink()
    for vectors in (first, copy.deepcopy(first), pickle.loads(pickle.dumps(first))):
        assert_same(vectors.__getitem__, example(), UNKNOWN)
    with pytest.raises(UserError, match="has changed"):
        second["anyting"]


@pytest.mark.parametrize("name", ["v.fasttext.bin", "v.fasttext.bin.gz"])
def test_memory_does_not_follow_the_buckets(tmp_path, monkeypatch, name):
    monkeypatch.setattr(subwords, "_LEAST_SLICE_NUMBERS", 1 << 14)
    table = np.ones((8000, 500), np.float32)
    words = [f"word{number}" for number in range(2000)]
    write_vectors(SubwordVectors(words, table[:2000], Ngrams(3, 6, 8000), table), tmp_path / name)
    tracemalloc.start()
    try:
        assert read_vectors(tmp_path / name, max_vocab=100)["unknown"].tolist() == [1] * 500
        assert tracemalloc.get_traced_memory()[1] < table.nbytes / 4
    finally:
        tracemalloc.stop()
