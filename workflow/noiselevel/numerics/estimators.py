"""The three estimators, on a stack of weighted points with any number of predictors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.numerics.arrays import Floats, Mask, invert_definite, solve_definite
from noiselevel.numerics.firth import penalised_loss
from noiselevel.numerics.least_squares import global_search
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss
from noiselevel.numerics.newton import (
    Descent,
    Objective,
    descend,
    expected_hessian,
    keep_better,
    total_loss,
)
from noiselevel.numerics.points import Points
from noiselevel.numerics.sandwich import sandwich_by_class
from noiselevel.numerics.separation import separated

STATUSES = ("ok", "one_class", "separated", "unbounded", "not_converged")

_OUTLIER = 25.0  # on a predictor of order 1


class Fits(NamedTuple):
    """One fit for each data set. Coefficients and covariance are NaN unless the status is ok."""

    beta: Floats  # (r, k), intercept first
    covariance: Floats  # (r, k, k)
    status: NDArray[np.str_]
    infimum: Floats  # the total loss that an unbounded fit approaches; otherwise NaN


class Solution(NamedTuple):
    descent: Descent
    covariance: Floats
    unbounded: Mask


class Estimator(NamedTuple):
    loss: Loss
    solve: Callable[[Points], Solution]
    needs_overlap: bool


def _minimise(objective: Objective, points: Points, start: Callable[[Points], Floats]) -> Descent:
    if points.is_long:  # a fit to part of the table saves passes over all of it
        part = points.thinned(points.positives)
        preview = descend(objective, part, start(part), max_steps=20)
        if preview.converged[0]:
            return descend(objective, points, preview.beta)
    return descend(objective, points, start(points))


def _flat(points: Points) -> Floats:
    """The line that predicts the base rate."""
    beta = np.zeros(points.design.shape[:2])
    beta[:, 0] = np.log(points.positives.sum(axis=1) / points.negatives.sum(axis=1))
    return beta


def _discriminant(points: Points) -> Floats:
    """The discriminant line, nearly right for normal predictors, unless flat does better."""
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
    flat = _flat(points)
    line = np.column_stack([flat[:, 0] - np.vecdot(slopes, mean_0 + mean_1) / 2, slopes])
    at_line = sum(
        CROSS_ENTROPY.terms(chunk.logit(line), chunk.positives, chunk.negatives).value
        for chunk in points.chunks()
    )
    at_flat = count_0 * np.log1p(count_1 / count_0) + count_1 * np.log1p(count_0 / count_1)
    return np.where((at_line < at_flat)[:, None], line, flat)


def _cross_entropy(points: Points) -> Solution:
    found = _minimise(total_loss(CROSS_ENTROPY), points, _discriminant)
    return Solution(found, invert_definite(found.hessian)[0], np.zeros_like(found.converged))


def _firth(points: Points) -> Solution:
    found = _minimise(penalised_loss, points, _flat)
    # An outlier's information can make a second minimum, at a slope that keeps it in doubt.
    if max(points.design.max(), -points.design.min()) > _OUTLIER:
        tamed = points._replace(design=points.design.clip(-_OUTLIER, _OUTLIER))
        other = descend(penalised_loss, points, _minimise(penalised_loss, tamed, _flat).beta)
        other.value[~other.converged] = np.inf
        keep_better(found, other, np.arange(len(other.value)))
    covariance = invert_definite(expected_hessian(points, found.beta))[0]
    return Solution(found, covariance, np.zeros_like(found.converged))


def _squared_error(points: Points) -> Solution:
    found, unbounded = global_search(points, _cross_entropy(points).descent.beta)
    found.value[:] += points.positives.sum(axis=1)  # the constant that the search leaves out
    with np.errstate(invalid="ignore"):
        covariance = sandwich_by_class(points, found.beta, SQUARED_ERROR).sum(axis=0)
    return Solution(found, covariance, unbounded)


ESTIMATORS = {
    "cross_entropy": Estimator(CROSS_ENTROPY, _cross_entropy, needs_overlap=True),
    "squared_error": Estimator(SQUARED_ERROR, _squared_error, needs_overlap=True),
    "firth": Estimator(CROSS_ENTROPY, _firth, needs_overlap=False),
}


def named_estimator(name: str) -> Estimator:
    if name not in ESTIMATORS:
        raise ValueError(f"estimator is {name!r}; choose from {', '.join(ESTIMATORS)}")
    return ESTIMATORS[name]


def fit_points(points: Points, estimator: Estimator) -> Fits:
    """Fit every data set. Predictors should be of order 1, and not collinear."""
    sets, k, _ = points.design.shape
    positives, negatives = points.positives.sum(axis=1), points.negatives.sum(axis=1)
    status = np.where((positives > 0) & (negatives > 0), "ok", "one_class").astype("U13")
    if estimator.needs_overlap:
        both = status == "ok"
        status[np.flatnonzero(both)[separated(points.take(both))]] = "separated"
    fits = Fits(
        np.full((sets, k), np.nan), np.full((sets, k, k), np.nan), status, np.full(sets, np.nan)
    )
    solvable = status == "ok"
    if not solvable.any():
        return fits

    # The solvers keep their digits when positives are the rarer class.
    swap = (positives > negatives)[:, None]
    if swap.any():
        points = points._replace(
            positives=np.where(swap, points.negatives, points.positives),
            negatives=np.where(swap, points.positives, points.negatives),
        )
    found, covariance, unbounded = estimator.solve(points.take(solvable))
    ok = found.converged & ~unbounded
    status[solvable] = np.select([ok, unbounded], ["ok", "unbounded"], "not_converged")
    fits.beta[status == "ok"] = np.where(swap[solvable], -found.beta, found.beta)[ok]
    fits.covariance[status == "ok"] = covariance[ok]
    fits.infimum[status == "unbounded"] = found.value[unbounded]
    return fits
