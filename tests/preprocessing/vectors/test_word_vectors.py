import numpy as np
import pytest

from preprocessing.errors import UserError
from preprocessing.vectors import UnknownWordError, WordVectors, plot_neighbors

VECTORS = WordVectors(["east", "North", "north", "pizza", "zero"], [[2, 0], [0, 1], [-1, 0], [3, 4], [0, 0]])


def test_neighbors_are_by_cosine_with_ties_to_the_more_frequent():
    words, cosines = zip(*VECTORS.neighbors("east", 99), strict=True)
    assert words == ("pizza", "North", "zero", "north")
    assert cosines == pytest.approx([0.6, 0, 0, -1])


def test_an_analogy_uses_unit_vectors_and_leaves_out_its_words():
    # North - east + north is (-2, 1), and pizza is (0.6, 0.8).
    assert VECTORS.analogy("east", "North", "north") == [("zero", 0), ("pizza", pytest.approx(-0.4 / 5**0.5))]


def test_a_query_takes_the_exact_case_and_else_the_first():
    assert VECTORS.similarity("north", "pizza") == pytest.approx(-0.6)
    assert VECTORS.similarity("NORTH", "Pizza") == pytest.approx(0.8)


def test_lower_casing_keeps_the_first_of_two_spellings():
    lowered = VECTORS.lowercased()
    assert lowered.words == ["east", "north", "pizza", "zero"]
    assert lowered["north"].tolist() == [0, 1]


@pytest.mark.parametrize(("word", "hint"), [("Pizzza", "'pizza'"), ("bizza", "'pizza'"), ("", "No spelling")])
def test_an_unknown_word_gets_close_spellings(word, hint):
    with pytest.raises(UnknownWordError, match=hint):
        VECTORS.neighbors(word)


@pytest.mark.parametrize(("words", "message"), [(["a"], "a row for each"), (["a", "a"], "'a' is repeated")])
def test_words_must_match_rows(words, message):
    with pytest.raises(ValueError, match=message):
        WordVectors(words, [[1], [2]])


def test_a_plot_shows_words_as_plain_text(tmp_path):
    plot_neighbors(WordVectors([r"$\bad$", "<b>", "面条"], [[1], [2], [-1]]), ["<b>"], tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert all(f">{word}</text>" in drawn for word in (r"$\bad$", "&lt;b&gt;", "面条"))


def test_a_plot_needs_a_kind_of_picture(tmp_path):
    with pytest.raises(UserError, match=r"\.png, \.svg, \.pdf"):
        plot_neighbors(VECTORS, ["east"], tmp_path / "plot.txt")


@pytest.mark.parametrize(
    ("asked", "row"),
    [("❤️", 0), ("☺", 1), ("cafe\u0301", 2), ("Cafe\u0301", 3), ("CAFÉ", 2), ("ÉTÉ", 4), ("it’s", 5)],
)
def test_a_query_finds_another_way_to_write_its_word(asked, row):
    assert WordVectors(["❤", "☺️", "café", "Café", "e\u0301te\u0301", "it's"], np.eye(6)).row(asked) == row
