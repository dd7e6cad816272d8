"""Cloud conventions round a stage that knows only local files.

with local_files(config) as local, open_job(local.job_dir, "embed") as job, mirrored_logs(job.log_root):
    ...  # Read and write what `local` names. Report `config.output`: `local.output` goes away.
"""

import logging
import os
import posixpath
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import tensorflow as tf

from preprocessing.errors import UserError, named
from preprocessing.files.addresses import default_export_dir, has_scheme, local_path
from preprocessing.files.transfer import download, reporting_failure, upload
from preprocessing.resources import require_writable
from preprocessing.settings import Config

logger = logging.getLogger(__name__)

LOG_COPY_SECONDS = 60.0

ConfigT = TypeVar("ConfigT", bound=Config)


@contextmanager
def local_files(config: ConfigT) -> Iterator[ConfigT]:
    """Yield `config` with a local file in the place of each address, such as gs://bucket/train.csv.

    Inputs are copied in first. `output` is copied out if the block ends without an error.
    """
    with tempfile.TemporaryDirectory(prefix="emojify-") as scratch:
        changes: dict[str, Any] = {}
        uploads: list[tuple[Path, str]] = []
        for name, value in ((field.name, getattr(config, field.name)) for field in fields(config)):
            folder = Path(scratch, name)
            if isinstance(value, tuple | list) and any(map(_is_address, value)):
                matches = [match for address in value for match in _expand(address, name)]
                copies = (_fetch(match, folder / str(index), name) for index, match in enumerate(matches))
                changes[name] = type(value)(copies)
            elif not _is_address(value) or name == "job_dir":
                continue
            elif (path := local_path(value)) is not None:
                changes[name] = str(path)
            elif name == "export_dir":
                _make_folder(value, name)
            elif name == "output":
                _make_folder(posixpath.dirname(value), name)
                folder.mkdir()
                changes[name] = str(folder / posixpath.basename(value))
                uploads.append((Path(changes[name]), value))
            else:
                changes[name] = _fetch(value, folder, name)
        yield replace(config, **changes)
        for file, address in uploads:
            with reporting_failure(f"write {address}"):
                upload(file, address)


def check_export_dir(export_dir: str | None) -> None:
    """Refuse a local folder that cannot take an export. `local_files` tries an address."""
    if (path := local_path(export_dir or default_export_dir())) is not None:
        require_writable(path, "export_dir")


def _is_address(value: object) -> bool:
    return isinstance(value, str) and has_scheme(value)


def _make_folder(address: str, setting: str) -> None:
    """Storage that cannot be reached should stop a run before it trains, not after."""
    with reporting_failure(f"use {address} for {named(setting)}"):
        tf.io.gfile.makedirs(address)


def _expand(address: str, setting: str) -> list[str]:
    """The matches of a remote glob. A local one is left to the stage."""
    if local_path(address) is not None or not set(address) & set("*?["):
        return [address]
    with reporting_failure(f"read {named(setting)} {address}"):
        matches = sorted(tf.io.gfile.glob(address))
    if not matches:
        raise UserError(f"Nothing matches {named(setting)} {address}. Check the pattern.")
    return matches


def _fetch(address: str, folder: Path, setting: str) -> str:
    if (path := local_path(address)) is not None:
        return str(path) if has_scheme(address) else address
    # The name stays, since it tells a reader the format and the compression.
    copy = folder / posixpath.basename(address.rstrip("/"))
    logger.info("Copying %s", address)
    with reporting_failure(f"read {named(setting)} {address}"):
        download(address, copy)
    return str(copy)


@contextmanager
def mirrored_logs(log_root: Path) -> Iterator[None]:
    """Copy the logs to AIP_TENSORBOARD_LOG_DIR, if it is set: every minute, and however the block ends."""
    address = os.environ.get("AIP_TENSORBOARD_LOG_DIR")
    if not address:
        yield
        return
    copied: dict[Path, tuple[int, int]] = {}
    finished = threading.Event()

    def copy_now_and_then() -> None:
        while not finished.wait(LOG_COPY_SECONDS):
            _copy_changed(log_root, address, copied)

    thread = threading.Thread(target=copy_now_and_then, name="log-mirror", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        _copy_changed(log_root, address, copied)


def _copy_changed(folder: Path, address: str, copied: dict[Path, tuple[int, int]]) -> None:
    # Replacing a file with its own copy would cut it off from the writer that has it open.
    if (path := local_path(address)) is not None and path.resolve() == folder.resolve():
        return
    try:
        for file in filter(Path.is_file, folder.rglob("*")):
            with suppress(FileNotFoundError):
                status = file.stat()
                if copied.get(file) != (state := (status.st_mtime_ns, status.st_size)):
                    upload(file, posixpath.join(address, file.relative_to(folder).as_posix()))
                    copied[file] = state
    except tf.errors.OpError as error:
        # A model is worth more than its charts, which stay in the job folder.
        logger.warning("Could not copy the logs to %s: %s", address, error.message)
