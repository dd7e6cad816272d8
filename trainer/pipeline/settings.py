"""A stage's config as the JSON that TFX records and hands to a step, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from preprocessing.errors import UserError, named
from trainer.configs.classify import ARCHITECTURES, CHAT_NAME, ClassifyConfig, is_chat
from trainer.configs.embed import EmbedConfig
from trainer.embedding.recipes import MODELS

__all__ = ["check_supported", "classify_config", "embed_config", "to_settings"]


def to_settings(config: ClassifyConfig | EmbedConfig) -> dict[str, Any]:
    selector = "architecture" if isinstance(config, ClassifyConfig) else "model"
    return {selector: getattr(config, selector), **asdict(config)}


def check_supported(settings: Mapping[str, Any]) -> None:
    refused = [named(name) for name in ("multi_label", "emoji_as_labels") if settings.get(name)]
    if is_chat(settings.get("train")):
        refused.append(named("train", CHAT_NAME))
    if refused:
        raise UserError(
            f"The pipeline compares models on one label a row, so it cannot take {refused[0]}. "
            "Train such a model with `emojify run`."
        )
    if settings.get("onnx"):
        raise UserError(
            f"The pipeline would write {named('onnx')} before it has judged the model. "
            "Leave it out, or use `emojify run`."
        )


def classify_config(settings: Mapping[str, Any] | None) -> ClassifyConfig:
    """The config for settings such as `{"architecture": "classic", "epochs": 20}`. Any may be left out."""
    settings = dict(settings or {})
    check_supported(settings)
    return ARCHITECTURES[settings.pop("architecture", next(iter(ARCHITECTURES)))](**settings)


def embed_config(settings: Mapping[str, Any]) -> EmbedConfig:
    settings = dict(settings)
    return MODELS[settings.pop("model")](**settings)
