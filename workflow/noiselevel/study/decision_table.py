"""thresholds.csv and decision_curves.csv: how well the successful fits flag those at risk."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.estimators.status import Status
from noiselevel.limits import BLOCK
from noiselevel.metrics.decisions import decide, odds
from noiselevel.metrics.evaluation import DECISION_VALUES, decision_values
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import Predictions
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import COEFFICIENTS, Columns
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.scenario import Row

_MULTIPLES = np.geomspace(0.1, 30, 26)  # of the rarer class's odds; a judgement
_HIGH_RISKS = (0.001, 0.01, 0.1, 0.2, 0.3, 0.4, 0.6, 0.75)  # where a rebalanced model still acts


def curve_thresholds(prevalence: float) -> Floats:
    """About 30 round thresholds of risk: dense around the prevalence, and sparse beyond it.

    If events are the commoner class, they mirror those of the non-events' rate.
    """
    multiples = _MULTIPLES * odds(np.array(min(prevalence, 1 - prevalence)))
    near = [float(f"{risk:.2g}") for risk in multiples / (1 + multiples)]
    risks = np.unique([*near, 0.5, *(risk for risk in _HIGH_RISKS if risk > near[-1])])
    return risks if prevalence <= 0.5 else np.unique(np.round(1 - risks, 15))


class DecisionTable:
    """Averages one estimator's decision measures over its fits at one n, for each threshold.

    A model that flags nobody has no PPV, so that mean is over the others, and `share_flagging`
    says what share of the models those are.
    """

    def __init__(self, population: SizedRowPopulation, thresholds: ArrayLike) -> None:
        self._population, self._thresholds = population, np.asarray(thresholds, float)
        self._means = {name: RunningMeans(len(self._thresholds)) for name in DECISION_VALUES}

    def add(self, fits: Columns) -> None:
        coefficients = fits[COEFFICIENTS][fits["status"] == Status.OK]
        for start in range(0, len(coefficients), BLOCK):
            some = coefficients[start : start + BLOCK]
            for name, values in decision_values(self._population, some, self._thresholds).items():
                self._means[name].add(values)

    def rows(self) -> Iterator[Row]:
        columns = {"threshold": self._thresholds}
        for name, means in self._means.items():
            columns |= {name: means.mean, f"{name}_mcse": means.mcse}
        rows = self._population.source.coarse  # the fits are judged on these too
        truth = decide(Predictions(rows.logit, *rows.outcomes), self._thresholds)
        with np.errstate(invalid="ignore"):  # no fit may be ok
            columns["share_flagging"] = self._means["ppv"].count / self._means["sensitivity"].count
        columns["net_benefit_treat_all"] = truth.net_benefit_treat_all
        columns["net_benefit_at_truth"] = truth.net_benefit
        for place in range(len(self._thresholds)):
            yield {name: float(values[place]) for name, values in columns.items()}
