"""The model card: what an export answers with, how it was made and what it scored."""

import posixpath
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import keras
import orjson
import tensorflow as tf
import tensorflow_text

from preprocessing.errors import UserError
from preprocessing.files.addresses import read_bytes
from preprocessing.files.formats import check_format

CARD_FILE = "assets.extra/model_card.json"
# Raise this when a signature, or a field of the card, changes its meaning or goes away.
FORMAT_VERSION = 1


def write_card(version_folder: Path, labels: Sequence[str], facts: Mapping[str, Any]) -> None:
    """Write the trainer's `facts` (scores, data digests, settings) beside those that every card has."""
    own = {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "labels": list(labels),
        "versions": {**facts.get("versions", {}), **_library_versions()},
    }
    card = own | {name: value for name, value in facts.items() if name not in own}
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    path = version_folder / CARD_FILE
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(orjson.dumps(card, option=options))


def _library_versions() -> dict[str, str]:
    try:
        emojify = version("emojify")
    except PackageNotFoundError:
        emojify = "not installed"
    return {
        "emojify": emojify,
        "keras": keras.__version__,
        "tensorflow": tf.__version__,
        "tensorflow-text": tensorflow_text.__version__,
    }


def read_card(version_folder: str) -> dict[str, Any]:
    path = posixpath.join(version_folder, CARD_FILE)
    try:
        card = orjson.loads(read_bytes(path))
    except (FileNotFoundError, ValueError):
        raise UserError(f"{path} is missing or damaged. Name a folder that Emojify exported.") from None
    check_format(card, FORMAT_VERSION, path)
    return card
