"""Copying files to and from any path or address."""

import glob
import os
import posixpath
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.failures import storage_failure
from preprocessing.files.addresses import file_system, list_files, local_path
from preprocessing.files.atomic import replacing


@contextmanager
def reporting_failure(action: str) -> Iterator[None]:
    """Turn a failure of storage (no such file, no access, no room) into "Could not `action`"."""
    try:
        yield
    except Exception as error:
        if (cause := storage_failure(error)) is None:
            raise
        raise UserError(f"Could not {action}: {cause}.") from error


def require_local(folder: str, setting: str) -> Path:
    """The path of a folder whose files are locked, renamed and mapped, which no object store allows."""
    if (path := local_path(folder)) is None:
        raise UserError(
            f"{named(setting)} must be a local folder, but it is {folder}. "
            "To keep it when the machine goes, name one on a disk that stays."
        )
    return path


def require_writable(folder: str | Path, setting: str) -> None:
    """Refuse a folder that cannot be made or written, before any time is spent on what would go there."""
    if (local := local_path(folder)) is not None:
        nearest = next(path for path in (local, *local.absolute().parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            cause = "cannot be written" if nearest.is_dir() else "is a file, not a folder"
            raise UserError(f"{nearest} {cause}. Name another {named(setting)}.")
        return
    # Only a write tells whether a bucket takes one.
    probe = posixpath.join(folder, f".probe-{uuid.uuid4().hex}")
    with reporting_failure(f"write to {folder} for {named(setting)}"), tempfile.NamedTemporaryFile() as empty:
        upload(Path(empty.name), probe)
    with suppress(OSError), file_system(probe) as (store, name):  # A role may add files and not delete them.
        store.rm_file(name)


def upload(file: Path, address: str) -> None:
    """Copy one file. What was at `address` stays until the whole of the new file has arrived."""
    if (path := local_path(address)) is not None:
        with replacing(path) as partial:
            shutil.copyfile(file, partial)
    else:
        with file_system(address) as (store, name):
            store.put_file(str(file), name)


def upload_folder(folder: Path, address: str, *, last: str | None = None) -> None:
    """Copy everything under `folder`, ending with the file called `last`."""
    for name in sorted(list_files(folder), key=lambda name: name == last):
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
    with file_system(address) as (store, name):
        if store.info(name)["type"] == "directory":
            copies = {f"{name}/{file}": inside(target, file) for file in list_files(address)}
            target.mkdir(parents=True, exist_ok=True)
        else:
            copies = {name: target}
        for file, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            store.get_file(file, str(copy))


def mirror(address: str, root: Path) -> Path:
    """Copy gs://bucket/a.csv to ROOT/gs/bucket/a.csv. The name tells a reader the format."""
    copy = inside(root, address)
    download(address, copy)
    return copy


@contextmanager
def local_copy(address: str) -> Iterator[Path]:
    """Yield `address` itself if it is local, or else a copy that lasts as long as the block."""
    if (path := local_path(address)) is not None:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="emojify-") as folder:
        yield mirror(address, Path(folder))


def mirror_matches(pattern: str, root: Path) -> list[Path]:
    """Copy what a remote glob matches as `mirror` does, and return what it matches among the copies."""
    scheme = pattern.partition("://")[0]
    try:
        with file_system(pattern) as (store, name):
            matches = store.glob(name)
    except FileNotFoundError:
        return []
    for match in matches:
        address = f"{scheme}://{match.removeprefix(f'{scheme}://')}"
        if not inside(root, address).exists():  # It came with its folder.
            mirror(address, root)
    # Matching again gives a local glob's rules, as for hidden files.
    local = inside(Path(glob.escape(str(root))), pattern)
    return sorted(map(Path, glob.glob(str(local), recursive=True)))  # noqa: PTH207


def inside(folder: Path, name: str) -> Path:
    """An object's name is any string, and must not lead out of the folder."""
    return folder.joinpath(*(part for part in name.replace("://", "/", 1).split("/") if part != ".."))
