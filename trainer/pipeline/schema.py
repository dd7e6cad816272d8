"""Holding each run's data to the schema of the first.

A schema that is inferred afresh fits any data, and the ExampleValidator reports without stopping anything.
"""

import logging
import posixpath

import tensorflow_data_validation as tfdv
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import anomalies_pb2, schema_pb2
from tfx import v1 as tfx
from tfx.components.example_validator.executor import DEFAULT_FILE_NAME as ANOMALIES_FILE
from tfx.components.schema_gen.executor import DEFAULT_FILE_NAME as SCHEMA_FILE
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.types.artifact_utils import decode_split_names, get_split_uri
from tfx.types.standard_artifacts import ExampleAnomalies, Schema

from preprocessing.errors import UserError
from preprocessing.files.addresses import exists, read_bytes
from preprocessing.files.atomic import replacing
from preprocessing.files.transfer import reporting_failure, writing_folder
from trainer.pipeline.examples import TEXT

__all__ = ["AnomalyGate", "SchemaKeeper"]

logger = logging.getLogger(__name__)


@tfx.dsl.components.component
def SchemaKeeper(  # noqa: N802
    inferred: InputArtifact[Schema], path: Parameter[str], schema: OutputArtifact[Schema]
) -> None:
    """Give the schema at `path`. If there is none yet, the inferred one is written there first."""
    with reporting_failure(f"use the schema {path}"):
        if not exists(path):
            _write(_with_any_text(read_schema(posixpath.join(inferred.uri, SCHEMA_FILE))), path)
            logger.info("Later runs must fit %s, which you may edit.", path)
        _write(read_schema(path), posixpath.join(schema.uri, SCHEMA_FILE))


@tfx.dsl.components.component
def AnomalyGate(anomalies: InputArtifact[ExampleAnomalies], schema_path: Parameter[str]) -> None:  # noqa: N802
    """Stop the run if the ExampleValidator found anything."""
    for split in decode_split_names(anomalies.split_names):
        path = posixpath.join(get_split_uri([anomalies], split), ANOMALIES_FILE)
        found = anomalies_pb2.Anomalies.FromString(read_bytes(path))
        problems = [f"{feature}: {info.description}" for feature, info in sorted(found.anomaly_info.items())]
        if found.HasField("dataset_anomaly_info"):
            problems.append(found.dataset_anomaly_info.description)
        if problems:
            raise UserError(
                f"The {split} rows do not fit the schema. {' '.join(map(str.strip, problems))} "
                f"Mend the data or, if the change is meant, edit or delete {schema_path}."
            )


def _with_any_text(schema: schema_pb2.Schema) -> schema_pb2.Schema:
    """A few hundred sentences pass for a list of the only values that are allowed."""
    tfdv.get_feature(schema, TEXT).ClearField("domain")
    domains = [domain for domain in schema.string_domain if domain.name != TEXT]
    schema.ClearField("string_domain")
    schema.string_domain.extend(domains)
    return schema


def read_schema(path: str) -> schema_pb2.Schema:
    try:
        return text_format.Parse(read_bytes(path).decode("utf-8-sig"), schema_pb2.Schema())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not a schema in UTF-8 text: {error}. Mend or delete it.") from None


def _write(schema: schema_pb2.Schema, path: str) -> None:
    parent, name = posixpath.split(path)
    with writing_folder(parent) as folder, replacing(folder / name) as partial:
        partial.write_text(text_format.MessageToString(schema, as_utf8=True), "utf-8")
