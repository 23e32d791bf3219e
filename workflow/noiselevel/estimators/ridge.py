"""Ridge regression: cross-entropy plus penalty · Σ slope²/2, with the intercept unpenalised."""

import numpy as np

from noiselevel.estimators.estimator import Solution
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Local, Objective, descend, total_loss
from noiselevel.numerics.points import Points


def ridge_loss(penalty: float) -> Objective:
    def objective(points: Points, beta: Floats) -> Local:
        value, gradient, hessian = total_loss(CROSS_ENTROPY)(points, beta)
        weights = penalty * (np.arange(beta.shape[1]) > 0)
        shrink = weights * beta
        value += np.vecdot(shrink, beta) / 2
        return Local(value, gradient + shrink, hessian + np.diag(weights))

    return objective


def solve_ridge(penalty: float, points: Points) -> Solution:
    """Fit ridge regression to points in the predictors' own units.

    The covariance is NaN, since a biased fit has no valid standard error.
    """
    # Moving the origin to the positives changes the intercept alone, and keeps the digits.
    sums = points.sum(points.positives)
    if points.is_shared:  # one origin keeps the design shared
        sums = sums.sum(axis=0, keepdims=True)
    centre = sums / sums[:, :1]
    centre[:, 0] = 0
    centred = Points.on_design(points.designs - centre[..., None], *points[1:])
    found = descend(ridge_loss(penalty), centred, flat_line(centred))
    found.beta[:, 0] -= np.vecdot(found.beta, centre)
    return Solution(found, np.full_like(found.hessian, np.nan))
