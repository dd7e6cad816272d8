import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.vectors import read_vectors
from preprocessing.vectors.reading import holds_vectors

EXPECTED = {"the": [0.5, -1.25], "café": [300.0, 0.125], "2010": [0.0, 7.0]}
GLOVE = "the 0.5 -1.25\ncafé 3e2 0.125\n2010 0 7.0\n".encode()


def binary(rows, end=b"\n", header=None):
    records = [word + b" " + np.array(row, "<f4").tobytes() + end for word, row in rows]
    return (header or b"%d %d\n" % (len(rows), len(rows[0][1]))) + b"".join(records)


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


RECORDS = [(word.encode(), row) for word, row in EXPECTED.items()]
SAVED_AS = {
    "glove": GLOVE,
    "header": b"3 2\n" + GLOVE,
    "byte-order mark": b"\xef\xbb\xbf" + GLOVE,
    "byte-order mark and header": b"\xef\xbb\xbf3 2\n" + GLOVE,
    "trailing spaces": b"3 2\n" + GLOVE.replace(b"\n", b" \n"),
    "crlf": (b"3 2\n" + GLOVE).replace(b"\n", b"\r\n"),
    "tabs": GLOVE.replace(b" ", b"\t"),
    "aligned": GLOVE.replace(b" ", b"   "),
    "blank lines": b"\n" + GLOVE.replace(b"\n", b"\n\n"),
    "loose numbers": "the .5 -1.25\ncafé +3E+02 0.125\n2010 00 7.\n".encode(),
    "binary": binary(RECORDS),
    "binary as gensim writes it": binary(RECORDS, end=b""),
    "gz": gzip.compress(binary(RECORDS)),
    "bz2": bz2.compress(GLOVE),
    "xz": lzma.compress(GLOVE),
    "zip": zipped(README="Read me.", vectors=GLOVE),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "unnamed"

    def read(data, **options):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        vectors = read_vectors(path, **options)
        return dict(zip(vectors.words, vectors.matrix.tolist(), strict=True))

    return read


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_loads_alike(read, way):
    assert list(read(SAVED_AS[way]).items()) == list(EXPECTED.items())
    assert list(read(SAVED_AS[way], max_vocab=2)) == ["the", "café"]


def test_numbers_are_taken_from_the_right(read):
    found = read("cat 1 2\nx\u00a0y 3 4\nnew york 7 8\n\u00a0 5 6\nroute 66 0.5 0.25\n")
    assert found == {"cat": [1, 2], "x\u00a0y": [3, 4], "new york": [7, 8], "\u00a0": [5, 6]} | {
        "route 66": [0.5, 0.25]
    }


def test_a_repeated_word_keeps_its_first_vector_and_its_case(read, caplog):
    assert read("cat 1 0\ncat 0 1\ndog 2 2\nCat 3 3\n") == {"cat": [1, 0], "dog": [2, 2], "Cat": [3, 3]}
    assert "1 row with a repeated word, at line 2" in caplog.text


def test_a_binary_word_cut_in_mid_character_is_counted_and_left_out(read, caplog):
    assert read(binary([RECORDS[0], (b"ab\xe4\xb8", [9, 9]), *RECORDS[1:]])) == EXPECTED
    assert "1 row with no readable word, at record 2" in caplog.text


@pytest.mark.parametrize("word", [b"ab\xe4\xb8", "词".encode() + b"\xe4", b"caf\xc3", b"a" * 98 + b"\xe4"])
@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_text_word_cut_in_mid_character_is_counted_and_left_out(read, caplog, word, place):
    lines = GLOVE.splitlines(keepends=True)
    lines.insert(place, word + b" 9 9\n")
    assert read(b"4 2\n" + b"".join(lines)) == EXPECTED
    assert f"1 row with no readable word, at line {place + 2}" in caplog.text


@pytest.mark.parametrize("line", [b"na\xefve 9 9", b"a\xff 9 9", b"a 9\xc3 9", b"a\xc3 9 \xff", b"a 9 9\xc3"])
def test_other_bad_bytes_are_refused_with_their_line(read, line):
    with pytest.raises(UserError, match="line 4"):
        read(GLOVE + line + b"\n")


def test_the_row_that_stanfords_header_does_not_count_is_read(read):
    assert read(b"3 2\n" + GLOVE + b"<unk> 1 2\n") == EXPECTED | {"<unk>": [1, 2]}
    with pytest.raises(UserError, match="more follow"):
        read(b"3 2\n" + GLOVE + b"<unk> 1 2\ndog 3 4\n")


def test_vectors_are_told_from_prose():
    rows = (b"cat" + b" 0.25" * 10 + b"\n") * 2
    assert all(map(holds_vectors, [rows, b"2 10\n" + rows, binary(RECORDS)]))
    assert not any(map(holds_vectors, [b"", b"10 20\nwe play ball\n", "1 2\nвот так\n".encode(), GLOVE]))


def test_another_encoding_must_be_named(read):
    data = GLOVE.decode().encode("cp1252")
    with pytest.raises(UserError, match=r"line 2\b.*`encoding`"):
        read(data)
    assert read(data, encoding="cp1252") == EXPECTED


def test_a_cut_in_the_last_number_is_warned_of(read, caplog):
    read("cat 1.5 2.5\ndog 1.5 2.2")
    assert "no last line end" in caplog.text


def test_max_vocab_stops_before_later_damage(read):
    text = "".join(f"w{row} 1.5 2.5\n" for row in range(100_000))
    assert len(read(gzip.compress(text.encode(), 1)[:-100], max_vocab=10)) == 10


@pytest.mark.parametrize("form", ["text", "binary"])
def test_rows_that_straddle_blocks_stay_whole(read, form):
    matrix = np.random.default_rng(0).integers(-999, 999, (3000, 100)) / 8
    expected = {f"词{at}": row for at, row in enumerate(matrix.tolist())}
    text = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in expected.items())
    assert (
        read(text if form == "text" else binary([(w.encode(), r) for w, r in expected.items()])) == expected
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no vectors"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "cut off fastText model"),
        (pickle.dumps({"cat": [1.0]}), "pickle.*save_word2vec_format"),
        (b"\n<!DOCTYPE html>\n<html>404 Not Found", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"Just some prose.\nAnd more of it.\n", "does not hold word vectors"),
        (b"cat 0,5 1,5\ndog 2,5 3,5\n", "does not hold word vectors"),
        (zipped(a=GLOVE, b=GLOVE), r"holds 2 files \(a, b\)"),
        (b"4 2\n" + GLOVE, "promises 4 words.*ends after 3"),
        (b"2 2\n" + GLOVE, "promises 2 words.*more follow"),
        (b"3 5\n" + GLOVE, "says 5 dimensions, but its rows have 2"),
        (GLOVE + b"dog 1.5\n", "line 4, ends with 1 numbers where the others have 2"),
        (GLOVE + b"dog 1.5 2.5 3.5\n", "line 4, ends with 3 numbers"),
        (GLOVE + b"dog 1,5\n", "line 4, ends with 0 numbers"),
        (GLOVE + b"dog true null\n", "line 4, ends with 0 numbers"),
        (GLOVE + b"dog nan 1\n", "line 4, has a number that is not finite"),
        (GLOVE + b"dog 1e39 1\n", "line 4, has a number that is not finite"),
        (binary(RECORDS)[:-3], "cut off"),
        (binary(RECORDS, header=b"3 1\n"), "header"),
        (binary(RECORDS, header=b"3 3\n"), "header"),
        (gzip.compress(GLOVE)[:-9], "damaged or cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(read, data, message):
    with pytest.raises(UserError, match=message):
        read(data)


@given(st.sampled_from(["binary", "gz", "bz2", "xz", "zip"]), st.data())
def test_a_cut_binary_or_compressed_file_is_never_taken_for_whole(read, way, data):
    whole = SAVED_AS[way]
    with pytest.raises(UserError):
        read(whole[: data.draw(st.integers(0, len(whole) - 2))])


@given(st.sampled_from(list(SAVED_AS.values())), st.integers(0, 200), st.binary(min_size=1, max_size=3))
def test_damage_gives_finite_vectors_or_a_message(read, whole, at, damage):
    at %= len(whole)
    with suppress(UserError):
        assert np.isfinite(list(read(whole[:at] + damage + whole[at + 1 :]).values())).all()
