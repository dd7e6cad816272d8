import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.vectors import read_vectors

PARTS = st.sampled_from(["new", "york", "a", "c", "66", "car", "é", "词", "❤️", "\t", "\xa0", "A>", "?", ""])
AWKWARD_WORDS = (
    st.lists(PARTS | st.text("ab1 ", max_size=9), min_size=1, max_size=3).map(" ".join).filter(bool)
)
BOTH_KINDS = pytest.mark.parametrize("end", [b"\n", b""], ids=["word2vec", "gensim"])


def numbers(rows, dim, seed=0, scale=0.3):
    return np.random.default_rng(seed).normal(0, scale, (rows, dim)).astype("<f4")


def packed(words, matrix, end):
    records = (word.encode() + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(records)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "vectors.bin"

    def read(data, **options):
        path.write_bytes(data)
        vectors = read_vectors(path, **options)
        return vectors.words, vectors.matrix.tolist()

    return read


@BOTH_KINDS
@settings(max_examples=300)
@given(
    words=st.lists(AWKWARD_WORDS, min_size=1, max_size=8, unique=True),
    dim=st.sampled_from([1, 2, 3, 8, 50]),
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([1e-3, 0.3, 20]),
    precision=st.sampled_from([np.float16, np.float32]),
    max_vocab=st.none() | st.integers(1, 8),
)
def test_awkward_words_are_read_back_exactly_or_refused(
    read, end, words, dim, seed, scale, precision, max_vocab
):
    matrix = numbers(len(words), dim, seed, scale).astype(precision).astype("<f4")
    try:
        found = read(packed(words, matrix, end), max_vocab=max_vocab)
    except UserError:
        assert not end, "Line ends settle every reading."
        return
    assert found == (words[:max_vocab], matrix[:max_vocab].tolist())


@BOTH_KINDS
@pytest.mark.parametrize("phrase", ["new york", "new car", "vitamin c", "a b c d", " ", "end ", "纽约 时报"])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_word_with_a_space_is_kept(read, end, phrase, place):
    words = ["we", "had", "pizza", "game"]
    words.insert(place, phrase)
    for seed in range(10):
        matrix = numbers(5, 25, seed)
        assert read(packed(words, matrix, end)) == (words, matrix.tolist())


@BOTH_KINDS
@pytest.mark.parametrize("dim", [1, 2, 10, 100])
def test_numbers_that_look_like_text_by_chance_stay_numbers(read, end, dim):
    words, matrix = [f"word{row}" for row in range(10_000)], numbers(10_000, dim)
    assert read(packed(words, matrix, end)) == (words, matrix.tolist())


@BOTH_KINDS
@pytest.mark.parametrize("lost", [1, 2, 3])
def test_a_record_that_lost_bytes_is_refused(read, end, lost):
    data = packed(["we", "had", "pizza", "game"], numbers(4, 25), end)
    at = data.index(b"had ") + 30
    with pytest.raises(UserError, match="record 2"):
        read(data[:at] + data[at + lost :])


def test_a_record_with_two_sound_readings_is_refused(read):
    data = packed(["we", "a <", "?>pizza"], np.frombuffer(b"<<<<" * 6, "<f4").reshape(3, 2), b"")
    with pytest.raises(UserError, match=r"record 2.*two ways.*as text"):
        read(data)


def test_the_line_end_as_a_word_is_counted_and_left_out(read, caplog):
    matrix = numbers(4, 8)
    assert read(packed(["we", "\n", "had", "it"], matrix, b"")) == (
        ["we", "had", "it"],
        matrix[[0, 2, 3]].tolist(),
    )
    assert "1 row with no readable word, at record 2" in caplog.text
