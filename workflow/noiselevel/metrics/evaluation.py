"""The metrics of many fitted models in a population, where the true risks are known."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.estimators.models import Lines, Models
from noiselevel.metrics.by_quadrature import lookup
from noiselevel.metrics.decisions import decide
from noiselevel.metrics.definitions import BRIER, METRICS
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.losses import LOSSES
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.population import Population, Predictions
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.populations.weighted_rows.rows import Rows

DECISION_VALUES = ("sensitivity", "specificity", "ppv", "net_benefit")


def metric_values(
    population: Population, models: Models, names: Collection[str] = METRICS
) -> dict[str, Floats]:
    """The named metrics of each fitted model, which are NaN if it does not exist.

    A metric's definition serves any population. For one predictor, the built-in metrics are instead
    interpolated between exact integrals, which is far faster and agrees with the definition.
    """
    values = {name: np.full(len(models.exist), np.nan) for name in names}
    looked_up = []
    if isinstance(population, OnePredictor):
        looked_up = [name for name in names if name in lookup.TABULATED]
        values |= lookup.look_up(population.model, *population.reduced(models), looked_up)
    if others := [METRICS[name] for name in names if name not in looked_up]:
        for some, stack in population.predictions(models):
            for metric in others:
                values[metric.name][some] = metric.of_stack(stack)
    return values


def ideal_value(population: Population, name: str) -> float:
    """A metric's value for the true risks, or with one predictor for the true coefficients."""
    if (ideal := METRICS[name].ideal) is not None:
        return ideal
    if isinstance(population, SizedRowPopulation):
        return _at_truth(population.source.rows, name)
    return _at_truth(population, name)


@lru_cache(maxsize=16)
def _at_truth(truth: Rows | Population, name: str) -> float:
    if isinstance(truth, Rows):
        return METRICS[name].compute(Predictions(truth.logit, *truth.outcomes))
    line = Lines(truth.coefficients[None])
    if name == BRIER.name:  # under another link, that line ranks as the truth does but is no risk
        return float(truth.means(line, [_outcome_variance])[0, 0])
    return float(metric_values(truth, line, [name])[name][0])


def _outcome_variance(truth: Floats, predicted: Floats) -> Floats:
    return np.multiply(*probabilities(truth))


def excess_risks(population: Population, models: Models) -> dict[str, Floats]:
    """For each loss, each fitted model's expected loss less that of the true probabilities."""
    means = population.means(models, [loss.excess for loss in LOSSES.values()])
    return {f"excess_{name}": values for name, values in zip(LOSSES, means, strict=True)}


def risk_errors(population: Population, models: Models) -> dict[str, Floats]:
    """Each fitted model's mean absolute difference between predicted and true risk (MAPE)."""
    return {"risk_error": population.means(models, [_risk_error])[0]}


def prediction_measures(population: Population, models: Models) -> dict[str, Floats]:
    """The excess risks and the metrics, and in a population of rows the risk error too."""
    found = excess_risks(population, models)
    if not isinstance(population, OnePredictor):
        return found | metric_values(population, models) | risk_errors(population, models)
    # The Brier score follows from its excess, which spares a second integral for each model.
    brier = ideal_value(population, BRIER.name) + found["excess_squared_error"]
    others = [name for name in METRICS if name != BRIER.name]
    return found | metric_values(population, models, others) | {BRIER.name: brier}


def _risk_error(truth: Floats, predicted: Floats) -> Floats:
    side = np.where(truth > 0, -1.0, 1.0)  # risks near 1 would lose their digits
    return np.abs(probabilities(side * predicted)[0] - probabilities(side * truth)[0])


def decision_values(
    population: Population, models: Models, thresholds: ArrayLike
) -> dict[str, Floats]:
    """Sensitivity, specificity, PPV and net benefit, each as an array (models, thresholds)."""
    shape = len(models.exist), np.size(thresholds)
    values = {name: np.full(shape, np.nan) for name in DECISION_VALUES}
    for some, stack in population.predictions(models):
        decisions = decide(stack, thresholds)
        for name in DECISION_VALUES:
            values[name][some] = getattr(decisions, name)
    return values
