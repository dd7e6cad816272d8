"""A table of float32 that stays in its file, and is read a few rows at a time."""

import os
import weakref
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from preprocessing.errors import UserError
from preprocessing.vectors.word_vectors import Matrix

_WINDOW_BYTES = 1 << 18  # The wanted rows within one window are fetched by one read.


class StoredRows:
    """Reads by position and maps nothing, because mapped pages count as the process's memory.

    It has a descriptor of its own, so the file may be closed, renamed over or deleted.
    """

    def __init__(self, name: str, file: IO[bytes], offset: int, shape: tuple[int, int]) -> None:
        self.name, self.offset, self.shape = name, offset, shape
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._first_state = self._state()

    def __getitem__(self, ids: NDArray[Any]) -> Matrix:
        if len(ids) and not 0 <= ids.min() <= ids.max() < self.shape[0]:
            raise IndexError(f"The table has {self.shape[0]} rows, not {ids.min()} to {ids.max()}.")
        rows = np.empty((len(ids), self.shape[1]), np.float32)
        order = np.argsort(ids, kind="stable")
        wanted = ids[order].astype(np.int64)
        windows = wanted * (4 * self.shape[1]) // _WINDOW_BYTES
        for start, stop in pairwise([*np.flatnonzero(np.diff(windows, prepend=-1)).tolist(), len(ids)]):
            first, last = int(wanted[start]), int(wanted[stop - 1])
            rows[order[start:stop]] = self._read(first, last + 1)[wanted[start:stop] - first]
        if self._state() != self._first_state:
            raise self._changed()
        if not np.isfinite(rows).all():
            raise UserError(f"{self.name} has an n-gram whose vector is not finite. Copy or train it again.")
        return rows

    def __deepcopy__(self, memo: object) -> "StoredRows":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A descriptor means nothing in another process, so a pickle holds the numbers."""
        return np.asarray, (self[np.arange(self.shape[0])],)

    def _read(self, start: int, stop: int) -> Matrix:
        size = 4 * self.shape[1]
        data = os.pread(self._descriptor, (stop - start) * size, self.offset + start * size)
        if len(data) != (stop - start) * size:
            raise self._changed()
        return np.frombuffer(data, "<f4").reshape(stop - start, -1)

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _changed(self) -> UserError:
        # fastText saves over the old file in place.
        return UserError(f"{self.name} has changed since it was opened. Read it again.")
