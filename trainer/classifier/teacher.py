"""Distillation: a model with a pretrained encoder labels unlabelled text, and the small heads learn from it.

The teacher is fitted anew for each split, on that split's training rows. So a held-out row reaches the head
that it scores neither directly nor through the teacher's answers.
"""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from preprocessing.console import progress_bar
from trainer.classifier.data import Sentences
from trainer.classifier.heads import head_class
from trainer.classifier.heads.base import Head, HeldOut, Problem
from trainer.classifier.layers.head import HeadLayer
from trainer.classifier.layers.word_lookup import WordLookup
from trainer.classifier.selection import mix_quick_heads
from trainer.classifier.splits import Split, Splits, make_splits
from trainer.configs.classify import ClassifyConfig, HybridConfig
from trainer.encoders.pretrained import Pretrained

logger = logging.getLogger(__name__)

_HEADS = ("pooled", "ngrams", "encoder")


def teacher_config(config: ClassifyConfig) -> HybridConfig:
    """The settings of the model that teaches. It has no LSTM, which is too slow to fit for every split."""
    assert isinstance(config, HybridConfig)
    own: dict[str, Any] = {"heads": ",".join(_HEADS), "fine_tune": False, "min_precision": None}
    return replace(config, encoder=config.teacher, teacher=None, unlabelled=None, **own)


class Teacher:
    """Making one labels the text. `student` then gives the heads that learn from both kinds of row."""

    def __init__(self, problem: Problem, encoder: Pretrained, unlabelled: Sentences, lookup: WordLookup):
        labelled = problem.splits.training_rows
        self.added = labelled + np.arange(len(unlabelled))
        train, valid = np.split(np.arange(len(problem.rows)), [labelled])
        unlabelled = replace(unlabelled, targets=np.zeros_like(unlabelled.targets))  # Not "out of scope".
        rows = problem.rows.take(train) + unlabelled + problem.rows.take(valid)
        wider = replace(problem, rows=rows, ids=lookup.padded_ids(rows.tokens))
        logger.info(f"The teacher labels {len(unlabelled):,} sentences.")
        self.problem = replace(wider, splits=self._splits(problem.splits, self._targets(wider, encoder)))
        self.choices = {"teacher": encoder.source.credit | {"sentences": len(unlabelled)}}

    def student(self, name: str) -> Head:
        return _Student(head_class(name).of(self.problem), self)

    def _targets(self, problem: Problem, encoder: Pretrained) -> dict[str, np.ndarray]:
        """For each split, every row's targets: for the unlabelled rows, the teacher's probabilities."""
        splits, rows, labelled = problem.splits, problem.rows, problem.splits.training_rows
        # The teacher never sees a validation table, not even to weigh its heads.
        seen = np.arange(labelled + len(self.added))
        own = replace(
            problem,
            config=teacher_config(problem.config),
            rows=rows.take(seen),
            ids=problem.ids[seen],
            splits=make_splits(
                rows.tokens[:labelled], rows.targets[:labelled], labelled, problem.config.seed
            ),
            encoder=encoder,
        )
        heads = {name: head_class(name)(own) for name in _HEADS}
        mix = mix_quick_heads(own, {name: head.held_out() for name, head in heads.items()}, _HEADS).mix
        targets = {}
        with progress_bar() as bar:
            for split in bar.track([*splits.folds, splits.single, splits.whole], description="Labelling"):
                asked = replace(split, held_out=self.added)
                logits = [head.regression.held_out_logits(asked) for head in heads.values()]
                targets[split.name] = rows.targets.astype(np.float32)
                targets[split.name][self.added] = problem.task.activate(mix.apply(logits))
        return targets

    def _splits(self, splits: Splits, taught: dict[str, np.ndarray]) -> Splits:
        """The unlabelled rows train in every split, and are held out in none."""

        def moved(rows: np.ndarray) -> np.ndarray:
            return np.where(rows < splits.training_rows, rows, rows + len(self.added))

        def widened(split: Split) -> Split:
            return Split(split.name, np.r_[split.train, self.added], moved(split.held_out))

        return Splits(
            splits.training_rows + len(self.added),
            [widened(fold) for fold in splits.folds],
            widened(splits.single),
            moved(splits.scored),
            taught,
        )


class _Student(Head):
    """A head that learns from the teacher's rows too, and gives logits for the labelled rows alone."""

    def __init__(self, head: Head, teacher: Teacher) -> None:
        super().__init__(head.problem)
        self.head, self.added = head, teacher.added
        self.is_quick, self.choices = head.is_quick, head.choices
        self.choices |= teacher.choices

    def held_out(self) -> HeldOut:
        self.head.passing_loss = self.passing_loss
        rows, logits = self.head.held_out()
        if isinstance(self.head.trust, np.ndarray):
            self.trust = np.delete(self.head.trust, self.added)
        kept = ~np.isin(rows, self.added)
        return HeldOut(np.where(rows < self.added[0], rows, rows - len(self.added))[kept], logits[kept])

    def layer(self) -> HeadLayer:
        return self.head.layer()
