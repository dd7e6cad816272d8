"""The stages that train word vectors and classifiers, and their settings.

>>> import trainer
>>> trainer.run(trainer.HybridConfig(train="train.csv"), trainer.GloveConfig(corpus="articles.txt"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trainer.configs.classify import ClassicConfig, EvaluateConfig, HybridConfig
from trainer.configs.embed import CbowConfig, GloveConfig, SkipGramConfig, SoftmaxConfig
from trainer.configs.tune import JudgeConfig, SearchConfig

if TYPE_CHECKING:
    from trainer.estimator import TextClassifier
    from trainer.stages.classify import classify
    from trainer.stages.embed import embed
    from trainer.stages.evaluate import evaluate
    from trainer.stages.run import run
    from trainer.stages.tune import tune_classify, tune_embed

__all__ = [
    "CbowConfig",
    "ClassicConfig",
    "EvaluateConfig",
    "GloveConfig",
    "HybridConfig",
    "JudgeConfig",
    "SearchConfig",
    "SkipGramConfig",
    "SoftmaxConfig",
    "TextClassifier",
    "classify",
    "embed",
    "evaluate",
    "run",
    "tune_classify",
    "tune_embed",
]


def __getattr__(name: str) -> Any:
    """A stage is imported when it is first used, because it brings TensorFlow."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "estimator" if name == "TextClassifier" else f"stages.{name.partition('_')[0]}"
    return getattr(import_module(f"trainer.{module}"), name)
