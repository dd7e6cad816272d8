"""The workers that train one model. A process alone is a team of one, and needs no TensorFlow for that."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preprocessing.corpus.share import Share
from preprocessing.errors import UserError
from preprocessing.files.downloads import cache_folder


@dataclass(frozen=True)
class Team:
    """One worker's view of them all."""

    share: Share

    @property
    def is_chief(self) -> bool:
        return self.share.worker == 0

    @property
    def has_others(self) -> bool:
        return self.share.workers > 1

    def job_dir(self, of_chief: str | None) -> str | None:
        """Only the chief writes to the job folder. The others keep their spill files in the user's cache."""
        if self.is_chief:
            return of_chief
        key = hashlib.sha256(f"{of_chief} {self.share}".encode()).hexdigest()[:16]
        return str(cache_folder() / "workers" / key)

    def sum(self, value: ArrayLike) -> NDArray[Any]:
        """The sum of every worker's array. All must ask for their sums in the same order."""
        return np.asarray(value)

    def from_chief(self, value: ArrayLike) -> NDArray[Any]:
        """The chief's value."""
        return self.sum(np.asarray(value) if self.is_chief else np.zeros_like(value))

    def require_agreement(self, job: object) -> None:
        mark = int.from_bytes(hashlib.sha256(repr(job).encode()).digest()[:6])
        if self.sum(np.int64(mark != self.from_chief(np.int64(mark)))):
            raise UserError("The workers were given different text or settings. Give each the same command.")


ALONE = Team(Share())
