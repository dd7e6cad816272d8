"""Copying files to and from any address that `tf.io.gfile` opens."""

import posixpath
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.files.addresses import local_path


@contextmanager
def reporting_failure(action: str) -> Iterator[None]:
    """Turn TensorFlow's file errors (no such file, no access, no room) into "Could not `action`"."""
    try:
        yield
    except tf.errors.UnimplementedError as error:
        raise UserError(
            f"Could not {action}: {error.message}. Mount the storage as a folder, or copy the files yourself."
        ) from error
    except tf.errors.OpError as error:
        raise UserError(f"Could not {action}: {error.message}") from error


def upload(file: Path, address: str) -> None:
    """Copy one file. What was at `address` stays until the whole of the new file has arrived."""
    folder = posixpath.dirname(address)
    tf.io.gfile.makedirs(folder)
    if tf.io.gfile.exists(address):
        partial = posixpath.join(folder, f".partial-{uuid.uuid4().hex}")
        tf.io.gfile.copy(str(file), partial)
        tf.io.gfile.rename(partial, address, overwrite=True)
    else:
        tf.io.gfile.copy(str(file), address)


def upload_folder(folder: Path, address: str, *, last: str | None = None) -> None:
    """Copy everything under `folder`, ending with the file called `last`."""
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    for name in sorted(files, key=lambda name: name == last):
        upload(folder / name, posixpath.join(address, name))


@contextmanager
def writing_folder(address: str) -> Iterator[Path]:
    """Yield a local folder to fill: `address` itself, or one that is copied there if the block succeeds."""
    if (path := local_path(address)) is not None:
        path.mkdir(parents=True, exist_ok=True)
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="emojify-") as folder:
        yield Path(folder)
        with reporting_failure(f"write {address}"):
            upload_folder(Path(folder), address)


def download(address: str, target: Path) -> None:
    """Copy a file, or a folder and everything under it, to `target`."""
    if tf.io.gfile.isdir(address):
        target.mkdir(parents=True, exist_ok=True)
        for name in tf.io.gfile.listdir(address):
            # An object's name is any string, and must not lead out of the target.
            if (name := name.strip("/")) not in ("", ".", ".."):
                download(posixpath.join(address, name), target / name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        tf.io.gfile.copy(address, str(target), overwrite=True)
