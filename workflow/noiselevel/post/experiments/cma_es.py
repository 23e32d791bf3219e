"""The covariance matrix adaptation evolution strategy (CMA-ES), for many searches at once.

The updates and default constants are those of Hansen, "The CMA Evolution Strategy: A Tutorial"
(2016), with negative weights, and with the step's learning rate of his cma package.
Only the ranks within a generation are used.
"""

import math

import numpy as np

from noiselevel.numerics.arrays import Floats


class Searches:
    """Several CMA-ES searches that advance together, one from each row of `starts`.

    Each stays within ±`bound`, and tries `size` candidates in a generation. In the shapes below, r
    is the number of searches and d that of the dimensions.
    """

    def __init__(self, starts: Floats, step: float, bound: Floats, size: int) -> None:
        count, d = starts.shape
        self._mean, self._bound, self._generation = starts.copy(), bound, 0
        self._step = np.full(count, step)
        self._covariance = np.tile(np.eye(d), (count, 1, 1))
        self._step_path, self._covariance_path = np.zeros((2, count, d))

        raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
        better, worse = raw[raw > 0], raw[raw < 0]
        # mu_eff is the variance effective selection mass.
        self._mu_eff, worse_mu_eff = (w.sum() ** 2 / (w @ w) for w in (better, worse))
        mu_eff = self._mu_eff
        self._step_rate = (mu_eff + 2) / (d + mu_eff + 3)
        self._damping = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (d + 1)) - 1) + self._step_rate
        self._path_rate = (4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d)
        self._rank_one = 2 / ((d + 1.3) ** 2 + mu_eff)
        self._rank_mu = min(
            1 - self._rank_one, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((d + 2) ** 2 + mu_eff)
        )
        negative = min(  # the most negative weight that keeps the covariance definite
            1 + self._rank_one / self._rank_mu,
            1 + 2 * worse_mu_eff / (mu_eff + 2),
            (1 - self._rank_one - self._rank_mu) / (d * self._rank_mu),
        )
        self._weights = np.where(raw > 0, raw / better.sum(), negative * raw / -worse.sum())
        self._expected_length = math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d * d))

    @property
    def means(self) -> Floats:
        """Each search's current estimate of the optimum (r, d): its mean, within the bounds."""
        return self._within_bounds(self._mean)

    @property
    def widths(self) -> Floats:
        """Each search's largest standard deviation along a coordinate."""
        return self._step * np.sqrt(self._covariance.diagonal(axis1=1, axis2=2).max(axis=1))

    def ask(self, normals: Floats) -> Floats:
        """A generation of candidates (r, size, d), from as many standard normal draws."""
        variances, axes = np.linalg.eigh(self._covariance)
        root = (axes * np.sqrt(variances.clip(min=0))[:, None]) @ axes.mT
        self._normals, self._moves = normals, normals @ root
        return self._within_bounds(self._mean[:, None] + self._step[:, None, None] * self._moves)

    def tell(self, values: Floats) -> None:
        """Learn from the last candidates' values (r, size); lower is better."""
        self._generation += 1
        weights = self._weights[values.argsort(axis=1, kind="stable").argsort(axis=1)]
        move = np.vecmat(weights.clip(min=0), self._moves)
        self._mean += self._step[:, None] * move
        steady = self._adapt_step(np.vecmat(weights.clip(min=0), self._normals))
        self._adapt_covariance(move, weights, steady)

    def _advanced(self, path: Floats, rate: float, move: Floats) -> Floats:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._mu_eff) * move

    def _adapt_step(self, whitened_move: Floats) -> Floats:
        """Cumulative step-size adaptation. Returns Hansen's h_σ: 0 where the step grows fast."""
        rate, d = self._step_rate, len(self._bound)
        self._step_path = self._advanced(self._step_path, rate, whitened_move)
        length = np.linalg.norm(self._step_path, axis=1) / self._expected_length
        self._step *= np.exp(rate / self._damping * (length - 1))
        started = math.sqrt(1 - (1 - rate) ** (2 * self._generation))
        return 1.0 * (length < started * (1.4 + 2 / (d + 1)))

    def _adapt_covariance(self, move: Floats, weights: Floats, steady: Floats) -> None:
        rate, d = self._path_rate, len(self._bound)
        path = self._advanced(self._covariance_path, rate, steady[:, None] * move)
        self._covariance_path = path
        weights = np.where(weights > 0, weights, weights * d / np.square(self._normals).sum(axis=2))
        kept = (
            1
            - self._rank_one * (1 - (1 - steady) * rate * (2 - rate))
            - self._rank_mu * self._weights.sum()
        )
        self._covariance = (
            kept[:, None, None] * self._covariance
            + self._rank_one * path[:, :, None] * path[:, None, :]
            + self._rank_mu * (self._moves * weights[..., None]).mT @ self._moves
        )

    def _within_bounds(self, free: Floats) -> Floats:
        """Map unbounded points into the bounds by reflection, rounded so that it stays smooth."""
        margin = (1 + self._bound) / 20
        mirror = self._bound + margin
        folded = np.abs((free - mirror) % (4 * mirror) - 2 * mirror) - mirror
        room = mirror - np.abs(folded)
        rounded = np.sign(folded) * (self._bound - room**2 / (4 * margin))
        return np.where(room < 2 * margin, rounded, folded)
