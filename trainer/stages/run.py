"""From text to an export: `embed`, then `classify`, in one job folder."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace

from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.files.addresses import local_path
from preprocessing.files.digests import digest
from preprocessing.files.staging import check_destinations, refuse_as_output
from preprocessing.tables.options import TableOptions
from preprocessing.tokenizer import tokenize
from preprocessing.vectors import WordVectors
from trainer.classifier.emoji_inputs import keep_emoji
from trainer.classifier.inputs import Inputs, read_inputs
from trainer.classifier.starter import or_starter_vectors, read_starter, starter_of
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig, GloveConfig
from trainer.configs.run import EMBEDDING_ALIASES, SENTENCE_MIN_COUNT
from trainer.embedding.roles import Role, is_chief
from trainer.job import open_job
from trainer.stages.classify import ClassifyResult, classify
from trainer.stages.embed import EmbedResult, embed

__all__ = ["check_vector_sources", "run", "with_trained_vectors"]

logger = logging.getLogger(__name__)

LEAST_STARTER_COVERAGE = 0.6


def run(config: ClassifyConfig, embedding: EmbedConfig | None = None) -> ClassifyResult:
    """Get word vectors as `with_trained_vectors` does, and train and export a classifier on them.

    >>> run(HybridConfig(train="train.csv"), SkipGramConfig(corpus="articles.txt")).export_path
    """
    if len(Role.from_tf_config().workers) > 1:
        raise UserError(
            "TF_CONFIG names several workers, which only embed can use. Run embed, then classify."
        )
    if not is_chief():
        return classify(config)
    if embedding is None:
        embedding = GloveConfig(min_count=SENTENCE_MIN_COUNT, seed=config.seed, tokenizer=config.tokenizer)
    check_vector_sources(embedding, config)
    check_destinations(config)
    refuse_as_output(config, embedding.output)
    refuse_as_output(embedding, config.onnx)
    with open_job(config.job_dir, "classify") as job:
        config = replace(config, job_dir=str(job.path))
        return classify(config, with_trained_vectors(read_inputs(config), embedding, config))


def check_vector_sources(embedding: EmbedConfig, config: ClassifyConfig) -> None:
    if config.vectors and embedding.corpus:
        raise UserError(
            f"{named('vectors')} are used as they are, and {named('corpus')} trains new ones. "
            f"Give one of them, or give the vectors as {named('init_vectors')} to train them further."
        )


def with_trained_vectors(inputs: Inputs, embedding: EmbedConfig, config: ClassifyConfig) -> Inputs:
    """`inputs` with vectors: those that it has, or else ones that are trained in `config.job_dir`.

    With no corpus, the labelled sentences are the corpus, and the starter vectors go on learning from them.
    """
    if inputs.vectors is not None:
        return inputs
    with open_job(config.job_dir, "classify") as job:
        keep_emoji(inputs.emoji, job.path)
        embed_job = replace(job, stage="embed")
        embedding = embed_job.continuing(replace(embedding, job_dir=str(job.path)))
        texts, starter = None, None
        if not embedding.corpus:
            texts = inputs.tables["train"].texts
            embedding = replace(embedding, **TableOptions().table_options())
            tokens = tokenize(texts[:: len(texts) // 10_000 + 1], embedding.tokenizer_rules)
            path = starter_of(embedding.job_dir)
            began_from_scratch = embed_job.read_record() and not embed_job.recorded_digest("init_vectors")
            may_continue = not (embedding.init_vectors or began_from_scratch)
            if may_continue and _starter_suits(read_starter(path), embedding, tokens.flat_values.numpy()):
                if tokens.bounding_shape(axis=1) < 2:
                    return or_starter_vectors(inputs, embedding.job_dir)  # Lone words have no context.
                embedding, starter = replace(embedding, init_vectors=str(path)), read_starter(path)
        earlier = embed_job.read_metrics()
        with aliasing_settings(EMBEDDING_ALIASES | {"texts": "train"}):
            result = embed(embedding, texts=texts, saves_model=False, old_vectors=starter)
        if earlier and earlier["epochs"] != result.metrics["epochs"]:
            job.forget()  # The classifier was trained on the earlier vectors.
        # Written again from their checkpoint, the same vectors may differ in their last bits.
        known = job.recorded_digest("vectors") if earlier else None
        return inputs.with_vectors(result.vectors, known or _digest(result))


def _digest(result: EmbedResult) -> str:
    """Of their file, as `classify` would take it, or of the vectors themselves if the file is remote."""
    if path := local_path(str(result.output)):
        return digest([path])
    words = "\n".join(result.vectors.words).encode()
    return hashlib.sha256(words + result.vectors.matrix.tobytes()).hexdigest()


def _starter_suits(starter: WordVectors, embedding: EmbedConfig, tokens: Sequence[bytes]) -> bool:
    if embedding.dim not in (None, starter.dim):
        logger.info("The starter vectors have %d dimensions, so training starts from scratch.", starter.dim)
        return False
    coverage = sum(token.decode() in starter for token in tokens) / max(len(tokens), 1)
    if coverage < LEAST_STARTER_COVERAGE:
        logger.info(
            f"The starter vectors know {coverage:.0%} of the tokens, so training starts from scratch."
        )
    return coverage >= LEAST_STARTER_COVERAGE
