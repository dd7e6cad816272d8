"""TensorFlow's own file systems, such as gs:// and ram://, as one of fsspec's."""

import errno
import os
import posixpath
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf
from fsspec import AbstractFileSystem


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except tf.errors.NotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)) from error
    except tf.errors.UnimplementedError as error:
        raise OSError(
            f"{error.message}. Use gs://, s3:// or az://, or mount the storage as a folder"
        ) from error
    except tf.errors.OpError as error:
        raise OSError(error.message) from error


class GFileSystem(AbstractFileSystem):
    """Its names are whole addresses. It has only what this package calls."""

    @_as_os_errors()
    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if tf.io.gfile.isdir(path):
            return {"name": path, "type": "directory", "size": 0}
        status = tf.io.gfile.stat(path)
        return {"name": path, "type": "file", "size": status.length, "mtime": status.mtime_nsec}

    @_as_os_errors()
    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        names = [path]
        if self.info(path)["type"] == "directory":
            children = (child.strip("/") for child in tf.io.gfile.listdir(path))
            names = [posixpath.join(path, child) for child in children if child]
        return list(map(self.info, names)) if detail else names

    def walk(self, *arguments: Any, **options: Any) -> Any:
        """fsspec would pass over a folder that cannot be listed, and a corpus would lose it unnoticed."""
        return super().walk(*arguments, **options | {"on_error": "raise"})

    @_as_os_errors()
    def cat_file(self, path: str) -> bytes:
        with tf.io.gfile.GFile(path, "rb") as file:
            return file.read()

    @_as_os_errors()
    def get_file(self, rpath: str, lpath: str) -> None:
        tf.io.gfile.copy(rpath, lpath, overwrite=True)

    @_as_os_errors()
    def put_file(self, lpath: str, rpath: str) -> None:
        folder = posixpath.dirname(rpath)
        tf.io.gfile.makedirs(folder)
        if tf.io.gfile.exists(rpath):
            partial = posixpath.join(folder, f".partial-{uuid.uuid4().hex}")
            tf.io.gfile.copy(lpath, partial)
            tf.io.gfile.rename(partial, rpath, overwrite=True)
        else:
            tf.io.gfile.copy(lpath, rpath)

    @_as_os_errors()
    def rm_file(self, path: str) -> None:
        tf.io.gfile.remove(path)

    @_as_os_errors()
    def rm(self, path: str, recursive: bool) -> None:
        (tf.io.gfile.rmtree if recursive else tf.io.gfile.remove)(path)
