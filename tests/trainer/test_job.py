from dataclasses import replace

import pytest

from preprocessing.errors import UserError
from preprocessing.files.addresses import list_files
from trainer.configs.classify import HybridConfig
from trainer.configs.embed import GloveConfig
from trainer.configs.tune import JudgeConfig
from trainer.job import open_job
from trainer.stages.embed import embed
from trainer.stages.run import run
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


@pytest.mark.parametrize("setting", ["train", "test", "pairs", "corpus"])
def test_vectors_are_never_written_over_an_input(setting, tmp_path):
    (tmp_path / "mine.txt").write_text("a b\tgood\nb a\tbad\n")
    (tmp_path / "pairs.txt").write_text("a b 1\n")
    (tmp_path / "link.txt").symlink_to("mine.txt")
    embedding = GloveConfig(
        corpus=tmp_path / "*e.txt", output=tmp_path / "link.txt", job_dir=tmp_path / "job"
    )
    with pytest.raises(UserError, match=f"would replace.*{setting}"):
        if setting in ("train", "test"):
            run(HybridConfig(**{setting: tmp_path / "mine.txt"}), replace(embedding, corpus=()))
        else:
            pairs = tmp_path / ("mine.txt" if setting == "pairs" else "pairs.txt")
            tune_embed(embedding, JudgeConfig(pairs=pairs))
    assert not (tmp_path / "job/logs").exists()


def test_another_table_in_a_used_folder_is_named_as_the_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("trainer.stages.run.classify", lambda config, inputs: None)
    embedding = GloveConfig(dim=4, epochs=1, min_count=1)
    for name in ("first", "other"):
        (tmp_path / f"{name}.csv").write_text(f"text,label\n{name} good day,a\nbad day,b\n")
    run(HybridConfig(train="first.csv", job_dir=tmp_path / "job"), embedding)
    with pytest.raises(UserError, match="the content of `train` has changed"):
        run(HybridConfig(train="other.csv", job_dir=tmp_path / "job"), embedding)
