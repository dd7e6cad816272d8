"""Reading the JSON files of a model's folder."""

import json
from pathlib import Path
from typing import Any


def read_json(path: Path) -> Any:
    """A file that is absent has no settings."""
    return json.loads(path.read_bytes()) if path.is_file() else {}
