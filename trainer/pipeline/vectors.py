"""The component that trains the word vectors, or takes those that it is given."""

import json
import posixpath
from dataclasses import replace
from pathlib import Path

from tfx import v1 as tfx
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.types.artifact_utils import get_split_uri
from tfx.types.standard_artifacts import Examples, Model
from tfx.utils.path_utils import serving_model_dir

from preprocessing.files.transfer import writing_folder
from preprocessing.vectors import write_vectors
from trainer.classifier.inputs import read_inputs
from trainer.pipeline.examples import TRAIN, read_examples
from trainer.pipeline.settings import classify_config, embed_config
from trainer.stages.run import with_trained_vectors

__all__ = ["Vectors"]

VECTORS_FILE = "vectors.bin"


@tfx.dsl.components.component
def Vectors(  # noqa: N802
    examples: InputArtifact[Examples],
    embed_settings: Parameter[str],
    classify_settings: Parameter[str],
    vectors: OutputArtifact[Model],
) -> None:
    """Give the vectors that `emojify run` would use. The settings are JSON, from `to_settings`.

    The Trainer and the Tuner refuse an artifact of a new type, so this is a Model, for their `base_model`.
    """
    embedding = embed_config(json.loads(embed_settings))
    given = classify_config(json.loads(classify_settings))
    tables = read_examples(train=[posixpath.join(get_split_uri([examples], TRAIN), "*")])
    with writing_folder(vectors.uri) as job_dir:
        output = Path(serving_model_dir(str(job_dir)), VECTORS_FILE)
        config = replace(given, job_dir=str(job_dir))
        found = with_trained_vectors(
            read_inputs(config, tables), replace(embedding, output=str(output)), config
        )
        if found.vectors is not None and not output.exists():  # They are the user's, or the starter vectors.
            write_vectors(found.vectors, output)
