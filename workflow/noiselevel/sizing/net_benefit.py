"""The net benefit of acting where a fitted model's risk reaches a threshold."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.models import Lines
from noiselevel.metrics.decisions import least_logits
from noiselevel.metrics.evaluation import decision_values
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.populations.one_predictor.nodes import crossings
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.one_predictor.product_rule import X_ORDER
from noiselevel.populations.population import Population
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.sizing.description import median_and_middle
from noiselevel.sizing.population import AssumedPopulation

_ACROSS_THE_STEP = np.array([-5.0, -2, 0, 2, 5])  # standard deviations of the null predictors' part
_LOG_PRECISION = -18.0  # tails that hold less than this, against the rarer class, are left out
_MOST_LOGITS, _FEWEST_MODELS = 2**25, 100  # the first takes about half a second


class NetBenefit(NamedTuple):
    """The net benefit at one threshold: of the truth, of the fitted models, and of treating all.

    The unit is true positives for each case. Acting on no case has a net benefit of 0.
    """

    threshold: float
    ideal: float  # with the true coefficients
    median: float
    low: float  # the middle 90%
    high: float
    treat_all: float


def net_benefits(
    assumed: AssumedPopulation, fitted: Floats, thresholds: Sequence[float]
) -> Iterator[NetBenefit]:
    """Yield the net benefit at each threshold, summarised over the fitted models.

    `fitted` has a line for each sample, which is NaN if the sample gave no model.
    """
    if not thresholds:
        return
    population = assumed.at_any_size
    lines = np.vstack([population.coefficients, fitted[Lines(fitted).exist]])
    by_threshold = _of_lines(population, lines, np.array(thresholds)).T
    by_threshold[np.abs(by_threshold) < 1e-12 * assumed.rarer_share] = 0  # only rounding error
    for threshold, values in zip(thresholds, by_threshold, strict=True):
        spread = median_and_middle(values[1:]) if len(lines) > 1 else [math.nan] * 3
        treat_all = (assumed.prevalence - threshold) / (1 - threshold)
        yield NetBenefit._make([threshold, float(values[0]), *spread, treat_all])


def _of_lines(population: Population, lines: Floats, thresholds: Floats) -> Floats:
    if isinstance(population, OnePredictor):
        return np.column_stack([_by_quadrature(population, lines, t) for t in thresholds])
    assert isinstance(population, SizedRowPopulation)
    # A decision can turn on a few rows that the reduction misses, so fewer models meet them all.
    rows = population.source.rows
    some = Lines(lines[: max(_MOST_LOGITS // len(rows), _FEWEST_MODELS)])
    return decision_values(population.judged_on(rows), some, thresholds)["net_benefit"]


def _by_quadrature(population: OnePredictor, lines: Floats, threshold: Floats) -> Floats:
    """Each line's net benefit at one threshold, by integrating over X.

    The decision is a step in X, which the usual nodes would miss by a few percent, so panels end at
    the step. The null predictors blur it into a normal distribution function.
    """
    from scipy.special import ndtr  # slow to import, and only needed with thresholds

    model, (on_x, blur) = population.model, population.reduced(Lines(lines))
    offset, slope = on_x[:, 0] - least_logits(threshold), on_x[:, 1]
    blur = np.maximum(blur, 1e-14)
    at_step = crossings(slope / blur, offset / blur, _ACROSS_THE_STEP)
    cuts = np.hstack([np.tile(model.truth_cuts, (len(lines), 1)), at_step])
    x, log_weight = model.distribution.nodes(cuts, _LOG_PRECISION - abs(model.log_odds), X_ORDER)
    flagged = ndtr((offset[:, None] + slope[:, None] * x) / blur[:, None])
    p, not_p = probabilities(model.true_log_odds(x))
    return np.vecdot(np.exp(log_weight) * flagged, p - not_p * threshold / (1 - threshold))
