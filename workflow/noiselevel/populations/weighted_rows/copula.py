"""Stated predictors as a Gaussian copula: each is its distribution's quantile of a latent normal.

A quantile function is kept as a table, so that a job can draw rows without SciPy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.distributions import NORMAL, Distribution

_FARTHEST = 12.0  # latent standard deviations; beyond them lies 1e-33 of the population
_PIECES = 64  # for each panel of a density, which makes a straight line good to about five digits


class Marginal(NamedTuple):
    """One predictor, as a rising and piecewise linear function of its latent normal."""

    latent: Floats
    values: Floats
    levels: int = 0  # of a category, whose values are then the codes 0, 1, …
    is_count: bool = False  # if so, a value is rounded to a whole step from the first

    @property
    def is_normal(self) -> bool:
        return np.array_equal(self.latent, self.values)

    @property
    def width(self) -> int:
        """The number of design columns that the predictor takes."""
        return self.levels - 1 if self.levels else 1

    def terms(self, latent: Floats) -> Floats:
        x = latent if self.is_normal else np.interp(latent, self.latent, self.values)
        if self.levels:
            return 1.0 * (x == np.arange(1, self.levels)[:, None])
        first = self.values[0] + 0.5
        return (np.round(x - first) + first if self.is_count else x)[None]


def category(shares: Sequence[float]) -> Marginal:
    """The Marginal of a category with these shares, coded 0, 1, … in the order given."""
    codes = np.arange(len(shares), dtype=float)
    return _tabulated(codes, codes, np.log(shares))._replace(levels=len(shares))


def marginal(distribution: Distribution) -> Marginal:
    if distribution is NORMAL:
        return Marginal(*np.tile([-_FARTHEST, _FARTHEST], (2, 1)))
    low = high = distribution.atoms
    log_mass, rule = distribution.log_masses, distribution.rule
    if len(edges := distribution.edges):
        inside = edges[:-1, None] + np.diff(edges)[:, None] * np.arange(_PIECES) / _PIECES
        edges = np.unique(rule.snap(np.append(inside, edges[-1])))
        x, weight = rule.panels(edges, 4)
        with np.errstate(divide="ignore"):
            at_nodes = np.log(weight) + distribution.log_density(x)
        log_mass = np.append(log_mass, np.logaddexp.reduce(at_nodes.reshape(-1, 4), axis=1))
        low, high = np.append(low, edges[:-1]), np.append(high, edges[1:])
    order = np.argsort(low + high)
    return _tabulated(low[order], high[order], log_mass[order])._replace(is_count=bool(rule.step))


def _tabulated(low: Floats, high: Floats, log_mass: Floats) -> Marginal:
    """The Marginal of a distribution that is given as rising intervals with their log masses.

    An atom is an interval with equal ends.
    """
    from scipy.special import ndtri_exp  # slow to import, and a job that only draws never needs it

    below = np.logaddexp.accumulate(log_mass)
    above = np.logaddexp.accumulate(log_mass[::-1])[::-1]
    # Each cut between two pieces is found from its nearer tail, which keeps its digits.
    below, above = below[:-1] - below[-1], above[1:] - above[0]
    cuts = np.where(below < above, 1, -1) * ndtri_exp(np.minimum(below, above))
    ends = np.concatenate([[-_FARTHEST], cuts.clip(-_FARTHEST, _FARTHEST), [_FARTHEST]])
    kept = ends[1:] > ends[:-1]
    latent = np.column_stack([ends[:-1], ends[1:]])[kept].ravel()
    return Marginal(latent, np.column_stack([low, high])[kept].ravel())


class Copula(NamedTuple):
    marginals: Sequence[Marginal]
    root: Floats  # the Cholesky factor of the latent normals' correlations

    @classmethod
    def correlated(cls, marginals: Sequence[Marginal], correlation: float | Floats) -> "Copula":
        """Build a copula from a correlation matrix, or from one correlation for every pair.

        The correlations are those of the latent normals. Impossible ones raise a Refusal.
        """
        size, matrix = len(marginals), np.array(correlation, float)
        if not matrix.ndim:
            least = -1 / max(size - 1, 1)
            if not least < matrix < 1:
                raise Refusal(
                    f"correlation is {matrix:g}; one that {size} predictors all share must lie "
                    f"strictly between {least:.3g} and 1"
                )
            matrix = np.where(np.eye(size, dtype=bool), 1, matrix)
        if matrix.shape != (size, size):
            raise Refusal(f"correlation must have a row and a column for each of {size} predictors")
        if not (np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)):
            raise Refusal("correlation must be symmetric, with 1 on its diagonal")
        if (smallest := np.linalg.eigvalsh(matrix)[0]) < 1e-8:
            raise Refusal(
                "no predictors can have these correlations: the matrix is not positive definite, "
                f"since it has the eigenvalue {smallest:.3g}"
            )
        return cls(marginals, np.linalg.cholesky(matrix))

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """A design, with log odds of 0."""
        return self.design(rng.standard_normal((len(self.marginals), size))), np.zeros(size)

    def design(self, normals: Floats) -> Floats:
        """The design (k + 1, m), from independent standard normals (predictors, m)."""
        design = np.empty((1 + sum(own.width for own in self.marginals), normals.shape[1]))
        design[0] = first = 1
        latents = self.root @ normals if np.tril(self.root, -1).any() else normals
        for own, latent in zip(self.marginals, latents, strict=True):
            design[first : first + own.width] = own.terms(latent)
            first += own.width
        return design
