"""Scoring word vectors by what they are good for."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from preprocessing.vectors import WordVectors, score_analogies, score_pairs
from trainer.checkpoints import CheckpointStore
from trainer.classifier.calibration import calibrate
from trainer.classifier.data import prepare
from trainer.classifier.fitting import objective, rows_and_splits
from trainer.classifier.inputs import read_inputs
from trainer.classifier.linear import LinearTrainer
from trainer.classifier.report import make_report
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
            self.probe = _Probe(ClassifyConfig(**shared), random)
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
        self.config, self.labels, self.objective = config, data.labels, objective(config, data)
        self.rows, self.splits = rows_and_splits(data, config.seed)
        self.log_prior = np.log(np.bincount(data.train.targets) / len(data.train))
        self.words = [data.vectors.words[row] for row in data.used_rows]
        counter = CountVectorizer(
            vocabulary=self.words, token_pattern="[^ ]+", lowercase=False, decode_error="ignore", dtype="f4"
        )
        self.shares = normalize(counter.transform(self.rows.tokens), "l1")

    def score(self, vectors: WordVectors) -> float:
        vectors = vectors.normalized(self.config.tokenizer_rules)
        means = self.shares @ np.array([vectors[word] for word in self.words])
        head = LinearTrainer(
            "probe", lambda _: means, self.rows.targets, None, self.config.seed, CheckpointStore()
        )
        logits = [head.validate(self.splits, self.log_prior)]
        held_out = self.rows.take(np.concatenate([split.held_out for split in self.splits]))
        mix = calibrate(logits, held_out.targets, self.log_prior, self.objective == "macro_f1")
        probabilities = softmax(mix.apply(logits), axis=1)
        return make_report(self.labels, held_out.texts, held_out.targets, probabilities)[self.objective]
