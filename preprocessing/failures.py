"""Telling a failure of storage from a fault in the program, in whichever library's error it arrives."""

import errno
import os
import re
import sys
from pathlib import Path

_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def lack_of_room(error: BaseException) -> str | None:
    """The system's words for a full disk, if `error` is about one. TensorFlow and HDF5 only quote them."""
    return next((words for words in _NO_ROOM if words in str(error)), None)


def full_disk_message(error: Exception) -> str | None:
    """One line for a full disk, with the folder if the error tells it."""
    if (cause := lack_of_room(error)) is None:
        return None
    # TensorFlow writes "{{the op}} FILE; CAUSE", and then the C++ calls that failed.
    quoted = re.search(rf"([^\n}}]+); {cause}", str(error))
    file = quoted[1].strip() if quoted else getattr(error, "filename", None)
    return f"Could not write in {Path(file).parent}: {cause}." if file else f"{cause}."


def storage_failure(error: Exception) -> str | None:
    """The cause in a few words and without a temporary file's name, or None if storage is not at fault."""
    if cause := lack_of_room(error):
        return cause
    if isinstance(error, FileNotFoundError):  # Object stores give only the name.
        return os.strerror(errno.ENOENT)
    if isinstance(error, OSError):
        return (error.strerror or str(error)).strip().partition("\n")[0].removesuffix(".")
    tf = sys.modules.get("tensorflow")
    return error.message if tf and isinstance(error, tf.errors.OpError) else None
