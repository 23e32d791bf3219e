"""The population's logistic regression of Y on X + noise·V, which gives the calibration slope.

V is a standard normal that stands for the fitted combination of the null predictors.
"""

import math

import numpy as np

from noiselevel.numerics.arrays import Floats, softplus
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.intercept import matching_intercepts
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import log_chances
from noiselevel.populations.one_predictor.product_rule import product_rules

# These constants are judgements. The tests check the slopes against a plain grid.
_LOG_PRECISION = -30.0  # tails with this log share of the rarer class are left out
_USUAL_SIZE = 3.0  # even for a step as the truth, the best line's null_norm is seldom more
_SAME_NODES = 0.03  # a line that moves by less than this share is still served by its nodes
_MOST_REBUILDS = 12  # two or three are usual


def best_slopes(model: Model, noise: Floats, slope_on_x: float, log_odds: float) -> Floats:
    """Cross-entropy's best slope on each score X + noise·V; NaN where it is not found.

    `slope_on_x` is the answer without noise, and `log_odds` is that of the true rate.
    """
    # The start is regression dilution, as if X were normal.
    slope = slope_on_x / (1 + np.square(noise / model.distribution.spread))
    slope /= np.hypot(1, slope * noise / _USUAL_SIZE)
    intercept = matching_intercepts(model.distribution, slope, np.abs(slope) * noise, log_odds)
    starts = np.column_stack([np.nan_to_num(intercept, nan=log_odds), slope])
    return np.array([_search(model, *pair, log_odds) for pair in zip(noise, starts, strict=True)])


def _search(model: Model, noise: float, line: Floats, log_odds: float) -> float:
    """The population's logistic slope on X + noise·V, found from the start `line`, or NaN.

    The quadrature nodes depend on the line, so they are rebuilt until it stops moving.
    """
    sign = 1 if log_odds <= 0 else -1  # the solver wants positives to be rarer
    log_rate = -float(softplus(np.array(abs(log_odds))))
    for _ in range(_MOST_REBUILDS):
        points = _population(model, noise, line, log_rate, sign)
        start = np.array([line[0] + line[1] * model.centre, line[1]])
        found = descend(total_loss(CROSS_ENTROPY), points, sign * start[None])
        if not found.converged[0]:
            break
        at_centre, slope = sign * found.beta[0]
        moved = np.abs([at_centre, slope] - start)
        if (moved <= _SAME_NODES * np.array([1 + abs(at_centre), abs(slope)])).all():
            return float(slope)
        line = np.array([at_centre - slope * model.centre, slope])
    return math.nan


def _population(model: Model, noise: float, line: Floats, log_rate: float, sign: int) -> Points:
    """Quadrature nodes for the score X + noise·V, as weighted points to fit a line to.

    The score is measured from the model's centre, and the rarer class's weights sum to 1. A `sign`
    of -1 exchanges the classes.
    """
    size = np.abs(line[1:]) * noise
    log_mass = log_rate + _LOG_PRECISION
    (rule,) = product_rules(model.distribution, line[None], size, model.truth_cuts, log_mass)
    score = (rule.x - model.centre) + math.copysign(noise, line[1]) * rule.v
    log_classes = log_chances(sign * model.true_log_odds(rule.x)) - log_rate
    negatives, positives = np.exp(log_classes + rule.log_x_weight + rule.log_v_weight)
    kept = negatives + positives > 0
    return Points.on_line(score[kept][None], positives[kept][None], negatives[kept][None])
