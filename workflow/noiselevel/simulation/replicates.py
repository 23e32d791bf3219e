"""Draw samples of a population, fit an estimator to each, and judge the fitted models.

A sample with its fit is a *replicate*. Replicates are drawn in blocks, each from a random stream of
its own, so a replicate is the same however the work is divided among jobs.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Estimator, Needs
from noiselevel.estimators.models import Lines, Models
from noiselevel.estimators.status import Status
from noiselevel.estimators.user_function import UserFunction
from noiselevel.limits import BLOCK
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.best_line import target_theta
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.population import REAL, Population, Sampler
from noiselevel.populations.weighted_rows.population import RowPopulation, SizedRowPopulation
from noiselevel.report.progress_line import ProgressLine
from noiselevel.simulation.fitting import Estimates, fit_stack
from noiselevel.simulation.real_rows import require_fit_for, sampler_for

Columns = dict[str, NDArray[Any]]  # each has an entry for every replicate
Stacks = Iterable[tuple[int, Points]]  # stacks of samples, each with the number of its first
Judge = Callable[[Models], Mapping[str, Floats]]  # fitted models in, further columns out
HAS_MODEL = "has_model"
LINES = "lines"  # (r, k + 1), with the intercept first; NaN for a classifier, or for no model
COEFFICIENTS = "coefficients"  # the same, with NaN for a coefficient that is no estimate
STANDARD_ERRORS = "standard_errors"  # (r, k), of the slopes
# With `intervals: profile`, the likelihood-ratio statistics of θ, and (r, 2, k) of every slope.
AT_ZERO, AT_TARGET, RATIOS = "lr_at_zero", "lr_at_target", "ratios"
_PAUSE = 5.0  # seconds before the first line of progress


class Replicates(NamedTuple):
    """A population's replicates numbered from `start` up to `stop`, to be drawn and fitted.

    Estimators that take the same kind of samples share those samples.
    """

    population: Population
    seed: int
    start: int
    stop: int

    def samples(self, sampler: Sampler) -> Stacks:
        """The samples in order. Whole stacks are drawn, so that no sample depends on the range."""
        others = self.population.drawn_terms - 1
        # Real rows are slow to draw, and a slow estimator's job takes only a few samples.
        span = sampler.chunk if sampler.kind == REAL else BLOCK
        for block in range(self.start // span * span, self.stop, span):
            rng = self.population.stream(self.seed, "replicates", block, others)
            for first in range(block, min(block + span, self.stop), sampler.chunk):
                wanted = slice(max(self.start - first, 0), self.stop - first)
                if len((samples := sampler.draw(rng, sampler.chunk).take(wanted)).positives):
                    yield first + wanted.start, samples

    def fit(self, estimator: Estimator, *judges: Judge, every_term: bool = False) -> Columns:
        """The columns of replicates.parquet: each replicate's estimates, and the judges' values.

        `every_term` keeps the columns `LINES`, `COEFFICIENTS`, `STANDARD_ERRORS` and `RATIOS` too.
        """
        sampler = sampler_for(estimator, self.population)
        stacks = self.samples(sampler)
        if isinstance(estimator.fitter, UserFunction):
            stacks = self._with_progress(one_by_one(stacks), estimator.label)
        fits = fit_samples(
            self.population, self.seed, stacks, estimator, *judges, every_term=every_term
        )
        fits["sample_kind"] = np.full(len(fits["status"]), sampler.kind)
        del fits[HAS_MODEL]
        if not every_term:
            del fits[LINES], fits[COEFFICIENTS], fits[STANDARD_ERRORS]
        return fits

    def _with_progress(self, samples: Stacks, label: str) -> Stacks:
        with ProgressLine(_PAUSE) as line:
            for number, sample in samples:
                line(f"{label}: sample {number + 1:,} of {self.stop:,}")
                yield number, sample


def one_by_one(stacks: Stacks) -> Stacks:
    """Stacks of one sample, for a user's code, which may return a large classifier for each."""
    for first, samples in stacks:
        for index in range(len(samples.design)):
            yield first + index, samples.take(slice(index, index + 1))


def are_classifiers(fits: Columns) -> Mask:
    return (fits["status"] == Status.OK) & np.isnan(fits[LINES][:, 0])


@np.errstate(all="ignore")  # a user's function may return any number
def z_statistic(fits: Columns, target: float | None = None) -> Floats:
    """The size of the statistic that tests θ = 0, or else θ = its true `target`, as a normal z."""
    if AT_ZERO in fits:
        return np.sqrt(fits[AT_ZERO if target is None else AT_TARGET])
    error, se = np.abs(fits["theta_hat"] - (target or 0)), fits["se_theta"]
    return np.where(error + se == 0, 0, error / se)


def by_term(fits: Columns, seen: RowPopulation, terms: Sequence[str]) -> Columns:
    """The fits, with `coefficient_TERM` and `se_TERM` in place of the columns of every term.

    Any of the `terms` that the estimator has not `seen` is NaN.
    """
    columns, absent = dict(fits), np.full(len(fits["status"]), np.nan)
    del columns[LINES]
    columns.pop(RATIOS, None)
    slopes, errors = columns.pop(COEFFICIENTS)[:, 1:], columns.pop(STANDARD_ERRORS)
    for prefix, values in (("coefficient", slopes), ("se", errors)):
        by_name = dict(zip(seen.terms, values.T, strict=True))
        columns |= {f"{prefix}_{term}": by_name.get(term, absent) for term in terms}
    return columns


def fit_samples(
    population: Population,
    seed: int,
    stacks: Stacks,
    estimator: Estimator,
    *judges: Judge,
    every_term: bool = False,
) -> Columns:
    """Fit the estimator to stacks of samples, and return columns with a row for each sample.

    The columns hold the status, the estimates and the judges' values. The seed serves an estimator
    that draws at random. A profiled estimator tests θ, or else `every_term`.
    """
    parts = []
    for columns, models in _fitted(population, seed, stacks, estimator, every_term):
        columns[HAS_MODEL] = models.exist
        with np.errstate(over="ignore", invalid="ignore"):  # a user's line may have any numbers
            for judge in judges:
                columns |= judge(models)
        parts.append(columns)
    return _joined(parts)


def _fitted(
    population: Population, seed: int, stacks: Stacks, estimator: Estimator, every_term: bool
) -> Iterator[tuple[Columns, Models]]:
    """Yield the fits to be judged together: a classifier alone, and lines in blocks."""
    hypotheses = _hypotheses(population, every_term) if estimator.is_profiled else None

    def fit(first: int, samples: Points) -> tuple[Columns, Estimates]:
        rng = population.stream(seed, "estimator", first)
        found, tested = (
            fit_stack(estimator, population, samples, rng, hypotheses),
            population.tested,
        )
        columns = {
            "replicate": first + np.arange(len(found.status)),
            "status": found.status,
            "positives": samples.positives.sum(axis=1).astype(np.int64),
            "theta_hat": found.coefficients[:, 1 + tested],
            "se_theta": found.errors[:, tested],
            "kappa_hat": found.coefficients[:, 0],
            LINES: found.lines,
            COEFFICIENTS: found.coefficients,
            STANDARD_ERRORS: found.errors,
        }
        if found.ratios is not None:
            columns[AT_ZERO], columns[AT_TARGET] = found.ratios[..., tested].T
            columns |= {RATIOS: found.ratios} if every_term else {}
        if isinstance(population, SizedRowPopulation) and not population.source.has_tested:
            for name in columns.keys() & {"theta_hat", "se_theta", AT_ZERO, AT_TARGET}:
                columns[name] = np.full(len(found.status), np.nan)
        return columns, found

    def block(fitted: tuple[Columns, Estimates]) -> int | None:
        return None if fitted[1].classifier else fitted[0]["replicate"][0] // BLOCK

    for number, group in groupby(starmap(fit, stacks), block):
        if number is None:
            require_fit_for(population, estimator.name, Needs.FRESH_ROWS)
            yield from ((columns, found.models) for columns, found in group)
        else:
            parts = [columns for columns, _ in group]
            yield (columns := _joined(parts)), Lines(columns[LINES])


def _hypotheses(population: Population, every_term: bool) -> Floats:
    """The values (2, k) at which the slopes are tested: 0 and the target, or NaN for no test."""
    targets = np.array(population.coefficients[1:], float)
    if isinstance(population, OnePredictor):
        targets[0] = target_theta(population.model, CROSS_ENTROPY)
    is_tested = every_term | (np.arange(len(targets)) == population.tested)
    return np.where(is_tested, [np.zeros_like(targets), targets], np.nan)


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
