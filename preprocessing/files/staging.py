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

from preprocessing.errors import UserError, named
from preprocessing.files.addresses import default_export_dir, exists, has_scheme, local_path
from preprocessing.files.transfer import (
    inside,
    mirror,
    mirror_matches,
    reporting_failure,
    require_local,
    require_writable,
    upload,
)
from preprocessing.settings import Config, PathUse, about

logger = logging.getLogger(__name__)

LOG_COPY_SECONDS = 60.0
_SCRATCH = "emojify-copies-"

ConfigT = TypeVar("ConfigT", bound=Config)


@contextmanager
def local_files(config: ConfigT) -> Iterator[ConfigT]:
    """Yield `config` with a local file in the place of each address, such as gs://bucket/train.csv.

    A destination that cannot be written is refused first. Then inputs are copied in. An output is copied
    out if the block writes it and ends without an error.
    """
    check_destinations(config)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH) as scratch:
        changes: dict[str, Any] = {}
        uploads: dict[Path, str] = {}
        for name, value, use in path_settings(config):
            folder = Path(scratch, name)
            if isinstance(value, tuple):
                changes[name] = tuple(copy for each in value for copy in _fetch(each, folder, name, True))
            elif value is None or not has_scheme(value):
                continue
            elif use == "read" or local_path(value):
                [changes[name]] = _fetch(value, folder, name)
            elif use == "write":
                folder.mkdir()
                changes[name] = str(folder / posixpath.basename(value))
                uploads[Path(changes[name])] = value
        for name, value, _ in path_settings(config):
            for address in uploads.values():
                if isinstance(value, tuple) and inside(Path(scratch, name), address).exists():
                    raise UserError(f"Writing {address} would replace a file of {named(name)}. Name another.")
        yield replace(config, **changes)
        for file in filter(Path.exists, uploads):
            with reporting_failure(f"write {uploads[file]}"):
                upload(file, uploads[file])


def address_of(path: str) -> str:
    """The address that `local_files` copied to `path`. Any other path is its own address."""
    _, is_copy, rest = path.partition(f"/{_SCRATCH}")
    return "://".join(rest.split("/", 3)[2:]) if is_copy else path


def path_settings(config: Config) -> Iterator[tuple[str, Any, PathUse]]:
    """The name, value and use of each setting that is a path, with the default export folder filled in."""
    for name in (field.name for field in fields(config)):
        if use := about(type(config), name).path:
            value = getattr(config, name)
            yield name, (value or default_export_dir()) if use == "export" else value, use


def existing(path: str | Path, setting: str) -> Path:
    """The local file or folder that a setting names."""
    if not Path(path).exists():
        raise UserError(f"There is no file {path}. Check {named(setting)}.")
    return Path(path)


def check_destinations(config: Config) -> None:
    """Refuse a destination that cannot be written. `local_files` begins with this."""
    for name, value, use in path_settings(config):
        if use == "job" and value:
            require_local(value, name)
        elif use == "export":
            require_writable(value, name)
        elif use == "write" and value:
            if value.endswith("/") or ((path := local_path(value)) and path.is_dir()):
                raise UserError(f"{value} is a folder. Name a file as {named(name)}.")
            require_writable(posixpath.dirname(value), name)


def refuse_as_output(config: Config, output: str | None) -> None:
    """Refuse an output that is a file which `config` reads, under whatever name."""
    for name, value, use in path_settings(config):
        paths = value if isinstance(value, tuple) else filter(None, [value])
        if output and use == "read" and any(_is_same_file(path, output) for path in paths):
            raise UserError(f"Writing {output} would replace the file of {named(name)}. Name another.")


def _is_same_file(first: str, second: str) -> bool:
    a, b = local_path(first), local_path(second)
    return a.exists() and b.exists() and a.samefile(b) if a and b else first == second


def _fetch(address: str, folder: Path, setting: str, may_be_glob: bool = False) -> list[str]:
    """The local copy of an address, or of each match of a remote glob. A local glob is left to the stage."""
    if local_path(address) is not None:
        return [address.removeprefix("file://")]
    logger.info("Copying %s", address)
    with reporting_failure(f"read {named(setting)} {address}"):
        if not (may_be_glob and set(address) & set("*?[")) or exists(address):
            return [str(mirror(address, folder))]
        if matches := mirror_matches(address, folder):
            return list(map(str, matches))
    raise UserError(f"Nothing matches {named(setting)} {address}. Check the pattern.")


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
    except (OSError, UserError) as error:
        # A model is worth more than its charts, which stay in the job folder.
        logger.warning("Could not copy the logs to %s: %s", address, error)
