"""The state that lets a killed fit go on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from preprocessing.files.atomic import replacing
from preprocessing.files.formats import check_format

FORMAT_VERSION = 1


@dataclass(frozen=True)
class CheckpointStore:
    """Named states, each in one .npz file. With no folder, nothing is kept.

    A state maps keys to arrays, or to lists of arrays.
    """

    folder: Path | None = None

    def __contains__(self, name: str) -> bool:
        return self.folder is not None and (self.folder / f"{name}.npz").exists()

    def save(self, name: str, state: Mapping[str, Any]) -> None:
        if self.folder is None:
            return
        arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
        for key, value in state.items():
            is_list = isinstance(value, list)
            arrays |= {f"{key}.{at}": array for at, array in enumerate(value)} if is_list else {key: value}
        with replacing(self.folder / f"{name}.npz") as partial:
            np.savez(partial, **arrays)

    def load(self, name: str, *keys: str) -> dict[str, Any]:
        """The state, or only some of its `keys`. It is empty if none was saved."""
        if self.folder is None or name not in self:
            return {}
        state: dict[str, Any] = {}
        with np.load(path := self.folder / f"{name}.npz") as arrays:
            check_format(arrays, FORMAT_VERSION, path)
            for entry in arrays:
                key, in_list, _ = entry.partition(".")
                if key in keys or not keys:
                    state[key] = [*state.get(key, ()), arrays[entry]] if in_list else arrays[entry]
        return state
