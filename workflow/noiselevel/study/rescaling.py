"""How fast to rescale: the standard error of θ, as a share of |θ|, over n and s."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar

from noiselevel.limits import MAX_SLOPE
from noiselevel.numerics.model import Model
from noiselevel.numerics.moments import population_values
from noiselevel.study import Row


def log10_relative_se(n: int, lam: float, calibration: str, slope: float) -> float:
    """SE(θ)/|θ| depends on θ and σ only through s = |θ|σ, so θ = 1 stands for every θ."""
    return population_values(Model(n, 1, lam, slope, calibration))["log10_se_theta"]


def best_slope(n: int, lam: float, calibration: str) -> Row:
    found = minimize_scalar(
        lambda log_slope: log10_relative_se(n, lam, calibration, math.exp(log_slope)),
        bounds=(math.log(0.1), math.log(100)),
        options={"xatol": 1e-7},
    )
    return {
        "best_s": math.exp(found.x),
        "relative_se": 10**found.fun,
        "sqrt_2_log_n_over_lambda": math.sqrt(2 * math.log(n / lam)),
    }


def map_rows(sample_sizes: list[int], lam: float, calibration: str) -> Iterator[Row]:
    """A grid over the range of the sample sizes, widened if there is only one."""
    low, high = min(sample_sizes), max(sample_sizes)
    if low == high:
        low, high = (low, 10 * low) if low < 10**14 else (max(low // 10, int(lam) + 1), low)
    for n in sorted({round(n) for n in np.geomspace(low, high, 21)}):
        best = best_slope(n, lam, calibration)
        for slope in np.geomspace(0.01, MAX_SLOPE, 61).tolist():
            yield {
                "n": n,
                "s": slope,
                "log10_relative_se": log10_relative_se(n, lam, calibration, slope),
                "best_s": best["best_s"],
                "sqrt_2_log_n_over_lambda": best["sqrt_2_log_n_over_lambda"],
            }
