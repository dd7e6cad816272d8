"""The job folder: what a run was asked to do, how far it got and what it scored."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import filelock

from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.files.formats import check_format
from preprocessing.files.transfer import require_local, require_writable
from preprocessing.settings import about
from trainer.configs.base import StageConfig
from trainer.data.versions import as_begun

FORMAT_VERSION = 1

ConfigT = TypeVar("ConfigT", bound=StageConfig)


@dataclass(frozen=True)
class Job:
    """One stage's view of a job folder. The stages of a `run` share the folder."""

    path: Path
    stage: str

    @property
    def log_root(self) -> Path:
        return self.path / "logs"

    @property
    def logs(self) -> Path:
        return self.log_root / self.stage

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints" / self.stage

    def continuing(self, config: ConfigT) -> ConfigT:
        """`config` with the tokeniser and the starter vectors that this folder began with.

        A setting that is newer than this stage's record takes the behaviour from before it existed.
        """
        stages = [section for section in self._sections("config.json").values() if isinstance(section, dict)]
        if not stages:
            return config
        earlier = {"tokenizer_version": stages[0]["tokenizer_version"]}
        if recorded := self._read("config.json"):
            if vectors := getattr(config, "init_vectors", None):
                earlier["init_vectors"] = str(as_begun(vectors, recorded["inputs"].values()))
            changed = config.changed_settings()
            for name, value in _unrecorded_values(config).items():
                if name not in recorded["settings"] and name not in changed:
                    earlier[name] = value
        return replace(config, **earlier)

    def begin(self, config: StageConfig, inputs: Mapping[str, str], **more_settings: Any) -> None:
        """Record the settings and the inputs' digests, or refuse them if this stage began with others."""
        settings = config.result_settings() | more_settings
        wanted = {"settings": settings, "inputs": inputs, "tokenizer_version": config.tokenizer_version}
        wanted = json.loads(json.dumps(wanted))
        recorded = self._read("config.json")
        if recorded is None:
            self._write("config.json", wanted)
            return
        recorded["settings"] = json.loads(json.dumps(_unrecorded_values(config))) | recorded["settings"]
        if differences := list(_differences(recorded, wanted)):
            remedy = "Give what it began with"
            has_new_vectors = recorded["inputs"].get("vectors") != inputs.get("vectors")
            if has_new_vectors and replace(self, stage="embed").read_record():
                remedy = "It trained its own vectors, as `run` does. Repeat the command that began it"
            raise UserError(
                f"{self.path} holds another job: {'; '.join(differences)}. "
                f"{remedy}, or name a new {named('job_dir')}."
            )

    def read_record(self) -> dict[str, Any] | None:
        """The `settings` and the digests of the `inputs` that this stage began with, if it has begun."""
        return self._read("config.json")

    def recorded_digest(self, setting: str) -> str | None:
        """The digest of the input that this stage began with, if it has begun."""
        return (self.read_record() or {"inputs": {}})["inputs"].get(setting)

    def has_begun(self) -> bool:
        """Whether any stage has recorded its settings in this folder."""
        return len(self._sections("config.json")) > 1

    def forget(self) -> None:
        """Remove this stage's checkpoints, logs and records, so that it can begin again with other input."""
        for folder in (self.checkpoints, self.logs):
            shutil.rmtree(folder, ignore_errors=True)
        self.forget_settings()

    def forget_settings(self) -> None:
        for name in ("metrics.json", "config.json"):
            if self._read(name) is not None:
                self._write(name, None)

    def read_metrics(self) -> dict[str, Any] | None:
        return self._read("metrics.json")

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        self._write("metrics.json", metrics)

    def _read(self, name: str) -> dict[str, Any] | None:
        return self._sections(name).get(self.stage)

    def _write(self, name: str, section: Mapping[str, Any] | None) -> None:
        sections = {**self._sections(name), self.stage: section}
        if section is None:
            del sections[self.stage]
        with replacing(self.path / name) as partial:
            partial.write_text(json.dumps(sections, indent=2, ensure_ascii=False) + "\n", "utf-8")

    def _sections(self, name: str) -> dict[str, Any]:
        path = self.path / name
        if not path.exists():
            return {"format_version": FORMAT_VERSION}
        try:
            sections = json.loads(path.read_bytes())
        except ValueError:
            sections = {}
        check_format(sections, FORMAT_VERSION, path)
        return sections


def _unrecorded_values(config: StageConfig) -> dict[str, Any]:
    """For each setting that shapes the result, what a job had that is older than the setting."""
    abouts = ((declared, about(type(config), declared.name)) for declared in fields(config))
    return {
        declared.name: declared.default if known.unrecorded is ... else known.unrecorded
        for declared, known in abouts
        if known.shapes_result
    }


def _differences(recorded: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for name, value in wanted["settings"].items():
        if (before := recorded["settings"].get(name, value)) != value:
            yield f"{named(name)} was {before} and is now {value}"
    for name in sorted(recorded["inputs"].keys() | wanted["inputs"].keys()):
        if recorded["inputs"].get(name) != wanted["inputs"].get(name):
            yield f"the content of {named(name)} has changed"


def recorded_digests(job_dir: str | None) -> dict[str, str]:
    """The digests of the inputs that any stage began with, for a look before the folder is opened."""
    if job_dir is None:
        return {}
    stages = Job(Path(job_dir), "")._sections("config.json").values()
    return {
        name: each for stage in stages if isinstance(stage, dict) for name, each in stage["inputs"].items()
    }


def job_folder(job_dir: str | None) -> Path:
    """Make the named folder if it is missing or, with no name, a new jobs/TIMESTAMP."""
    if job_dir is not None:
        path = require_local(job_dir, "job_dir")
        require_writable(path, "job_dir")
        path.mkdir(parents=True, exist_ok=True)
        return path
    require_writable("jobs", "job_dir")
    stamp = datetime.now().strftime("%Y%m%d-%H%M%S")
    for attempt in count(1):
        path = Path("jobs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return path


@contextmanager
def open_job(job_dir: str | None, stage: str) -> Iterator[Job]:
    """Hold the job folder against other processes. The same process may open it again inside."""
    path = job_folder(job_dir)
    lock = filelock.FileLock(path.resolve() / ".lock", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"Another process is using {path}. Wait for it, or name another {named('job_dir')}."
        ) from None
    try:
        for leftover in (*path.glob(".partial-*"), *path.glob(f"checkpoints/{stage}/.partial-*")):
            leftover.unlink()
        yield Job(path, stage)
    except UserError:
        if job_dir is None and not Job(path, stage).has_begun():
            shutil.rmtree(path)  # A mistyped command should leave no folder behind.
        raise
    finally:
        lock.release()
