"""Labelled tables to `tf.train.Example`s with a `text` and a `label`, and back."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import apache_beam as beam
import tensorflow as tf
from google.protobuf import json_format, struct_pb2
from tfx import v1 as tfx
from tfx.components.example_gen.base_example_gen_executor import BaseExampleGenExecutor
from tfx.components.example_gen.component import QueryBasedExampleGen
from tfx.dsl.components.base.executor_spec import BeamExecutorSpec

from preprocessing.errors import UserError, named
from preprocessing.tables import LabelledTexts
from preprocessing.tables.options import LabelOptions, TableOptions
from trainer.classifier.inputs import read_inputs
from trainer.configs.classify import ClassifyConfig, HybridConfig

__all__ = ["LABEL", "TEXT", "ExampleGen"]

logger = logging.getLogger(__name__)

TEXT, LABEL = "text", "label"
TRAIN, VALID, EVAL = "train", "valid", "eval"
_HOLD_OUT_ONE_IN = 5

Row = tuple[str, str]


def split_rows(config: ClassifyConfig) -> dict[str, list[Row]]:
    """The (text, label) rows of each split. `eval` is the test table, or else a fifth of the training one."""
    tables = read_inputs(config).tables
    rows = {name: list(zip(table.texts, table.labels, strict=True)) for name, table in tables.items()}
    rows[TRAIN], rows[EVAL] = (rows[TRAIN], rows.pop("test")) if "test" in rows else hold_out(rows[TRAIN])
    if not rows[EVAL]:
        raise UserError(
            f"{config.train} has too few rows to spare any for the Evaluator. Give {named('test')}."
        )
    logger.info("Rows: %s.", ", ".join(f"{len(rows[split]):,} {split}" for split in rows))
    return rows


def hold_out(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows to train on and to evaluate on. A label that would have none to train on keeps all of its.

    The text decides, so a row stays on its side as the table grows, and the baseline has not trained on it.
    """
    chosen = {text for text, _ in rows if _bucket(text) == 0}
    trained = {label for text, label in rows if text not in chosen}
    parts: tuple[list[Row], list[Row]] = [], []
    for text, label in rows:
        parts[text in chosen and label in trained].append((text, label))
    return parts


def _bucket(text: str) -> int:
    return (
        int.from_bytes(hashlib.sha256("".join(text.casefold().split()).encode()).digest()) % _HOLD_OUT_ONE_IN
    )


def _example(row: Row) -> tf.train.Example:
    example = tf.train.Example()
    for name, value in zip((TEXT, LABEL), row, strict=True):
        example.features.feature[name].bytes_list.value.append(value.encode())
    return example


class TableExecutor(BaseExampleGenExecutor):
    def GetInputSourceToExamplePTransform(self) -> Any:  # noqa: N802
        @cache
        def read(custom_config: str) -> dict[str, list[Row]]:
            settings = struct_pb2.Struct()
            json_format.Parse(custom_config, tfx.proto.CustomConfig()).custom_config.Unpack(settings)
            return split_rows(HybridConfig(**json_format.MessageToDict(settings)))

        @beam.ptransform_fn
        def to_examples(pipeline: Any, exec_properties: dict[str, Any], split: str) -> Any:
            return pipeline | beam.Create(read(exec_properties["custom_config"])[split]) | beam.Map(_example)

        return to_examples


class ExampleGen(QueryBasedExampleGen):
    """Reads the tables that `config` names with the classifier's own reader, so it takes the same files."""

    EXECUTOR_SPEC = BeamExecutorSpec(TableExecutor)

    def __init__(self, config: ClassifyConfig) -> None:
        self.training_splits = [TRAIN, VALID] if config.valid else [TRAIN]
        splits = [{"name": split, "pattern": split} for split in (*self.training_splits, EVAL)]
        settings = struct_pb2.Struct()
        settings.update(config.settings_of(TableOptions) | config.settings_of(LabelOptions))
        # With these, the first step refuses what a later one could not read or write.
        paths = ("train", "valid", "test", "out_of_scope", "export_dir")
        settings.update({name: getattr(config, name) for name in paths})
        custom_config = tfx.proto.CustomConfig()
        custom_config.custom_config.Pack(settings)
        super().__init__(tfx.proto.Input(splits=splits), custom_config=custom_config)


def read_examples(**patterns: Iterable[str]) -> dict[str, LabelledTexts]:
    """A table for each name whose patterns match files, as in `train=[".../Split-train/*"]`."""
    tables = {}
    for name in patterns:
        files = [file for pattern in patterns[name] for file in tf.io.gfile.glob(pattern)]
        # Beam shuffles what it writes, and a seed must give the same model each time.
        if rows := sorted(_read_rows(files), key=_fingerprint):
            tables[name] = LabelledTexts([text for text, _ in rows], [label for _, label in rows])
    # Another ExampleGen than ours has checked nothing.
    known = set(tables[TRAIN].labels if TRAIN in tables else ())
    if len(known) < 2:
        raise UserError(f"The training examples need two labels or more, but they have {sorted(known)}.")
    for name, table in tables.items():
        if unknown := set(table.labels) - known:
            raise UserError(f"The {name} examples have the label {min(unknown)!r}, but no training one does.")
    return tables


def _fingerprint(row: Row) -> bytes:
    return hashlib.sha256(repr(row).encode()).digest()


def _read_rows(files: Iterable[str]) -> Iterable[Row]:
    for file in files:
        options = tf.io.TFRecordOptions("GZIP" if file.endswith(".gz") else "")
        for record in tf.compat.v1.io.tf_record_iterator(file, options):
            features = tf.train.Example.FromString(record).features.feature
            text, label = (_one_value(features[name], name, file) for name in (TEXT, LABEL))
            yield text, label


def _one_value(feature: tf.train.Feature, name: str, file: str) -> str:
    """CsvExampleGen makes integers of numbered labels, so those are taken too."""
    values = [*(value.decode() for value in feature.bytes_list.value), *map(str, feature.int64_list.value)]
    if len(values) != 1:
        raise UserError(f"An example in {file} has {len(values)} values of {name!r}. Each needs one string.")
    return values[0]
