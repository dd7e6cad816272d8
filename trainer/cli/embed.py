"""The `embed` command."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from preprocessing.console import import_keras_alone, stdout
from preprocessing.flags import configure, flags_of, selector_flag, takes
from trainer.cli.app import app
from trainer.configs.embed import SUBWORD_NEGATIVES, EmbedConfig, SkipGramConfig
from trainer.embedding.recipes import MODELS

if TYPE_CHECKING:
    from trainer.stages.embed import EmbedResult

EMBED_FLAGS = selector_flag(MODELS, "model", "How the vectors are learnt.", "Vectors") | flags_of(
    MODELS, "Vectors"
)


@app.command(sort_key=1)
@takes(EMBED_FLAGS)
def embed(**given: Any) -> None:
    """Train word vectors on a corpus."""
    config = embed_config(given)
    from trainer.stages.embed import embed

    show(embed(config, start_up=import_keras_alone))


def embed_config(given: Mapping[str, Any]) -> EmbedConfig:
    if "subwords" not in given:
        return configure(MODELS, "model", given)
    config = configure(MODELS, "model", {"model": SkipGramConfig.model, **given})
    return replace(config, negatives=given.get("negatives", SUBWORD_NEGATIVES))


def show(result: "EmbedResult") -> None:
    if result.output is not None:
        stdout.print(
            f"Wrote {len(result.vectors):,} words of {result.vectors.dim} dimensions to {result.output}"
        )
        stdout.print(f"Look at them:  emojify neighbors WORD --vectors {shlex.quote(result.output)}")
        stdout.print(f"View the run:  tensorboard --logdir {shlex.quote(str(result.job_dir / 'logs'))}")
