"""Control variates for samples of weighted rows, from the score at the true coefficients.

The score (the likelihood's gradient) is a sum over independent rows, so its moments at any n follow
from one row's. To first order it decides the fit. Three of its directions matter most: the excess
of events, the true logit, which moves the calibration slope, and the efficient score of the tested
term, which moves its estimate. Its squared length in the other directions measures overfitting.
"""

import math

import numpy as np

from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.points import Points
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows

_DEPENDENT = 1e-6  # the part of a direction, or of a variance, that is left by rounding error


class ScoreVariates:
    """Computes control variates from the likelihood's score, for samples drawn from `rows`."""

    def __init__(self, population: RowPopulation, rows: Rows) -> None:
        centres, scales = population.location_and_scale
        self._centres = np.append(0, centres / scales)
        self._line = population.coefficients * np.append(1, scales)  # for drawn values
        design = rows.design / np.append(1, scales)[:, None] - self._centres[:, None]
        q, not_q = probabilities(population.coefficients @ rows.design)
        events, others = rows.outcomes
        # At each row, its share times the second, third and fourth moments of y - q.
        second, third, fourth = (events * not_q**k + others * (-q) ** k for k in (2, 3, 4))
        variances, axes = np.linalg.eigh((design * second) @ design.T)
        whitening = (axes / np.sqrt(variances)).T
        colouring, unit = (axes * np.sqrt(variances)).T, np.eye(len(design))
        directions = colouring[:, 0], colouring[:, 1:] @ self._line[1:]
        linear = _orthonormal([*directions, whitening @ unit[1 + population.tested]])
        fitted = _orthonormal(list(directions))
        self._linear, self._rest = linear @ whitening, (unit - fitted.T @ fitted) @ whitening
        self._freedom = len(design) - len(fitted)
        length = np.square(self._rest @ design).sum(axis=0)
        self._skew = self._linear @ (design @ (third * length))
        self._excess = fourth @ length**2 - self._freedom * (self._freedom + 2)

    def of(self, samples: Points, n: int) -> Floats:
        """The control variates of each sample of n rows: uncorrelated, of mean 0 and variance 1."""
        q, not_q = probabilities(np.vecmat(self._line, samples.design))
        score = np.matvec(samples.design, samples.positives * not_q - samples.negatives * q)
        score = (score - score[:, :1] * self._centres) / math.sqrt(n)
        linear, covariance = score @ self._linear.T, self._skew / math.sqrt(n)
        length = np.square(score @ self._rest.T).sum(axis=1) - self._freedom
        variance = 2 * self._freedom + self._excess / n - covariance @ covariance
        if variance < _DEPENDENT:  # one term leaves no other direction
            return linear
        return np.column_stack([linear, (length - linear @ covariance) / math.sqrt(variance)])


def _orthonormal(directions: list[Floats]) -> Floats:
    """An orthonormal basis by Gram-Schmidt, without any direction that adds nothing."""
    basis: list[Floats] = []
    for direction in directions:
        rest = direction - sum((direction @ each) * each for each in basis)
        if np.linalg.norm(rest) > _DEPENDENT * np.linalg.norm(direction):
            basis.append(rest / np.linalg.norm(rest))
    return np.array(basis)
