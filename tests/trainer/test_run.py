import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from preprocessing.errors import UserError
from trainer import GloveConfig, HybridConfig
from trainer.classifier.inputs import read_inputs
from trainer.cli.run import configs
from trainer.stages.run import run, with_trained_vectors

CHINESE = Path(__file__).parents[1] / "data" / "chinese-train.csv"


def test_no_arguments_train_export_and_answer(emojify, tmp_path):
    result = emojify()
    assert "tensorboard --logdir jobs/" in result.stdout
    assert "python -m serving" in result.stdout
    assert "Warning" not in result.stderr
    [job] = tmp_path.glob("jobs/*")
    assert json.loads((job / "metrics.json").read_text())["classify"]["test"]["accuracy"] > 0.75
    assert "🍴" in emojify("predict", "we are going out for pizza tonight").stdout


@pytest.mark.parametrize("setting", ["export_dir", "job_dir"])
def test_a_folder_that_cannot_be_made_is_refused_before_training(tmp_path, setting):
    (tmp_path / "file").touch()
    folders = {"export_dir": str(tmp_path / "models"), "job_dir": str(tmp_path / "job")}
    with pytest.raises(UserError, match=f"file is a file.*`{setting}`"):
        run(HybridConfig(**folders | {setting: str(tmp_path / "file" / "inside")}))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_version_is_the_packages(emojify):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert emojify("--version").stdout.strip() == project["version"]


def test_sentences_that_the_starter_vectors_lack_get_vectors_from_scratch(tmp_path):
    config = HybridConfig(train=str(CHINESE), job_dir=str(tmp_path))
    embedding = GloveConfig(min_count=1, epochs=1)
    vectors = with_trained_vectors(read_inputs(config), embedding, config).vectors
    assert "吃" in vectors
    assert "because" not in vectors

    other = replace(config, train=CHINESE.with_name("chinese-test.csv"))
    with pytest.raises(UserError, match="the content of `train` has changed"):
        with_trained_vectors(read_inputs(other), embedding, other)


def test_flags_are_dealt_to_their_stage():
    embedding, classifier = configs(
        {"embed_epochs": 2, "epochs": 3, "seed": 4, "model": "cbow", "corpus": ["x"]}
    )
    assert (embedding.model, embedding.epochs, embedding.seed, embedding.min_count) == ("cbow", 2, 4, 5)
    assert (classifier.epochs, classifier.seed) == (3, 4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--corpus", "a.txt", "--vectors", "b.bin"], "--init-vectors"),
        (["--vectors", "b.bin", "--dim", "5"], "--dim is for training vectors"),
        (["--embed-epochs", "0"], "--embed-epochs must be at least 1"),
        (["--corpus", CHINESE, "--train", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_is_refused_before_any_training(emojify, flags, message):
    [line] = emojify(*flags, status=2).stderr.splitlines()
    assert message in line
