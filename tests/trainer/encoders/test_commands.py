"""Encoders on the command line, as real processes."""

from tests.trainer.encoders.tiny import TOPICS

OFFLINE = {"HF_HUB_OFFLINE": "1"}


def test_run_exports_a_model_that_predict_can_load(emojify, files, tiny):
    flags = ["--train", files["train"], "--vectors", files["vectors"], "--heads", "encoder"]
    result = emojify("run", *flags, "--encoder", tiny, env=OFFLINE)
    assert "heads: encoder" in result.stdout
    assert "warning" not in result.stderr.lower()
    assert "sport" in emojify("predict", TOPICS["sport"][-1]).stdout


def test_no_network_gets_its_remedy_and_leaves_no_job(emojify, files, tmp_path):
    env = OFFLINE | {"HF_HOME": str(tmp_path / "cache")}
    result = emojify("run", "--train", files["train"], "--encoder", "team/model", env=env, status=2)
    assert "download the model on another machine and give its folder" in result.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("jobs/*"))
