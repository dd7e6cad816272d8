"""From text to an export: `embed`, then `classify`, in one job folder."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from preprocessing.errors import UserError, aliasing_settings, named
from preprocessing.files.atomic import replacing
from preprocessing.files.staging import check_export_dir, local_files
from preprocessing.tokenizer import tokenize
from preprocessing.vectors import read_vectors
from trainer.classifier.data import input_files, read_tables
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig, GloveConfig
from trainer.configs.run import EMBEDDING_ALIASES, SENTENCE_MIN_COUNT
from trainer.data import STARTER_VECTORS
from trainer.embedding.team import join_team
from trainer.job import open_job
from trainer.stages.classify import ClassifyResult, classify
from trainer.stages.embed import embed

__all__ = ["run", "vectors_for"]

logger = logging.getLogger(__name__)

LEAST_STARTER_COVERAGE = 0.6


def run(config: ClassifyConfig, embedding: EmbedConfig | None = None) -> ClassifyResult:
    """Get word vectors as `vectors_for` does, and train and export a classifier on them.

    >>> run(HybridConfig(train="train.csv"), SkipGramConfig(corpus="articles.txt")).export_path
    """
    if join_team().strategy:
        raise UserError(
            "TF_CONFIG names several workers, which only embed can use. Run embed, then classify."
        )
    check_export_dir(config.export_dir)
    with open_job(config.job_dir, "classify") as job:
        config = replace(config, job_dir=str(job.path))
        if embedding is None:
            embedding = GloveConfig(
                min_count=SENTENCE_MIN_COUNT, seed=config.seed, tokenizer=config.tokenizer
            )
        return classify(replace(config, vectors=vectors_for(embedding, config)))


def vectors_for(embedding: EmbedConfig, config: ClassifyConfig) -> str:
    """The classifier's vector file: `config.vectors`, or else one trained in `config.job_dir`.

    With no corpus, the labelled sentences are the corpus, and the starter vectors go on learning from them.
    """
    if config.vectors and embedding.corpus:
        raise UserError(
            f"{named('vectors')} are used as they are, and {named('corpus')} trains new ones. "
            "Give one of them, "
            f"or give the vectors as {named('init_vectors')} to train them further."
        )
    if config.vectors:
        return config.vectors
    with open_job(config.job_dir, "classify") as job:
        embedding = replace(embedding, job_dir=str(job.path))
        sentences = _training_sentences(config)  # A fault in the tables should show before a long stage.
        if not embedding.corpus:
            tokens = tokenize(sentences[:: len(sentences) // 10_000 + 1], embedding.tokenizer)
            if not embedding.init_vectors and _starter_suits(embedding, tokens.flat_values.numpy()):
                if tokens.bounding_shape(axis=1) < 2:
                    return str(STARTER_VECTORS)  # Lone words have no context to learn from.
                embedding = replace(embedding, init_vectors=str(STARTER_VECTORS))
            corpus = _write_corpus(sentences, job.path / "checkpoints" / "sentences.txt")
            embedding = replace(embedding, corpus=(corpus,), encoding="utf-8", text_column=None)
        earlier = replace(job, stage="embed").read_metrics()
        with aliasing_settings(EMBEDDING_ALIASES):
            result = embed(embedding, saves_model=False)
        if earlier and earlier["epochs"] != result.metrics["epochs"]:
            job.forget()  # The classifier was trained on the earlier vectors.
        return str(result.output)


def _training_sentences(config: ClassifyConfig) -> list[str]:
    logging.disable(logging.WARNING)  # `classify` reads the tables again, and reports on them then.
    try:
        with local_files(config) as local:
            return read_tables(local, input_files(local))["train"].texts
    finally:
        logging.disable(logging.NOTSET)


def _write_corpus(sentences: list[str], path: Path) -> str:
    with replacing(path) as unfinished:
        unfinished.write_bytes("".join(" ".join(text.splitlines()) + "\n" for text in sentences).encode())
    return str(path)


def _starter_suits(embedding: EmbedConfig, tokens: Sequence[bytes]) -> bool:
    starter = read_vectors(STARTER_VECTORS)
    if embedding.dim not in (None, starter.dim):
        logger.info("The starter vectors have %d dimensions, so training starts from scratch.", starter.dim)
        return False
    coverage = sum(token.decode() in starter for token in tokens) / max(len(tokens), 1)
    if coverage < LEAST_STARTER_COVERAGE:
        logger.info(
            f"The starter vectors know {coverage:.0%} of the tokens, so training starts from scratch."
        )
    return coverage >= LEAST_STARTER_COVERAGE
