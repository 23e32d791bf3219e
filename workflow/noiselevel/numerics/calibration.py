"""The intercept κ that gives a positive rate λ/n, and the rate that an intercept stands for.

Rates travel as log odds, ln(λ/(n - λ)), which keeps their digits near 0 and near 1.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import softplus
from noiselevel.numerics.quadrature import Nodes, log_nodes


class Calibration(NamedTuple):
    kappa: Callable[[float, float], float]  # (slope, log odds) -> κ
    log_rate: Callable[[float, float], float]  # (slope, κ) -> ln(λ/n)


def _log_expit(log_odds: float) -> float:
    return min(log_odds, 0) - math.log1p(math.exp(-abs(log_odds)))


def _log_rate_and_derivative(nodes: Nodes, shift: float = 0) -> tuple[float, float]:
    """ln E[p] with `shift` added to the nodes' κ, and its derivative in κ, E[w]/E[p]."""
    logit = nodes.logit + shift
    log_not_p = -softplus(logit)
    log_positive = nodes.log_weight - softplus(-logit)
    top = log_positive.max()
    positive = np.exp(log_positive - top)
    total = positive.sum()
    return nodes.log_scale + top + math.log(total), positive @ np.exp(log_not_p) / total


def exact_log_rate(slope: float, kappa: float) -> float:
    """ln E[p]."""
    if kappa > 0:  # integrate the rarer class, whose mass the nodes are centred on
        return math.log1p(-math.exp(exact_log_rate(slope, -kappa)))
    return float(_log_rate_and_derivative(log_nodes(abs(slope), kappa, max_power=1))[0])


def exact_kappa(slope: float, log_odds: float) -> float:
    """Solve E[p] = λ/n by Newton's method, which is safe as ln E[p] is concave in κ."""
    if log_odds > 0:
        return -exact_kappa(slope, -log_odds)
    if log_odds == 0 or slope == 0:
        return log_odds
    target = _log_expit(log_odds)
    # Start from the closer of two limits: expit as exp, and expit as a step.
    as_step = math.hypot(slope, 1.8) * NormalDist().inv_cdf(math.exp(max(target, -700)))
    kappa = max(lognormal_kappa(slope, log_odds), as_step if slope**2 > -target else -math.inf)
    nodes_at = math.inf
    for _ in range(100):
        if abs(kappa - nodes_at) > 1:  # nodes serve as long as the spike stays near their finest
            nodes, nodes_at = log_nodes(abs(slope), kappa, max_power=1), kappa
        log_rate, derivative = _log_rate_and_derivative(nodes, kappa - nodes_at)
        kappa += (target - log_rate) / derivative
        if abs(target - log_rate) < 1e-8:  # the step just taken squares this error
            return float(kappa)
    raise ArithmeticError(f"no intercept found for slope {slope} and log odds {log_odds}")


def lognormal_kappa(slope: float, log_odds: float) -> float:
    """The solution if expit were exp. It leaves fewer than λ positives."""
    return _log_expit(log_odds) - slope**2 / 2


CALIBRATIONS = {
    "lognormal": Calibration(lognormal_kappa, lambda slope, kappa: kappa + slope**2 / 2),
    "exact": Calibration(exact_kappa, exact_log_rate),
}
