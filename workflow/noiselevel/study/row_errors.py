"""The error that comes from judging fits on a population's rows, which no replicate averages away.

It has two sources. Fits are judged on a reduction of the rows, so the first few are judged again on
all of them. The rows of a stated population are themselves a quasi-random sample of it, so those
fits are also judged on independent replicas of that sample.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.models import Lines, Models
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import Population
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.study.running_means import RunningMeans

Judge = Callable[[Population, Models], Mapping[str, Floats]]


class RowErrors(NamedTuple):
    """What is known of the rows' error in one measure. The arrays may have further axes."""

    reduced: Floats  # (fits,): the values of the fits that were checked
    exact: Floats  # their values on all of the rows
    of_all_rows: Floats  # the standard error of those rows, which is 0 for a table

    @property
    def shifts(self) -> Floats:
        """How far all of the rows move each fit's value, or NaN if it is not finite."""
        with np.errstate(invalid="ignore"):
            return _finite(self.exact - self.reduced)


@np.errstate(over="ignore", invalid="ignore")  # a user's function may return any number
def row_errors(judge: Judge, population: SizedRowPopulation, lines: Floats) -> dict[str, RowErrors]:
    """Judge some fitted lines on each set of the population's rows."""
    source, models = population.source, Lines(lines)
    reduced = exact = judge(population, models)
    if source.coarse is not source.rows:
        exact = judge(population.judged_on(source.rows), models)
    errors = {name: np.zeros(values.shape[1:]) for name, values in exact.items()}
    if source.stated and len(lines):
        replicas = source.stated.replicas
        found = [judge(population.judged_on(rows), models) for rows in replicas]
        # Quasi-random points gain at least as fast as random ones, so this errs on the high side.
        gain = math.sqrt(len(replicas[0]) / len(source.rows))
        errors = {name: gain * _typical_spread([own[name] for own in found]) for name in errors}
    return {name: RowErrors(reduced[name], exact[name], errors[name]) for name in errors}


def _typical_spread(by_replica: list[Floats]) -> Floats:
    """The standard deviation between the replicas, for the median fit, since a few may be wild."""
    values = _finite(np.array(by_replica))
    between = RunningMeans(values[0].size)
    between.add(values.reshape(len(values), -1))
    spread = np.nan_to_num(between.mcse * np.sqrt(between.count))
    return np.median(spread.reshape(values.shape[1:]), axis=0)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
