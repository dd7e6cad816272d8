"""Which heads are kept, and with what share.

The quick heads are mixed first, on every scored row. The slow ones have far fewer held-out rows, so on those
they are weighed against that first mix as a whole.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from trainer.classifier.heads.base import HeldOut, Problem
from trainer.classifier.mixing import Mix, fit_mix, spread_rows

logger = logging.getLogger(__name__)

_LEAST_SHARE = 0.02
_USUAL_SLOW_SCALE = 0.25
_LITTLE_LEARNT = 0.2  # As a share of the loss of guessing.


@dataclass(frozen=True)
class Selection:
    """`mix` weighs `heads`. `held_out` is its logits, or the quick heads' alone where no slow one has any.

    `whole_rows` are the rows for which every kept head had held-out logits.
    """

    heads: list[str]
    mix: Mix
    held_out: HeldOut
    whole_rows: np.ndarray


def select_heads(
    problem: Problem, first: Selection | None, slow: Mapping[str, HeldOut], required: Collection[str]
) -> Selection:
    """Add to the quick heads' mix the slow heads that are `required` or earn a share."""
    rows = problem.splits.single.held_out
    if first is None:
        mix = _fit(problem, [head.logits for head in slow.values()], rows)
        return Selection(
            [*slow], mix, HeldOut(rows, mix.apply([head.logits for head in slow.values()])), rows
        )
    kept = {name: head for name, head in slow.items() if name in required or _helps(problem, first, head)}
    for name in slow.keys() - kept.keys():
        logger.info("The %s head adds nothing on the held-out rows, so it is left out.", name)
    if not kept:
        return first
    logits = [first.held_out.of(rows), *(head.logits for head in kept.values())]
    second = _fit(problem, logits, rows, [1.0] + [_USUAL_SLOW_SCALE] * len(kept))
    merged = first.held_out.logits.copy()
    merged[rows] = second.apply(logits)
    scales = np.r_[second.scales[1:], second.scales[0] * first.mix.scales]
    mix = Mix(scales, second.scales[0] * first.mix.shift + second.shift)
    return Selection([*kept, *first.heads], mix, HeldOut(first.held_out.rows, merged), rows)


def mix_quick_heads(problem: Problem, quick: Mapping[str, HeldOut], required: Collection[str]) -> Selection:
    rows = problem.splits.scored
    mix = _fit(problem, [head.of(rows) for head in quick.values()], rows)
    shares = dict(zip(quick, mix.scales / mix.scales.sum(), strict=True))
    kept = {name: head for name, head in quick.items() if name in required or shares[name] >= _LEAST_SHARE}
    if len(kept) < len(quick):
        return mix_quick_heads(problem, kept, required)
    everyone = np.arange(len(problem.rows))
    return Selection(
        [*quick], mix, HeldOut(everyone, mix.apply([head.logits for head in quick.values()])), rows
    )


def passing_loss(problem: Problem, first: Selection | None) -> float:
    """Halfway from guessing by the prior to the quick heads' loss. A slow head above it seldom catches up.

    Where the quick heads learn little, the labels may hang on word order, so there is no such mark.
    """
    if first is None:
        return np.inf
    rows, task = problem.splits.single.held_out, problem.task
    targets, logits = problem.rows.targets, first.held_out.of(rows)
    prior = np.broadcast_to(task.prior_logits(targets[: problem.splits.training_rows]), logits.shape)
    guessing, quick = (float(task.losses(each, targets[rows]).mean()) for each in (prior, logits))
    return (guessing + quick) / 2 if quick < (1 - _LITTLE_LEARNT) * guessing else np.inf


def shifted_for(objective: str, selection: Selection, problem: Problem) -> Selection:
    """The same heads with the task's shift for `objective`, and then a new temperature."""
    rows = np.intersect1d(selection.held_out.rows, problem.splits.scored)
    logits = selection.held_out.of(rows)
    shift = problem.task.objective_shift(logits[spread_rows(*logits.shape)].astype(float), objective)
    if not shift.any():
        return selection
    (scale,) = fit_mix(
        problem.task, [logits + shift], problem.rows.targets[rows], np.zeros_like(shift)
    ).scales
    held_out = HeldOut(selection.held_out.rows, np.float32(scale) * (selection.held_out.logits + shift))
    mix = Mix(scale * selection.mix.scales, scale * (selection.mix.shift + shift))
    return Selection(selection.heads, mix, held_out, selection.whole_rows)


def _helps(problem: Problem, first: Selection, head: HeldOut) -> bool:
    """Whether a slow head lowers the held-out loss by more than the standard error of that gain."""
    alone, targets = [first.held_out.of(head.rows)], problem.rows.targets[head.rows]
    both = [*alone, head.logits]
    before = problem.task.losses(_fit(problem, alone, head.rows).apply(alone), targets)
    after = problem.task.losses(_fit(problem, both, head.rows, [1.0, _USUAL_SLOW_SCALE]).apply(both), targets)
    gains = before - after
    return bool(gains.mean() > max(gains.std() / np.sqrt(len(gains)), 1 / len(gains)))


def _fit(
    problem: Problem, logits: list[np.ndarray], rows: np.ndarray, usual_scales: list[float] | None = None
) -> Mix:
    targets = problem.rows.targets
    prior = problem.task.prior_logits(targets[: problem.splits.training_rows])
    return fit_mix(problem.task, logits, targets[rows], prior, usual_scales)
