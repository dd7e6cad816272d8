"""Keeping the highest version that works in service, as versions come and go."""

import asyncio
import ctypes
import gc
import logging
import sys
from typing import Any

from preprocessing.errors import UserError
from preprocessing.files.addresses import exists, list_files, local_path
from preprocessing.files.transfer import reporting_failure
from serving.server.metrics import Metrics
from serving.server.options import Options
from serving.server.runtimes import Loader
from serving.server.servable import Servable
from serving.versions import has_graph, version_folders

logger = logging.getLogger(__name__)


class Watcher:
    """Its state changes only on the event loop. Loading and file access run in other threads."""

    def __init__(self, options: Options, metrics: Metrics, load: Loader) -> None:
        self.current: Servable | None = None
        self._load = load
        self._options = options
        self._metrics = metrics
        self._statuses: dict[int, dict[str, Any]] = {}
        self._broken: dict[int, object] = {}  # How each broken version's files were when it was tried.
        metrics.version.set_function(lambda: self.current.version if self.current else -1)
        metrics.waiting_rows.set_function(lambda: self.current.waiting_rows if self.current else 0)

    def statuses(self) -> list[dict[str, Any]]:
        """Every version that has been tried, highest first, in the stock server's form."""
        return [self._statuses[version] for version in sorted(self._statuses, reverse=True)]

    async def start(self) -> None:
        base_path = self._options.model_base_path
        if (local := local_path(base_path)) and local.is_file():
            raise UserError(f"{base_path} is a file. --model_base_path is the folder that holds 1, 2...")
        await self.refresh()
        if self.current:
            return
        if self._broken:
            raise UserError(f"No version in {base_path} can be loaded. Export the model again.")
        if has_graph(base_path):
            raise UserError(f"{base_path} is one version. --model_base_path is the folder that holds 1, 2...")
        if not self._options.file_system_poll_wait_seconds:
            raise UserError(f"{base_path} has no version, and --file_system_poll_wait_seconds=0 looks once.")
        logger.warning("%s has no version yet. Waiting for one.", base_path)

    async def watch(self) -> None:
        last_complaint = None
        while pause := self._options.file_system_poll_wait_seconds:
            await asyncio.sleep(pause)
            try:
                await self.refresh()
                last_complaint = None
            except Exception as error:  # A mount that drops out must not take the model down.
                if str(error) != last_complaint:
                    logger.warning("Serving goes on unchanged. %s", error)
                last_complaint = str(error)

    async def refresh(self) -> None:
        folders = await asyncio.to_thread(_scan, self._options.model_base_path)
        self._broken = {version: files for version, files in self._broken.items() if version in folders}
        for version in sorted(folders, reverse=True):
            if self.current and self.current.version == version:
                return
            files = await asyncio.to_thread(_fingerprint, folders[version])
            if self._broken.get(version) == files:
                continue
            if await self._try(version, folders[version]):
                self._broken.pop(version, None)
                return
            self._broken[version] = files
            await asyncio.to_thread(_give_memory_back)
        await self.replace(None)  # What was in service has been deleted, and nothing that is left works.

    async def replace(self, servable: Servable | None) -> None:
        """Send new requests to `servable`, and unload the old version once it has answered its own."""
        old, self.current = self.current, servable
        if old:
            self._report(old.version, "UNLOADING")
            await old.close()
            await asyncio.to_thread(_give_memory_back)
            self._report(old.version, "END")
            logger.info("Unloaded version %d.", old.version)

    async def _try(self, version: int, folder: str) -> bool:
        self._report(version, "LOADING")
        try:
            model = await asyncio.to_thread(self._load, folder, self._options)
        except Exception as error:
            cause = str(error) or type(error).__name__
            self._report(version, "END", cause)
            logger.warning("Skipped version %d. %s", version, cause)
            return False
        self._report(version, "AVAILABLE")
        logger.info("Loaded version %d from %s.", version, folder)
        await self.replace(Servable(version, model, self._options, self._metrics))
        return True

    def _report(self, version: int, state: str, error: str = "") -> None:
        self._statuses[version] = {
            "version": str(version),
            "state": state,
            "status": {"error_code": "UNKNOWN" if error else "OK", "error_message": error},
        }


def _scan(base_path: str) -> dict[int, str]:
    with reporting_failure(f"read {base_path}"):
        if not exists(base_path):
            raise UserError(
                f"There is no folder {base_path}. Export a model with `emojify run`, "
                "or give --model_base_path."
            )
        return version_folders(base_path)


def _fingerprint(folder: str) -> object:
    """The names, sizes and times of a version's files. A copy that was half done gets another try."""
    try:
        return list_files(folder)
    except OSError:
        return {}


def _give_memory_back() -> None:
    gc.collect()  # A graph is full of cycles.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # Otherwise glibc keeps what was freed.
