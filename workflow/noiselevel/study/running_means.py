"""Means over replicates with their Monte Carlo errors, gathered a batch at a time."""

import numpy as np

from noiselevel.numerics.arrays import Floats


class RunningMeans:
    """The mean of each column, leaving out NaN. Batches are merged as by Chan and others (1979)."""

    def __init__(self, columns: int) -> None:
        self.count, self._mean, self._squares = np.zeros((3, columns))

    @np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
    def add(self, values: Floats) -> None:
        known = ~np.isnan(values)
        count = known.sum(axis=0)
        mean = values.sum(axis=0, where=known) / np.maximum(count, 1)
        shift, share = mean - self._mean, count / np.maximum(self.count + count, 1)
        self._squares += np.square(values - mean).sum(axis=0, where=known)
        self._squares += shift**2 * self.count * share
        self._mean += shift * share
        self.count += count

    @property
    def mean(self) -> Floats:
        """Each column's mean, or NaN if it has fewer than two values, as in performance.csv."""
        return np.where(self.count > 1, self._mean, np.nan)

    @property
    def mcse(self) -> Floats:
        return np.sqrt(self._squares / self._if_several(self.count * (self.count - 1)))

    @property
    def mcse_of_share(self) -> Floats:
        """The binomial standard error of each column's mean, for values that are all 0 or 1."""
        return np.sqrt(self._squares) / self._if_several(self.count)

    def _if_several(self, values: Floats) -> Floats:
        return np.where(self.count > 1, values, np.nan)
