"""Public corpora and vectors that can be named in place of a file. Each is downloaded once."""

import logging
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj

from rich.progress import Progress

from preprocessing.console import progress_bar
from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest

logger = logging.getLogger(__name__)

CACHE_VARIABLE = "EMOJIFY_CACHE_DIR"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    """A zip archive and, if it holds several files, the one that is wanted.

    `mirror_sha256` is that of a publisher's second copy, whose bytes differ.
    """

    url: str
    sha256: str
    member: str | None = None
    mirror_sha256: str | None = None


CORPORA = {
    "text8": Download(
        "https://mattmahoney.net/dc/text8.zip",
        "a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232",
    ),
    "enwik8": Download(
        "https://mattmahoney.net/dc/enwik8.zip",
        "547994d9980ebed1288380d652999f38a14fe291a6247c157c3d33d4932534bc",
    ),
}
VECTORS = {
    f"glove.6B.{dim}d": Download(
        "https://nlp.stanford.edu/data/glove.6B.zip",
        "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        f"glove.6B.{dim}d.txt",
        # huggingface.co/stanfordnlp/glove
        "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
    )
    for dim in (50, 100, 200, 300)
}


def cache_folder() -> Path:
    import pooch  # Slow to import, and most commands download nothing.

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("emojify"))


def fetch(download: Download) -> Path:
    """The file in the user's cache, downloaded first if it is not there."""
    cache = cache_folder()
    archive = cache / download.url.rpartition("/")[2]
    wanted = cache / download.member if download.member else archive
    if download.member and wanted.exists():
        return wanted
    if not (was_there := archive.exists()):
        _retrieve(download.url, archive)
    if (found := digest([archive])) not in (download.sha256, download.mirror_sha256):
        fault = f"has the SHA-256 {found}, not {download.sha256}."
        if was_there:
            raise UserError(f"{archive} {fault} Delete it, and it is downloaded again.")
        archive.unlink()
        raise UserError(f"{download.url} {fault} Get it another way, and save it as {archive}")
    if download.member:
        # pooch.Unzip writes in place, and would take the half file of a stopped run for a whole one.
        with (
            zipfile.ZipFile(archive) as zipped,
            zipped.open(download.member) as source,
            replacing(wanted) as partial,
            partial.open("wb") as target,
        ):
            copyfileobj(source, target)
    return wanted


def _retrieve(url: str, archive: Path) -> None:
    import pooch

    logger.info("Downloading %s to %s", url, archive.parent)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with progress_bar() as bar:
            meter = _Meter(bar, archive.name)
            downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
            pooch.retrieve(url, None, archive.name, archive.parent, downloader=downloader)
    except OSError as error:
        response = getattr(error, "response", None)
        cause = error.strerror or type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise UserError(
            f"Could not download {url} ({cause}). Get it another way, and save it as {archive}"
        ) from None


class _Meter:
    """Our progress bar, in the shape of tqdm's, which pooch expects."""

    def __init__(self, bar: Progress, title: str) -> None:
        self.bar = bar
        self.task = bar.add_task(title, total=None)
        self.total = 0

    def update(self, size: int) -> None:
        self.bar.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self.bar.reset(self.task)

    def close(self) -> None:
        self.bar.stop_task(self.task)
