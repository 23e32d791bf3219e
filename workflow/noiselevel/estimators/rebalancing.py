"""Maximum likelihood after rebalancing the classes, by class weights or by under-sampling."""

from dataclasses import dataclass

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators import maximum_likelihood
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs, Solution
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.points import Points

_HYPERGEOMETRIC_LIMIT = 10**9  # NumPy draws without replacement from fewer than this
_FEW = 1e-3  # below this sampling fraction, replacement changes a variance by under 0.1%


def solve_balanced(points: Points) -> Solution:
    """Weighted maximum likelihood in which each class has half of the total weight.

    The weights are not frequencies, so the covariance is a sandwich, given each class's count.
    """
    design, positives, negatives = points
    up, down = (1 / counts.sum(axis=1, keepdims=True) for counts in (positives, negatives))
    weighted = Points(design, up * positives, down * negatives)
    found = maximum_likelihood.solve(weighted).descent
    squared = Points(design, up**2 * positives, down**2 * negatives)
    covariance = sandwich_by_class(weighted, found.beta, CROSS_ENTROPY, squared).sum(axis=0)
    return Solution(found, covariance)


@dataclass(frozen=True)
class Undersampled(Estimator):
    """An estimator's fit to every event and `ratio` random non-events for each."""

    ratio: float
    correct_intercept: bool = False  # for the rows that were dropped
    estimator: Estimator = MAXIMUM_LIKELIHOOD
    drops_events: bool = False  # if so, every non-event is kept, and `ratio` events for each
    name, label = "undersampled", "under-sampled"
    needs, cost = Needs.REBALANCED_SUMS, Cost(1, 1)

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        """Under-sample each data set, fit it, and correct the intercept if that is asked for.

        Sampling by outcome leaves slopes and their errors valid (Prentice and Pyke 1979).
        """
        rng = np.random.default_rng(rng)
        if self.drops_events:
            part = _undersample(points.swapped(), self.ratio, rng).swapped()
        else:
            part = _undersample(points, self.ratio, rng)
        fits = self.estimator.fit(part)
        if self.correct_intercept:  # the prior correction of King and Zeng (2001)
            thinned = (p.positives if self.drops_events else p.negatives for p in (part, points))
            kept, whole = (np.maximum(counts.sum(axis=1), 1) for counts in thinned)
            fits.beta[:, 0] += np.log(whole / kept if self.drops_events else kept / whole)
            fits.covariance[:, 0, 0] += 1 / whole - 1 / kept  # the number kept is fixed, not random
        return fits


def _undersample(points: Points, ratio: float, rng: np.random.Generator) -> Points:
    """Every positive, and `ratio` negatives for each, or all of them if there are no more."""
    if (points.negatives % 1).any():
        raise Refusal("under-sampling draws rows, so the weights must be whole numbers")
    wanted = np.maximum(np.round(ratio * points.positives.sum(axis=1)), 1)
    kept = [
        _draw(counts, int(size), rng) for counts, size in zip(points.negatives, wanted, strict=True)
    ]
    return _without_padding(points._replace(negatives=np.array(kept, dtype=float)))


def _draw(counts: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Draw `size` of the rows that `counts` holds, and return the number drawn at each point."""
    total = counts.sum()
    if size >= total:
        return counts
    if total < _HYPERGEOMETRIC_LIMIT:
        return rng.multivariate_hypergeometric(counts.astype(np.int64), size).astype(float)
    if size < _FEW * total:
        return rng.multinomial(size, counts / total).astype(float)
    # Over a million are drawn, so keeping each by chance misses the size by under a thousandth.
    return rng.binomial(counts.astype(np.int64), size / total).astype(float)


def _without_padding(points: Points) -> Points:
    """Drop the points that under-sampling left without weight, which makes a fit faster."""
    empty = points.positives + points.negatives == 0
    order = np.argsort(empty, axis=1, kind="stable")[:, : (~empty).sum(axis=1).max()]
    return Points(
        np.take_along_axis(points.design, order[:, None], axis=2),
        *(np.take_along_axis(weight, order, axis=1) for weight in points[1:]),
    )
