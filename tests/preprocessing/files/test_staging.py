import glob
import time
from dataclasses import dataclass
from pathlib import Path

import fsspec
import pytest

from preprocessing.errors import UserError
from preprocessing.files import staging
from preprocessing.files.addresses import default_export_dir, exists, file_system, folder_bytes, list_files
from preprocessing.files.transfer import download, writing_folder
from preprocessing.settings import Config, path_setting, setting
from tests.stores import forbid_writing, get, put


@dataclass(frozen=True, kw_only=True)
class Files(Config):
    corpus: tuple[str, ...] = path_setting("", ())
    train: str | None = path_setting("")
    output: str | None = path_setting("", use="write")
    export_dir: str | None = path_setting("", use="export")
    job_dir: str | None = path_setting("", use="job")
    note: str = setting("", "ram://is/no/path")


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


def test_a_remote_glob_matches_what_a_local_one_does(bucket, tmp_path):
    for name in ("top.txt", ".hidden.txt", "a/one.txt", "a/b/two.txt", "a/b/other.csv", "odd[1].txt"):
        put(f"{bucket}/text/{name}", name)
        put(f"{tmp_path}/text/{name}", name)
    for pattern in ("**/*.txt", "*.txt", "*/*/*", "a/**", "[a-c]"):
        wanted = sorted(map(Path, glob.glob(f"{tmp_path}/text/{pattern}", recursive=True)))  # noqa: PTH207
        with staging.local_files(Files(corpus=f"{bucket}/text/{pattern}")) as local:
            found = [path.rpartition("/text/")[2] for path in local.corpus]
        assert found == [str(path.relative_to(tmp_path / "text")) for path in wanted] != []
    with staging.local_files(Files(corpus=f"{bucket}/text/odd[1].txt")) as local:
        assert Path(*local.corpus).read_text() == "odd[1].txt"


def test_an_objects_name_cannot_lead_out_of_the_folder(s3_bucket, tmp_path):
    put(f"{s3_bucket}/text/../../escaped.txt", "words")
    download(f"{s3_bucket}/text", tmp_path / "deep/copy")
    assert list(list_files(tmp_path)) == ["deep/copy/escaped.txt"]


def test_a_file_address_is_used_in_place(tmp_path):
    config = Files(corpus=("file:///data/*.txt",), output=f"file://{tmp_path}/v.bin")
    with staging.local_files(config) as local:
        assert (local.corpus, local.output) == (("/data/*.txt",), f"{tmp_path}/v.bin")


def test_the_output_is_copied_out_only_by_a_stage_that_finishes(bucket):
    config = Files(output=f"{bucket}/new/vectors.txt", export_dir=f"{bucket}/models")
    with staging.local_files(config) as local:
        assert local.export_dir == config.export_dir
        Path(local.output).write_text("first")
    with pytest.raises(KeyboardInterrupt), staging.local_files(config) as local:
        Path(local.output).write_text("half of the sec")
        raise KeyboardInterrupt
    with staging.local_files(config):
        pass  # As on a worker that is not the chief.
    assert get(config.output) == "first"
    assert list(list_files(bucket)) == ["new/vectors.txt"]
    assert folder_bytes(bucket) == len("first")


@pytest.mark.parametrize("corpus", ["text/a.txt", "text", "text/*.txt"])
def test_an_output_cannot_replace_a_part_of_the_corpus(corpus, bucket):
    put(f"{bucket}/text/a.txt", "words")
    config = Files(corpus=f"{bucket}/{corpus}", output=f"{bucket}/text/a.txt")
    with pytest.raises(UserError, match="would replace a file of `corpus`"), staging.local_files(config):
        pytest.fail("The stage started.")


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
        ({"train": "nosuch://data/train.csv"}, "`train`.*'nosuch' not implemented.*mount"),
        ({"train": "ram://nothing/a.csv", "job_dir": "ram://jobs/1"}, "`job_dir` must be a local folder"),
        ({"output": "nosuch://data/v.bin"}, "`output`.*mount"),
        ({"export_dir": "nosuch://data/models"}, "`export_dir`.*mount"),
        ({"export_dir": f"{__file__}/models"}, "is a file, not a folder.*`export_dir`"),
        ({"output": f"{__file__}/v.bin"}, "is a file, not a folder.*`output`"),
        ({"output": str(Path(__file__).parent)}, "is a folder.*`output`"),
    ],
)
def test_a_bad_address_is_refused_before_the_stage_starts(settings, message):
    with pytest.raises(UserError, match=message), staging.local_files(Files(**settings)):
        pytest.fail("The stage started.")


@pytest.mark.parametrize("name", ["output", "export_dir"])
def test_a_bucket_that_can_be_listed_but_not_written_is_refused_first(name, s3_bucket):
    put(f"{s3_bucket}/old.txt", "words")
    forbid_writing(s3_bucket)
    assert exists(f"{s3_bucket}/old.txt")
    with pytest.raises(UserError, match=f"Could not write to {s3_bucket}.*`{name}`"):
        staging.local_files(Files(**{name: f"{s3_bucket}/new"})).__enter__()


def test_a_mistyped_bucket_is_refused_and_not_made(s3_bucket):
    with pytest.raises(UserError, match="Could not write to"):
        staging.check_destinations(Files(export_dir=f"{s3_bucket}-typo/models"))
    assert not exists(f"{s3_bucket}-typo")


@pytest.mark.parametrize(("scheme", "extra"), [("s3", "s3"), ("az", "azure")])
def test_a_missing_extra_is_named_with_its_command(scheme, extra, monkeypatch):
    def not_installed(*arguments, **options):
        raise ImportError

    monkeypatch.setattr(fsspec, "url_to_fs", not_installed)
    with pytest.raises(UserError, match=rf"pip install '\.\[{extra}\]'"):
        exists(f"{scheme}://data/train.csv")


def test_gs_is_tensorflows_own_and_needs_no_extra():
    import tensorflow as tf

    assert "gs" in tf.io.gfile.get_registered_schemes()
    with file_system("gs://bucket/folder/") as (store, name):  # Nothing is sent before a call.
        assert (type(store).__name__, name) == ("GFileSystem", "gs://bucket/folder")


def test_logs_are_copied_during_a_run_and_after_one_that_fails(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AIP_TENSORBOARD_LOG_DIR", bucket)
    monkeypatch.setattr(staging, "LOG_COPY_SECONDS", 0.01)
    events = tmp_path / "embed/events"
    events.parent.mkdir()
    events.write_text("epoch 1")
    with pytest.raises(UserError), staging.mirrored_logs(tmp_path):
        deadline = time.monotonic() + 30
        while not exists(f"{bucket}/embed/events"):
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
