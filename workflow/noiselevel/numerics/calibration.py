"""The intercept κ that gives a positive rate λ/n, and the rate that an intercept stands for.

Rates travel as log odds, ln(λ/(n - λ)), which keeps their digits near 0 and near 1.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, ndtri_exp

from noiselevel.numerics.arrays import log_sum, softplus
from noiselevel.numerics.quadrature import log_nodes


class Calibration(NamedTuple):
    kappa: Callable[[float, float], float]  # (slope, log odds) -> κ
    log_rate: Callable[[float, float], float]  # (slope, κ) -> ln(λ/n)


def _log_rate_and_derivative(slope: float, kappa: float) -> tuple[float, float]:
    """ln E[p], and its derivative in κ, E[w]/E[p]."""
    nodes = log_nodes(abs(slope), kappa, max_power=1)
    log_p = -softplus(-nodes.logit)
    log_positive = nodes.log_weight + log_p
    total = log_sum(log_positive)
    derivative = np.exp(log_positive - total + log_p - nodes.logit).sum()
    return nodes.log_scale + total, float(derivative)


def exact_log_rate(slope: float, kappa: float) -> float:
    """ln E[p]."""
    if kappa > 0:  # integrate the rarer class, whose mass the nodes are centred on
        return math.log1p(-math.exp(exact_log_rate(slope, -kappa)))
    return _log_rate_and_derivative(slope, kappa)[0]


def exact_kappa(slope: float, log_odds: float) -> float:
    """Solve E[p] = λ/n by Newton's method, which is safe as ln E[p] is concave in κ."""
    if log_odds > 0:
        return -exact_kappa(slope, -log_odds)
    if log_odds == 0 or slope == 0:
        return log_odds
    target = float(log_expit(log_odds))
    # Start from the closer of two limits: expit as exp, and expit as a step.
    as_step = math.hypot(slope, 1.8) * float(ndtri_exp(target))
    kappa = max(lognormal_kappa(slope, log_odds), as_step if slope**2 > -target else -math.inf)
    for _ in range(100):
        log_rate, derivative = _log_rate_and_derivative(slope, kappa)
        kappa += (target - log_rate) / derivative
        if abs(target - log_rate) < 1e-8:  # the step just taken squares this error
            return kappa
    raise ArithmeticError(f"no intercept found for slope {slope} and log odds {log_odds}")


def lognormal_kappa(slope: float, log_odds: float) -> float:
    """The solution if expit were exp. It leaves fewer than λ positives."""
    return float(log_expit(log_odds)) - slope**2 / 2


CALIBRATIONS = {
    "lognormal": Calibration(lognormal_kappa, lambda slope, kappa: kappa + slope**2 / 2),
    "exact": Calibration(exact_kappa, exact_log_rate),
}
