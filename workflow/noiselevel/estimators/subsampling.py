"""Subsample a large data set in favour of the points with high influence on a given fit."""

from collections.abc import Callable

import numpy as np

from noiselevel.estimators.covariance import leverages
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.newton import expected_hessian
from noiselevel.numerics.points import SINGULAR, Points

_FEWEST, _MOST = 10_000, 30_000  # the subsample's size; judgements


def thinning(points: Points, beta: Floats, points_a_term: int = 1000) -> Callable[[Points], Points]:
    """A function that subsamples these points under any weights, or keeps them all if few."""
    _, k, m = points.design.shape
    size = int(np.clip(points_a_term * k, _FEWEST, _MOST))
    if m <= 2 * size:
        return lambda weighted: weighted
    # Leverage finds the rows of a rare category, and the residual finds the events.
    information = expected_hessian(points, beta[None])  # singular if a ridge keeps implied terms
    inverse = np.linalg.pinv(information, SINGULAR, hermitian=True).astype(float)
    leverage = leverages(points, beta[None], inverse)
    q, not_q = probabilities(points.logit(beta[None]))
    residual = points.positives * not_q + points.negatives * q
    importance = leverage / leverage.sum() + residual / residual.sum()
    return lambda weighted: weighted.thinned(importance, size)
