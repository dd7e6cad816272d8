import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from preprocessing.errors import UserError
from tests.trainer.encoders.tiny import change_json, make_tiny_encoder, write_json
from trainer.encoders.settings import read_settings
from trainer.encoders.source import find_encoder

COMMIT = "c0ffee00" * 5


@pytest.fixture
def offline_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_folder_s_revision_follows_its_content(folder, tmp_path):
    revision = find_encoder(folder).revision
    assert find_encoder(shutil.copytree(folder, tmp_path / "copy"), revision).revision == revision
    make_tiny_encoder(folder, seed=1)
    with pytest.raises(UserError, match=f"has changed.* not {revision}"):
        find_encoder(folder, revision)


def test_a_downloaded_model_is_found_offline_at_its_latest_or_a_pinned_commit(offline_cache):
    model, older = offline_cache / "models--some--encoder", "0" * 40
    for commit in (COMMIT, older):
        make_tiny_encoder(model / "snapshots" / commit)
    (model / "refs").mkdir()
    (model / "refs/main").write_text(COMMIT)
    assert find_encoder("some/encoder").revision == COMMIT
    assert find_encoder("some/encoder", older).folder == model / "snapshots" / older


def test_no_network(offline_cache):
    with pytest.raises(UserError, match=r"could not be downloaded.*give its folder"):
        find_encoder("some/encoder")


def test_a_path_that_is_not_there(offline_cache, tmp_path):
    with pytest.raises(UserError, match="neither a folder nor a public model"):
        find_encoder(tmp_path / "missing")


def test_a_name_that_the_hub_does_not_know(tmp_path):
    class NoModels(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    # The Hub's address is read on import, so this takes a process. It also shows that TensorFlow stays out.
    script = (
        "import sys; sys.modules['tensorflow'] = None;"
        "from trainer.encoders.source import find_encoder; find_encoder('some/encoder')"
    )
    with HTTPServer(("127.0.0.1", 0), NoModels) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
        server.shutdown()
    assert "UserError: some/encoder is neither a folder nor a public model" in result.stderr


def test_a_missing_extra_gets_the_install_command(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    with pytest.raises(UserError, match=r"pip install '\.\[encoder\]'"):
        find_encoder(folder)


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(UserError, match=r"no model\.safetensors"):
        find_encoder(folder)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("config.json", {"model_type": "mpnet"}, "architecture is mpnet"),
        ("config.json", {"auto_map": {"AutoModel": "own.Model"}}, "needs code"),
        ("config.json", {"hidden_act": "relu"}, "hidden_act is relu"),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative_key"),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "mean_tokens and max_tokens"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "pooling is lasttoken"),
        ("config_sentence_transformers.json", {"default_prompt_name": "query"}, "prompt"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_a_model_that_works(folder, name, change, cause):
    change_json(folder / name, **change)
    with pytest.raises(UserError, match=f"{cause}.*all-MiniLM-L6-v2"):
        find_encoder(folder)


def test_a_dense_module_is_refused(folder):
    write_json(folder / "modules.json", [{"type": step} for step in ("Transformer", "Pooling", "Dense")])
    with pytest.raises(UserError, match="modules are Transformer, Pooling, Dense"):
        find_encoder(folder)


@pytest.mark.parametrize(("model_type", "length"), [("bert", 64), ("roberta", 62)])
def test_a_plain_model_reads_as_far_as_it_has_positions(tmp_path, model_type, length):
    make_tiny_encoder(tmp_path, model_type=model_type, pooling=None)
    write_json(tmp_path / "tokenizer_config.json", {"model_max_length": 1e30})
    assert read_settings(tmp_path).max_length == length
