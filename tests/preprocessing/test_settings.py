import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from preprocessing.errors import UserError, as_flag, spelling_settings
from trainer.configs.classify import HybridConfig
from trainer.configs.embed import GloveConfig


def test_paths_lists_and_numpy_numbers_are_stored_as_plain_values():
    config = GloveConfig(
        corpus=[Path("a.txt"), "b.txt"], job_dir=Path("job"), dim=np.int64(8), learning_rate=np.float32(0.5)
    )
    assert config == GloveConfig(corpus=("a.txt", "b.txt"), job_dir="job", dim=8, learning_rate=0.5)
    assert GloveConfig(**json.loads(json.dumps(asdict(config)))) == config
    assert HybridConfig(export_dir=Path("models")).export_dir == "models"


def test_a_home_folder_is_spelt_out_and_an_address_is_left_alone(monkeypatch):
    monkeypatch.setenv("HOME", "/home/user")
    config = GloveConfig(corpus="~/a.txt", output="gs://bucket/a.bin")
    assert (config.corpus, config.output) == (("/home/user/a.txt",), "gs://bucket/a.bin")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("epochs", 2.5),
        ("epochs", True),
        ("epochs", None),
        ("epochs", 0),
        ("dim", "8"),
        ("learning_rate", float("nan")),
        ("tokenizer", "spaces"),
        ("job_dir", ["a", "b"]),
    ],
)
def test_a_wrong_type_or_size_is_refused_by_name(name, value):
    with pytest.raises(UserError, match=f"`{name}` must be .*, but it is"):
        GloveConfig(**{name: value})


def test_a_command_spells_a_setting_as_its_flag():
    with spelling_settings(as_flag), pytest.raises(UserError, match=r"^--max-vocab must be at least 1, but"):
        HybridConfig(max_vocab=0)
