"""Draw samples of a population, fit an estimator to each, and judge the fitted models.

A sample with its fit is a *replicate*. Replicates are drawn in blocks, each from a random stream of
its own, so a replicate is the same however the work is divided among jobs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.models import Lines, Models
from noiselevel.limits import BLOCK
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Population, Sampler
from noiselevel.simulation.fitting import fit_stack
from noiselevel.simulation.real_rows import sampler_for

Columns = dict[str, NDArray[Any]]  # each has an entry for every replicate
Stacks = Iterable[tuple[int, Points]]  # stacks of samples, each with the number of its first
Judge = Callable[[Models], Mapping[str, Floats]]  # fitted models in, further columns out
LINES = "lines"  # (r, k + 1), with the intercept first: the models that predict
COEFFICIENTS = "coefficients"  # the same, with NaN for a coefficient that is no estimate
STANDARD_ERRORS = "standard_errors"  # (r, k), of the slopes


class Replicates(NamedTuple):
    """A population's replicates numbered from `start` up to `stop`, to be drawn and fitted.

    Estimators that take the same kind of samples share those samples.
    """

    population: Population
    seed: int
    start: int  # a multiple of BLOCK
    stop: int

    def samples(self, sampler: Sampler) -> Stacks:
        """The samples in order. The last stack may go past `stop`."""
        others = self.population.drawn_terms - 1
        for block in range(self.start, self.stop, BLOCK):
            rng = self.population.stream(self.seed, "replicates", block, others)
            for first in range(block, min(block + BLOCK, self.stop), sampler.chunk):
                yield first, sampler.draw(rng, sampler.chunk)

    def fit(self, estimator: Estimator, *judges: Judge, every_term: bool = False) -> Columns:
        """The columns of replicates.parquet: each replicate's estimates, and the judges' values.

        `every_term` keeps the columns `LINES`, `COEFFICIENTS` and `STANDARD_ERRORS` too.
        """
        sampler = sampler_for(estimator, self.population)
        fits = fit_samples(self.population, self.seed, self.samples(sampler), estimator, *judges)
        fits["sample_kind"] = np.full(len(fits["status"]), sampler.kind)
        if not every_term:
            del fits[LINES], fits[COEFFICIENTS], fits[STANDARD_ERRORS]
        return {name: column[: self.stop - self.start] for name, column in fits.items()}


def by_term(fits: Columns, terms: Sequence[str]) -> Columns:
    """The fits, with `coefficient_TERM` and `se_TERM` in place of the columns of every term."""
    columns = {name: values for name, values in fits.items() if name != LINES}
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
    parts, tested = [], population.tested
    for first, samples in stacks:
        rng = population.stream(seed, "estimator", first)
        status, lines, coefficients, errors = fit_stack(estimator, population, samples, rng)
        columns = {
            "replicate": first + np.arange(len(status)),
            "status": status,
            "positives": samples.positives.sum(axis=1).astype(np.int64),
            "theta_hat": coefficients[:, 1 + tested],
            "se_theta": errors[:, tested],
            "kappa_hat": coefficients[:, 0],
            LINES: lines,
            COEFFICIENTS: coefficients,
            STANDARD_ERRORS: errors,
        }
        with np.errstate(over="ignore", invalid="ignore"):  # a user's line may have any numbers
            for judge in judges:
                columns |= judge(Lines(lines))
        parts.append(columns)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
