"""The cores, memory and disk that a run may use."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from preprocessing.errors import UserError, named

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Resources:
    """`memory` is in bytes, on top of what the idle process holds."""

    threads: int
    memory: int

    @classmethod
    def of(cls, threads: int | None = None, memory: int | None = None) -> "Resources":
        """Fill what is not given from what this process may use, inside a container too."""
        return cls(threads or joblib.cpu_count(), memory or _usable_memory() * 3 // 4)

    def require_memory(self, needed: int, what: str, remedy: str) -> None:
        if needed > self.memory:
            raise UserError(
                f"{what} needs {size_text(needed)} of memory, "
                f"but {named('memory')} is {size_text(self.memory)}. "
                f"Raise it, or {remedy}."
            )


def _usable_memory() -> int:
    texts = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    limits = [int(text) - psutil.Process().memory_info().rss for text in texts if text.isdigit()]
    return min([psutil.virtual_memory().available, *limits])


def require_disk(folder: Path, needed: int, what: str) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"{what} needs about {size_text(needed)} of disk, but {folder} has {free // 2**20:,}M free. "
            f"Make room, or put {named('job_dir')} on another disk."
        )


def size_text(size: int) -> str:
    """Rounded up, in the form that --memory takes."""
    return f"{-(-size // 2**20)}M" if size < 10 * 2**30 else f"{-(-size // 2**30)}G"
