import pytest

from preprocessing.errors import UserError
from trainer.configs.vectors import ScoreVectorsConfig
from trainer.stages.score_vectors import score_vectors


@pytest.fixture
def score(tmp_path, monkeypatch):
    """Scores three words, each on an axis of its own, on tables that are given by their rows."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vectors.txt").write_text("red 1 0 0\ngreen 0 1 0\nblé 0 0 1\n", "utf-8")

    def score(**settings):
        for name in settings.keys() & {"train", "test"}:
            (tmp_path / f"{name}.csv").write_text(
                "\n".join(["text,label", *settings[name]]), settings.get("encoding", "utf-8")
            )
            settings[name] = f"{name}.csv"
        results = score_vectors(ScoreVectorsConfig(vectors="vectors.txt", **settings))
        return {result.questions: result.scores for result in results}

    return score


def rows(*pairs):
    return [f"{word} x{number},{label}" for word, label in pairs for number in range(10)]


def test_a_test_table_is_answered_from_the_training_table(score):
    train, test = rows(("red", "r"), ("blé", "b")), ["red,r", "red red,r", "blé,b", "red zzz,b"]
    assert score(train=train, test=test, encoding="cp1252") == {
        "train.csv": {"accuracy": 1, "macro_f1": 1, "rows": 20, "coverage": 0.5},
        "test.csv": pytest.approx(
            {"accuracy": 3 / 4, "macro_f1": (4 / 5 + 2 / 3) / 2, "rows": 4, "coverage": 5 / 6}
        ),
    }


def test_no_row_is_answered_from_itself_or_a_copy(score):
    table = [*rows(("red", "r")), "green,g", "Green,g"]
    assert score(test=table)["test.csv"]["accuracy"] == 10 / 12


def test_several_labels(score):
    train = rows(("red", "r"), ("green", "g"), ("blé", "r|g")) * 3
    assert score(train=train, multi_label=True)["train.csv"]["accuracy"] == 1


def test_a_table_with_nothing_to_hold_out_is_refused(score):
    with pytest.raises(UserError, match="two different texts"):
        score(train=["red,r", "green,g"] * 3)
