"""Telling a local path from an address such as gs://bucket/folder, which only `tf.io.gfile` opens."""

import os
import re
from pathlib import Path

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9.]*://")


def has_scheme(address: str) -> bool:
    return _SCHEME.match(address) is not None


def local_path(address: str) -> Path | None:
    """The path on this machine that `address` names, or None if it is remote."""
    address = address.removeprefix("file://")
    return None if has_scheme(address) else Path(address)


def default_export_dir() -> str:
    """Where Vertex AI asks a training job to leave its model, and elsewhere a folder in the project."""
    return os.environ.get("AIP_MODEL_DIR") or "saved_models/emojify"
