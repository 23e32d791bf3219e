"""What samples of one size give, as the rows of two tables: `performance` and `model`."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.status import Status
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import ideal_value
from noiselevel.metrics.intervals import quantiles
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.simulation.replicates import HAS_MODEL, Columns
from noiselevel.sizing.aims import Aim, share
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.safeguards import Coverage, Level, Safeguard, safeguards_for
from noiselevel.sizing.simulation import Simulation

RISK_ERROR = "risk_error"


class Performance(NamedTuple):
    """A chance or a median, with its 95% Monte Carlo interval."""

    quantity: str
    value: float
    low: float
    high: float
    samples: int
    target: float = math.nan  # of an aim or a safeguard
    met: bool | None = None  # in these samples. An aim is met only if its safeguard is


class Spread(NamedTuple):
    """How a property of the fitted model varies among the samples that give it."""

    quantity: str
    ideal: float
    median: float
    low: float  # the middle 90%
    high: float


def performance(
    simulation: Simulation, aims: Sequence[Aim], n: int, fits: Columns
) -> Iterator[Performance]:
    """A row for each aim and safeguard, and for each way in which a fit can fail."""
    samples, status = len(fits["status"]), fits["status"]
    for aim in (aim for aim in aims if not isinstance(aim, Safeguard)):
        met = _is_met(aim, fits) if aim.is_asked else None
        yield Performance(aim.name, *aim.estimate(fits), samples, aim.target, met)
    by_likelihood = status
    if simulation.estimator != MAXIMUM_LIKELIHOOD:
        by_likelihood = simulation.fit(n, samples, "answer", (), MAXIMUM_LIKELIHOOD)["status"]
    # The rows that an estimator keeps can be separated when the whole sample is not.
    yield _chance("separation", (by_likelihood == Status.SEPARATED) | (status == Status.SEPARATED))
    yield _chance("one_class", by_likelihood == Status.ONE_CLASS)
    yield _chance("no_estimate", np.isnan(fits["theta_hat"]))
    yield _chance("no_model", ~fits[HAS_MODEL])
    guards = {guard.name: guard for guard in safeguards_for(aims)}
    if (given := np.isfinite(fits["se_theta"])).any():
        covers = _chance(Coverage.name, fits[Coverage.column][given] == 1)
        if guard := guards.get(Coverage.name):
            covers = covers._replace(target=guard.target, met=guard.holds(fits))
        yield covers
    for guard in guards.values():
        if isinstance(guard, Level) and guard.column in fits:
            rejects = _chance("type_1_error", guard.rejects(fits))
            yield rejects._replace(target=2 * guard.alpha, met=guard.holds(fits))
        elif not isinstance(guard, Level | Coverage):
            estimate = guard.estimate(fits)
            yield Performance(guard.name, *estimate, samples, guard.target, guard.holds(fits))


def _is_met(aim: Aim, fits: Columns) -> bool:
    low, high = aim.bounds
    is_safe = all(guard.holds(fits) for guard in safeguards_for([aim]))
    return low <= aim.estimate(fits).value <= high and is_safe


def _chance(quantity: str, holds: Mask) -> Performance:
    return Performance(quantity, *share(holds), len(holds))


def fitted_model(population: AssumedPopulation, fits: Columns) -> Iterator[Spread]:
    """Yield the median and middle 90% of the fits' effect, standard error and each metric.

    The tested term's effect is left as a logarithm, since its odds ratio can overflow.
    """
    shown = [("log_odds_ratio", "theta_hat", population.theta), ("se", "se_theta", math.nan)]
    shown += [(name, name, ideal_value(population.at_any_size, name)) for name in METRICS]
    if RISK_ERROR in fits:
        shown.append((RISK_ERROR, RISK_ERROR, math.nan))
    for quantity, column, ideal in shown:
        if len(values := fits[column][~np.isnan(fits[column])]):
            yield Spread(quantity, ideal, *median_and_middle(values))


def median_and_middle(values: Floats) -> list[float]:
    """The median, and the ends of the middle 90%."""
    return quantiles(values, [0.5, 0.05, 0.95])
