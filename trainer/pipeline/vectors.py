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

from preprocessing.files.addresses import exists
from preprocessing.files.transfer import writing_folder
from preprocessing.vectors import write_vectors
from preprocessing.vectors.subwords import SubwordVectors
from trainer.classifier.inputs import read_inputs
from trainer.pipeline.examples import TRAIN, read_examples
from trainer.pipeline.settings import classify_config, embed_config
from trainer.stages.run import with_trained_vectors

__all__ = ["Vectors"]

VECTORS_FILE = "vectors.bin"
SUBWORDS_FILE = "vectors.fasttext.bin"  # It keeps the n-grams, from which the Trainer composes its words.


def vectors_in(base_model: str) -> str:
    """The file that `Vectors` left in its artifact."""
    subwords = posixpath.join(base_model, SUBWORDS_FILE)
    return subwords if exists(subwords) else posixpath.join(base_model, VECTORS_FILE)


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
        config = replace(given, job_dir=str(job_dir))
        inputs = with_trained_vectors(read_inputs(config, tables), replace(embedding, output=None), config)
        assert inputs.vectors is not None
        name = SUBWORDS_FILE if isinstance(inputs.vectors, SubwordVectors) else VECTORS_FILE
        write_vectors(inputs.vectors, Path(serving_model_dir(str(job_dir)), name))
        (job_dir / name).unlink(missing_ok=True)  # Where `embed` wrote the same, if it ran.
