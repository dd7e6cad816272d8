"""Finding a model's files, in a folder or on the Hugging Face Hub. Only data is fetched, never code."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from preprocessing.errors import UserError
from trainer.encoders.errors import ENGLISH, UnusableEncoderError, require_extra
from trainer.encoders.settings import SETTINGS_FILES, read_settings

WEIGHTS_FILE = "model.safetensors"
_NO_WEIGHTS = f"it has no {WEIGHTS_FILE}, and weights in other formats can run code as they load"


@dataclass(frozen=True)
class EncoderSource:
    name: str
    folder: Path
    revision: str
    """The commit on the Hub, or `sha256:` and the digest of a folder's files."""

    @property
    def credit(self) -> dict[str, str]:
        """For a model card, which travels with the model and so holds none of the user's paths."""
        is_folder = self.revision.startswith("sha256:")
        return {"name": self.folder.resolve().name if is_folder else self.name, "revision": self.revision}


def find_encoder(name: str | Path, revision: str | None = None) -> EncoderSource:
    """The folder `name`, or else that model of the Hub, which is downloaded once.

    With the `revision` of an earlier answer, the files are the same as then, or the call fails.
    """
    require_extra()
    folder = Path(name).expanduser()
    source = _in_folder(str(name), folder) if folder.is_dir() else _on_hub(str(name), revision)
    if revision not in (None, source.revision):
        raise UserError(
            f"The encoder {name} has changed: its revision is {source.revision}, and not {revision}. "
            "Put its earlier files back, or start a new job."
        )
    return source


def _in_folder(name: str, folder: Path) -> EncoderSource:
    read_settings(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise UnusableEncoderError(_NO_WEIGHTS)
    digest = hashlib.sha256()
    for pattern in (*SETTINGS_FILES, WEIGHTS_FILE):
        for path in sorted(folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return EncoderSource(name, folder, f"sha256:{digest.hexdigest()}")


def _on_hub(name: str, revision: str | None) -> EncoderSource:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with _explaining_failure(name, revision), disable_progress_bars():
        folder = Path(hub.snapshot_download(name, revision=revision, allow_patterns=list(SETTINGS_FILES)))
    read_settings(folder)  # A model is refused before its weights are downloaded.
    with _explaining_failure(name, revision):
        hub.hf_hub_download(name, WEIGHTS_FILE, revision=folder.name)
    return EncoderSource(name, folder, folder.name)


@contextmanager
def _explaining_failure(name: str, revision: str | None) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise UserError(
            f"{name} is neither a folder nor a public model on Hugging Face. Give a whole name, such as "
            f"{ENGLISH}, or set HF_TOKEN if the model is private or gated."
        ) from None
    except errors.RevisionNotFoundError:
        raise UserError(f"The encoder {name} has no revision {revision}. Start a new job.") from None
    except errors.RemoteEntryNotFoundError:
        raise UnusableEncoderError(_NO_WEIGHTS) from None
    except Exception as error:  # The errors of the Hub's HTTP client have no narrower base in common.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"{name} is not a folder, and could not be downloaded from Hugging Face ({cause}). Check the "
            f"network and the name, which is like {ENGLISH}, or download the model on another machine and "
            "give its folder."
        ) from error
