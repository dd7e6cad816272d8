"""From text to an export: `embed`, then `classify`, in one job folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from preprocessing.atomic import replacing
from preprocessing.errors import UserError
from preprocessing.tables import read_labelled
from preprocessing.tokenizer import tokenize
from preprocessing.vectors import read_vectors
from trainer.classifier.data import input_files
from trainer.cloud import local_files
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import SENTENCE_MIN_COUNT, EmbedConfig, GloveConfig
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
            "--vectors are used as they are, and --corpus trains new ones. Give one of them, "
            "or give the vectors as --init-vectors to train them further."
        )
    if config.vectors:
        return config.vectors
    with open_job(config.job_dir, "classify") as job:
        embedding = replace(embedding, job_dir=str(job.path))
        sentences = _training_sentences(config)  # A fault in them should show before a long stage.
        if not embedding.corpus:
            corpus = job.path / "checkpoints" / "sentences.txt"
            with replacing(corpus) as unfinished:
                unfinished.write_bytes(
                    "".join(" ".join(text.splitlines()) + "\n" for text in sentences).encode()
                )
            embedding = replace(embedding, corpus=(str(corpus),), encoding="utf-8", text_column=None)
            if not embedding.init_vectors and _starter_suits(embedding, sentences):
                embedding = replace(embedding, init_vectors=str(STARTER_VECTORS))
        earlier = replace(job, stage="embed").read_metrics()
        result = embed(embedding, saves_model=False)
        if earlier and earlier["epochs"] != result.metrics["epochs"]:
            job.forget()  # The classifier was trained on the earlier vectors.
        return str(result.output)


def _training_sentences(config: ClassifyConfig) -> list[str]:
    with _quiet(), local_files(config) as local:
        files = input_files(local)
        columns = {"text_column": local.text_column, "label_column": local.label_column}
        encoding = local.encoding if local.train else "utf-8"
        return read_labelled(files["train"], encoding=encoding, label_names=local.labels, **columns).texts  # type: ignore[arg-type]


@contextmanager
def _quiet() -> Iterator[None]:
    """`classify` reads the table again, and reports on it then."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _starter_suits(embedding: EmbedConfig, sentences: list[str]) -> bool:
    starter = read_vectors(STARTER_VECTORS)
    tokens = tokenize(sentences[:: len(sentences) // 10_000 + 1], embedding.tokenizer).flat_values.numpy()
    coverage = sum(token.decode() in starter for token in tokens) / max(len(tokens), 1)
    if embedding.dim not in (None, starter.dim):
        logger.info("The starter vectors have %d dimensions, so training starts from scratch.", starter.dim)
        return False
    if coverage < LEAST_STARTER_COVERAGE:
        logger.info(
            f"The starter vectors know {coverage:.0%} of the tokens, so training starts from scratch."
        )
    return coverage >= LEAST_STARTER_COVERAGE
