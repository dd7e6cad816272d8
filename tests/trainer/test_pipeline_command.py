"""What `emojify pipeline` does without TFX. The rest is in tests/trainer/pipeline."""

from importlib.util import find_spec

import pytest


@pytest.mark.skipif(find_spec("tfx") is not None, reason="TFX is installed.")
def test_a_missing_extra_answers_with_its_install_command(emojify, tmp_path):
    assert "pip install '.[tfx]'" in emojify("pipeline", "--embed-epochs=3", status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--compile=pipeline.json", "--image together"), ("--min-score=80", "--min-score must be at most 1")],
)
def test_flags_are_checked_first(emojify, flag, message):
    assert message in emojify("pipeline", flag, status=2).stderr
