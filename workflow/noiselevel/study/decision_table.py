"""thresholds.csv and decision_curves.csv: how well the fitted models flag those at risk."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.metrics.decisions import Decisions, decide, default_thresholds, odds
from noiselevel.metrics.evaluation import DECISION_VALUES
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import Predictions
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.simulation.replicates import Columns
from noiselevel.study.row_errors import RowErrors
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.scenario import Row

_MULTIPLES = np.geomspace(0.1, 30, 26)  # of the rarer class's odds; a judgement
_HIGH_RISKS = (0.001, 0.01, 0.1, 0.2, 0.3, 0.4, 0.6, 0.75)  # where a rebalanced model still acts
_FLAGGING = "share_flagging"


def curve_thresholds(prevalence: float) -> Floats:
    """About 30 round thresholds of risk: dense around the prevalence, and sparse beyond it.

    If events are the commoner class, they mirror those of the non-events' rate.
    """
    multiples = _MULTIPLES * odds(np.array(min(prevalence, 1 - prevalence)))
    near = [float(f"{risk:.2g}") for risk in multiples / (1 + multiples)]
    risks = np.unique([*near, 0.5, *(risk for risk in _HIGH_RISKS if risk > near[-1])])
    return risks if prevalence <= 0.5 else np.unique(np.round(1 - risks, 15))


def table_thresholds(prevalence: float, given: list[float] | None) -> dict[str, Floats]:
    """The thresholds of each table, by its file. A fit is judged at them all at once, in order."""
    chosen = np.array(given) if given else default_thresholds(prevalence)
    return {"thresholds.csv": chosen, "decision_curves.csv": curve_thresholds(prevalence)}


def decision_tables(
    rows: Rows, by_file: dict[str, Floats], checks: NDArray[Any]
) -> dict[str, "DecisionTable"]:
    tables, start = {}, 0
    for file, thresholds in by_file.items():
        place = slice(start, start := start + len(thresholds))
        tables[file] = DecisionTable(rows, thresholds, place, checks)
    return tables


class DecisionTable:
    """Averages one estimator's decision measures over its models at one n, for each threshold.

    A model that flags nobody has no PPV, so that mean is over the others, and `share_flagging`
    says what share of the models those are.

    A decision can turn on a few rows that the reduction misses. So the first models are judged on
    all of the rows, and the others' mean is corrected by the difference that this makes. That is
    double sampling with a difference estimator (Cochran 1977, chapter 12).
    """

    def __init__(self, rows: Rows, thresholds: Floats, place: slice, checks: NDArray[Any]) -> None:
        self._rows, self._thresholds, self._place = rows, thresholds, place
        self._checks = {
            name: RowErrors.of(name, {"replicate": checks["replicate"], name: values})
            for name, values in self._measures(checks).items()
        }
        self._checks[_FLAGGING].spreads[:] = 0
        self._means = {name: RunningMeans(len(thresholds)) for name in self._checks}
        for name, check in self._checks.items():
            self._means[name].add(check.exact)

    def _measures(self, fits: Any) -> dict[str, Floats]:
        values = {name: fits[name][..., self._place].astype(float) for name in DECISION_VALUES}
        flagging = np.where(np.isnan(values["sensitivity"]), np.nan, ~np.isnan(values["ppv"]))
        return values | {_FLAGGING: flagging}

    def add(self, fits: Columns) -> None:
        unchecked = ~np.isin(fits["replicate"], self._checks[_FLAGGING].replicates)
        for name, values in self._measures(fits).items():
            self._means[name].add(values[unchecked])

    def _corrected(self, name: str) -> tuple[Floats, Floats]:
        """A measure's mean as it would be on all of the rows, and its whole standard error."""
        means, shifts = self._means[name], RunningMeans(len(self._thresholds))
        check = self._checks[name]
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
        truth = _at_truth(self._rows, tuple(self._thresholds))
        columns["net_benefit_treat_all"] = truth.net_benefit_treat_all
        columns["net_benefit_at_truth"] = truth.net_benefit
        for place in range(len(self._thresholds)):
            yield {name: float(values[place]) for name, values in columns.items()}


@lru_cache(maxsize=2)
def _at_truth(rows: Rows, thresholds: tuple[float, ...]) -> Decisions:
    return decide(Predictions(rows.logit, *rows.outcomes), thresholds)
