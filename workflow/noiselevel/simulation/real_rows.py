"""Find out by experiment whether compact samples serve a user's function, or it needs real rows.

A compact sample is right only for a function that sees the data through weighted sums. Two
experiments check this. The first splits rows of the compact samples into copies that share their
weight, which must not change such a fit. If n allows, one sample is split into all of its n rows,
since a function may act otherwise on a long table. The second fits compact and real samples of a
*pilot*, a model that is like the user's but small enough to draw whole, and tests whether the
estimates have the same distribution. Both use fixed seeds, so every job and every seed reaches the
same verdict.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator, Needs
from noiselevel.estimators.registry import ridge
from noiselevel.estimators.user_function import UserFunction, as_rows
from noiselevel.metrics.definitions import shares_below
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.population import REAL, Population, Sampler, most_real_rows
from noiselevel.simulation.fitting import fit_stack

# Shifts are in standard deviations of an estimate. Compact samples themselves can move a fit by a
# twentieth of one, so only twice that counts.
_NEGLIGIBLE = 0.1
_SMALL = 0.15  # the comparison stops early once every shift is known to be below this
_SIGNIFICANT = 5.0  # standard errors; a study makes hundreds of these tests, and none may misfire
_TRIED = 3  # samples, on which a function shows whether it returns a classifier
_SPLIT_SAMPLES, _COPIES = 12, 3
_OVER_OWN_NOISE = 10.0  # times the change that another seed makes to a random function's fit
_FIRST_SAMPLES, _MOST_SAMPLES = 40, 640  # of each kind; their number doubles until it is clear
_MOST_VALUES = 4e7  # in all the real samples, which is about ten seconds of fitting
_DECLARED = {
    Needs.REAL_ROWS: "It asks for real rows",
    Needs.NEIGHBOURS: "It looks for each event's nearest neighbours among real rows",
    Needs.FRESH_ROWS: "A classifier needs real rows",
}


def sampler_for(estimator: Estimator, population: Population) -> Sampler:
    """Compact samples if they serve this estimator, and else real rows, or a refusal."""
    if not (reason := why_real_rows(estimator, population)):
        require_fit_for(population, estimator.name, estimator.needs)
        return population.compact_sampler(estimator.needs)
    if estimator.needs.distinct_rows:
        require_fit_for(population, estimator.name, estimator.needs)
    _require_few_rows(population, estimator.name, estimator.needs, reason)
    return population.row_sampler()


def require_fit_for(population: Population, name: str, needs: Needs) -> None:
    """Refuse an estimator whose fits to these samples would differ from those to full data."""
    if reason := population.why_unfit_for(needs):
        raise Refusal(f"{name} cannot be simulated {reason}")
    if needs.distinct_rows:
        _require_few_rows(population, name, needs, _DECLARED[needs])


def _require_few_rows(population: Population, name: str, needs: Needs, reason: str) -> None:
    if population.n > (most := most_real_rows(len(population.scales))):
        raise Refusal(
            f"The estimator {name} cannot be simulated at n = {population.n:,}. {reason}, and "
            f"those are drawn only up to n = {most:,}. Lower n, or {without_real_rows(needs)}"
        )


def without_real_rows(needs: Needs) -> str:
    """A clause of advice for a user whose n is too large for every row to be drawn."""
    if needs is Needs.NEIGHBOURS:
        return "use `oversampled`, which runs at any n"
    if needs is Needs.FRESH_ROWS:
        return "use a method with a `formula`, which runs at any n"
    return "let it use the data only through sums weighted by `weights`"


def why_real_rows(estimator: Estimator, population: Population) -> str | None:
    """A sentence on why the estimator needs every row drawn, or None if compact samples do."""
    needs, estimator = estimator.needs, estimator.fitter
    if not needs.every_row and estimator.needs is not Needs.UNKNOWN:
        return None
    if (compact := population.compact_sampler()).kind == REAL:
        return None
    if needs.every_row or not isinstance(estimator, UserFunction):
        return _DECLARED.get(needs, _DECLARED[Needs.REAL_ROWS])
    sample, rng = compact.draw(population.stream(0, "classifier"), _TRIED), np.random.default_rng(0)
    if fit_stack(estimator.silenced(), population, sample, rng).classifier:
        return _DECLARED[Needs.FRESH_ROWS]
    if _changes_when_rows_are_split(estimator.silenced(), population, compact):
        return (
            "Its fit changes when a row is split into copies that share its weight, so it ignores "
            "`weights` or depends on single rows. It needs real rows"
        )
    if _differs_on_real_rows(estimator, pilot := population.pilot()):
        return (
            f"Its fits to compact samples differ from its fits to real ones of {pilot.n:,} rows, "
            "so it ignores `weights` or depends on single rows. It needs real rows"
        )
    return None


def _estimates(estimator: Estimator, population: Population, samples: Points, seed: int) -> Floats:
    """Fit each sample, and return four summaries of each fit as a row.

    They are the tested slope, the intercept, the norm of the other slopes, and the tested slope's
    standard error.
    """
    rng = np.random.default_rng(seed)
    _, lines, beta, errors, *_ = fit_stack(estimator, population, samples, rng)
    tested = population.tested
    others = np.hypot.reduce(np.delete(lines, [0, 1 + tested], axis=1), axis=1, initial=0)
    return np.column_stack([beta[:, 1 + tested], beta[:, 0], others, errors[:, tested]])


@np.errstate(over="ignore", invalid="ignore")  # the function may return any finite number
def _changes_when_rows_are_split(
    estimator: Estimator, population: Population, compact: Sampler
) -> bool:
    samples = compact.draw(population.stream(0, "split rows"), _SPLIT_SAMPLES)
    design, *weights = samples
    shares = (np.hstack([(w + copy) // _COPIES for copy in range(_COPIES)]) for w in weights)
    split = Points(np.tile(design, _COPIES), *shares)
    original, reseeded = (_estimates(estimator, population, samples, seed) for seed in (0, 1))
    allowed = [*map(_allowed_change, original.T, reseeded.T)]

    def differs(points: Points) -> bool:
        after = _estimates(estimator, population, points, 0)
        changes = [*map(_median_change, original[: len(after)].T, after.T)]
        return bool(np.greater(changes, allowed).any())

    can_have_every_row = population.n <= most_real_rows(len(population.scales))
    return differs(split) or (can_have_every_row and differs(_first_as_single_rows(samples)))


def _first_as_single_rows(samples: Points) -> Points:
    """The first sample with a row of weight 1 for each of its cases, in a shuffled order."""
    X, y, weights = as_rows(samples, 0)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(y)), weights.astype(int)))
    design, events = np.vstack([np.ones(len(y)), X.T]), y[None, rows].astype(float)
    return Points(design[None, :, rows], events, 1 - events)


def _allowed_change(estimates: Floats, reseeded: Floats) -> float:
    """The change that is negligible beside the estimates' spread, or the function's own noise."""
    known = estimates[np.isfinite(estimates)]
    # The median absolute deviation, scaled to a normal's standard deviation.
    spread = 1.48 * np.median(np.abs(known - np.median(known))) if len(known) else 0
    return _NEGLIGIBLE * spread + _OVER_OWN_NOISE * _median_change(estimates, reseeded)


def _median_change(before: Floats, after: Floats) -> float:
    """The median absolute difference between two sets of estimates from the same samples.

    Rounding error counts as no change, and gaining or losing an estimate as an infinite one.
    """
    either = np.isfinite(before) | np.isfinite(after)
    before, after = before[either], after[either]
    change = np.where(np.isclose(before, after, rtol=1e-6), 0, np.abs(before - after))
    return float(np.median(np.where(np.isnan(change), np.inf, change))) if either.any() else 0.0


@lru_cache(maxsize=32)
def _differs_on_real_rows(estimator: UserFunction, pilot: Population) -> bool:
    """Whether the estimator's fits to compact samples and to real rows differ in distribution.

    This is a sequential two-sample test, with ridge's fits to the same samples as control variates.
    """
    samplers = pilot.compact_sampler(), pilot.row_sampler()
    methods = estimator.silenced(), ridge()
    rng = pilot.stream(0, "real rows")
    most = min(_MOST_SAMPLES, _MOST_VALUES / (pilot.n * len(pilot.coefficients)))
    own: list[Floats] = []
    controls: list[Floats] = []
    count = _FIRST_SAMPLES
    while True:
        while len(own) < 2 * count:
            for sampler in samplers:
                samples, seed = sampler.draw(rng, 1), int(rng.integers(2**63))
                for found, method in zip((own, controls), methods, strict=True):
                    found.append(_estimates(method, pilot, samples, seed)[0])
                controls[-1][-1] = samples.positives.sum()  # in place of ridge's missing error
        shift, error = _shifts(np.array(own), np.array(controls), np.tile([0.0, 1.0], count))
        if (shift > np.maximum(_SIGNIFICANT * error, _NEGLIGIBLE)).any():
            return True
        if (shift + 2 * error < _SMALL).all() or count >= most:
            return False
        count *= 2


def _shifts(own: Floats, controls: Floats, is_real: Floats) -> tuple[Floats, Floats]:
    """How far real rows move each estimate's location and spread, with the standard errors.

    This is an analysis of covariance on normal scores, which wild or missing fits cannot upset.
    """
    design = np.column_stack([is_real, np.ones(len(own)), _location_and_spread(controls)])
    outcomes, solve = _location_and_spread(own), np.linalg.pinv(design)
    residuals = outcomes - design @ (solve @ outcomes)
    variance = np.square(residuals).sum(axis=0) / (len(own) - design.shape[1])
    return np.abs(solve[0] @ outcomes), np.sqrt(variance * (solve[0] @ solve[0]))


def _location_and_spread(values: Floats) -> Floats:
    """Each column's normal scores, and their squares scaled to variance 1. NaN ranks last."""
    normal_quantile, each_once = np.vectorize(NormalDist().inv_cdf), np.ones(len(values))
    scores = [normal_quantile(shares_below(column, each_once)) for column in values.T]
    return np.column_stack([*scores, *(np.square(scores) / math.sqrt(2))])
