"""Writing a file so that it appears whole or not at all."""

import os
import platform
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from preprocessing.errors import UserError
from preprocessing.failures import lack_of_room, storage_failure

# Machines and containers that share a folder cannot see each other's processes.
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_PARTIAL = re.compile(r"\.partial-(?P<pid>\d{1,9})(@(?P<host>\w+))?-(?P<target>.+)")
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a name to write to, and rename it to `path` if the block ends without an error."""
    path = Path(path)
    # The suffix stays last because Keras, NumPy and Matplotlib choose a format by it.
    partial = path.with_name(f".partial-{os.getpid()}@{_HOST}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_leftovers(path)
        yield partial
        partial.replace(path)
    except Exception as error:
        # The block may also read, and what goes wrong there is not this file's failure.
        if storage_failure(error) and (lack_of_room(error) or partial.name in str(error)):
            raise UserError(f"Could not write {path}: {storage_failure(error)}.") from error
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def _remove_leftovers(path: Path) -> None:
    """Remove what killed processes wrote for `path`. Another machine's file is left for a day."""
    for file in path.parent.glob(".partial-*"):
        if (writer := _PARTIAL.fullmatch(file.name)) and writer["target"] == path.name:
            with suppress(OSError):
                if writer["host"] in (_HOST, None):
                    abandoned = not psutil.pid_exists(int(writer["pid"]))
                else:
                    abandoned = time.time() - file.stat().st_mtime > _ABANDONED_SECONDS
                if abandoned:
                    file.unlink()
