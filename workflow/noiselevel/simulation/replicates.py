"""Draw samples of a population, fit an estimator to each, and judge the fitted models.

A sample with its fit is a *replicate*. Replicates are drawn in blocks, each from a random stream of
its own, so a replicate is the same however the work is divided among jobs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator, Fits
from noiselevel.estimators.status import Status
from noiselevel.limits import BLOCK
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Population, Sampler
from noiselevel.simulation.real_rows import sampler_for

Columns = dict[str, NDArray[Any]]  # each has an entry for every replicate
Stacks = Iterable[tuple[int, Points]]  # stacks of samples, each with the number of its first
Judge = Callable[[Floats], Mapping[str, Floats]]  # fitted coefficients in, further columns out
COEFFICIENTS = "coefficients"  # (r, k + 1), with the intercept first
STANDARD_ERRORS = "standard_errors"  # (r, k), of the slopes


class Replicates(NamedTuple):
    """A population's replicates numbered from `start` up to `stop`, to be drawn and fitted.

    Estimators that take compact samples share those samples.
    """

    population: Population
    seed: int
    start: int  # a multiple of BLOCK
    stop: int

    def samples(self, sampler: Sampler) -> Stacks:
        """The samples in order. The last stack may go past `stop`."""
        others = len(self.population.scales) - 1
        for block in range(self.start, self.stop, BLOCK):
            rng = self.population.stream(self.seed, "replicates", block, others)
            for first in range(block, min(block + BLOCK, self.stop), sampler.chunk):
                yield first, sampler.draw(rng, sampler.chunk)

    def fit(self, estimator: Estimator, *judges: Judge, every_term: bool = False) -> Columns:
        """The columns of replicates.parquet: each replicate's estimates, and the judges' values.

        `every_term` keeps the columns `COEFFICIENTS` and `STANDARD_ERRORS` too.
        """
        samples = self.samples(sampler_for(estimator, self.population))
        fits = fit_samples(self.population, self.seed, samples, estimator, *judges)
        if not every_term:
            del fits[COEFFICIENTS], fits[STANDARD_ERRORS]
        return {name: column[: self.stop - self.start] for name, column in fits.items()}


def by_term(fits: Columns, terms: Sequence[str]) -> Columns:
    """The fits, with `coefficient_TERM` and `se_TERM` in place of the columns of every term."""
    columns = dict(fits)
    slopes, errors = columns.pop(COEFFICIENTS)[:, 1:], columns.pop(STANDARD_ERRORS)
    for prefix, values in (("coefficient", slopes), ("se", errors)):
        columns |= {f"{prefix}_{term}": own for term, own in zip(terms, values.T, strict=True)}
    return columns


def fit_samples(
    population: Population, seed: int, stacks: Stacks, estimator: Estimator, *judges: Judge
) -> Columns:
    """Fit the estimator to stacks of samples, and return columns with a row for each sample.

    The columns hold the status, the estimates and the judges' values. The seed serves an estimator
    that draws at random.
    """
    # Far from 0 a steep fit is ill-conditioned, so terms are centred where the estimator allows.
    scales, centres = population.scales, population.centres
    factors = np.ones_like(scales)
    if estimator.in_own_units:
        factors, centres = scales, np.zeros_like(centres)
    parts = []
    for first, samples in stacks:
        samples = samples.rescaled(centres, factors)
        fits = estimator.fit(samples, population.stream(seed, "estimator", first))
        columns = {
            "replicate": first + np.arange(len(fits.status)),
            "status": fits.status,
            "positives": samples.positives.sum(axis=1).astype(np.int64),
        }
        parts.append(
            columns | _estimates(fits, population.tested, centres, scales / factors, judges)
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
def _estimates(
    fits: Fits, tested: int, centres: Floats, units: Floats, judges: Iterable[Judge]
) -> Columns:
    """The estimates in the terms' own units, and the judges' values for the fits that are ok."""
    intercept = fits.beta[:, 0] - fits.beta[:, 1:] @ centres
    coefficients = np.column_stack([intercept, fits.beta[:, 1:] / units])
    errors = np.sqrt(fits.covariance.diagonal(0, 1, 2)[:, 1:]) / units
    columns = {
        "theta_hat": coefficients[:, 1 + tested],
        "se_theta": errors[:, tested],
        "kappa_hat": intercept,
        COEFFICIENTS: coefficients,
        STANDARD_ERRORS: errors,
    }
    ok = fits.status == Status.OK
    for judge in judges:
        for name, values in judge(coefficients[ok]).items():
            columns[name] = np.full((len(ok), *values.shape[1:]), np.nan)
            columns[name][ok] = values
    return columns
