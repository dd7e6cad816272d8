"""From labelled sentences to a calibrated model.

Each head learns alone. Their logits on held-out rows then decide which heads are kept, how they are mixed
and where the model abstains.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from preprocessing.errors import UserError, named
from preprocessing.tokenizer import RESERVED_IDS
from serving.export.decision import Decision
from trainer.checkpoints import CheckpointStore
from trainer.classifier.abstaining import choose_threshold
from trainer.classifier.data import Data
from trainer.classifier.heads import head_class
from trainer.classifier.heads.base import Head, HeldOut, Problem, Watchers
from trainer.classifier.layers.familiarity import LEAST_TRUST, joint_trust
from trainer.classifier.layers.mixture import label_probabilities
from trainer.classifier.layers.word_lookup import WordLookup
from trainer.classifier.model import SentenceClassifier, word_embedding
from trainer.classifier.predictions import RowPrediction, rank_rows
from trainer.classifier.report import Report, best_answers, make_report
from trainer.classifier.selection import Selection, mix_quick_heads, passing_loss, select_heads, shifted_for
from trainer.classifier.splits import make_splits
from trainer.classifier.tasks.base import MANY_LABELS, Task
from trainer.classifier.teacher import Teacher
from trainer.classifier.trust import fit_trust
from trainer.configs.classify import HEADS, ClassifyConfig

logger = logging.getLogger(__name__)

_ROWS_FOR_A_STEADY_SCORE = 1_000
_NOTHING_KEPT = CheckpointStore()


@dataclass(frozen=True)
class Fitted:
    """`choices` is what the held-out rows decided, and `predictions` each training row's held-out answer."""

    model: SentenceClassifier
    validation: Report
    choices: dict[str, Any]
    predictions: list[RowPrediction]


def fit(
    data: Data,
    config: ClassifyConfig,
    checkpoints: CheckpointStore = _NOTHING_KEPT,
    watchers: Watchers = lambda head, split: (),
) -> Fitted:
    """Nothing is read, and nothing is written but `checkpoints`.

    >>> fit(prepare(inputs, config), config).model(["pizza tonight?"])
    """
    fitting = _Fitting(data, config, checkpoints, watchers)
    decision = replace(fitting.decision, threshold=fitting.abstention_threshold())
    return Fitted(fitting.model(decision), fitting.report(decision), fitting.choices, fitting.predictions())


def validate(data: Data, config: ClassifyConfig, watchers: Watchers = lambda head, split: ()) -> Report:
    """Score `config` on the held-out rows, and make no model: one trial of a search."""
    fitting = _Fitting(data, config, _NOTHING_KEPT, watchers)
    return fitting.report(fitting.decision)


def objective(config: ClassifyConfig, data: Data) -> str:
    """The key of the report's score that a fit aims at: `accuracy` or `macro_f1`."""
    if config.optimize == "auto":
        return data.task.objective(data.train.targets)
    return config.optimize.replace("-", "_")


def heads_to_try(config: ClassifyConfig, task: Task) -> tuple[list[str], set[str]]:
    """The names of the heads to fit, and those of them that are kept whatever they earn."""
    reasons = {name: reason for name in HEADS if (reason := head_class(name).required_by(config))}
    if config.named_heads is None:
        tried = [name for name in HEADS if name in reasons or head_class(name).is_tried(config, task)]
        return tried, set(reasons)
    for name in reasons.keys() - config.named_heads:
        raise UserError(f"{named(reasons[name])} is for the {name} head. Add it to {named('heads')}.")
    return [name for name in HEADS if name in config.named_heads], set(config.named_heads)


class _Fitting:
    """Making one tries the heads and mixes them. Its methods give what follows from that."""

    def __init__(
        self, data: Data, config: ClassifyConfig, checkpoints: CheckpointStore, watchers: Watchers
    ) -> None:
        self.data, self.config, self.objective = data, config, objective(config, data)
        words, table = data.vocabulary(data.used_rows)
        lookup = WordLookup(
            words, config.tokenizer_rules, config.max_length, data.cut_chinese, data.join_phrases
        )
        embedding = word_embedding(*table.shape)
        embedding.set_weights([table])
        rows = data.rows
        splits = make_splits(rows.tokens, rows.targets, len(data.train), config.seed)
        ids = lookup.padded_ids(rows.tokens)
        self.problem = Problem(
            config, data.task, rows, splits, ids, embedding, checkpoints, watchers, data.encoder
        )
        unlabelled = data.unlabelled.tokens if data.unlabelled else []
        self.unfamiliar, trust = fit_trust(rows.tokens, len(data.train), lookup.table, unlabelled)

        names, required = heads_to_try(config, data.task)
        self.heads = self._make_heads(names, lookup)
        # The quick heads go first, because a slow one may move the word vectors towards its training rows.
        self.quick = {name: self._try(name) for name, head in self.heads.items() if head.is_quick}
        first = mix_quick_heads(self.problem, self.quick, required) if self.quick else None
        for name in self.heads.keys() - self.quick.keys() - required:
            self.heads[name].passing_loss = passing_loss(self.problem, first)
        slow = {name: self._try(name) for name, head in self.heads.items() if not head.is_quick}
        selection = select_heads(self.problem, first, slow, required)
        self.selection: Selection = shifted_for(self.objective, selection, self.problem)
        self.trust = joint_trust(trust, *(self.heads[name].trust for name in selection.heads)).numpy()

        # Out-of-scope rows are scored even beside a validation table, which has none.
        out_of_scope = np.arange(len(data.row_numbers), len(data.train))
        self.scored = np.intersect1d(selection.held_out.rows, np.union1d(splits.scored, out_of_scope))
        deciding = selection.held_out.rows  # A rare label's threshold needs every row that can be had.
        if any(head.leads for head in self.heads.values()):
            deciding = self.scored = np.intersect1d(self.scored, selection.whole_rows)
        self.decision = data.task.decision(*self._scored(deciding), self.objective)

    def _make_heads(self, names: list[str], lookup: WordLookup) -> dict[str, Head]:
        if self.data.teacher and self.data.unlabelled:
            teacher = Teacher(self.problem, self.data.teacher, self.data.unlabelled, lookup)
            return {name: teacher.student(name) for name in names}
        return {name: head_class(name).of(self.problem) for name in names}

    def _try(self, name: str) -> HeldOut:
        logger.info("Validating the %s head.", name)
        return self.heads[name].held_out()

    def abstention_threshold(self) -> float:
        if not (self.config.min_precision or self.data.task.has_out_of_scope_rows):
            return 0.0
        scores, right = best_answers(*self._scored(self.scored))
        chosen = choose_threshold(scores, right, self.data.in_scope(self.scored), self.config.min_precision)
        # However good the held-out rows are, a model that abstains does so for unfamiliar text.
        return max(chosen, LEAST_TRUST + self.data.task.exclusive / len(self.data.task.labels))

    def report(self, decision: Decision) -> Report:
        """On the rows that every kept head held out or, if those are few, on all that the quick ones did."""
        rows = self.scored
        if len(self.selection.whole_rows) >= _ROWS_FOR_A_STEADY_SCORE:
            rows = np.union1d(self.selection.whole_rows, rows[~self.data.in_scope(rows)])
        data, scored = self.data, self.problem.rows.take(rows)
        probabilities = self._probabilities(self.selection.held_out, rows)
        return make_report(
            data.task, decision, scored.texts, scored.targets, probabilities, data.in_scope(rows)
        )

    def predictions(self) -> list[RowPrediction]:
        """From the quick heads. A model that has none borrows the n-gram head, unless labels are many."""
        held_out = self.selection.held_out
        if self.quick or len(self.data.task.labels) <= MANY_LABELS:
            quick = self.quick or {"ngrams": head_class("ngrams")(self.problem).held_out()}
            held_out = mix_quick_heads(self.problem, quick, quick.keys()).held_out
        rows = held_out.rows[held_out.rows < len(self.data.row_numbers)]
        return rank_rows(self.data, self.decision, rows, self._probabilities(held_out, rows))

    def model(self, decision: Decision) -> SentenceClassifier:
        """Fit the kept heads for the last time, and give them every word of the vectors."""
        data, config = self.data, self.config
        logger.info("Finishing the heads that are kept: %s.", ", ".join(self.selection.heads))
        layers = {name: self.heads[name].layer() for name in self.selection.heads}
        words, table = data.vocabulary(np.arange(len(data.vectors)))
        table[np.r_[:RESERVED_IDS, RESERVED_IDS + data.used_rows]] = self.problem.embedding.get_weights()[0]
        model = SentenceClassifier(
            name=config.architecture,
            labels=data.task.labels,
            words=words,
            dim=data.vectors.dim,
            tokenizer=config.tokenizer_rules,
            max_length=config.max_length,
            cut_chinese=data.cut_chinese,
            heads=layers,
            columns=data.task.columns,
            decision=decision,
            unfamiliar=self.unfamiliar,
            join_phrases=data.join_phrases,
        )
        model.embedding.set_weights([table])
        model.mixture.set_weights(self.selection.mix)
        return model

    @property
    def choices(self) -> dict[str, Any]:
        is_cross_validated = self.data.valid is None and self.quick
        choices = {
            "objective": self.objective,
            "folds": len(self.problem.splits.folds) if is_cross_validated else 1,
            "rows": len(self.data.train),
            "head_scales": dict(zip(self.selection.heads, self.selection.mix.scales.tolist(), strict=True)),
        }
        return choices | {name: value for head in self.heads.values() for name, value in head.choices.items()}

    def _scored(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some rows' held-out probabilities, as the model would give them, and their targets."""
        targets = self.problem.rows.targets[rows, : len(self.data.task.labels)]
        return self._probabilities(self.selection.held_out, rows), targets

    def _probabilities(self, held_out: HeldOut, rows: np.ndarray) -> np.ndarray:
        task, logits = self.data.task, tf.constant(held_out.of(rows), tf.float32)
        return label_probabilities(
            logits, self.trust[rows], len(task.labels), task.exclusive, task.adds_up
        ).numpy()
