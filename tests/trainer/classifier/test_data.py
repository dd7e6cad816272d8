from dataclasses import replace

import pytest

from preprocessing.errors import UserError
from tests.trainer.classifier.conftest import load_data
from trainer.classifier import data as data_module
from trainer.classifier.fitting import objective


@pytest.fixture
def load(config, tmp_path):
    def load(table):
        (tmp_path / "table.csv").write_bytes(table.encode())
        return load_data(replace(config, train=str(tmp_path / "table.csv"), valid=None))

    return load


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(data_module.logger, "warning", logged.append)
    monkeypatch.setattr(data_module.logger, "log", lambda level, text: logged.append(text))
    return logged


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_rows(load):
    clean = load("lunch is ready,4\ngood game,1\nlove you,0\npizza soup,4\n")
    saved = load(
        '\ufeffsentence,label,,\r\n"lunch is ready\t",4,,\r\ngood game, 1,,\r\n,,,\r\n'
        "love you ,0,,\r\npizza soup\t,4.0,,\r\n"
    )
    assert saved.task.labels == clean.task.labels == ["0", "1", "4"]
    assert saved.train.tokens == clean.train.tokens
    assert saved.train.targets.argmax(1).tolist() == clean.train.targets.argmax(1).tolist() == [2, 1, 0, 2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "empty|no rows"),
        ("good game,1\nlove you,1\n", "Add rows of a second label"),
        ("good game,1\nlove you,2\npizza soup,\n", "line 3.* has no label"),
        ("good game,?\nlove you,??\npizza soup,??\n", "Save the sheet as CSV UTF-8"),
        ("".join(f"good game,{row // 2}\n" for row in range(6002)), "the limit is 3,000"),
    ],
    ids=["empty", "one label", "no label", "lost emoji", "too many labels"],
)
def test_a_table_that_cannot_train_is_refused(load, table, message):
    with pytest.raises(UserError, match=message):
        load(table)


def test_a_missing_file_names_its_flag(config):
    with pytest.raises(UserError, match="Check `test`"):
        load_data(replace(config, test="missing.csv"))


def test_test_rows_that_are_also_in_training_are_counted(config, tmp_path, warnings):
    (tmp_path / "test.csv").write_text("Pizza  lunch,🍴\ngood game,⚾\n", "utf-8")
    load_data(replace(config, test=str(tmp_path / "test.csv")))
    assert [warning[:29] for warning in warnings] == ["1 of the 2 `test` sentences a"]


def test_many_tokens_without_a_vector_are_warned_of(load, warnings):
    load("bonjour pizza,1\nbonsoir madame,2\n")
    assert [warning[:33] for warning in warnings] == ["75% of the tokens have no vector."]


def test_sentences_that_are_longer_than_the_model_reads_are_counted(load, warnings):
    load(f"{'pizza ' * 400},1\n{'game ' * 70},2\nlove you,3\n")
    assert [warning.split(". ")[0] for warning in warnings] == [
        "1 of the 3 training sentences are over 2,000 bytes",
        "2 of the 3 training sentences are over 64 tokens",
    ]


def test_uneven_classes_aim_at_macro_f1(config, load):
    even, uneven = (load("good game,1\n" * rows + "love you,2\n") for rows in (2, 4))
    assert (objective(config, even), objective(config, uneven)) == ("accuracy", "macro_f1")
    assert objective(replace(config, optimize="accuracy"), uneven) == "accuracy"


def test_the_samples_held_out_part_is_no_rewording_of_the_rest(config):
    data = load_data(replace(config, train=None, valid=None))
    assert len(data.train) >= 1000
    assert data.task.labels == sorted(["❤️", "⚾", "😄", "😞", "🍴"])
    trained_on = [set(filter(bytes.isalpha, line.split())) for line in data.train.tokens]
    for line in data.test.tokens:
        words = set(filter(bytes.isalpha, line.split()))
        assert max(len(words & other) / len(words | other) for other in trained_on) <= 2 / 3, line
