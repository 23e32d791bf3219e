"""Maximum likelihood for logistic regression, and the starting values for Newton's method.

The negative log likelihood is cross-entropy, which is convex, so a start affects only the speed.
"""

from collections.abc import Callable

import numpy as np

from noiselevel.estimators.estimator import Solution
from noiselevel.numerics.arrays import Floats, invert_definite, solve_definite
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Descent, Objective, descend, total_loss
from noiselevel.numerics.points import WIDE, Points, Stack
from noiselevel.numerics.quasi_newton import by_full_steps

_RISE = 4.0  # logits per standard deviation; it saved the most steps over the named distributions
_PREVIEW_STEPS = 20  # enough for a fit that exists
_MANY = 8  # data sets, from which the fit to their mean saves more steps than it takes
_CLOSE = 1e-16  # a mean squared error of logits, from which Newton's first step usually converges


def previewed(objective: Objective, points: Points, start: Callable[[Points], Floats]) -> Floats:
    """Starting lines: a quick fit to a subsample if the table is long, or else `start(points)`."""
    if points.is_long:
        part = points.thinned(points.positives)
        preview = descend(objective, part, start(part), max_steps=_PREVIEW_STEPS)
        if preview.converged[0]:
            return preview.beta
    return start(points)


def likelihood_start(points: Points) -> Floats:
    """A starting line for each data set's maximum-likelihood fit.

    Many data sets that share a design are alike, so they start from the fit to their mean.
    """
    objective, k = total_loss(CROSS_ENTROPY), points.design.shape[1]
    if points.is_shared and len(points.design) >= _MANY:
        mean = Points(points.designs, *(weight.mean(axis=0)[None] for weight in points[1:]))
        preview = descend(objective, mean, discriminant(mean), max_steps=_PREVIEW_STEPS)
        if preview.converged[0]:
            return np.repeat(preview.beta, len(points.design), axis=0)
    return previewed(objective, points, _from_gradients if k > WIDE else discriminant)


def _from_gradients(points: Points) -> Floats:
    """A start so near the fit that Newton's method needs only one Hessian, which is costly here."""
    total, events = points.positives + points.negatives, points.positives.sum(axis=1)
    information = events * points.negatives.sum(axis=1) / total.sum(axis=1)

    def gradient(beta: Floats) -> Floats:
        return points.sum(total / (1 + np.exp(points.logit(-beta))) - points.positives)

    # The Hessian at the flat line only guides the steps, so single precision is enough.
    with np.errstate(over="ignore", invalid="ignore"):
        gram = sum(c.gram(np.add(*c[1:], dtype=np.float32)) for c in points.chunks())
        inverse = invert_definite(gram * (information / total.sum(axis=1))[:, None, None])[0]
    lines = by_full_steps(gradient, flat_line(points), inverse, _CLOSE * information)
    if (failed := np.isnan(lines[:, 0])).any():  # as under separation
        lines[failed] = discriminant(points.take(failed))
    return lines


def flat_line(points: Points) -> Floats:
    """The intercept-only fit, which predicts the event rate."""
    beta = np.zeros(points.design.shape[:2])
    beta[:, 0] = np.log(points.positives.sum(axis=1) / points.negatives.sum(axis=1))
    return beta


def discriminant(points: Points) -> Floats:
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
    slopes = solve_definite(covariance, (mean_1 - mean_0)[..., None])[0][..., 0]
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


def solve(points: Points) -> Solution:
    return solution(descend(total_loss(CROSS_ENTROPY), points, likelihood_start(points)))


def solution(found: Descent) -> Solution:
    return Solution(found, invert_definite(found.hessian)[0])
