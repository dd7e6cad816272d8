"""What a classifier learns from, read once from the files that its config names."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.digests import digest
from preprocessing.files.staging import local_files
from preprocessing.tables import LabelledTexts, read_labelled
from preprocessing.vectors import WordVectors, locate_vectors, read_vectors
from trainer.configs.classify import ClassifyConfig
from trainer.data import SAMPLE_TEST, SAMPLE_TRAIN

MAX_LABELS = 1_000


@dataclass(frozen=True)
class Inputs:
    """`tables` holds "train" and perhaps "valid" and "test". `digests` has the same keys as the config."""

    tables: Mapping[str, LabelledTexts]
    vectors: WordVectors | None = None
    digests: Mapping[str, str] = field(default_factory=dict)

    def with_vectors(self, vectors: WordVectors, digest: str) -> "Inputs":
        return replace(self, vectors=vectors, digests={**self.digests, "vectors": digest})

    @property
    def training_digests(self) -> dict[str, str]:
        """Those that a resumed job is held to. The test table chooses nothing, so it may change."""
        return {name: value for name, value in self.digests.items() if name != "test"}


def read_inputs(config: ClassifyConfig, tables: Mapping[str, LabelledTexts] | None = None) -> Inputs:
    """Read the config's tables, unless `tables` take their place, and its vectors if it names any."""
    if tables is not None:
        config = replace(config, train=None, valid=None, test=None, labels=None)
    with local_files(config) as local:
        if tables is None:
            files = _table_files(local)
            inputs = Inputs(
                _read_tables(local, files), digests={name: digest([files[name]]) for name in files}
            )
        else:
            inputs = Inputs(tables, digests={name: _digest_of_rows(tables[name]) for name in tables})
        if not local.vectors:
            return inputs
        path = locate_vectors(local.vectors)
        return inputs.with_vectors(read_vectors(path, max_vocab=config.max_vocab), digest([path]))


def _table_files(config: ClassifyConfig) -> dict[str, Path]:
    """The file behind each setting that names one, with the bundled sample standing in."""
    given = {name: getattr(config, name) for name in ("train", "valid", "test", "labels")}
    if not config.train:
        given |= {"train": SAMPLE_TRAIN, "test": config.test or SAMPLE_TEST}
    files = {name: Path(path) for name, path in given.items() if path}
    for name, path in files.items():
        if not path.exists():
            raise UserError(f"There is no file {path}. Check {named(name)}.")
    return files


def _read_tables(config: ClassifyConfig, files: Mapping[str, Path]) -> dict[str, LabelledTexts]:
    def read(name: str, known_labels: Sequence[str] | None) -> LabelledTexts:
        is_bundled = files[name] in (SAMPLE_TRAIN, SAMPLE_TEST)  # The options describe the user's files.
        options = {} if is_bundled else config.labelled_options()
        return read_labelled(files[name], known_labels=known_labels, **options)

    train = read("train", None)
    labels = sorted(set(train.labels))
    if "??" in labels:
        raise UserError(
            f"{files['train']} has the label '??', which is what Excel's plain CSV makes of an emoji. "
            "Save the sheet as CSV UTF-8 or, if the label is meant, rename it."
        )
    if len(labels) < 2:
        raise UserError(
            f"Every row of {files['train']} has the label {labels[0]!r}. "
            f"Add rows of a second label, or check {named('label_column')}."
        )
    if len(labels) > MAX_LABELS:
        raise UserError(
            f"{files['train']} has {len(labels):,} labels, and the limit is {MAX_LABELS:,}. "
            f"Check {named('label_column')}, or merge the rare ones."
        )
    return {"train": train} | {name: read(name, labels) for name in ("valid", "test") if name in files}


def _digest_of_rows(table: LabelledTexts) -> str:
    return hashlib.sha256(ascii([table.texts, table.labels]).encode()).hexdigest()
