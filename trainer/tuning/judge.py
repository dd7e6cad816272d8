"""Scoring word vectors by what they are good for."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from preprocessing.embedding_layers import usable_vectors
from preprocessing.vectors import WordVectors, score_analogies, score_pairs
from trainer.classifier.composing import with_composed
from trainer.classifier.data import joined_lines, prepare
from trainer.classifier.fitting import objective
from trainer.classifier.heads.linear import Regression
from trainer.classifier.inputs import read_inputs
from trainer.classifier.mixing import fit_mix
from trainer.classifier.report import make_report
from trainer.classifier.splits import make_splits
from trainer.configs.base import StageConfig
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.tune import JudgeConfig

__all__ = ["OBJECTIVE", "Judge"]

logger = logging.getLogger(__name__)

OBJECTIVE = "score"
_RANDOM_DIM = 16


class Judge:
    """Scores vectors of `words`: first random ones, so that a fault in a file shows before any trial."""

    def __init__(self, config: JudgeConfig, embedding: EmbedConfig, words: Sequence[str]) -> None:
        self.config, self.encoding = config, embedding.encoding
        random = WordVectors(words, np.random.default_rng(0).normal(size=(len(words), _RANDOM_DIM)))
        self.probe = None
        if config.train:
            shared = embedding.settings_of(StageConfig) | config.settings_of(ClassifyConfig)
            self.probe = _Probe(ClassifyConfig(**shared, finds_phrases=embedding.phrases), random)
        logger.info("Random vectors score %.1f%%.", 100 * self.score(random)[OBJECTIVE])

    def score(self, vectors: WordVectors) -> dict[str, float]:
        """A score for each file, and their mean as `OBJECTIVE`."""
        scores = {self.probe.objective: self.probe.score(vectors)} if self.probe else {}
        for name, scorer in (("pairs", score_pairs), ("analogies", score_analogies)):
            if path := getattr(self.config, name):
                scores[name] = scorer(vectors, path, encoding=self.encoding).score
        return scores | {OBJECTIVE: fmean(scores.values())}


class _Probe:
    """Logistic regression on each sentence's mean vector, scored on the rows that `classify` would hold out.

    It sees the text through the vectors alone, where the hybrid's n-grams would make up for poor ones.
    """

    def __init__(self, config: ClassifyConfig, sample: WordVectors) -> None:
        # The sample's words decide how Chinese is cut.
        data = prepare(replace(read_inputs(config), vectors=sample), config)
        self.config, self.task, self.objective = config, data.task, objective(config, data)
        self.rows = data.rows
        self.splits = make_splits(self.rows.tokens, self.rows.targets, len(data.train), config.seed)
        self.words = [data.vectors.words[row] for row in data.used_rows]
        self.teaching, self.join_phrases = data.train.tokens, data.join_phrases
        self.lines = joined_lines(self.rows.tokens, data.vectors) if data.join_phrases else self.rows.tokens

    def score(self, vectors: WordVectors) -> float:
        whole = usable_vectors(vectors, self.config.tokenizer_rules, self.join_phrases)
        vectors = with_composed(whole, vectors, self.teaching)
        words = self.words + vectors.words[len(whole) :]
        counter = CountVectorizer(
            vocabulary=words, token_pattern="[^ ]+", lowercase=False, decode_error="ignore", dtype="f4"
        )
        means = normalize(counter.transform(self.lines), "l1") @ np.array([vectors[word] for word in words])
        task, rows = self.task, self.splits.scored
        regression = Regression(means, self.rows.targets, task, self.splits, self.config.seed)
        logits, held_out = [regression.cross_fit().of(rows)], self.rows.take(rows)
        prior = task.prior_logits(self.rows.targets[: self.splits.training_rows])
        mixed = fit_mix(task, logits, held_out.targets, prior).apply(logits)
        probabilities = task.activate(mixed + task.objective_shift(mixed, self.objective))
        decision = task.decision(probabilities, held_out.targets, self.objective)
        return make_report(task, decision, held_out.texts, held_out.targets, probabilities)[self.objective]
