"""Makes a tiny random encoder, in the files that sentence-transformers publishes. It needs no TensorFlow."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

DIM = 16
HEADS = 2
MAX_LENGTH = 32
MARKERS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = ["the", "cafe", "love", "pizza", "play", "##ing", "好", "吃", "❤", "ß"]
TOPICS = {
    "food": ["pizza", "lunch", "noodles", "soup", "burger", "salad"],
    "sport": ["game", "bat", "pitch", "inning", "umpire", "glove"],
    "love": ["love", "kiss", "dear", "hug", "darling", "adore"],
}
_LETTERS = string.ascii_lowercase + string.digits
_DISTILBERT_NAMES = {
    "encoder.layer": "transformer.layer",
    "attention.self.query": "attention.q_lin",
    "attention.self.key": "attention.k_lin",
    "attention.self.value": "attention.v_lin",
    "attention.output.dense": "attention.out_lin",
    "attention.output.LayerNorm": "sa_layer_norm",
    "intermediate.dense": "ffn.lin1",
    "output.dense": "ffn.lin2",
    "output.LayerNorm": "output_layer_norm",
}


def make_tiny_encoder(
    folder, words=(), seed=0, model_type="bert", pooling="mean_tokens", normalize=True, synonyms=()
):
    """One layer over uncased word pieces. Each of `words` is one piece, and other words are spelt out.

    The words of each list in `synonyms` share a vector. With `pooling=None` it is a plain transformer.
    Returns the folder.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    pieces = tiny_pieces([*words, *(word for alike in synonyms for word in alike)])
    weights = tiny_weights(len(pieces), seed)
    table = weights["embeddings.word_embeddings.weight"]
    for alike in synonyms:
        table[list(map(pieces.index, alike))] = table[pieces.index(alike[0])]
    config = {"model_type": model_type, "vocab_size": len(pieces), "max_position_embeddings": 2 * MAX_LENGTH}
    if model_type == "distilbert":
        config |= {"n_layers": 1, "n_heads": HEADS, "dim": DIM, "hidden_dim": 2 * DIM, "dropout": 0.1}
        for old, new in _DISTILBERT_NAMES.items():
            weights = {name.replace(old, new): weight for name, weight in weights.items()}
    else:
        config |= {"num_hidden_layers": 1, "num_attention_heads": HEADS, "hidden_size": DIM}
        config |= {"intermediate_size": 2 * DIM, "hidden_act": "gelu"}
    save_file(weights, folder / "model.safetensors")
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer.json", _tokenizer(pieces))
    if pooling:
        steps = {"Transformer": "", "Pooling": "1_Pooling"} | (
            {"Normalize": "2_Normalize"} if normalize else {}
        )
        modules = [{"type": f"sentence_transformers.models.{step}", "path": at} for step, at in steps.items()]
        write_json(folder / "modules.json", modules)
        write_json(folder / "1_Pooling/config.json", {f"pooling_mode_{pooling}": True})
        write_json(folder / "sentence_bert_config.json", {"max_seq_length": MAX_LENGTH})
    return folder


def tiny_pieces(words=()):
    spelling = [*_LETTERS, *(f"##{letter}" for letter in _LETTERS), *string.punctuation]
    return list(dict.fromkeys([*MARKERS, *spelling, *WORDS, *words]))


def tiny_weights(pieces, seed=0):
    """By BERT's names. Words outweigh positions, so that a classifier can learn from the vectors."""
    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(0, 1, (pieces, DIM)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.1, (2 * MAX_LENGTH, DIM)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.1, (2, DIM)),
    }
    shapes = {
        f"attention.{name}": (DIM, DIM) for name in ("self.query", "self.key", "self.value", "output.dense")
    }
    shapes |= {"intermediate.dense": (2 * DIM, DIM), "output.dense": (DIM, 2 * DIM)}
    for name, shape in shapes.items():
        weights[f"encoder.layer.0.{name}.weight"] = random.normal(0, 0.15, shape)
        weights[f"encoder.layer.0.{name}.bias"] = random.normal(0, 0.05, shape[0])
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.05, DIM)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.05, DIM)
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def write_json(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def change_json(path, **changes):
    write_json(path, (json.loads(path.read_text()) if path.exists() else {}) | changes)


def added_tokens(markers):
    return [
        {"id": at, "content": text, "special": True, "normalized": False} for at, text in enumerate(markers)
    ]


def _tokenizer(pieces):
    return {
        "added_tokens": added_tokens(MARKERS),
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: at for at, piece in enumerate(pieces)},
        },
    }
