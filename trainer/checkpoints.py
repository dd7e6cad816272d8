"""The state that lets a killed fit go on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing

FORMAT_VERSION = 1

State = Mapping[str, Sequence[ArrayLike]]


@dataclass(frozen=True)
class Checkpoints:
    """Named states, each some lists of arrays in one file. With no folder, nothing is kept."""

    folder: Path | None = None

    def save(self, name: str, state: State) -> None:
        if self.folder is None:
            return
        arrays: dict[str, Any] = {
            f"{key}.{place}": array for key, values in state.items() for place, array in enumerate(values)
        }
        with replacing(self.folder / f"{name}.npz") as partial:
            np.savez(partial, format_version=FORMAT_VERSION, **arrays)

    def load(self, name: str) -> dict[str, list[np.ndarray]] | None:
        if self.folder is None or not (path := self.folder / f"{name}.npz").exists():
            return None
        state: dict[str, list[np.ndarray]] = {}
        with np.load(path) as arrays:
            for key, array in arrays.items():
                state.setdefault(key.partition(".")[0], []).append(array)
        if not np.array_equal(state.pop("format_version", []), [FORMAT_VERSION]):
            raise UserError(f"{path} is from another release of Emojify. Name a new --job-dir.")
        return state
