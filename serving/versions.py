"""The folder of numbered versions that TensorFlow Serving watches: reading it, and adding to it."""

import os
import posixpath
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from preprocessing.errors import UserError
from preprocessing.files.addresses import exists, file_system, list_files, list_folder, local_path
from preprocessing.files.transfer import local_copy, reporting_failure, upload, upload_folder

GRAPH_FILE = "saved_model.pb"
ONNX_FILE = "assets.extra/model.onnx"
_DRAFT_PREFIX = ".draft-"
_MAX_VERSION = 2**63 - 1


def version_folders(base_path: str | Path) -> dict[int, str]:
    """Each version's folder, lowest first; none if `base_path` is missing.

    As for TensorFlow Serving, a version is any child whose name is a number, whole or broken: `007` is 7.
    """
    try:
        names = list_folder(base_path)
    except FileNotFoundError:
        return {}
    numbered = [name for name in names if re.fullmatch("[0-9]+", name) and int(name) <= _MAX_VERSION]
    return {int(name): posixpath.join(base_path, name) for name in sorted(numbered, key=int)}


def list_versions(base_path: str | Path) -> list[int]:
    """The version numbers under `base_path`, lowest first."""
    return list(version_folders(base_path))


def has_graph(folder: str) -> bool:
    return exists(posixpath.join(folder, GRAPH_FILE))


def saved_model_bytes(folder: str) -> int:
    return sum(info["size"] for name, info in list_files(folder).items() if name != ONNX_FILE)


def has_light_model(folder: str) -> bool:
    return exists(posixpath.join(folder, ONNX_FILE))


def copy_light_model(folder: str, address: str) -> None:
    with reporting_failure(f"write {address}"), local_copy(posixpath.join(folder, ONNX_FILE)) as file:
        upload(file, address)


def find_version(path: str | Path) -> str:
    """The highest version under `path` that has a graph, or else `path` itself if it is a SavedModel."""
    path = str(path)
    with reporting_failure(f"read {path}"):
        for folder in [*reversed(version_folders(path).values()), path]:
            if has_graph(folder):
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
    return _upload(draft, _free_version(base_path)) if base is None else _rename(draft, base)


def _free_version(base_path: str | Path) -> str:
    """One listing is not trusted, since a store that fails for a moment may say that it is empty."""
    number = max(list_versions(base_path) + list_versions(base_path), default=0) + 1
    while exists(version := posixpath.join(base_path, str(number))):
        number += 1
    return version


def _rename(draft: Path, base: Path) -> str:
    # Otherwise a power cut could keep the new name and lose the bytes under it.
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    while True:
        version = Path(_free_version(base))
        try:
            return str(draft.rename(version))
        except OSError:
            # A rename never replaces a folder that holds files, so of two exports one wins the number.
            # If the number is still free, this is a mounted bucket, which cannot rename a folder.
            with suppress(FileExistsError):
                version.mkdir()
                break
    return _upload(draft, str(version))


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        if not path.is_dir():  # Some mounts cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


def _upload(draft: Path, version: str) -> str:
    """Object stores cannot rename a folder, but no server loads a version before its graph is there."""
    try:
        upload_folder(draft, version, last=GRAPH_FILE)
    except BaseException:
        with suppress(OSError), file_system(version) as (store, name):
            store.rm(name, recursive=True)
        raise
    return version
