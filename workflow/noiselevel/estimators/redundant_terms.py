"""Leave out of a fit each term that is absent from its sample, constant in it or implied by others.

As in R's `glm`, a term is left out if the terms before it imply it. It has no estimate, and adds
nothing to the predictions.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.estimators.estimator import Estimator, Fits
from noiselevel.numerics.arrays import Mask, eigenvalues_exceed
from noiselevel.numerics.points import SINGULAR, Points

_INVOLVED = 1e-7  # a smaller standardised coefficient in a linear dependence is rounding error
_GLANCE = 8  # points a term, which show most samples to have full rank; it affects only speed


class Dependence(NamedTuple):
    """How each data set's terms depend on each other. Both masks are (r, k)."""

    kept: Mask  # not implied by the terms before it
    determined: Mask  # in no linear dependence, so its coefficient is the same whichever are kept


def dependence(points: Points) -> Dependence:
    """Find the linear dependences among the points with weight. The terms should be centred."""
    sets, k, m = points.design.shape
    glance = Points(*(part[..., :: max(m // (_GLANCE * k), 1)] for part in points))
    if eigenvalues_exceed(glance.cosines()[0], SINGULAR * k):
        return Dependence(*np.ones((2, sets, k), bool))
    return _by_elimination(points)


def _by_elimination(points: Points) -> Dependence:
    """Gauss-Jordan elimination of the terms' cosines, which skips each pivot that vanishes.

    A skipped column then holds the coefficients with which the kept terms imply it.
    """
    work = points.cosines()[0]
    kept = np.ones(work.shape[:2], bool)
    for j in range(work.shape[1]):
        pivot, on_earlier = work[:, j, j], work[:, :j, j] * kept[:, :j]
        kept[:, j] = pivot > SINGULAR * (1 + np.vecdot(on_earlier, on_earlier))
        row = work[:, j] / np.where(kept[:, j], pivot, np.inf)[:, None]
        work -= work[:, :, j, None] * row[:, None, :]
        work[:, j] = row
    implies_another = ((np.abs(work) > _INVOLVED) & ~kept[:, None, :]).any(axis=2)
    return Dependence(kept, kept & ~implies_another)


def fit_kept_terms(
    estimator: Estimator, points: Points, kept: Mask, rng: np.random.Generator | None = None
) -> Fits:
    """Fit each data set with only its `kept` terms. Those that keep the same are fitted at once."""
    kept = kept | ~points.has_both_classes[:, None]
    if kept.all():
        return estimator.fit(points, rng)
    fits = Fits.blank(points)
    choices, choice = np.unique(kept, axis=0, return_inverse=True)
    for number, terms in enumerate(choices):
        sets = np.flatnonzero(choice == number)
        found = estimator.fit(points.take(sets).with_terms(terms), rng)
        fits.put(sets, found.widened(terms))
    return fits
