import pytest

from preprocessing.errors import UserError
from preprocessing.files.addresses import list_files
from trainer.configs.embed import GloveConfig
from trainer.configs.tune import JudgeConfig
from trainer.job import open_job
from trainer.stages.embed import embed
from trainer.stages.tune import tune_embed


def test_a_file_address_names_a_local_job_folder(tmp_path):
    with open_job(f"file://{tmp_path}/job", "embed") as job:
        assert job.path == tmp_path / "job"


def test_a_job_folder_in_a_bucket_is_refused_before_anything_is_fetched(s3_bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="`job_dir` must be a local folder"):
        embed(GloveConfig(corpus=f"{s3_bucket}/absent.txt", job_dir=f"{s3_bucket}/job"))
    assert not list_files(s3_bucket)
    assert not list(tmp_path.iterdir())


def test_a_search_refuses_an_unwritable_output_before_it_reads(tmp_path):
    (tmp_path / "file").touch()
    config = GloveConfig(corpus="absent.txt", output=tmp_path / "file/a.bin", job_dir=tmp_path / "job")
    with pytest.raises(UserError, match=r"is a file, not a folder.*`output`"):
        tune_embed(config, JudgeConfig(pairs="absent.txt"))
    assert not (tmp_path / "job").exists()
