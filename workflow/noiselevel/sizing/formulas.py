"""Large-sample formulas for the size that maximum likelihood needs, from exact integrals."""

import math

from noiselevel.sizing import riley
from noiselevel.sizing.population import AssumedPopulation

_FAINT = 1e-4  # an effect whose gain in likelihood is below this share of the entropy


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
    entropy = riley.entropy(population.rarer_share)
    gain = entropy - population.cross_entropy
    if gain < _FAINT * entropy:  # the difference has lost its digits, but its first term is exact
        gain = population.information().signal / 2
    return riley.rows_for_shrinkage(-math.expm1(-2 * gain), population.predictors, shrinkage)
