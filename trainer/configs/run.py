"""How `run` tells apart the settings that both of its stages have."""

from dataclasses import fields

from trainer.configs.base import StageConfig
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig

SENTENCE_MIN_COUNT = 1  # The default where the labelled sentences are the whole corpus.

SHARED = {field.name for field in fields(StageConfig)}
PREFIXED = {field.name for field in fields(EmbedConfig)} & {
    field.name for field in fields(ClassifyConfig)
} - SHARED
# What messages call those of the embedding, after the argument of `run` that holds them.
EMBEDDING_ALIASES = {name: f"embedding.{name}" for name in PREFIXED}
