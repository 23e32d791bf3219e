"""A logistic line's risk (expected loss), the line of least risk, and its sampling variance.

Under a wrong link or an improper loss, the best line is the pseudo-true value to which a fit
converges (White 1982). It is found by Newton's method, with quadrature nodes as weighted points.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, distinct, log_sum
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.newton import TIE, descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.links import LOGIT
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import Line, Nodes

_LEAST_LOG_RATE = -600  # the two classes' weights must fit in a double together
_LOG_NEGLIGIBLE = -60  # a node's log share of an integral, far below rounding error
_RESTARTS = np.array([1, 0.4, 2.5])  # factors on the slope, for a non-convex loss; a judgement


class Search(NamedTuple):
    status: str  # ok, underflow or not_converged
    line: Line | None = None


def log_expected_loss(nodes: Nodes, loss: Loss, line: Line | None) -> Floats:
    """ln E[loss | x] of a logistic line, or with no line, of predicting p itself."""
    log_not_p, log_p = nodes.log_chances
    logit = log_p - log_not_p if line is None else nodes.at(line)
    return np.logaddexp(log_not_p + loss.log_value(logit), log_p + loss.log_value(-logit))


def log_risk(model: Model, loss: Loss, line: Line | None = None) -> float:
    """ln E[loss] of a logistic line, or with no line, of the truth."""
    nodes = model.nodes(lambda at: [log_expected_loss(at, loss, line)], [line] if line else [])
    return nodes.log_mean(log_expected_loss(nodes, loss, line))


def best_line(model: Model, loss: Loss) -> Line | None:
    """The line of least risk. Under the logit link and a proper loss, that is the true line."""
    if model.link is LOGIT and loss.proper:
        return model.truth
    return search_best_line(model, loss).line


@lru_cache
def search_best_line(model: Model, loss: Loss) -> Search:
    """Minimise the risk numerically, from the nodes' weights and without using θ or λ.

    Cross-entropy is convex, and starts from a flat line. Other losses start from its minimum.
    """
    line = None
    if loss is not CROSS_ENTROPY:
        status, line = search_best_line(model, CROSS_ENTROPY)
        if line is None:
            return Search(status)
    # The nodes depend on the line, so they are rebuilt until the line stops moving.
    for attempt in range(6):
        try:
            found = _descend_on_nodes(model, loss, line, restart=attempt == 0)
        except QuadratureError:
            break
        if found.line is None:
            return found
        if line and math.isclose(found.line.slope, line.slope, rel_tol=1e-8, abs_tol=1e-12):
            return found
        line = found.line
    return Search(Status.NOT_CONVERGED)


def _descend_on_nodes(model: Model, loss: Loss, start: Line | None, restart: bool) -> Search:
    def integrands(nodes: Nodes) -> list[Floats]:
        log_not_p, log_p = nodes.log_chances
        at_truth = [log_not_p, log_p, log_not_p + log_p]
        return at_truth + (_log_scores(loss, start, nodes) if start else [])

    nodes = model.nodes(integrands, [start] if start else [])
    log_negatives, log_positives = map(nodes.log_mean, nodes.log_chances)
    log_rate = min(log_negatives, log_positives)
    if log_rate < _LEAST_LOG_RATE:
        return Search(Status.UNDERFLOW)
    log_terms = nodes.log_weight + np.array(integrands(nodes))
    kept = (log_terms - log_terms.max(axis=1, keepdims=True)).max(axis=0) > _LOG_NEGLIGIBLE
    kept |= len(kept) <= len(model.distribution.atoms)  # without a rare atom θ may be undefined
    kept |= np.abs(nodes.offset) < 2 * model.distribution.rule.step  # or a rare neighbour
    weights = np.exp((nodes.log_weight + nodes.log_chances)[:, kept] + (nodes.log_scale - log_rate))
    sign = 1 if log_positives <= log_negatives else -1  # the solver wants positives to be rarer
    negatives, positives = weights[::sign]
    mixed = distinct(nodes.offset[kept][weights.min(axis=0) > 0])
    if len(mixed) < 2:  # to a double, the classes look separated
        return Search(Status.UNDERFLOW)

    if start is None:
        starts = np.array([[log_rate - 1, 0.0]])
    else:
        slopes = start.slope * (_RESTARTS if restart else _RESTARTS[:1])
        at_centre = np.full_like(slopes, start.kappa + start.slope * nodes.centre)
        starts = sign * np.column_stack([at_centre, slopes])
    points = Points.on_line(
        *(np.tile(part, (len(starts), 1)) for part in (nodes.offset[kept], positives, negatives))
    )
    found = descend(total_loss(loss), points, starts, loss, max_steps=2000 if not start else 200)
    least = np.nan_to_num(found.value, nan=np.inf).min()
    lowest = found.converged & (found.value <= least + TIE * abs(least))
    if not lowest.any():
        return Search(Status.NOT_CONVERGED)
    at_centre, slope = sign * found.beta[lowest][0]
    if max(abs(slope), model.sigma) < 1e-8:  # the slope's rounding error would show in slope/σ
        return Search(Status.UNDERFLOW)
    return Search(Status.OK, Line(float(at_centre - slope * nodes.centre), float(slope)))


def _log_derivatives(loss: Loss, line: Line, nodes: Nodes) -> tuple[Floats, Floats]:
    """The logits z and -z that score a negative and a positive, and ln of the loss's derivative."""
    logit = nodes.at(line)
    both = np.stack([logit, -logit])
    return both, loss.log_first(both)


def _log_scores(loss: Loss, line: Line, nodes: Nodes) -> list[Floats]:
    """ln of the integrands of the gradient, Hessian and score variance, up to bounded factors."""
    log_first = _log_derivatives(loss, line, nodes)[1]
    scores = [np.logaddexp(*(nodes.log_chances + power * log_first)) for power in (1, 2)]
    # The floor keeps the logarithm finite at the centre.
    log_square = np.log(nodes.offset**2 + 1e-300)
    return scores + [score + log_square for score in scores]


def log_slope_variance(model: Model, loss: Loss) -> Floats:
    """ln of n times the large-sample variance of the fitted slope, as two terms to be added.

    The fit minimises `loss`. The variance is the slope's entry in the Huber-White sandwich A⁻¹BA⁻¹,
    where A is the risk's Hessian and B the score's variance. Unlike a sample's sandwich, it can
    underflow, so it is kept in logarithms. The second term is the nodes' scale, which can be 1e7
    and cancels between losses.
    """
    if (line := best_line(model, loss)) is None:
        return np.full(2, np.nan)
    nodes = model.nodes(partial(_log_scores, loss, line), [line])
    both, log_first = _log_derivatives(loss, line, nodes)
    log_meat = nodes.log_weight + np.logaddexp(*(nodes.log_chances + 2 * log_first))
    # A node's part in A is exp(log_size) times a curvature, which may be negative.
    log_score = nodes.log_chances + log_first
    top = log_score.max(axis=0)
    log_size = nodes.log_weight + top
    curvature = (np.exp(log_score - top) * loss.curvature(both)).sum(axis=0)

    # Centring X at its mean under A's weights makes A diagonal. Measuring from the heaviest
    # node first keeps the digits of a mean that lies almost on one atom.
    weight = np.exp(log_size - log_size.max()) * curvature
    offset = nodes.offset - nodes.offset[np.argmax(weight)]
    with np.errstate(divide="ignore"):
        log_square = 2 * np.log(np.abs(offset - weight @ offset / weight.sum()))
    log_terms = log_size + log_square
    log_bread = log_terms.max() + math.log(np.exp(log_terms - log_terms.max()) @ curvature)
    return np.array([log_sum(log_meat + log_square) - 2 * log_bread, -nodes.log_scale])


def log_se_theta(model: Model, loss: Loss) -> float:
    """ln of the large-sample standard error of θ under a loss; NaN without a best line."""
    log_variance = float(log_slope_variance(model, loss).sum())
    return (log_variance - math.log(model.n)) / 2 - math.log(model.sigma)


def target_theta(model: Model, loss: Loss | None) -> float:
    """The value that errors are measured from: θ under the logit link, else the estimator's limit.

    It is NaN if that large-sample limit is not known.
    """
    if model.link is LOGIT:
        return float(model.theta)
    line = best_line(model, loss) if loss else None
    return line.slope / model.sigma if line else math.nan
