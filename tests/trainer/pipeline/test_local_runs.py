"""A pipeline's life on this machine, with nothing of TFX mocked."""

import json
from dataclasses import replace

import pytest
from tfx.orchestration.metadata import Metadata, sqlite_metadata_connection_config

from preprocessing.errors import UserError
from serving.card import read_card
from serving.export.warmup import read_warmup
from serving.saved_model import ExportedModel
from serving.versions import list_versions
from tests.serving.server.harness import Server, eventually
from tests.trainer.encoders.tiny import make_tiny_encoder
from tests.trainer.pipeline.inputs import QUICK, ROWS, TELLING, shuffled, write_table, write_word_vectors
from trainer.configs.classify import HybridConfig
from trainer.configs.embed import GloveConfig
from trainer.configs.pipeline import PipelineConfig
from trainer.pipeline.runners import run_pipeline

WORDS = [(f"{word}!", label) for label, words in TELLING.items() for word in words]
TEST_ROWS = [(f"{text} {count}", label) for text, label in WORDS for count in range(10)]


def mislabelled(rows, *words):
    """A model that learns from these gets a sixth of the test rows wrong for each of `words`."""
    return [(text, "⚾" if any(word in text for word in words) else label) for text, label in rows]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "pipeline"
        self.exports = folder / "exports"
        self.config = HybridConfig(
            vectors=write_word_vectors(folder / "words.txt"),
            test=write_table(folder / "test.csv", TEST_ROWS),
            export_dir=str(self.exports),
            **QUICK,
        )

    def run(self, *wrong_words, extra_rows=(), **settings):
        train = write_table(self.folder / "train.csv", [*mislabelled(ROWS, *wrong_words), *extra_rows])
        valid = write_table(self.folder / "valid.csv", mislabelled(WORDS, *wrong_words))
        pipeline = PipelineConfig(job_dir=str(self.root), **settings)
        return run_pipeline(pipeline, GloveConfig(), replace(self.config, train=train, valid=valid))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def first_run(project):
    return project.run("lunch")


def test_a_good_model_is_pushed_and_keeps_the_exports_contract(project, first_run):
    assert first_run.export_path == str(project.exports / "1")
    assert (first_run.baseline_scores, first_run.objections) == (None, [])
    assert first_run.scores["accuracy"] == pytest.approx(5 / 6)
    assert {name for name, _ in read_warmup(first_run.export_path)} >= {"serving_default", "embed"}
    with ExportedModel(first_run.export_path) as model:
        assert model.labels == sorted(TELLING)
        assert model.card["scores"]["test"]["macro_f1"] == pytest.approx(first_run.scores["macro_f1"])
        assert model.card["scores"]["validation"]["rows"] == len(WORDS)


def test_a_root_keeps_the_name_that_released_roots_have_their_baseline_under(project, first_run):
    with Metadata(sqlite_metadata_connection_config(str(project.root / "metadata.sqlite"))) as metadata:
        assert [context.name for context in metadata.store.get_contexts_by_type("pipeline")] == ["emojify"]


def test_a_worse_model_is_not_pushed(project, first_run):
    result = project.run("lunch", "adore", min_score=0.7)
    assert result.export_path is None
    assert result.scores["accuracy"] == pytest.approx(4 / 6)
    assert result.baseline_scores == first_run.scores
    assert sorted(result.objections) == [
        "Its macro_f1 is no higher than the last blessed model's.",
        "Its macro_f1 of 0.667 is below `min_score`.",
    ]
    assert list_versions(project.exports) == [1]


def test_a_new_label_stops_the_run_before_anything_is_trained(project, first_run):
    trained = sorted(project.root.glob("Vectors/vectors/*"))
    assert trained
    with pytest.raises(UserError, match=r"train rows do not fit the schema.*😞.*schema\.pbtxt"):
        project.run(extra_rows=[("what a sad day", "😞")])
    assert sorted(project.root.glob("Vectors/vectors/*")) == trained


def test_a_better_model_is_pushed_and_a_running_server_picks_it_up(project, first_run, tmp_path):
    def answer():
        return server.predict(instances=["lunch?"]).json()["predictions"][0]["emoji"]

    with Server(project.exports, tmp_path) as server:
        assert answer() == "⚾"
        result = project.run(extra_rows=[("a new sentence about lunch", "🍴")])
        assert (result.export_path, result.scores["accuracy"]) == (str(project.exports / "2"), 1)
        eventually(lambda: answer() == "🍴")


def test_an_abstaining_encoder_is_judged_on_every_row_and_pushed(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "other.txt").write_text("".join(f"zzz, qqq {count}\n" for count in range(20)))
    rows = [*TEST_ROWS, *(("zzz, qqq", label) for label in TELLING)]
    project.config = HybridConfig(
        vectors=project.config.vectors,
        test=write_table(tmp_path / "test.csv", rows),
        export_dir=project.exports,
        encoder=make_tiny_encoder(tmp_path / "tiny", synonyms=TELLING.values()),
        heads="ngrams,encoder",
        min_precision=0.99,
        out_of_scope=tmp_path / "other.txt",
        text_column="text",  # It describes the tables, and not that file.
    )
    result = project.run()
    [metrics] = project.root.glob("Trainer/model_run/*/metrics.json")
    assert [*json.loads(metrics.read_text())["classify"]["training"]["head_scales"]] == ["ngrams", "encoder"]
    texts, labels = zip(*rows, strict=True)
    with ExportedModel(result.export_path) as model:
        answers = model.predict(texts, "labels")
    assert answers["label"][-len(TELLING) :].tolist() == [""] * len(TELLING)
    assert result.scores["accuracy"] == pytest.approx((answers["top_labels"][:, 0] == labels).mean())


def test_the_trainer_takes_the_tuners_winner(tmp_path):
    project = Project(tmp_path)
    result = project.run(max_trials=2)
    [results] = project.root.glob("Tuner/tuner_results/*/*.json")
    trials = json.loads(results.read_text())
    assert len(trials) == 2
    assert "lstm_units" not in trials[0]  # The user has set it.
    [best] = project.root.glob("Tuner/best_hyperparameters/*/*")
    values = json.loads(best.read_text())["values"]
    assert values.items() <= read_card(result.export_path)["settings"].items()


def test_a_search_whose_trials_all_fail_is_an_error(tmp_path):
    project = Project(tmp_path)
    project.config = replace(project.config, learning_rate=1e38, epochs=2)
    with pytest.raises(UserError, match="Every trial failed"):
        project.run(max_trials=2)
    assert not (project.root / "Trainer").exists()


def test_the_command_trains_vectors_and_holds_back_a_first_model_that_only_guesses(emojify, tmp_path):
    write_table(tmp_path / "train.csv", shuffled(ROWS))
    write_table(tmp_path / "valid.csv", WORDS)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    result = emojify("pipeline", "--train=train.csv", "--valid=valid.csv", "--embed-epochs=1", *flags)
    assert "Not pushed. It is not clearly better than guessing" in result.stdout
    assert "WARNING" not in result.stderr
    assert list(tmp_path.glob("jobs/pipeline/Vectors/vectors/*/logs/embed"))
    assert not (tmp_path / "saved_models").exists()
