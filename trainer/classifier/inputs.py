"""What a classifier learns from, read once from the files that its config names."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.digests import digest
from preprocessing.files.staging import local_files
from preprocessing.tables import LabelledTexts, read_labelled, read_texts
from preprocessing.vectors import WordVectors, locate_vectors, read_vectors
from trainer.classifier.tasks.base import labels_of
from trainer.configs.classify import ClassifyConfig
from trainer.data import SAMPLE_TEST, SAMPLE_TRAIN

MAX_LABELS = 1_000


@dataclass(frozen=True)
class Inputs:
    """`tables` holds "train" and perhaps "valid" and "test". `digests` has the same keys as the config.

    `label_order` gives the labels and their order, if not the training table's, sorted.
    """

    tables: Mapping[str, LabelledTexts]
    vectors: WordVectors | None = None
    digests: Mapping[str, str] = field(default_factory=dict)
    out_of_scope: Sequence[str] = ()
    label_order: Sequence[str] | None = None

    @property
    def labels(self) -> Sequence[str]:
        return self.label_order or _labels_in(self.tables["train"])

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
        if local.out_of_scope:
            inputs = _with_out_of_scope(inputs, local)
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
    labels = _labels_in(train)
    if "??" in labels:
        raise UserError(
            f"{files['train']} has the label '??', which is what Excel's plain CSV makes of an emoji. "
            "Save the sheet as CSV UTF-8 or, if the label is meant, rename it."
        )
    check_label_count(labels, str(files["train"]), f", or check {named('label_column')}")
    return {"train": train} | {name: read(name, labels) for name in ("valid", "test") if name in files}


def check_label_count(labels: Sequence[str], table: str, other_remedy: str = "") -> None:
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no label"
        raise UserError(f"{table} has {found}. Add rows of a second label{other_remedy}.")
    if len(labels) > MAX_LABELS:
        raise UserError(
            f"{table} has {len(labels):,} labels, and the limit is {MAX_LABELS:,}. "
            f"Merge the rare ones{other_remedy}."
        )


def _labels_in(table: LabelledTexts) -> list[str]:
    return sorted({label for labelling in set(table.labels) for label in labels_of(labelling)})


def _with_out_of_scope(inputs: Inputs, config: ClassifyConfig) -> Inputs:
    path = Path(str(config.out_of_scope))
    if not path.exists():
        raise UserError(f"There is no file {path}. Check {named('out_of_scope')}.")
    # The dialect and the columns describe the training table, and so only a file of its kind.
    is_alike = config.train is None or Path(config.train).suffixes == path.suffixes
    options = config.table_options() if is_alike else {"encoding": config.encoding}
    texts = [text for text in read_texts(path, **options) if text.strip()]
    if not texts:
        raise UserError(f"{path} has no sentence. Add some, or leave out {named('out_of_scope')}.")
    return replace(inputs, out_of_scope=texts, digests={**inputs.digests, "out_of_scope": digest([path])})


def _digest_of_rows(table: LabelledTexts) -> str:
    return hashlib.sha256(ascii([table.texts, table.labels]).encode()).hexdigest()
