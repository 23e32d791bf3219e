"""Firth's penalty near a fit, for a table too large to evaluate it at every line of a profile.

If each point's leverage stayed as it is at the fit, the penalty would be the cross-entropy of fixed
pseudo-observations, which is cheap. By Jensen's inequality that overstates how far Firth's
objective rises. The excess is small and varies slowly, so it is needed only where a search ends,
and a sample of the points estimates it.
"""

import numpy as np

from noiselevel.estimators.covariance import inverse_information, leverages
from noiselevel.numerics.arrays import Floats, softplus, systematic_sample
from noiselevel.numerics.points import Points

# The sample's size. These are judgements, and benchmarks/intervals.py measures the error.
_POINTS_A_TERM = 8
_SAMPLE_BUDGET = 5e9  # points times k³: about half a second for all of a table's terms


class FixedLeverages:
    """An approximation to Firth's objective that holds each leverage at its value for `beta`.

    `augmented` is the one data set's points plus the pseudo-observations of that fit.
    """

    def __init__(self, points: Points, beta: Floats) -> None:
        k, (design, positives, negatives) = len(beta), points
        leverage = leverages(points, beta[None], inverse_information(points, beta[None]))
        self.augmented = Points(design, positives + leverage / 2, negatives + leverage / 2)

        size = max(_POINTS_A_TERM * k, _SAMPLE_BUDGET / k**3)
        chance = np.minimum(size * leverage[0] / k, 1)
        kept = systematic_sample(chance)
        self._design = design[0][:, kept]
        self._at_fit = self._log_variance(beta[None])
        weight = (positives + negatives)[0, kept] / chance[kept] * np.exp(self._at_fit[0])
        # An orthonormal basis, since the sample may miss a rare level and so lack full rank.
        _, sizes, basis = np.linalg.svd(self._design * np.sqrt(weight), full_matrices=False)
        self._basis = basis[sizes > 1e-10 * sizes[0]]

    def excess(self, lines: Floats) -> Floats:
        """How far the approximation overstates the rise of Firth's objective, at each line."""
        change = self._log_variance(lines) - self._at_fit
        scaled = (self._basis * np.exp(row / 2) for row in change)
        exact = np.array([np.linalg.slogdet(part @ part.T)[1] for part in scaled])
        return np.maximum(exact - change @ np.square(self._basis).sum(axis=0), 0) / 2

    def _log_variance(self, lines: Floats) -> Floats:
        """ln q(1 - q), for each line's predicted probability q at each sampled point."""
        logit = lines @ self._design
        return logit - 2 * softplus(logit)
