"""Knowing an input by its content, wherever it lies and whatever it is called."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def digest(paths: Iterable[str | Path]) -> str:
    """The SHA-256 of one file or folder, or of the digests of several."""
    digests = [_of_folder(path) if path.is_dir() else _of_file(path) for path in map(Path, paths)]
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _of_folder(folder: Path) -> str:
    """It covers relative names and contents, but not hidden files, which tools leave at any time."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    total = hashlib.sha256()
    for name in sorted(name for name in names if not any(part.startswith(".") for part in name.parts)):
        total.update(os.fsencode(f"{name.as_posix()}\0{_of_file(folder / name)}"))
    return total.hexdigest()
