"""A model's weights, loaded through keras-hub."""

import json
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from trainer.encoders.source import WEIGHTS_FILE


def load_backbone(folder: Path, architecture: dict[str, Any]) -> keras.Model:
    """keras-hub gets a copy that is laid out as its converters expect, and names no class to load."""
    import keras_hub
    from safetensors.numpy import load_file, save_file

    config = {key: value for key, value in architecture.items() if key != "registered_name"}
    tensors = load_file(folder / WEIGHTS_FILE)
    options = {}
    match config["model_type"]:
        case "bert":  # The pooler is not used, and many models are saved without one.
            width = config["hidden_size"]
            tensors["pooler.dense.weight"] = np.zeros((width, width), np.float32)
            tensors["pooler.dense.bias"] = np.zeros(width, np.float32)
            options["num_segments"] = config.get("type_vocab_size", 2)
        case "distilbert":
            tensors = {f"distilbert.{name.removeprefix('distilbert.')}": t for name, t in tensors.items()}
        case "roberta":  # It is the same network, and only this converter adds the token type's vector.
            config["model_type"] = "xlm-roberta"
    with tempfile.TemporaryDirectory() as copy:
        Path(copy, "config.json").write_text(json.dumps(config))
        save_file(tensors, Path(copy, WEIGHTS_FILE))
        del tensors
        return keras_hub.models.Backbone.from_preset(copy, **options)
