import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.files import staging
from preprocessing.files.addresses import default_export_dir
from preprocessing.files.transfer import writing_folder
from preprocessing.settings import setting
from trainer.configs.base import StageConfig


@dataclass(frozen=True, kw_only=True)
class Files(StageConfig):
    corpus: tuple[str, ...] = setting("", ())
    train: str | None = setting("", None)
    output: str | None = setting("", None)
    export_dir: str | None = setting("", None)


@pytest.fixture
def bucket():
    """An address that, like an object store's, only `tf.io.gfile` opens."""
    return f"ram://{uuid.uuid4().hex}"


def put(address, text):
    tf.io.gfile.makedirs(address.rpartition("/")[0])
    with tf.io.gfile.GFile(address, "w") as file:
        file.write(text)


def get(address):
    with tf.io.gfile.GFile(address) as file:
        return file.read()


def test_local_settings_are_left_alone():
    config = Files(corpus=("./books/", "text8"), train="a.csv", output="v.bin", export_dir="out")
    with staging.local_files(config) as local:
        assert local == config


def test_inputs_are_copied_in_under_their_names_and_removed_afterwards(bucket):
    for name in ("a/part.txt", "b/part.txt", "books/deep/one.txt", "train.csv.gz"):
        put(f"{bucket}/{name}", name)
    corpus = (f"{bucket}/b/part.txt", "text8", f"{bucket}/a/*.txt", f"{bucket}/books/")
    with staging.local_files(Files(corpus=corpus, train=f"{bucket}/train.csv.gz")) as local:
        second, download_name, first, books = map(Path, local.corpus)
        assert (first.read_text(), second.read_text()) == ("a/part.txt", "b/part.txt")
        assert download_name == Path("text8")
        assert (books / "deep/one.txt").read_text() == "books/deep/one.txt"
        assert Path(local.train).name == Path(local.train).read_text() == "train.csv.gz"
    assert not first.exists()


def test_a_file_address_is_used_in_place():
    with staging.local_files(Files(corpus=("file:///data/*.txt",), output="file:///data/v.bin")) as local:
        assert (local.corpus, local.output) == (("/data/*.txt",), "/data/v.bin")


def test_the_output_is_copied_out_only_by_a_stage_that_finishes(bucket):
    config = Files(output=f"{bucket}/new/vectors.txt", export_dir=f"{bucket}/models")
    with staging.local_files(config) as local:
        assert local.export_dir == config.export_dir
        Path(local.output).write_text("first")
    with pytest.raises(KeyboardInterrupt), staging.local_files(config) as local:
        Path(local.output).write_text("half of the sec")
        raise KeyboardInterrupt
    assert get(config.output) == "first"


def test_a_folder_is_filled_in_place_or_copied_out_at_the_end(bucket, tmp_path):
    with writing_folder(f"file://{tmp_path}/new") as folder:
        assert folder == tmp_path / "new"
    with writing_folder(bucket) as folder:
        (folder / "logs").mkdir()
        (folder / "logs/events").write_text("epoch 1")
    assert get(f"{bucket}/logs/events") == "epoch 1"
    assert not folder.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train": "ram://nothing/train.csv"}, "Could not read `train` ram://nothing/train.csv"),
        ({"corpus": ("ram://nothing/*.txt",)}, "Nothing matches `corpus`"),
        ({"train": "nosuch://data/train.csv"}, "`train`.*'nosuch' not implemented.*Mount"),
        ({"output": "nosuch://data/v.bin"}, "`output`.*Mount"),
        ({"export_dir": "nosuch://data/models"}, "`export_dir`.*Mount"),
    ],
)
def test_a_bad_address_is_refused_before_the_stage_starts(settings, message):
    with pytest.raises(UserError, match=message), staging.local_files(Files(**settings)):
        pytest.fail("The stage started.")


def test_logs_are_copied_during_a_run_and_after_one_that_fails(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AIP_TENSORBOARD_LOG_DIR", bucket)
    monkeypatch.setattr(staging, "LOG_COPY_SECONDS", 0.01)
    events = tmp_path / "embed/events"
    events.parent.mkdir()
    events.write_text("epoch 1")
    with pytest.raises(UserError), staging.mirrored_logs(tmp_path):
        deadline = time.monotonic() + 30
        while not tf.io.gfile.exists(f"{bucket}/embed/events"):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        events.write_text("epochs 1 and 2")
        raise UserError("Diverged.")
    assert get(f"{bucket}/embed/events") == "epochs 1 and 2"


@pytest.mark.parametrize("address", ["nosuch://logs", "file://{logs}"])
def test_a_useless_log_address_harms_neither_the_run_nor_its_logs(address, tmp_path, monkeypatch):
    monkeypatch.setenv("AIP_TENSORBOARD_LOG_DIR", address.format(logs=tmp_path))
    with staging.mirrored_logs(tmp_path):
        (tmp_path / "events").write_text("epoch 1")
    assert (tmp_path / "events").read_text() == "epoch 1"


def test_aip_model_dir_is_the_default_export_folder(monkeypatch):
    monkeypatch.delenv("AIP_MODEL_DIR", raising=False)
    assert default_export_dir() == "saved_models/emojify"
    monkeypatch.setenv("AIP_MODEL_DIR", "ram://job/model/")
    assert default_export_dir() == "ram://job/model/"
