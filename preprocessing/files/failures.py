"""Telling a failure of storage from a fault in the program, in whichever library's error it arrives."""

import errno
import os
import sys

_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def lack_of_room(error: BaseException) -> str | None:
    """The system's words for a full disk, if `error` is about one. TensorFlow and HDF5 only quote them."""
    return next((words for words in _NO_ROOM if words in str(error)), None)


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
