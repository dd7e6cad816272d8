"""Looking at what is stored at a path, or at an address such as s3://bucket/folder.

Whatever the storage, a failure is an OSError, and a missing file a FileNotFoundError.
"""

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from preprocessing.console import import_tensorflow_quietly
from preprocessing.errors import UserError

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9.]*://")
# The extra that installs each scheme's file system. TensorFlow opens all others, gs:// among them.
_EXTRAS = {"s3": "s3", "az": "azure"}


def has_scheme(address: str) -> bool:
    return _SCHEME.match(address) is not None


def local_path(address: str | Path) -> Path | None:
    """The path on this machine that `address` names, or None if it is remote."""
    address = str(address).removeprefix("file://")
    return None if has_scheme(address) else Path(address)


def default_export_dir(name: str = "emojify") -> str:
    """Where Vertex AI asks a training job to leave its model, and elsewhere a folder in the project."""
    return os.environ.get("AIP_MODEL_DIR") or f"saved_models/{name}"


@contextmanager
def file_system(address: str | Path) -> Iterator[tuple[Any, str]]:
    """Yield the fsspec file system that holds `address`, and its name for it."""
    try:
        yield _connect(str(address))
    except (OSError, UserError):
        raise
    except Exception as error:  # Each store's client has errors of its own, as for missing credentials.
        raise OSError(str(error)) from error


def _connect(address: str) -> tuple[Any, str]:
    import fsspec  # Slow to import, and most commands are given no address.

    if (path := local_path(address)) is not None:
        return fsspec.filesystem("file"), str(path.absolute())
    scheme = address.partition("://")[0]
    if scheme not in _EXTRAS:
        if "tensorflow" not in sys.modules:
            import_tensorflow_quietly()
        from preprocessing.files.gfile import GFileSystem

        return GFileSystem(), address.rstrip("/")
    try:
        # A remembered listing would hide a new version from the server, and from the next export.
        store, name = fsspec.url_to_fs(address, use_listings_cache=False)
    except ImportError:
        extra = _EXTRAS[scheme]
        raise UserError(
            f"{scheme}:// needs the {extra} extra. In a clone, run: pip install '.[{extra}]'\n"
            f"From a wheel or a git URL: pip install 'emojify[{extra}] @ URL'"
        ) from None
    return store, name.rstrip("/")


def exists(address: str | Path) -> bool:
    """Unlike fsspec's `exists`, this does not take storage that fails for storage that is empty."""
    try:
        with file_system(address) as (store, name):
            store.info(name)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def read_bytes(address: str | Path) -> bytes:
    with file_system(address) as (store, name):
        return store.cat_file(name)


def list_folder(address: str | Path) -> list[str]:
    """The names of a folder's children. A file has none."""
    with file_system(address) as (store, name):
        children = (child.rstrip("/") for child in store.ls(name, detail=False))
        return [posixpath.basename(child) for child in children if child != name]


def list_files(address: str | Path) -> dict[str, dict[str, Any]]:
    """What the storage says of each file under a folder, such as its `size`, by relative name."""
    with file_system(address) as (store, name):
        found = store.find(name, detail=True)
        # A name that ends in a slash is an object store's mark for a folder.
        return {file.removeprefix(f"{name}/"): info for file, info in found.items() if not file.endswith("/")}


def folder_bytes(address: str | Path) -> int:
    return sum(info["size"] for info in list_files(address).values())
