"""What a classifier learns from, read once from the files that its config names."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from preprocessing.errors import UserError, named
from preprocessing.files.digests import digest
from preprocessing.files.staging import existing, local_files
from preprocessing.tables import LabelledTexts, read_labelled, read_texts
from preprocessing.text.emoji_list import EmojiList
from preprocessing.vectors import WordVectors, read_vectors
from trainer.classifier.emoji_inputs import emoji_of, read_emoji_tables
from trainer.classifier.tasks.base import Task, labels_of
from trainer.classifier.unlabelled import new_sentences
from trainer.configs.classify import ClassifyConfig, HybridConfig
from trainer.data import SAMPLE_TEST, SAMPLE_TRAIN
from trainer.data.versions import as_begun
from trainer.encoders.pretrained import Pretrained
from trainer.job import recorded_digests

MAX_LABELS = 3_000


@dataclass(frozen=True)
class Inputs:
    """`tables` holds "train" and perhaps "valid" and "test". `digests` has the same keys as the config.

    `label_order` gives the labels and their order, if not the training table's, sorted. Tables that were
    labelled from a list of `emoji` come with their own `task`.
    """

    tables: Mapping[str, LabelledTexts]
    vectors: WordVectors | None = None
    digests: Mapping[str, str] = field(default_factory=dict)
    out_of_scope: Sequence[str] = ()
    label_order: Sequence[str] | None = None
    encoder: Pretrained | None = None
    teacher: Pretrained | None = None
    unlabelled: Sequence[str] = ()
    emoji: EmojiList | None = None
    task: Task | None = None

    @property
    def labels(self) -> Sequence[str]:
        return self.label_order or _labels_in(self.tables["train"])

    def with_vectors(self, vectors: WordVectors, digest: str) -> "Inputs":
        return self.adding("vectors", vectors, digest)

    def adding(self, setting: str, value: Any, digest: str) -> "Inputs":
        return replace(self, **{setting: value}, digests={**self.digests, setting: digest})

    @property
    def training_digests(self) -> dict[str, str]:
        """Those that a resumed job is held to. The test table chooses nothing, so it may change."""
        return {name: value for name, value in self.digests.items() if name != "test"}


def read_inputs(
    config: ClassifyConfig,
    tables: Mapping[str, LabelledTexts] | None = None,
    unlabelled: Sequence[str] | None = None,
) -> Inputs:
    """Read all that the config names. `tables` and `unlabelled` take the place of its files."""
    to_read = config if tables is None else replace(config, train=None, valid=None, test=None, labels=None)
    with local_files(to_read) as local:
        if tables is None and config.suggests_emoji:
            inputs = _emoji_inputs(local)
        elif tables is None:
            files = _table_files(local)
            inputs = Inputs(
                _read_tables(local, files), digests={name: digest([files[name]]) for name in files}
            )
        else:
            inputs = Inputs(tables, digests={name: _digest_of_rows(tables[name]) for name in tables})
            local = replace(local, train=config.train)  # Its name says which files its options describe.
        if local.out_of_scope:
            out_of_scope = _read_sentences(local, "out_of_scope")
            inputs = inputs.adding("out_of_scope", out_of_scope, digest([local.out_of_scope]))
        if isinstance(local, HybridConfig):
            inputs = _with_pretrained(_with_unlabelled(inputs, local, unlabelled), local)
        if not local.vectors:
            return inputs
        path = as_begun(local.vectors, recorded_digests(config.job_dir).values())
        return inputs.with_vectors(read_vectors(path, max_vocab=config.max_vocab), digest([path]))


def _emoji_inputs(config: ClassifyConfig) -> Inputs:
    emoji = emoji_of(config.job_dir)
    tables, task, digests = read_emoji_tables(config, emoji)
    return Inputs(tables, digests=digests, label_order=task.labels, emoji=emoji, task=task)


def _table_files(config: ClassifyConfig) -> dict[str, Path]:
    """The file behind each setting that names one, with the bundled sample standing in."""
    given = {name: getattr(config, name) for name in ("train", "valid", "test", "labels")}
    if not config.train:
        given |= {"train": SAMPLE_TRAIN, "test": config.test or SAMPLE_TEST}
    return {name: existing(path, name) for name, path in given.items() if path}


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


def _read_sentences(config: ClassifyConfig, setting: str) -> list[str]:
    path = existing(getattr(config, setting), setting)
    # The dialect and the columns describe the training table, and so only a file of its kind.
    is_alike = config.train is None or Path(config.train_files[-1]).suffixes == path.suffixes
    options = config.table_options() if is_alike else {"encoding": config.encoding}
    texts = [text for text in read_texts(path, **options) if text.strip()]
    if not texts:
        raise UserError(f"{path} has no sentence. Add some, or leave out {named(setting)}.")
    return texts


def _with_unlabelled(inputs: Inputs, config: HybridConfig, texts: Sequence[str] | None) -> Inputs:
    if texts is None and config.unlabelled:
        texts = _read_sentences(config, "unlabelled")
    if (texts is None) != (config.teacher is None):
        raise UserError(
            f"{named('teacher')} names an encoder that labels the sentences of {named('unlabelled')}. "
            "Give both, or neither."
        )
    if texts is None:
        return inputs
    labelled = chain(inputs.out_of_scope, *(table.texts for table in inputs.tables.values()))
    kept = new_sentences(texts, labelled, len(inputs.labels), config.seed)
    # Of those that are kept, so that a job refuses a new test table whose rows it has learnt from.
    return inputs.adding("unlabelled", kept, hashlib.sha256(ascii(kept).encode()).hexdigest())


def _with_pretrained(inputs: Inputs, config: HybridConfig) -> Inputs:
    """A job keeps the revision that it began with, even where the Hub has a newer one."""
    for setting in ("encoder", "teacher"):
        if name := getattr(config, setting):
            model = Pretrained.find(name, recorded_digests(config.job_dir).get(setting))
            inputs = inputs.adding(setting, model, model.source.revision)
    return inputs


def _digest_of_rows(table: LabelledTexts) -> str:
    return hashlib.sha256(ascii([table.texts, table.labels]).encode()).hexdigest()
