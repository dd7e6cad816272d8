"""Scoring files of word vectors on analogies, on rated pairs and on a labelled table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from preprocessing.files.staging import address_of, local_files
from preprocessing.vectors import (
    Score,
    WordVectors,
    locate_vectors,
    read_vectors,
    score_analogies,
    score_pairs,
)
from preprocessing.vectors.scoring import UncoveredError
from trainer.configs.vectors import ScoreVectorsConfig

Scores = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """The scores of one file of `vectors` on one file of `questions`. Both are named as they were given."""

    vectors: str
    questions: str
    scores: Scores
    is_cross_validated: bool = False


@dataclass(frozen=True)
class _Test:
    path: str
    score: Callable[[WordVectors], Scores]
    is_cross_validated: bool = False


def score_vectors(config: ScoreVectorsConfig) -> Iterator[Result]:
    """One file of vectors is in memory at a time."""
    with local_files(config) as local:
        for source in local.vector_files:
            locate_vectors(source)  # A slip in the last name must not wait for the first files' scores.
        tests = [*_word_tests(local), *_table_tests(local)]
        # As in training, the encoding of a table says nothing about the vectors.
        encoding = "utf-8" if local.table else local.encoding
        for source in local.vector_files:
            vectors = read_vectors(source, max_vocab=local.max_vocab, encoding=encoding)
            for test in tests:
                yield Result(
                    address_of(source), address_of(test.path), test.score(vectors), test.is_cross_validated
                )
            del vectors


def _word_tests(config: ScoreVectorsConfig) -> Iterator[_Test]:
    def scored(name: str, scorer: Callable[..., Score], path: str, vectors: WordVectors) -> Scores:
        try:
            score = scorer(vectors, path, encoding=config.encoding)
        except UncoveredError as error:
            if not config.is_comparison:
                raise
            return {name: None, "covered": error.covered, "total": error.total}  # The others may do better.
        return {name: score.score, "covered": score.covered, "total": score.total}

    for path in config.analogies:
        yield _Test(path, partial(scored, "accuracy", score_analogies, path))
    for path in config.pairs:
        yield _Test(path, partial(scored, "spearman", score_pairs, path))


def _table_tests(config: ScoreVectorsConfig) -> Iterator[_Test]:
    if not config.table:
        return
    from preprocessing.tables import read_labelled  # These two are slow to import.
    from trainer.classifier.probe import Probe

    options = config.labelled_options()
    probe = Probe(read_labelled(config.table, **options), address_of(config.table), config.multi_label)
    yield _Test(config.table, probe.cross_validate, is_cross_validated=True)
    if config.test and config.test != config.table:
        table = read_labelled(config.test, known_labels=probe.labels, **options)
        yield _Test(config.test, partial(probe.test, table=table))
