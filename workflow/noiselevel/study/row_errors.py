"""The error that comes from judging fits on a population's rows, which no replicate averages away.

It has two sources. Fits are judged on a reduction of the rows, so the first few are judged again on
all of them. The rows of a stated population are themselves a quasi-random sample of it, so those
fits are also judged on independent replicas of that sample.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.models import Lines, Models
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.populations.population import Population
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.study.running_means import RunningMeans

Judge = Callable[[Population, Models], Mapping[str, Floats]]
_CLASSIFIERS = 4  # that are checked at most, since a forest takes a second to predict all the rows


class RowErrors(NamedTuple):
    """What is known of the rows' error in one measure. The arrays may have further axes."""

    replicates: Index  # the numbers of the fits that were checked
    reduced: Floats  # their values
    exact: Floats  # their values on all of the rows
    spreads: Floats  # for each, the standard error of those rows, which is 0 for a table

    @classmethod
    def of(cls, name: str, checks: Any) -> "RowErrors":
        """Read one measure from what a `CheckedJudge` has recorded."""
        return cls(checks["replicate"], *np.moveaxis(checks[name], 1, 0))

    @property
    def shifts(self) -> Floats:
        """How far all of the rows move each fit's value, or NaN if it is not finite."""
        with np.errstate(invalid="ignore"):
            return _finite(self.exact - self.reduced)

    @property
    def of_all_rows(self) -> Floats:
        """The standard error of all of the rows, for the median fit, since a few may be wild."""
        return np.median(np.nan_to_num(self.spreads), axis=0)


class CheckedJudge:
    """Judges the replicates from `start` in order, and checks those that come before `stop`.

    Each of `checks` has, for every measure, the three values that `RowErrors` holds for a fit.
    """

    def __init__(self, judge: Judge, population: SizedRowPopulation, start: int, stop: int) -> None:
        self._judge, self._population, self._next, self._stop = judge, population, start, stop
        self.checks: list[dict[str, NDArray[Any]]] = []

    def __call__(self, models: Models) -> Mapping[str, Floats]:
        values = self._judge(self._population, models)
        numbers = self._next + np.arange(len(models.exist))
        self._next += len(numbers)
        stop = self._stop if isinstance(models, Lines) else min(self._stop, _CLASSIFIERS)
        if len(chosen := np.flatnonzero(numbers < stop)):
            reduced = {name: own[chosen] for name, own in values.items()}
            checked = self._check(models.take(chosen), reduced)
            self.checks.append({"replicate": numbers[chosen]} | checked)
        return values

    def _check(self, models: Models, reduced: Mapping[str, Floats]) -> dict[str, Floats]:
        source, exact = self._population.source, reduced
        if source.coarse is not source.rows:
            exact = self._judge(self._population.judged_on(source.rows), models)
        spreads = {name: np.zeros_like(values) for name, values in exact.items()}
        if source.stated:
            replicas = source.stated.replicas
            found = [self._judge(self._population.judged_on(rows), models) for rows in replicas]
            # Quasi-random points gain at least as fast as random ones, so this errs high.
            gain = math.sqrt(len(replicas[0]) / len(source.rows))
            spreads = {name: gain * _spread([own[name] for own in found]) for name in exact}
        return {name: np.stack([reduced[name], exact[name], spreads[name]], 1) for name in exact}


def _spread(by_replica: list[Floats]) -> Floats:
    """The standard deviation between the replicas, of the values that are finite."""
    values = _finite(np.array(by_replica))
    between = RunningMeans(values[0].size)
    between.add(values.reshape(len(values), -1))
    return (between.mcse * np.sqrt(between.count)).reshape(values.shape[1:])


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
