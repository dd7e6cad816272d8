import re

import pytest

from preprocessing.files.addresses import read_bytes
from preprocessing.vectors import read_vectors
from tests.stores import get, put


@pytest.fixture
def ask(emojify, tmp_path):
    """Runs a command on a few vectors, and checks that it does without TensorFlow."""
    (tmp_path / "few.txt").write_text("man 1 0 0\nking 3 0 4\nwoman 0 1 0\nqueen 0 3 4\n\x1b[2J -1 0 0\n")

    def ask(*arguments, vectors="few.txt", **options):
        result = emojify(*arguments, "--vectors", vectors, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
        imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
        assert "numpy" in imported
        assert not imported & {"tensorflow", "keras", "numba", "pandas"}
        return result

    return ask


def test_neighbors_are_listed_and_drawn(ask, tmp_path):
    printed = ask("neighbors", "King", "woman", "--top", 1, "--plot", "plot.png").stdout
    assert printed.split() == ["King", "0.6400", "queen", "woman", "0.6000", "queen"]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_word_that_the_locale_cannot_show_is_spelled_out(emojify, tmp_path):
    (tmp_path / "few.txt").write_text("pizza 1 0\n🍕 1 0\n", encoding="utf-8")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = emojify("neighbors", "pizza", "--vectors", "few.txt", env=ascii_locale).stdout
    assert printed.split() == ["pizza", "1.0000", r"\U0001f355"]


def test_similarity(ask):
    assert ask("similarity", "man", "king").stdout == "0.6000\n"


def test_analogy_shows_control_codes_as_text(ask):
    answers = ask("analogy", "man", "king", "woman").stdout.splitlines()[1:]
    assert [line.split() for line in answers] == [["0.9242", "queen"], ["0.2981", r"\x1b[2J"]]


def test_convert_keeps_the_first_words(ask, tmp_path):
    assert "2 words of 3 dimensions" in ask("convert", "--output", "new/two.bin", "--max-vocab", 2).stdout
    assert read_vectors(tmp_path / "new/two.bin").matrix.tolist() == [[1, 0, 0], [3, 0, 4]]


def test_evaluate_reports_scores_and_coverage(ask, tmp_path):
    (tmp_path / "analogies").write_text("man king woman queen\nman king boy prince\n")
    (tmp_path / "pairs").write_text("man woman 1\nman king 2\nking queen 3\n")
    analogies, pairs = ask("evaluate", "--analogies", "analogies", "--pairs", "pairs").stdout.splitlines()
    assert "1.0000 on 1 of 2 questions" in analogies
    assert "1.0000 on 3 of 3 questions" in pairs


def test_addresses_are_read_and_written(ask, s3_bucket):
    ask("convert", "--output", vectors := f"{s3_bucket}/few.vec")
    assert get(vectors).startswith("5 3\nman ")
    put(pairs := f"{s3_bucket}/pairs", "man woman 1\nman king 2\nking queen 3\n")
    assert ask("evaluate", "--pairs", pairs, vectors=vectors).stdout.startswith(f"{pairs}: spearman 1.0000")
    ask("neighbors", "king", "--plot", plot := f"{s3_bucket}/plot.png", vectors=vectors)
    assert read_bytes(plot).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["neighbors", "king", "quen"], "Close spellings: 'queen'"),
        (["neighbors", "king", "--top", 0], "at least 1"),
        (["convert", "--output", "few.csv"], "does not name a format"),
        (["convert", "--output", "few.txt/few.bin"], "is a file, not a folder. Name another --output"),
    ],
)
def test_a_mistake_gets_a_message_and_no_result(ask, arguments, message):
    result = ask(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout
