"""What a model's files say of its architecture, pooling and length. What cannot be followed is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from preprocessing.errors import UserError
from trainer.encoders.errors import UnusableEncoderError
from trainer.encoders.files import read_json

SETTINGS_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "*Pooling/config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)
# RoBERTa numbers its positions from 2.
_UNUSED_POSITIONS = {"bert": 0, "distilbert": 0, "roberta": 2, "xlm-roberta": 2}
_REQUIRED = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}
_POOLINGS = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "cls",
    "cls_token": "cls",
    "max": "max",
    "max_tokens": "max",
}


@dataclass(frozen=True)
class EncoderSettings:
    architecture: dict[str, Any]
    """The model's config.json."""
    pooling: str
    normalize: bool
    lowercase: bool
    """Whether text is lowered before the tokeniser, which may have a rule of its own, sees it."""
    max_length: int


def read_settings(folder: Path) -> EncoderSettings:
    """A transformer without sentence-transformers' files gets mean pooling."""
    with reporting_damage(folder):
        architecture = _architecture(folder)
        modules = _modules(folder)
        if read_json(folder / "config_sentence_transformers.json").get("default_prompt_name"):
            raise UnusableEncoderError("it puts a prompt before each text")
        stated = read_json(folder / "sentence_bert_config.json")
        length = stated.get("max_seq_length") or read_json(folder / "tokenizer_config.json").get(
            "model_max_length"
        )
        positions = architecture["max_position_embeddings"] - _UNUSED_POSITIONS[architecture["model_type"]]
        return EncoderSettings(
            architecture,
            pooling=_pooling(folder / modules["Pooling"]) if modules else "mean",
            normalize="Normalize" in modules,
            lowercase=bool(stated.get("do_lower_case")),
            max_length=min(length or positions, positions),
        )


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except UserError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise UserError(
            f"The encoder's files in {folder} are damaged ({type(error).__name__}: {error}). "
            "Delete them, and download or save the model again."
        ) from error


def _architecture(folder: Path) -> dict[str, Any]:
    config = read_json(folder / "config.json")
    if "model_type" not in config:
        raise UnusableEncoderError(f"{folder} has no config.json of a Hugging Face transformer")
    if config["model_type"] not in _UNUSED_POSITIONS:
        raise UnusableEncoderError(
            f"its architecture is {config['model_type']}, and not one of {', '.join(_UNUSED_POSITIONS)}"
        )
    if "auto_map" in config:
        raise UnusableEncoderError("it needs code from its repository, which is never run")
    for setting, required in _REQUIRED.items():
        if config.get(setting, required) != required:
            raise UnusableEncoderError(f"its {setting} is {config[setting]}, and not {required}")
    return config


def _modules(folder: Path) -> dict[str, str]:
    """The subfolder of each step of a sentence-transformers model."""
    modules = read_json(folder / "modules.json")
    steps = [module["type"].rpartition(".")[2] for module in modules]
    if steps not in ([], ["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        raise UnusableEncoderError(f"its modules are {', '.join(steps)}, and not a transformer with pooling")
    return {step: module["path"] for step, module in zip(steps, modules, strict=True)}


def _pooling(folder: Path) -> str:
    config = read_json(folder / "config.json")
    switches = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = config.get("pooling_mode") or " and ".join(key.removeprefix("pooling_mode_") for key in switches)
    if str(mode) not in _POOLINGS:
        raise UnusableEncoderError(f"its pooling is {mode or 'not stated'}, and not one of mean, cls, max")
    return _POOLINGS[mode]
