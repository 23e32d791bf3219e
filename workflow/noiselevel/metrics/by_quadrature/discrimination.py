"""The population AUC and average precision of the score X + noise·V, for a standard normal V.

The AUC is the chance that a positive's score exceeds a negative's, with ties as half.
"""

import math

import numpy as np

from noiselevel.numerics.arrays import Floats, log_sum
from noiselevel.numerics.quadrature import ORDER
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import log_chances
from noiselevel.populations.one_predictor.product_rule import X_ORDER
from noiselevel.populations.one_predictor.sampling.compact import Slices

_LOG_PRECISION = -20.0  # a share of a class that is too small to change an AUC
_STEP = np.array([-6.0, -3.0, 0.0, 3.0, 6.0])  # panel edges across the rise of the normal's Φ
_PAIRED = 64  # positives that are compared with every negative at once, which bounds the memory
# The values of V number this many in all slices of X, and lie within these limits.
_SCORES, _FEWEST_OF_V, _MOST_OF_V, _REACH = 20_000, 31, 2001, 8.0


def auc_of_x(model: Model) -> float:
    """The AUC of X itself, and so of every rising line in X."""
    nodes = model.nodes(lambda at: list(at.log_chances))
    negatives, positives = (np.exp(w - log_sum(w)) for w in nodes.log_weight + nodes.log_chances)
    order = np.argsort(nodes.offset, kind="stable")
    as_atoms = positives[order] @ (np.cumsum(negatives[order]) - negatives[order] / 2)
    width = np.diff(nodes.edges)
    first, second = (p[: ORDER * len(width)].reshape(-1, ORDER) for p in (positives, negatives))
    return float(as_atoms + model.distribution.rule.within_panels(width, first, second))


def auc_with_noise(model: Model, noise: float, log_rates: tuple[float, float]) -> float:
    """The AUC of X + noise·V for a standard normal V. `log_rates` are ln P(Y = 0), ln P(Y = 1).

    The AUC is the mean of Φ((X₁ - X₀) / (noise·√2)) over a positive's X₁ and a negative's X₀.
    """
    from scipy.special import ndtr  # slow to import, and only null predictors need it

    scale, shared = noise * math.sqrt(2), model.truth_cuts

    def within_class(outcome: int, cuts: Floats) -> tuple[Floats, Floats]:
        cuts = np.hstack([np.tile(shared, (len(cuts), 1)), cuts])
        log_mass = log_rates[outcome] + _LOG_PRECISION
        x, log_weight = model.distribution.nodes(cuts, log_mass, X_ORDER)
        log_weight += log_chances(model.true_log_odds(x))[outcome] - log_rates[outcome]
        weight = np.exp(log_weight)
        return x, weight / weight.sum(axis=1, keepdims=True)

    # The negatives' density may jump at the ends of the support and where the truth crosses 1/2.
    jumps = np.array([*model.distribution.support, shared[len(shared) // 2]])
    x, weight = within_class(1, (jumps[:, None] + scale * _STEP).reshape(1, -1))
    # For a count and a narrow Φ, the share of lower negatives jumps at each value of X.
    x, weight = model.distribution.rule.onto_values(x, weight, X_ORDER)
    kept = np.abs(weight) > math.exp(_LOG_PRECISION) / weight.size
    x, weight = x[kept][:, None], weight[kept]
    lower = []
    for start in range(0, len(x), _PAIRED):
        positive = x[start : start + _PAIRED]
        negative, share = within_class(0, positive + scale * _STEP)
        lower.append(np.vecdot(share, ndtr((positive - negative) / scale)))
    return float(weight @ np.concatenate(lower))


def log_average_precision(slices: Slices, step: float, sign: int, noise: float) -> float:
    """ln of the average precision of sign·X + noise·V, to within about 0.5%.

    `step` is that between the values of a count, or 0. A slice of X is a run of distinct scores, so
    only half of it lies above a typical one of them. One that holds a single value is a tie.
    """
    low, high, mass = slices
    score = sign * (low + high) / 2
    above = np.where(high - low > step, 0.5 + step / np.maximum(2 * (high - low), 1e-300), 1)
    if noise:
        v = np.linspace(-_REACH, _REACH, np.clip(_SCORES // len(low), _FEWEST_OF_V, _MOST_OF_V))
        density = np.exp(-v * v / 2)
        score = np.add.outer(noise * v, score).ravel()
        mass, above = np.kron(density / density.sum(), mass), np.full(len(score), 0.5)
    order = np.argsort(-score, kind="stable")
    mass = mass[:, order]
    others, events = np.cumsum(mass, axis=1) - (1 - above[order]) * mass
    with np.errstate(divide="ignore", invalid="ignore"):  # a tail may underflow, or all events
        return float(np.log(np.nansum(mass[1] / mass[1].sum() * events / (events + others))))
