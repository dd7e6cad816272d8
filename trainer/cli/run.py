"""The `run` command, which is also the default."""

from collections.abc import Mapping
from typing import Any

from preprocessing.console import import_tensorflow_quietly
from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.flags import configure, takes
from trainer.cli.app import app
from trainer.cli.classify import CLASSIFY_FLAGS, show
from trainer.cli.embed import EMBED_FLAGS, embed_config
from trainer.configs.classify import ARCHITECTURES, ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.run import EMBEDDING_ALIASES, PREFIXED, SENTENCE_MIN_COUNT, SHARED

# Each of the embedding's flags, by the name that it has here.
_EMBED_NAMES = {f"embed_{name}" if name in PREFIXED else name: name for name in EMBED_FLAGS}
RUN_FLAGS = {
    here: EMBED_FLAGS[name].replace(name=here) for here, name in _EMBED_NAMES.items()
} | CLASSIFY_FLAGS


def configs(given: Mapping[str, Any]) -> tuple[EmbedConfig, ClassifyConfig]:
    """Deal the flags of `run` to its two stages."""
    for_embedding = [here for here in given if here in _EMBED_NAMES and here not in SHARED]
    if "vectors" in given and "corpus" not in given and for_embedding:
        raise UserError(
            f"{named(for_embedding[0])} is for training vectors, but --vectors are used as they are. "
            "Leave it out, or give the vectors as --init-vectors to train them further."
        )
    embedding = {name: given[here] for here, name in _EMBED_NAMES.items() if here in given}
    if "corpus" not in given:
        embedding.setdefault("min_count", SENTENCE_MIN_COUNT)
    classifier = {name: value for name, value in given.items() if name in CLASSIFY_FLAGS}
    with aliasing_settings(EMBEDDING_ALIASES):
        of_vectors = embed_config(embedding)
    return of_vectors, configure(ARCHITECTURES, "architecture", classifier)


@app.command(sort_key=0)
@takes(RUN_FLAGS)
def run(**given: Any) -> None:
    """Train word vectors and a classifier, and export it. With no flags, on the bundled sample."""
    embedding, classifier = configs(given)
    import_tensorflow_quietly()
    from trainer.stages import run as stage

    show(stage.run(classifier, embedding))
