"""Maximum likelihood for logistic regression, and the starting values for Newton's method.

The negative log likelihood is cross-entropy, which is convex, so a start affects only the speed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from noiselevel.estimators.estimator import Solution
from noiselevel.numerics.arrays import (
    Floats,
    Index,
    Mask,
    invert_definite,
    only_among,
    solve_definite,
)
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Descent, Objective, descend, expected_hessian, total_loss
from noiselevel.numerics.points import WIDE, Points, Stack
from noiselevel.numerics.quasi_newton import by_full_steps

_RISE = 4.0  # logits per standard deviation; it saved the most steps over the named distributions
_PREVIEW_STEPS = 20  # enough for a fit that exists
_MANY = 8  # data sets, from which the fit to their mean saves more steps than it takes
# With many terms, Newton's method stops at this move of a logit. That leaves the estimates about
# ten digits, and the standard errors five or more.
_WIDE_TOLERANCE = 1e-5
# Mean squared errors of logits: one at which the Hessian is worth forming again, and one from which
# Newton's first step is usually within that tolerance.
_ROUGH, _CLOSE = 1e-3, 1e-13


def previewed(objective: Objective, points: Points, start: Callable[[Points], Floats]) -> Floats:
    """Starting lines: a quick fit to a subsample if the table is long, or else `start(points)`."""
    if points.is_long:
        part = points.thinned(points.positives)
        preview = descend(objective, part, start(part), max_steps=_PREVIEW_STEPS)
        if preview.converged[0]:
            return preview.beta
    return start(points)


def likelihood_start(points: Points, kept: Mask | None = None) -> Floats:
    """A starting line for each data set's maximum-likelihood fit of its `kept` terms, or of all.

    Many data sets that share a design are alike, so they start from the fit to their mean.
    """
    objective, (sets, k, _) = total_loss(CROSS_ENTROPY), points.design.shape
    kept = np.ones((sets, k), bool) if kept is None else kept
    if k <= WIDE and points.is_shared and sets >= _MANY:
        mean, in_any = _mean(points, kept)
        first = discriminant(mean, in_any)
        preview = descend(objective, mean, first, free=in_any, max_steps=_PREVIEW_STEPS)
        if preview.converged[0]:
            return preview.beta * kept
    start = partial(_from_gradients if k > WIDE else discriminant, kept=kept)
    return previewed(objective, points, start) if kept.all() else start(points)


def _mean(points: Points, kept: Mask) -> tuple[Points, Mask]:
    """The mean of data sets that share a design, and the terms that any of them keeps."""
    weights = (weight.mean(axis=0)[None] for weight in points[1:])
    return Points(points.designs, *weights), np.any(kept, axis=0, keepdims=True)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _from_gradients(points: Points, kept: Mask) -> Floats:
    """A start so near the fit that Newton's method needs only one Hessian, which is costly here."""
    alike, in_any = _mean(points, kept) if points.is_shared else (points, kept)
    # A Hessian only guides these steps, so single precision usually serves. One that a whole stack
    # shares costs little in double precision, which nearly collinear terms need.
    guide = partial(expected_hessian, alike, dtype=float if points.is_shared else np.float32)
    rough = _by_bfgs(alike, in_any, flat := flat_line(alike), guide(flat), _ROUGH)
    lines = _by_bfgs(points, kept, rough * kept, guide(rough), _CLOSE)
    if (failed := np.isnan(lines[:, 0])).any():
        lines[failed] = discriminant(points.take(failed), kept[failed])
    return lines


def _by_bfgs(points: Points, kept: Mask, start: Floats, hessian: Floats, error: float) -> Floats:
    """Approach each fit by BFGS, until the mean squared error of its logits is about `error`.

    One `hessian` may serve all of the data sets. A line is NaN if it never comes within `_ROUGH`.
    """
    cases = points.positives + points.negatives
    scores, information = points.sum(points.positives), np.broadcast_to(hessian[:, 0, 0], len(kept))

    def gradient(sets: Index, beta: Floats) -> Floats:
        which = slice(None) if len(sets) == len(start) else sets  # a slice spares a copy
        part = points.take(which)
        expected = np.exp(part.logit(-beta))
        expected += 1
        np.divide(cases[which], expected, out=expected)
        return (part.sum(expected) - scores[sets]) * kept[sets]

    inverse = invert_definite(only_among(hessian, kept))[0]
    inverse = np.broadcast_to(inverse, (len(kept), *inverse.shape[1:]))
    lines, decrement = by_full_steps(gradient, start, inverse, error * information)
    return np.where((decrement < _ROUGH * information)[:, None], lines, np.nan)


def flat_line(points: Points) -> Floats:
    """The intercept-only fit, which predicts the event rate."""
    beta = np.zeros(points.design.shape[:2])
    beta[:, 0] = np.log(points.positives.sum(axis=1) / points.negatives.sum(axis=1))
    return beta


def discriminant(points: Points, kept: Mask | None = None) -> Floats:
    """A start by linear discriminant analysis, or a safer line where that fits worse than flat."""
    weights = (points.negatives, points.positives)
    sums = [points.sum(weight) for weight in weights]
    (count_0, mean_0), (count_1, mean_1) = ((s[:, 0], s[:, 1:] / s[:, :1]) for s in sums)
    total = count_0 + count_1
    gram = sum(chunk.gram(chunk.positives + chunk.negatives) for chunk in points.chunks())
    mean = (sums[0] + sums[1])[:, 1:] / total[:, None]
    covariance = (
        np.asarray(gram)[:, 1:, 1:] / total[:, None, None] - mean[:, None] * mean[..., None]
    )
    difference = mean_1 - mean_0
    if kept is not None:
        covariance, difference = only_among(covariance, kept[:, 1:]), difference * kept[:, 1:]
    slopes = solve_definite(covariance, difference[..., None])[0][..., 0]
    flat = flat_line(points)
    line = np.column_stack([flat[:, 0] - np.vecdot(slopes, mean_0 + mean_1) / 2, slopes])
    at_line = _cross_entropy(points, line)
    at_flat = count_0 * np.log1p(count_1 / count_0) + count_1 * np.log1p(count_0 / count_1)
    start = np.where((at_line < at_flat)[:, None], line, flat)
    if start.shape[1] == 2 and len(poor := np.flatnonzero(~(at_line < at_flat))):
        part = points.take(poor)
        line = _across_positives(part, np.sign(slopes[poor, 0]))
        at_line = _cross_entropy(part, line)
        start[poor] = np.where((at_line < at_flat[poor])[:, None], line, flat[poor])
    return start


def _cross_entropy(points: Points, beta: Floats) -> Floats:
    total = np.zeros(len(beta))
    for sets, block in Stack(points).blocks(np.arange(len(beta))):
        for chunk in block.chunks():
            total[sets] += CROSS_ENTROPY.terms(chunk.logit(beta[sets]), *chunk[1:]).value
    return total


def _across_positives(points: Points, sign: Floats) -> Floats:
    """A starting line that rises by a few logits over a standard deviation of the positives' x.

    Its intercept makes it predict about the observed number of positives. In a heavy tail the
    discriminant is far too steep, and the flat line is some twenty steps away.
    """
    x, positives, negatives = points.x, points.positives, points.negatives
    mean = np.average(x, axis=1, weights=positives, keepdims=True)
    spread = np.sqrt(np.average((x - mean) ** 2, axis=1, weights=positives))
    slope = sign * _RISE / np.where(spread > 0, spread, np.inf)
    logit = np.where(negatives > 0, slope[:, None] * x, -np.inf)
    top = logit.max(axis=1)
    predicted = np.vecdot(negatives, np.exp(logit - top[:, None]))
    return np.column_stack([np.log(positives.sum(axis=1) / predicted) - top, slope])


def newton(points: Points, start: Floats, kept: Mask | None = None, **options: Any) -> Descent:
    """Newton's method for the `kept` terms, with the `options` of `descend`."""
    if start.shape[1] > WIDE:
        options["tolerance"] = _WIDE_TOLERANCE
    return descend(total_loss(CROSS_ENTROPY), points, start, free=kept, **options)


def solve(points: Points, kept: Mask | None = None, trial: Descent | None = None) -> Solution:
    """Fit the `kept` terms, or all of them, unless a `trial` has done so already."""
    found = trial
    if found is None or not found.converged.all():
        found = newton(points, likelihood_start(points, kept), kept)
    covariance = invert_definite(found.hessian)[0]
    return Solution(found, covariance if kept is None else covariance * kept[:, None])
