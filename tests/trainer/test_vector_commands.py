import json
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
        assert not imported & {"tensorflow", "keras", "numba", "gensim"}
        assert "pandas" not in imported or "--train" in arguments  # scikit-learn imports it.
        return result

    return ask


def test_neighbors_of_the_known_words_are_listed_and_drawn(ask, tmp_path):
    result = ask("neighbors", "King", "quen", "woman", "--top", 1, "--plot", "plot.png")
    assert result.stdout.split() == ["King", "0.6400", "queen", "woman", "0.6000", "queen"]
    assert "Warning: 'quen' is not among the 5 words. Close spellings: 'queen'." in result.stderr
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_words_are_added_and_subtracted(ask):
    printed = ask("neighbors", "king", "--plus", "woman", "--minus", "man", "--top", 1).stdout
    assert printed.splitlines() == ["king + woman - man", "   0.9242  queen"]


def test_the_odd_one_out(ask):
    assert ask("odd-one-out", "king", "queen", "zzz", "\x1b[2J", "man").stdout == "\\x1b[2J\n"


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


def test_evaluate_puts_files_side_by_side(ask, tmp_path):
    (tmp_path / "other.txt").write_text("man 1 0\n")
    (tmp_path / "pairs").write_text("man woman 1\nman king 2\nking queen 3\n")
    rows = [f"{'man ' * n}zzz,m\n{'woman ' * n}zzz,w\n" for n in range(1, 6)]
    (tmp_path / "table.csv").write_text("text,label\n" + "".join(rows))
    flags = ["--pairs", "pairs", "--train", "table.csv", "--job-dir", "job"]
    header, _, *lines = ask("evaluate", *flags, "--vectors", "other.txt").stdout.strip().splitlines()
    assert header.split() == ["other.txt", "few.txt"]
    assert [" ".join(line.split()) for line in lines] == [
        "pairs",
        "spearman - 1.0000",
        "questions covered 0.0% 100.0%",
        "table.csv, cross-validated",
        "accuracy 1.0000 1.0000",
        "macro-F1 1.0000 1.0000",
        "tokens known 37.5% 75.0%",
    ]
    recorded = json.loads((tmp_path / "job/metrics.json").read_text())["evaluate"]
    assert recorded["other.txt"]["pairs"] == {"spearman": None, "covered": 0, "total": 3}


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
        (["neighbors", "kng", "quen"], "Close spellings: 'queen'"),
        (["neighbors", "king", "--top", 0], "at least 1"),
        (["convert", "--output", "few.csv"], "does not name a format"),
        (["convert", "--output", "few.txt/few.bin"], "is a file, not a folder. Name another --output"),
    ],
)
def test_a_mistake_gets_a_message_and_no_result(ask, arguments, message):
    result = ask(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout
