"""The components on their own, and in a pipeline of the user's."""

from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from tfx import v1 as tfx

from preprocessing.errors import UserError
from serving.saved_model import ExportedModel
from tests.trainer.pipeline.inputs import QUICK, ROWS, TELLING, write_table, write_word_vectors
from trainer.configs.classify import HybridConfig
from trainer.pipeline.definition import IN_PROCESS_BEAM
from trainer.pipeline.examples import _example, hold_out, read_examples, split_rows
from trainer.pipeline.metrics import _CountAnswers, scores
from trainer.pipeline.schema import read_schema
from trainer.pipeline.settings import classify_config


def test_scores_against_a_worked_example():
    # a: precision 3/4 and recall 3/4. b: 1/2 and 1/2. A guesser is right 4/6 * 4/6 + 2/6 * 2/6 of the time.
    found = scores(Counter({("a", "a"): 3, ("a", "b"): 1, ("b", "b"): 1, ("b", "a"): 1}))
    right, wrong = 5 / 9, 4 / 9
    luck = 15 * right**4 * wrong**2 + 6 * right**5 * wrong + right**6
    assert found == pytest.approx({"accuracy": 4 / 6, "macro_f1": 5 / 8, "guessing_p_value": luck})


def test_always_giving_the_commonest_label_counts_as_guessing():
    assert scores(Counter({("a", "a"): 900, ("b", "a"): 100}))["guessing_p_value"] > 0.5


def test_a_model_that_abstains_is_judged_on_its_best_label():
    outputs = {"emoji": np.array(b""), "top_emojis": np.array([b"a", b"b"], object)}
    row = SimpleNamespace(label=np.array([b"a"]), prediction=outputs)
    assert _CountAnswers("").add_input(Counter(), row) == {("a", "a"): 1}


def test_several_labels_a_row_are_refused_by_name():
    with pytest.raises(UserError, match="cannot take `multi_label`"):
        classify_config({"multi_label": True})


def test_examples_are_read_in_one_order_and_held_to_the_training_labels(tmp_path):
    def written(name, rows):
        with tf.io.TFRecordWriter(str(tmp_path / name)) as writer:
            for row in rows:
                writer.write(_example(row).SerializeToString())
        return [str(tmp_path / name)]

    tables = read_examples(train=written("a", ROWS), valid=[])
    assert tables == read_examples(train=written("b", ROWS[::-1]))
    assert sorted(zip(tables["train"].texts, tables["train"].labels, strict=True)) == sorted(ROWS)
    with pytest.raises(UserError, match="test examples have the label 'new'"):
        read_examples(train=written("a", ROWS), test=written("c", [("hello", "new")]))


def test_a_row_stays_on_its_side_as_the_table_grows():
    train, held_out = hold_out(ROWS)
    assert sorted(train + held_out) == sorted(ROWS)
    assert 0.1 < len(held_out) / len(ROWS) < 0.3
    assert hold_out(ROWS[::2])[1] == [row for row in ROWS[::2] if row in held_out]
    shouted = [(f" {text.upper()}", label) for text, label in held_out]
    assert hold_out(ROWS + shouted)[1] == held_out + shouted


def test_a_label_is_never_held_out_whole():
    rare = (hold_out(ROWS)[1][0][0], "rare")
    assert rare in hold_out([*ROWS, rare])[0]


def test_tables_are_read_as_classify_reads_them(tmp_path):
    (tmp_path / "names.txt").write_text("café\ntea\n", "cp1252")
    (tmp_path / "train.csv").write_text("id;mood;note\r\n1;0;très bon\r\n2;1;earl grey\r\n", "cp1252")
    table = str(tmp_path / "train.csv")
    columns = {"text_column": "note", "label_column": "mood", "encoding": "cp1252"}
    config = HybridConfig(train=table, test=table, labels=str(tmp_path / "names.txt"), **columns)
    rows = [("très bon", "café"), ("earl grey", "tea")]
    assert split_rows(config) == {"train": rows, "eval": rows}


def test_a_table_with_no_row_to_spare_asks_for_a_test_table(tmp_path):
    with pytest.raises(UserError, match="Give `test`"):
        split_rows(HybridConfig(train=write_table(tmp_path / "two.csv", [ROWS[0], ROWS[-1]])))


def test_an_edited_schema_is_read_or_refused_with_its_line(tmp_path):
    path = tmp_path / "schema.pbtxt"
    path.write_bytes('\ufeffstring_domain {\r\n  name: "label"\r\n  value: "😞"\r\n}\r\n'.encode())
    assert read_schema(str(path)).string_domain[0].value == ["😞"]
    path.write_text("string_domain {\n  value: sad\n}\n")
    with pytest.raises(UserError, match=r"schema\.pbtxt is not a schema.* 2:"):
        read_schema(str(path))


def test_run_fn_serves_in_a_pipeline_of_stock_components(tmp_path):
    numbers = {label: number for number, label in enumerate(TELLING)}
    (tmp_path / "data").mkdir()
    write_table(tmp_path / "data/rows.csv", [(text, numbers[label]) for text, label in ROWS])
    example_gen = tfx.components.CsvExampleGen(str(tmp_path / "data"))
    trainer = tfx.components.Trainer(
        examples=example_gen.outputs["examples"],
        run_fn="trainer.pipeline.training.run_fn",
        custom_config={"vectors": write_word_vectors(tmp_path / "words.bin"), **QUICK},
    )
    metadata = tfx.orchestration.metadata.sqlite_metadata_connection_config(str(tmp_path / "metadata"))
    components = [example_gen, trainer]
    tfx.orchestration.LocalDagRunner().run(
        tfx.dsl.Pipeline("theirs", str(tmp_path), metadata, components, beam_pipeline_args=[*IN_PROCESS_BEAM])
    )
    [folder] = Path(tmp_path).glob("Trainer/model/*/Format-Serving")
    with ExportedModel(folder) as model:
        assert model.predict(["love", "game", "pizza"])["emoji"].tolist() == ["0", "1", "2"]
