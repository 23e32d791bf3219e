"""Starting lines for the search for the least squared error.

A misclassified point costs at most 1, however far out it is. So each local minimum corresponds to a
set of points that are left misclassified, and each kind of start proposes such sets.
"""

import numpy as np

from noiselevel.estimators.covariance import inverse_information
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.multistart import shifted
from noiselevel.numerics.arrays import Floats, Mask, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points

# These constants are judgements. benchmarks/fits.py counts the global minima that are missed.
_BULK = 5.0  # the value at which a predictor of order 1 is winsorised
_SLOPES = 16  # of each sign; for a normal predictor they are then a factor of about 1.4 apart
_FLIPS = 4  # rows to classify correctly, and as many to misclassify
_AFFORDABLE = 10.0  # standard errors by which a logit may move to classify one row correctly
_INFLUENTIAL = 0.1  # a leverage
_NO_INFLUENCE = 20.0  # the logit at which even a row at x = 1e8 adds little to the score


def winsorised_fit(points: Points) -> Floats:
    """Approximate maximum likelihood on winsorised predictors, which no outlier dominates."""
    clipped = Points.on_design(points.designs.clip(-_BULK, _BULK), *points[1:])
    if points.is_long:
        clipped = clipped.thinned(clipped.positives)
    # Clipping may separate the classes, and a start need not be exact.
    return descend(total_loss(CROSS_ENTROPY), clipped, flat_line(clipped), max_steps=12).beta


def rare_event_grid(points: Points) -> tuple[Floats, Mask]:
    """Starting lines on a grid of slopes of one predictor, and a mask of the local optima.

    The lines are (data sets, slopes, 2). For rare events the predicted probability q is about
    exp(logit), and the loss is Σ q² - 2 Σ_positives q. The best intercept for a slope then has a
    closed form, and so has the loss there.
    """
    total = points.positives + points.negatives
    lines, gains = [], []
    for sign in (-1, 1):
        edge = np.where(total > 0, sign * points.x, -np.inf).max(axis=1)
        depth = np.where(total > 0, edge[:, None] - sign * points.x, 0)
        for size in _slope_grid(points, depth)[::sign]:
            # A start needs few digits, and single precision is four times as fast.
            odds = np.exp(-size[:, None] * depth, dtype=np.float32).astype(float)
            at_events = np.vecdot(points.positives, odds)
            q_at_edge = at_events / np.vecdot(total, odds * odds)
            lines.append(np.column_stack([np.log(q_at_edge) - size * edge, sign * size]))
            gains.append(at_events * q_at_edge)
    gain = np.stack(gains, axis=1)
    beside = np.pad(gain, ((0, 0), (1, 1)))
    return np.stack(lines, axis=1), (gain >= beside[:, :-2]) & (gain >= beside[:, 2:])


def _slope_grid(points: Points, depth: Floats) -> Floats:
    """A geometric grid of absolute slopes to try, with shape (slopes, data sets).

    `depth` is each point's distance from the end of x's range at which the predicted risk is
    highest. The grid runs from a nearly flat line to one so steep that the outermost point's
    squared prediction outweighs those of all the other points.
    """
    total = points.positives + points.negatives
    count = total.sum(axis=1) / np.where(total > 0, total, np.inf).min(axis=1)
    first_positive = np.where(points.positives > 0, depth, np.inf).min(axis=1)
    second_point = np.where(depth > 0, depth, np.inf).min(axis=1)
    steepest = np.log(count) / (2 * np.maximum(first_positive, second_point))
    return np.geomspace(0.5 / depth.max(axis=1), steepest, _SLOPES)


def rescaled(points: Points, beta: Floats) -> Floats:
    """Four starting lines: `beta` made flatter or steeper, about its positives' logits or 0."""
    logit, positives = points.logit(beta[None])[0], points.positives[0]
    typical, highest = np.average(logit, weights=positives), logit[positives > 0].max()
    factors, pivots = np.array([(0.5, typical), (2, highest), (3, 0), (10, 0)]).T
    lines = np.outer(factors, beta)
    lines[:, 0] += (1 - factors) * pivots
    return lines


def reclassified(points: Points, beta: Floats) -> Floats:
    """Starting lines that each move one row to the other side of `beta`'s decision boundary.

    The row is either misclassified and cheap to correct, or correct and of high leverage.
    """
    covariance = inverse_information(points, beta[None])
    logit, variance = points.logit(beta[None])[0], points.variances(covariance)[0]
    weight = (points.positives + points.negatives)[0]
    side = np.where(points.positives > points.negatives, 1, -1)[0]
    q, not_q = probabilities(logit)
    wrong = side * logit < 0

    shift = side * np.where(wrong, 2, -_NO_INFLUENCE) - logit  # 2 is safely on the right side
    errors, leverage = np.abs(shift) / np.sqrt(variance), weight * q * not_q * variance
    cheap = np.flatnonzero(wrong & (weight > 0) & (errors < _AFFORDABLE))
    influential = np.flatnonzero(~wrong & (leverage > _INFLUENTIAL))
    cheap = cheap[np.argsort(errors[cheap])[:_FLIPS]]
    rows = np.r_[cheap, influential[np.argsort(-leverage[influential])[:_FLIPS]]]
    return shifted(points.design[0, :, rows], beta, covariance[0], shift[rows])


def perturbed(points: Points, beta: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Steep lines whose decision boundaries are random perturbations of `beta`'s."""
    k = len(beta)
    # The ranges are wide because no one value served every kind of table in benchmarks/fits.py.
    tilt = rng.uniform(0.1, 0.6, (count, 1)) * rng.normal(size=(count, k)) / np.sqrt(k)
    steepness = np.exp(rng.uniform(np.log(3), np.log(100), (count, 1)))
    return steepness * (beta / np.linalg.norm(beta[1:]) + tilt)
