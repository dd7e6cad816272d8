"""How `run` tells apart the settings that both of its stages have."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

from preprocessing.errors import UserError
from preprocessing.settings import StageConfig, flag
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig

SENTENCE_MIN_COUNT = 1  # The default where the labelled sentences are the whole corpus.

SHARED = {field.name for field in fields(StageConfig)}
PREFIXED = {field.name for field in fields(EmbedConfig)} & {
    field.name for field in fields(ClassifyConfig)
} - SHARED


@contextmanager
def prefixing_flags() -> Iterator[None]:
    """Make a message from the embedding stage say --embed-epochs where it would say --epochs."""
    try:
        yield
    except UserError as error:
        flags = "|".join(map(flag, PREFIXED))
        raise UserError(re.sub(f"(?={flags})-", "--embed", str(error))) from None
