import shlex
from dataclasses import replace

import pytest

from preprocessing.errors import UserError
from preprocessing.flags import as_flags
from trainer.configs.classify import ARCHITECTURES, HybridConfig
from trainer.configs.embed import GloveConfig, SoftmaxConfig
from trainer.embedding.recipes import MODELS
from trainer.task import app
from trainer.tuning.space import Space


@pytest.mark.parametrize("kind", [*ARCHITECTURES.values(), *MODELS.values()])
def test_the_defaults_go_first_and_every_choice_is_a_valid_setting(kind):
    space = Space.around(kind())
    assert replace(kind(), **space.first) == (kind(dim=kind.default_dim) if "dim" in space.first else kind())
    for name, choices in space.choices.items():
        assert [getattr(kind(**{name: choice}), name) for choice in choices] == choices
    assert not space.choices.keys() & {"min_count", "max_vocab", "coverage", "seed"}


def test_a_changed_setting_is_fixed_unless_others_are_named():
    config = HybridConfig(dropout=0, lstm_units=7)
    assert not Space.around(config).choices.keys() & {"dropout", "lstm_units"}
    space = Space.around(config, fixed=["learning_rate"])
    assert "learning_rate" not in space.choices
    assert (space.first["lstm_units"], space.choices["lstm_units"]) == (7, [7, 32, 64, 128, 256])
    assert {type(choice) for choice in space.choices["dropout"]} == {float}


def test_vectors_to_continue_from_fix_the_dimension():
    assert "dim" not in Space.around(GloveConfig(init_vectors="old.bin")).choices


def test_a_search_with_nothing_to_vary_is_refused():
    with pytest.raises(UserError, match="Leave out one of `dim`, `window`"):
        Space.around(SoftmaxConfig(), fixed=["dim", "window", "batch_size", "learning_rate"])


def test_flags_are_read_back_as_they_were_meant():
    values = {"corpus": ("a b.txt", "$(x)'.txt", "-c.txt"), "subsample": 1e-5, "fine_tune": True}
    values["quantize"] = False
    words = shlex.split(as_flags(values | {"dim": None}))
    assert app.parse_args(["run", *words])[1].kwargs == values
