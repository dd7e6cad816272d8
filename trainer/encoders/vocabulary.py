"""A model's tokeniser files, reduced to what the graph needs. Rules that it cannot follow are refused."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trainer.encoders.errors import UnusableEncoderError
from trainer.encoders.files import read_json

# The steps before each algorithm: those that must be there, and those that change nothing beside them.
_STEPS = {
    "WordPiece": ({"BertNormalizer", "BertPreTokenizer"}, set()),
    "Unigram": ({"Precompiled", "Metaspace"}, {"WhitespaceSplit", "Strip", "Replace"}),
    "BPE": ({"ByteLevel"}, set[str]()),
}
_BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


@dataclass(frozen=True)
class Vocabulary:
    algorithm: str
    pieces: list[str]
    """In the order of their ids."""
    specials: dict[str, int]
    """Markers such as `[SEP]`, which are never cut."""
    first_id: int
    last_id: int
    unknown_id: int
    options: dict[str, Any] = field(default_factory=dict)
    """What only this algorithm needs."""


def read_vocabulary(folder: Path) -> Vocabulary:
    config = read_json(folder / "tokenizer_config.json")
    rules = read_json(folder / "tokenizer.json") or _rules_of_word_list(folder / "vocab.txt", config)
    model = rules["model"]
    algorithm = _algorithm(model)
    steps = _steps(rules["normalizer"]) | _steps(rules["pre_tokenizer"])
    needed, harmless = _STEPS[algorithm]
    if set(steps) - harmless != needed:
        raise UnusableEncoderError(f"its tokeniser is {algorithm} after {', '.join(steps) or 'no step'}")
    if any(token["normalized"] and not token["special"] for token in rules["added_tokens"]):
        raise UnusableEncoderError("words were added to its tokeniser")

    specials = {token["content"]: token["id"] for token in rules["added_tokens"]}
    if algorithm == "Unigram":
        pieces = [piece for piece, _ in model["vocab"]]
        scores = [score for _, score in model["vocab"]]
        options = {"scores": scores, "character_map": steps["Precompiled"]["precompiled_charsmap"]}
    else:
        by_id = {at: piece for piece, at in model["vocab"].items()}
        pieces = [by_id.get(at, f"[no piece {at}]") for at in range(max(by_id) + 1)]
        options = (
            _bert_options(model, steps["BertNormalizer"], config)
            if algorithm == "WordPiece"
            else {"merged": _merged(model), "add_prefix_space": steps["ByteLevel"]["add_prefix_space"]}
        )
    markers = ("[CLS]", "[SEP]", "[UNK]") if "[CLS]" in specials else ("<s>", "</s>", "<unk>")
    if not set(markers) <= set(specials):
        raise UnusableEncoderError("its tokeniser has neither BERT's markers nor RoBERTa's")
    first_id, last_id, unknown_id = (specials[marker] for marker in markers)
    return Vocabulary(algorithm, pieces, specials, first_id, last_id, unknown_id, options)


def _algorithm(model: dict[str, Any]) -> str:
    """Older files do not name it."""
    implied = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    if model.get("type", implied) != implied or model.get("byte_fallback"):
        raise UnusableEncoderError("its tokeniser is not that of BERT, RoBERTa or XLM-R")
    return implied


def _steps(step: dict[str, Any] | None) -> dict[str, dict[str, Any]]:
    if step is None:
        return {}
    parts = step.get("normalizers", step.get("pretokenizers", [step]))
    return {part["type"]: part for part in parts}


def _bert_options(
    model: dict[str, Any], normalizer: dict[str, Any], config: dict[str, Any]
) -> dict[str, Any]:
    """As in the transformers library, tokenizer_config.json overrules tokenizer.json."""
    lowercase = config.get("do_lower_case", normalizer["lowercase"])
    strip_accents = config.get("strip_accents", normalizer["strip_accents"])
    return {
        "lowercase": lowercase,
        "strip_accents": lowercase if strip_accents is None else strip_accents,
        "split_chinese": config.get("tokenize_chinese_chars", normalizer["handle_chinese_chars"]),
        "prefix": model["continuing_subword_prefix"],
        "longest_word": model["max_input_chars_per_word"],
    }


def _merged(model: dict[str, Any]) -> list[str]:
    """The pieces that merges make, from the first merge to the last."""
    return [merge.replace(" ", "") if isinstance(merge, str) else "".join(merge) for merge in model["merges"]]


def _rules_of_word_list(path: Path, config: dict[str, Any]) -> dict[str, Any]:
    """The tokenizer.json that an older BERT would have."""
    if not path.is_file() or config.get("tokenizer_class", "").startswith("BertJapanese"):
        raise UnusableEncoderError("it has no tokenizer.json")
    pieces = path.read_text("utf-8").removesuffix("\n").split("\n")
    ids = {piece: at for at, piece in enumerate(pieces)}
    return {
        "model": {"vocab": ids, "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
        "normalizer": {
            "type": "BertNormalizer",
            "lowercase": True,
            "strip_accents": None,
            "handle_chinese_chars": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "added_tokens": [
            {"content": marker, "id": ids[marker], "special": True, "normalized": False}
            for marker in _BERT_SPECIALS
            if marker in ids
        ],
    }
