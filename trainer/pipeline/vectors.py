"""The component that trains the word vectors, or takes those that it is given."""

import json
import posixpath
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tfx import v1 as tfx
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.types.artifact_utils import get_split_uri
from tfx.types.standard_artifacts import Examples, Model
from tfx.utils.path_utils import serving_model_dir

from preprocessing.files.staging import local_files
from preprocessing.files.transfer import writing_folder
from preprocessing.vectors import read_vectors, write_vectors
from trainer.pipeline.examples import TRAIN, with_examples
from trainer.pipeline.settings import classify_config, embed_config
from trainer.stages.run import vectors_for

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
    with TemporaryDirectory() as scratch, writing_folder(vectors.uri) as job_dir:
        train = [posixpath.join(get_split_uri([examples], TRAIN), "*")]
        output = Path(serving_model_dir(str(job_dir)), VECTORS_FILE)
        config = replace(with_examples(given, Path(scratch), train=train), job_dir=str(job_dir))
        with local_files(config) as config:
            path = vectors_for(replace(embedding, output=str(output)), config)
            if not output.exists():  # They are the user's, or the starter vectors as they are.
                write_vectors(read_vectors(path, max_vocab=given.max_vocab), output)
