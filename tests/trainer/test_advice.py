import shlex

import pytest
from cyclopts import CycloptsError

from trainer.cli.advice import explain
from trainer.task import app


@pytest.mark.parametrize(
    ("typed", "ending"),
    [
        ("rows.csv", "emojify run --train rows.csv"),
        ("classify --epochs 3 rows.csv", "emojify classify --train rows.csv"),
        ("embed text8", "emojify embed --corpus text8"),
        ("tune rows.csv", "emojify tune classify --train rows.csv"),
        ("tune embed books/", "emojify tune embed --corpus books/"),
        ("pipeline rows.csv", "emojify pipeline --train rows.csv"),
        ("evaluate rows.csv", "emojify evaluate --test rows.csv"),
        ("convert a.bin b.txt", "emojify convert --vectors a.bin"),
        ("similarity a.bin cup mug", "emojify similarity king queen --vectors FILE"),
        ("analogy a.bin a b c", "emojify analogy man king woman --vectors FILE"),
        ("evaluate --test my rows.csv", "needs quotes. See --help."),
        ("run --fine-tune false", "as in --FLAG=false."),
        ("run --trian rows.csv", "Did you mean --train? See --help."),
        ("clasify", ". See --help."),
    ],
)
def test_a_slip_gets_its_remedy(typed, ending):
    with pytest.raises(CycloptsError) as caught:
        app.parse_args(arguments := shlex.split(typed), exit_on_error=False, print_error=False)
    assert explain(caught.value, arguments).endswith(ending)


def test_a_training_table_whose_name_lacks_its_quotes_gets_the_remedy(emojify):
    [line] = emojify("run", "--train", "my", "rows.csv", status=2).stderr.splitlines()
    assert "not 'my' and 'rows.csv'. A name with a space needs quotes." in line


def test_the_command_prints_it_in_one_line(emojify):
    [line] = emojify("run", "my rows.csv", status=2).stderr.splitlines()
    assert line.endswith("emojify run --train 'my rows.csv'")
