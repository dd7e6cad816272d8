"""The folder of numbered versions that TensorFlow Serving watches: reading it, and adding to it."""

import os
import posixpath
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import filelock
import tensorflow as tf

from preprocessing.errors import UserError
from preprocessing.files.addresses import local_path
from preprocessing.files.transfer import reporting_failure, upload_folder

GRAPH_FILE = "saved_model.pb"
_DRAFT_PREFIX = ".draft-"
_MAX_VERSION = 2**63 - 1


def version_folders(base_path: str | Path) -> dict[int, str]:
    """Each version's folder, lowest first; none if `base_path` is missing.

    As for TensorFlow Serving, a version is any child whose name is a number, whole or broken: `007` is 7.
    """
    base_path = str(base_path)
    try:
        names = [name.strip("/") for name in tf.io.gfile.listdir(base_path)]
    except tf.errors.NotFoundError:
        return {}
    numbered = [name for name in names if re.fullmatch("[0-9]+", name) and int(name) <= _MAX_VERSION]
    return {int(name): posixpath.join(base_path, name) for name in sorted(numbered, key=int)}


def list_versions(base_path: str | Path) -> list[int]:
    """The version numbers under `base_path`, lowest first."""
    return list(version_folders(base_path))


def find_version(path: str | Path) -> str:
    """`path` itself if it is a SavedModel, or else the highest version under it that has a graph."""
    path = str(path)
    with reporting_failure(f"read {path}"):
        versions = version_folders(path).values() if tf.io.gfile.isdir(path) else []
        for folder in [path, *reversed(list(versions))]:
            if tf.io.gfile.isdir(folder) and tf.io.gfile.exists(posixpath.join(folder, GRAPH_FILE)):
                return folder
    raise UserError(
        f"There is no export in {path}. Train one with `emojify run`, "
        "or name the folder that holds the numbered versions."
    )


@contextmanager
def draft_version(base_path: str) -> Iterator[Path]:
    """Yield an empty local folder that no server will load, and remove it unless it gets published."""
    base = local_path(base_path)
    if base is None:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
        return
    base.mkdir(parents=True, exist_ok=True)
    for abandoned in base.glob(f"{_DRAFT_PREFIX}*/"):
        with suppress(filelock.Timeout, OSError), _owning(abandoned):
            pass
    draft = base / f"{_DRAFT_PREFIX}{uuid.uuid4().hex}"
    with _owning(draft):
        draft.mkdir()
        yield draft


@contextmanager
def _owning(draft: Path) -> Iterator[None]:
    """Lock a draft, and remove it afterwards. The lock tells a running export from one that was killed."""
    lock = draft.with_suffix(".lock")
    with filelock.FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            lock.unlink(missing_ok=True)


def publish(draft: Path, base_path: str) -> str:
    """Make a finished draft the next version under `base_path`, and return that version's folder."""
    base = local_path(base_path)
    return _upload(draft, base_path) if base is None else str(_rename(draft, base))


def _next_number(base_path: str | Path) -> int:
    return max(list_versions(base_path), default=0) + 1


def _rename(draft: Path, base: Path) -> Path:
    # Otherwise a power cut could keep the new name and lose the bytes under it.
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    for number in count(_next_number(base)):
        version = base / str(number)
        try:
            draft.rename(version)
        except OSError:
            # A rename never replaces a folder that holds files, so of two exports one wins the number.
            if version.exists():
                continue
            raise
        break
    return version


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _upload(draft: Path, base_path: str) -> str:
    """Object stores cannot rename a folder, but no server loads a version before its graph is there."""
    version = posixpath.join(base_path, str(_next_number(base_path)))
    try:
        upload_folder(draft, version, last=GRAPH_FILE)
    except BaseException:
        with suppress(tf.errors.OpError):
            tf.io.gfile.rmtree(version)
        raise
    return version
