import numpy as np
import pytest
from gensim.models import KeyedVectors

from preprocessing.errors import UserError
from preprocessing.vectors import Score, WordVectors, score_analogies, score_pairs

WORDS = [f"w{at}" for at in range(14)] + ["W0", "W1", "Paris", "rare1", "rare2"]
TOP_WORDS = len(WORDS) - 2
OURS = WordVectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 3)))
THEIRS = KeyedVectors(OURS.dim)
THEIRS.add_vectors(OURS.words, OURS.matrix)


def draws(count, size):
    random = np.random.default_rng(1)
    return [
        random.choice([*WORDS[:14], "paris", "rare1", "absent"], size, replace=False) for _ in range(count)
    ]


def test_analogies_agree_with_gensim(tmp_path):
    path = tmp_path / "analogies.txt"
    path.write_text(": section\n" + "".join(" ".join(words) + "\n" for words in draws(600, 4)))
    accuracy, sections = THEIRS.evaluate_word_analogies(str(path), restrict_vocab=TOP_WORDS)
    covered = len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
    assert accuracy > 0
    assert score_analogies(OURS, path, top_words=TOP_WORDS) == Score(accuracy, covered, 600)


def test_pairs_agree_with_gensim(tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text("".join(f"{a}\t{b}\t{at % 7}\n" for at, (a, b) in enumerate(draws(50, 2))))
    _, spearman, percent_unknown = THEIRS.evaluate_word_pairs(str(path), restrict_vocab=TOP_WORDS)
    score = score_pairs(OURS, path, top_words=TOP_WORDS)
    assert score.score == pytest.approx(spearman.statistic)
    assert score.coverage == pytest.approx(1 - percent_unknown / 100)


@pytest.mark.parametrize(
    "text",
    [
        "a b 1.5\na c 2.5\nb c 0.5\n",
        "\ufeffWord 1,Word 2,Human (mean)\r\nA,B,1.5\r\nA,C,2.5\r\nB,C,0.5\r\n,,\r\n",
        '# Rated.\n"a";"b";1,5\n"a";"c";2,5\n"b";"c";0,5',
    ],
)
def test_pairs_are_read_however_they_are_saved(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    vectors = WordVectors(["a", "b", "c"], [[1, 0], [1, 2], [1, -1]])
    assert score_pairs(vectors, tmp_path / "pairs") == Score(pytest.approx(1), 3, 3)


@pytest.mark.parametrize(
    ("scorer", "text", "message"),
    [
        (score_analogies, "w1 w2 3.5\n", "has no analogies"),
        (score_analogies, "a b c d\n", "only 0 of the 1 questions"),
        (score_pairs, "w1 w2 w3 w4\n", "has no rated pairs"),
        (score_pairs, "w1 w2 1\na b 2\n", "only 1 of the 2 questions"),
    ],
)
def test_a_file_that_gives_no_score_is_refused(tmp_path, scorer, text, message):
    (tmp_path / "questions").write_text(text)
    with pytest.raises(UserError, match=message):
        scorer(OURS, tmp_path / "questions")


def test_questions_may_write_accents_and_emoji_in_another_way(tmp_path):
    vectors = WordVectors(["café", "❤", "the\u0301"], [[1, 0], [1, 1], [0, 1]])
    (path := tmp_path / "pairs.txt").write_text("cafe\u0301 ❤️ 9\nCAFÉ thé 1\n", encoding="utf-8")
    score = score_pairs(vectors, path)
    assert (score.score, score.covered) == (pytest.approx(1), 2)
