"""The formulas that a simulated size is compared with, which are for maximum likelihood.

The large-sample formulas come from exact integrals. The three criteria of Riley and others (2019)
follow pmsampsize. Like it, they take Cox and Snell's R² from the AUC and the prevalence alone, by
supposing that the logit is normal with one variance in both classes (Riley, Van Calster and
Collins, 2021). They integrate where pmsampsize simulates, so they serve any prevalence.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import softplus
from noiselevel.sizing.population import AssumedPopulation

USUAL_SHRINKAGE = 0.9
_OPTIMISM, _MARGIN, _Z = 0.05, 0.05, 1.96  # pmsampsize's defaults
_NODES = np.linspace(-12, 12, 961)  # the trapezoid rule is exact to rounding on such integrands

_FAINT = 1e-4  # an effect whose gain in likelihood is below this share of the entropy


class RileyCriteria(NamedTuple):
    """The rows that each criterion asks for. One that does not apply is None."""

    shrinkage: int | None  # for an expected uniform shrinkage factor of at least the target
    optimism: int | None  # for at most 0.05 of optimism in Nagelkerke's R²
    overall_risk: int  # for a 95% interval of the prevalence within ±0.05
    r_squared: float  # Cox and Snell's

    @property
    def n(self) -> int | None:
        """The rows that meet all three."""
        if self.shrinkage is None or self.optimism is None:
            return None
        return max(self.shrinkage, self.optimism, self.overall_risk)

    @property
    def labelled(self) -> dict[str, float]:
        """The sizes by their names in a summary, with 0 for one that does not apply."""
        return {
            "Riley's criteria, as in pmsampsize": self.n or 0,
            "Riley's first: shrinkage": self.shrinkage or 0,
            "Riley's second: optimism in R²": self.optimism or 0,
            "Riley's third: overall risk": self.overall_risk,
        }


def riley_criteria(
    prevalence: float, auc: float, terms: int, shrinkage: float = USUAL_SHRINKAGE
) -> RileyCriteria:
    return criteria_for(prevalence, r_squared_for(prevalence, auc), terms, shrinkage)


def criteria_for(
    prevalence: float, r_squared: float, terms: int, shrinkage: float
) -> RileyCriteria:
    most = -math.expm1(-2 * entropy(prevalence))  # the R² of a perfect model

    def rows(factor: float) -> int | None:
        size = _rows_at_r_squared(r_squared, terms, factor)
        return math.ceil(size) if size else None

    overall_risk = math.ceil((_Z / _MARGIN) ** 2 * prevalence * (1 - prevalence))
    optimism = rows(r_squared / (r_squared + _OPTIMISM * most))
    return RileyCriteria(rows(shrinkage), optimism, overall_risk, r_squared)


def _rows_at_r_squared(r_squared: float, terms: int, shrinkage: float) -> float:
    """The n at which the expected uniform shrinkage factor is `shrinkage`: Riley's first formula.

    It is 0 unless the Cox-Snell `r_squared` lies strictly between 0 and `shrinkage`.
    """
    if not 0 < r_squared < shrinkage:
        return 0.0
    return terms / ((shrinkage - 1) * math.log1p(-r_squared / shrinkage))


def r_squared_for(prevalence: float, auc: float) -> float:
    rate = min(prevalence, 1 - prevalence)
    distance = math.sqrt(2) * NormalDist().inv_cdf(min(auc, math.nextafter(1, 0)))
    if distance**2 < 1e-8:  # the integral would lose its digits, but its first term is exact
        return rate * (1 - rate) * distance**2
    log_odds, weight = math.log(rate / (1 - rate)), np.exp(-(_NODES**2) / 2)
    of_events = softplus(-(log_odds + distance * (_NODES + distance / 2)))
    of_others = softplus(log_odds + distance * (_NODES - distance / 2))
    loss = np.average(rate * of_events + (1 - rate) * of_others, weights=weight)
    return -math.expm1(-2 * (entropy(rate) - loss))


def entropy(rate: float) -> float:
    return -rate * math.log(rate) - (1 - rate) * math.log1p(-rate)


def rows_for_se(population: AssumedPopulation, se: float) -> float:
    precision = population.information().slope * se * se
    return 1 / precision if precision else math.inf


def rows_for_slope_spread(population: AssumedPopulation, spread: float) -> float:
    """The n at which the calibration slope has the standard deviation `spread`.

    To first order, the calibration slope is the inverse of a fitted factor on all effects.
    """
    precision = population.information().signal * spread * spread
    return 1 / precision if precision else math.inf


def rows_for_shrinkage(population: AssumedPopulation, shrinkage: float) -> float:
    """The n for this expected shrinkage, by the first criterion of Riley and others (2019).

    It uses the population's exact Cox-Snell R², and is 0 where the formula does not apply.
    """
    base = entropy(population.rarer_share)
    gain = base - population.cross_entropy
    if gain < _FAINT * base:  # the difference has lost its digits, but its first term is exact
        gain = population.information().signal / 2
    return _rows_at_r_squared(-math.expm1(-2 * gain), population.predictors, shrinkage)
