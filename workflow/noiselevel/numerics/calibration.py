"""The intercept κ that gives a positive rate λ/n, and the rate that an intercept stands for.

Rates travel as log odds, ln(λ/(n - λ)), which keeps their digits near 0 and near 1.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, softplus
from noiselevel.numerics.quadrature import AROUND_PEAK, LOG_SQRT_2PI, SPIKE, panels, spike_edges


class Calibration(NamedTuple):
    # (slopes, log odds) -> κ, for many lines at once: a noisy search calibrates thousands.
    kappa: Callable[[Floats, Floats], Floats]
    log_rate: Callable[[float, float], float]  # (slope, κ) -> ln(λ/n)


def _log_rate_and_derivative(slope: Floats, kappa: Floats) -> tuple[Floats, Floats]:
    """ln E[p] and its derivative in κ, E[w]/E[p], for slope ≥ 0 and E[p] up to about 1/2."""
    centre = np.clip(-kappa / np.maximum(slope, 1e-100), -slope, slope)  # where φ·p peaks
    at_centre = kappa + slope * centre
    even = np.broadcast_to(AROUND_PEAK, (len(slope), len(AROUND_PEAK)))
    edges = np.sort(np.hstack([even, spike_edges(slope, at_centre, AROUND_PEAK[-1], SPIKE)]))
    offset, weight = panels(edges[:, np.diff(edges, append=np.inf).any(axis=0)], order=16)
    logit = at_centre[:, None] + slope[:, None] * offset
    log_p = -softplus(-logit)
    log_positive = log_p - offset * (centre[:, None] + offset / 2)
    top = log_positive.max(axis=1)
    positive = weight * np.exp(log_positive - top[:, None])
    total = positive.sum(axis=1)
    log_rate = top + np.log(total) - centre**2 / 2 - LOG_SQRT_2PI
    return log_rate, np.vecdot(positive, np.exp(log_p - logit)) / total


def exact_log_rate(slope: float, kappa: float) -> float:
    """ln E[p]."""
    if kappa > 0:  # integrate the rarer class
        return math.log1p(-math.exp(exact_log_rate(slope, -kappa)))
    return float(_log_rate_and_derivative(np.array([abs(slope)]), np.array([kappa]))[0][0])


def exact_kappa(slope: Floats, log_odds: Floats) -> Floats:
    """Solve E[p] = λ/n by Newton's method, which is safe as ln E[p] is concave in κ."""
    slope, target = np.abs(slope), -softplus(np.abs(log_odds))  # for the rarer class
    # Start from the closer of two limits: expit as exp, and expit as a step.
    kappa = target - slope**2 / 2
    quantile = np.array([NormalDist().inv_cdf(rate) for rate in np.exp(np.maximum(target, -700))])
    kappa = np.where(slope**2 > -target, np.maximum(kappa, np.hypot(slope, 1.8) * quantile), kappa)
    for _ in range(100):
        log_rate, derivative = _log_rate_and_derivative(slope, kappa)
        kappa += (target - log_rate) / derivative
        if np.abs(target - log_rate).max() < 1e-7:  # the step just taken squares this error
            return -np.sign(log_odds) * kappa + 0.0
    raise ArithmeticError(f"no intercept found for slopes {slope} and log odds {log_odds}")


def lognormal_kappa(slope: Floats, log_odds: Floats) -> Floats:
    """The solution if expit were exp. It leaves fewer than λ positives."""
    return -softplus(-log_odds) - slope**2 / 2


CALIBRATIONS = {
    "lognormal": Calibration(lognormal_kappa, lambda slope, kappa: kappa + slope**2 / 2),
    "exact": Calibration(exact_kappa, exact_log_rate),
}
