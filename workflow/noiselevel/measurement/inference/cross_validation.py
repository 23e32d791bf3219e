"""Cross-validation: predict each held-out case from a fit that has not seen it.

The fit is maximum likelihood where that can be trusted in every fold, and otherwise a ridge fit
that is tuned inside each training fold.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noiselevel.data.cases import Cases
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.subsampling import thinning
from noiselevel.measurement.inference.folds import Folds
from noiselevel.measurement.inference.scoring import Score, losses_of, score
from noiselevel.measurement.inference.shrinkage import fit_ridge, tune_ridge, unit_variance
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points

Progress = Callable[[str], None]

RIDGE = "ridge"
_MOST_STEPS = 40  # a fold usually takes five from the whole table's fit, and more after an outlier


class HeldOut(NamedTuple):
    """The held-out cases and their predictions. A piece is those of a row's cases in one fold."""

    estimator: str
    cases: Cases
    row: Index  # of each piece
    logit: Floats  # of each piece
    base_logit: float
    in_sample: Floats  # each row's logit under the same estimator's fit to the whole table
    line: Floats  # that fit's coefficients, for the points that were given

    def score(self, loss: Loss) -> Score:
        logits = self.logit, self.in_sample[self.row]
        held, fitted = (losses_of(self.cases, logit, loss) for logit in logits)
        return score(self.cases, self.logit, self.base_logit, loss, self.cases.mean(held - fitted))


def no_progress(stage: str) -> None:
    """A `Progress` that shows nothing."""


def validate_likelihood(
    points: Points, folds: Folds, start: Floats, progress: Progress = no_progress
) -> HeldOut | None:
    """Cross-validate maximum likelihood. Returns None if any fit has no finite, unique estimate."""

    def fit(training: Points, near: Floats) -> Floats | None:
        found = descend(total_loss(CROSS_ENTROPY), training, near, max_steps=_MOST_STEPS)
        return found.beta if found.converged[0] and not training.null_space().size else None

    if (whole := fit(points, start[None])) is None:
        return None
    lines = []
    for count, number in enumerate(folds.judged, 1):
        progress(f"Validating maximum likelihood, fold {count} of {len(folds.judged)}")
        # The loss is convex, so a start that has seen the held-out rows only saves time.
        if (line := fit(folds.training(points.design, number), whole)) is None:
            return None
        lines.append(line)
    return _held_out(CROSS_ENTROPY.name, points, folds, lines, whole)


def validate_ridge(points: Points, folds: Folds, progress: Progress = no_progress) -> HeldOut:
    """The predictions of a ridge fit whose penalty is tuned inside each training fold."""
    progress("Tuning a ridge fit")
    points, to_given = unit_variance(points)
    thin = thinning(points, flat_line(points)[0])  # a long table is tuned on a subsample
    parts = [thin(folds.fitted(points.design, number)) for number in range(folds.fold.max() + 1)]
    design, *weights = zip(*parts, strict=True)
    events, non_events = points.positives.sum(), points.negatives.sum()
    *tuned, for_whole = tune_ridge(
        Points(design[0], *map(np.concatenate, weights)),
        [*folds.judged.tolist(), None],
        events * non_events / (events + non_events),
    )
    lines = []
    for count, (number, (penalty, start)) in enumerate(zip(folds.judged, tuned, strict=True), 1):
        progress(f"Validating a tuned ridge, fold {count} of {len(folds.judged)}")
        lines.append(fit_ridge(folds.training(points.design, number), penalty, start))
    held_out = _held_out(RIDGE, points, folds, lines, fit_ridge(points, *for_whole))
    return held_out._replace(line=to_given @ held_out.line)


def _held_out(
    estimator: str, points: Points, folds: Folds, lines: list[Floats], whole: Floats
) -> HeldOut:
    pieces = folds.pieces
    row, fold = folds.row[pieces.judged], folds.fold[pieces.judged]
    logit = np.empty(len(row))
    for number, line in zip(folds.judged, lines, strict=True):
        logit[fold == number] = points.logit(line)[0, row[fold == number]]
    cases = pieces.take(pieces.judged)
    return HeldOut(
        estimator, cases, row, logit, pieces.base_logit, points.logit(whole)[0], whole[0]
    )
