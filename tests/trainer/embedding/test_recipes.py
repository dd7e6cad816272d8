import subprocess
import sys
from pathlib import Path

from preprocessing.vectors import read_vectors
from tests.trainer.embedding.toy_recipe import ToyConfig, ToyRecipe
from trainer import embed
from trainer.embedding import recipes

WITH_THE_TOY = """
import atexit, runpy, sys
from tests.trainer.embedding.toy_recipe import ToyRecipe
from trainer.embedding.recipes import register
register(ToyRecipe)
atexit.register(lambda: print("Imported:", sorted({"numba", "tensorflow"} & set(sys.modules))))
runpy.run_module("trainer.task", run_name="__main__")
"""


def emojify_with_the_toy(*arguments):
    command = [sys.executable, "-c", WITH_THE_TOY, *map(str, arguments)]
    root = Path(__file__).parents[3]
    return subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_new_model_trains_in_python_and_goes_on_from_the_command_line(
    corpus, separates_topics, tmp_path, monkeypatch
):
    monkeypatch.setattr(recipes, "MODELS", {})
    monkeypatch.setattr(recipes, "_RECIPES", {})
    recipes.register(ToyRecipe)
    first = embed(ToyConfig(corpus=corpus, dim=8, epochs=1, spread=2, learning_rate=0.01, job_dir=tmp_path))
    assert separates_topics(first.vectors)

    flags = "--model", "toy", "--dim", 8, "--epochs", 2, "--spread", 2, "--learning-rate", 0.01
    assert "Wrote 200 words" in emojify_with_the_toy(
        "embed", "--corpus", corpus, *flags, "--job-dir", tmp_path
    )
    assert abs(read_vectors(first.output).matrix).mean() < abs(first.vectors.matrix).mean()


def test_help_lists_a_new_model_and_imports_no_tensorflow():
    printed = emojify_with_the_toy("embed", "--help")
    assert all(part in printed for part in ("toy", "--spread", "Imported: []"))
