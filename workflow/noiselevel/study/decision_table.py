"""thresholds.csv and decision_curves.csv: how well the fitted models flag those at risk."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.estimators.models import Lines, Models
from noiselevel.limits import BLOCK
from noiselevel.metrics.decisions import decide, odds
from noiselevel.metrics.evaluation import DECISION_VALUES, decision_values
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import Population, Predictions
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import LINES, Columns
from noiselevel.study.row_errors import RowErrors, row_errors
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.scenario import Row

_MULTIPLES = np.geomspace(0.1, 30, 26)  # of the rarer class's odds; a judgement
_HIGH_RISKS = (0.001, 0.01, 0.1, 0.2, 0.3, 0.4, 0.6, 0.75)  # where a rebalanced model still acts
# Fits that are judged on all of the rows. For a stated population they take a fifth of a second.
_CHECKED = 64
_FLAGGING = "share_flagging"


def curve_thresholds(prevalence: float) -> Floats:
    """About 30 round thresholds of risk: dense around the prevalence, and sparse beyond it.

    If events are the commoner class, they mirror those of the non-events' rate.
    """
    multiples = _MULTIPLES * odds(np.array(min(prevalence, 1 - prevalence)))
    near = [float(f"{risk:.2g}") for risk in multiples / (1 + multiples)]
    risks = np.unique([*near, 0.5, *(risk for risk in _HIGH_RISKS if risk > near[-1])])
    return risks if prevalence <= 0.5 else np.unique(np.round(1 - risks, 15))


class DecisionTable:
    """Averages one estimator's decision measures over its models at one n, for each threshold.

    A model that flags nobody has no PPV, so that mean is over the others, and `share_flagging`
    says what share of the models those are.

    A decision can turn on a few rows that the reduction misses. So the first models are judged on
    all of the rows, and the others' mean is corrected by the difference that this makes. That is
    double sampling with a difference estimator (Cochran 1977, chapter 12).
    """

    def __init__(self, population: SizedRowPopulation, thresholds: ArrayLike) -> None:
        self._population, self._thresholds = population, np.asarray(thresholds, float)
        names = (*DECISION_VALUES, _FLAGGING)
        self._means = {name: RunningMeans(len(self._thresholds)) for name in names}
        self._checks: dict[str, RowErrors] = {}

    def _judge(self, population: Population, models: Models) -> dict[str, Floats]:
        values = decision_values(population, models, self._thresholds)
        return values | {_FLAGGING: 1.0 - np.isnan(values["ppv"])}

    def add(self, fits: Columns) -> None:
        lines = fits[LINES][Lines(fits[LINES]).exist]
        if len(lines) and not self._checks:
            checked, lines = np.split(lines, [_CHECKED])
            self._checks = row_errors(self._judge, self._population, checked)
            for name, check in self._checks.items():
                self._means[name].add(check.exact)
        for start in range(0, len(lines), BLOCK):
            some = Lines(lines[start : start + BLOCK])
            for name, values in self._judge(self._population, some).items():
                self._means[name].add(values)

    def _corrected(self, name: str) -> tuple[Floats, Floats]:
        """A measure's mean as it would be on all of the rows, and its whole standard error."""
        means, shifts = self._means[name], RunningMeans(len(self._thresholds))
        if not (check := self._checks.get(name)):
            return means.mean, means.mcse
        shifts.add(check.shifts)
        unchecked = 1 - np.isfinite(check.exact).sum(axis=0) / np.maximum(means.count, 1)
        mean = means.mean + unchecked * np.nan_to_num(shifts.mean)
        variance = means.mcse**2 + unchecked * np.nan_to_num(shifts.mcse) ** 2
        is_share = name != "net_benefit"
        return mean.clip(0, 1) if is_share else mean, np.sqrt(variance + check.of_all_rows**2)

    def rows(self) -> Iterator[Row]:
        columns = {"threshold": self._thresholds}
        for name in DECISION_VALUES:
            columns[name], columns[f"{name}_mcse"] = self._corrected(name)
        columns[_FLAGGING] = self._corrected(_FLAGGING)[0]
        rows = self._population.source.rows
        truth = decide(Predictions(rows.logit, *rows.outcomes), self._thresholds)
        columns["net_benefit_treat_all"] = truth.net_benefit_treat_all
        columns["net_benefit_at_truth"] = truth.net_benefit
        for place in range(len(self._thresholds)):
            yield {name: float(values[place]) for name, values in columns.items()}
