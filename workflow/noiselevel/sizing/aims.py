"""The aims that a sample size can be chosen for: power, a standard error, or calibration.

Each aim is restated as one or two *conditions* that must hold in a given share of samples, so that
one search serves them all. For example, the median standard error is at most s exactly when half of
the samples have one of at most s. A sample that gives no value has NaN, which fails every
condition. A separated sample has a calibration slope, and may have an estimate of the tested term.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from noiselevel.estimators.models import Lines
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import metric_values
from noiselevel.metrics.intervals import (
    Estimate,
    median_interval,
    median_with_worst,
    wilson_interval,
)
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.simulation.replicates import Columns, z_statistic
from noiselevel.sizing import formulas
from noiselevel.sizing.formulas import USUAL_SHRINKAGE, RileyCriteria, riley_criteria
from noiselevel.sizing.population import AssumedPopulation

SLOPE_BAND = 0.15  # assurance is the chance of a slope this near to 1, as in samplesizedev
USUAL_LEVEL = 0.05
# Pooling may falsely separate up to the first share of samples, or the second share of those that
# may fail. They are those with the fewest events, so this costs about half a point of power.
_MOST_FALSE_SEPARATION, _FALSE_SEPARATION_A_FAILURE = 0.08, 0.4


@dataclass(frozen=True)
class Aim(ABC):
    target: float  # NaN for what is only described
    term: str = field(default="X", kw_only=True)  # the name of the tested one
    test: str = field(default="Wald", kw_only=True)

    name: ClassVar[str]  # of its argument
    label: ClassVar[str]  # of what it measures
    formula_label: ClassVar[str]
    column: ClassVar[str]  # of the fits, without which it cannot be judged
    is_chance: ClassVar[bool]  # or else a median

    @property
    def is_asked(self) -> bool:
        return not math.isnan(self.target)

    @property
    def chance(self) -> float:
        """The share of samples in which each of its conditions must hold."""
        return self.target if self.is_chance else 0.5

    @property
    def bounds(self) -> tuple[float, float]:
        """The range of values that meet the aim."""
        return (self.target, 1) if self.is_chance else (0, self.target)

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def conditions(self, fits: Columns) -> Sequence[Mask | Floats]:
        """For each condition, the samples in which it holds."""

    def formula(self, population: AssumedPopulation) -> float:
        """The n that a large-sample formula gives for maximum likelihood; 0 if there is none."""
        return 0

    def estimate(self, fits: Columns) -> Estimate:
        return share(self.conditions(fits)[0] == 1)


@dataclass(frozen=True)
class Power(Aim):
    alpha: float
    name, label, column, is_chance = "power", "power", "se_theta", True
    formula_label = "large-sample formula for power"

    def __str__(self) -> str:
        test = f"a two-sided {self.test} test of {self.term} at level {self.alpha:g}"
        return f"{100 * self.target:g}% power in {test}"

    def conditions(self, fits: Columns) -> list[Mask]:
        return [z_statistic(fits) > self.critical]

    def formula(self, population: AssumedPopulation) -> float:
        distance = self.critical + NormalDist().inv_cdf(self.target)
        return formulas.rows_for_se(population, abs(population.theta) / distance)

    @property
    def critical(self) -> float:
        return -NormalDist().inv_cdf(self.alpha / 2)


class StandardError(Aim):
    name, label, column, is_chance = "se", "median standard error", "se_theta", False
    formula_label = "large-sample formula for the standard error"

    def __str__(self) -> str:
        return (
            f"a median standard error of at most {self.target:g} for {self.term}'s log odds ratio"
        )

    def conditions(self, fits: Columns) -> list[Mask]:
        return [fits["se_theta"] <= self.target]

    def formula(self, population: AssumedPopulation) -> float:
        return formulas.rows_for_se(population, self.target)

    def estimate(self, fits: Columns) -> Estimate:
        return median_interval(np.nan_to_num(fits["se_theta"], nan=math.inf, posinf=math.inf))


class CalibrationSlope(Aim):
    name, label = "calibration_slope", "median calibration slope"
    column, is_chance = "calibration_slope", False
    formula_label = "large-sample formula for the slope"

    @property
    def bounds(self) -> tuple[float, float]:
        return 1 - abs(1 - self.target), 1 + abs(1 - self.target)

    def __str__(self) -> str:
        return f"a median calibration slope within {abs(1 - self.target):g} of 1"

    def conditions(self, fits: Columns) -> list[Mask]:
        low, high = self.bounds
        return [fits["calibration_slope"] >= low, fits["calibration_slope"] <= high]

    def formula(self, population: AssumedPopulation) -> float:
        return formulas.rows_for_shrinkage(population, self.bounds[0])

    def estimate(self, fits: Columns) -> Estimate:
        return median_with_worst(fits["calibration_slope"], ideal=1)


class Assurance(Aim):
    name, label = "assurance", f"chance of a slope from {1 - SLOPE_BAND} to {1 + SLOPE_BAND}"
    column, is_chance = "calibration_slope", True
    formula_label = "large-sample formula for assurance"

    def __str__(self) -> str:
        band = f"from {1 - SLOPE_BAND} to {1 + SLOPE_BAND}"
        return f"a calibration slope {band} in {100 * self.target:g}% of samples"

    def conditions(self, fits: Columns) -> list[Mask]:
        return [np.abs(fits["calibration_slope"] - 1) <= SLOPE_BAND]

    def formula(self, population: AssumedPopulation) -> float:
        distance = NormalDist().inv_cdf((1 + self.target) / 2)
        return formulas.rows_for_slope_spread(population, SLOPE_BAND / distance)


def metrics_for(aims: Sequence[Aim]) -> list[str]:
    """The metrics that these aims need."""
    return [name for name in METRICS if any(aim.column == name for aim in aims)]


def riley_for(population: AssumedPopulation, aims: Sequence[Aim]) -> RileyCriteria:
    """The sample sizes that Riley's criteria ask for in this population.

    Their shrinkage is the lowest calibration slope that the aims allow, or else the usual 0.9.
    Their AUC is the best logistic model's, which may fall short of that of a table's true risks.
    """
    slopes = (aim.bounds[0] for aim in aims if isinstance(aim, CalibrationSlope) and aim.is_asked)
    shrinkage = next(slopes, USUAL_SHRINKAGE)
    truth = population.at_any_size
    auc = float(metric_values(truth, Lines(truth.coefficients[None]), ["auc"])["auc"][0])
    return riley_criteria(population.prevalence, auc, population.predictors, shrinkage)


def tolerable_separation(aims: Sequence[Aim]) -> float:
    """The share of samples that pooling may falsely separate without moving the answer.

    It is 0 for calibration, whose curves are so flat that a few samples would move the answer.
    """
    if not aims or metrics_for(aims):
        return 0
    may_fail = min(1 - aim.chance for aim in aims)
    return min(_MOST_FALSE_SEPARATION, _FALSE_SEPARATION_A_FAILURE * may_fail)


def share(holds: Mask) -> Estimate:
    """The share of samples in which something holds, with Wilson's interval."""
    value = float(holds.mean())
    return Estimate(value, *map(float, wilson_interval(value, len(holds))))
