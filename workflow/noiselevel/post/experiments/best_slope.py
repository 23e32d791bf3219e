"""How fast to rescale: the standard error of θ, as a share of |θ|, over n and s.

That share depends on θ and σ only through s = θσ, so θ = ±1 stands for every θ of its sign.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from noiselevel.limits import MAX_SLOPE
from noiselevel.numerics.arrays import LN10, Floats
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.one_predictor.best_line import log_se_theta
from noiselevel.populations.one_predictor.model import Model
from noiselevel.study.scenario import Row, Scenario

_SLOPES = np.geomspace(0.01, MAX_SLOPE, 49)
_MAPPED_SIZES = 16
_LEVEL = 1e-6  # a fall in log10 that is too small to call a minimum


def log10_relative_se(model: Model, slope: float) -> float:
    """log10 of θ's relative standard error at this slope; NaN where the quadrature fails."""
    try:
        return log_se_theta(replace(model, sigma=slope), CROSS_ENTROPY) / LN10
    except QuadratureError:
        return math.nan


def best_slope(model: Model, slopes: Floats = _SLOPES[::4], errors: Floats | None = None) -> Row:
    """The slope s = θσ at which θ's relative standard error is least, as part of a table's row.

    It is found on the grid `slopes`, whose log10 `errors` may be given, and then by Brent's method.
    It is NaN if the grid has no minimum inside it.
    """
    if errors is None:
        errors = np.array([log10_relative_se(model, slope) for slope in slopes])
    best, relative_se = math.nan, math.nan
    least = int(np.argmin(np.nan_to_num(errors, nan=np.inf)))
    if 0 < least < len(slopes) - 1 and (errors[least:] > errors[least] + _LEVEL).any():
        found = minimize_scalar(
            lambda log_slope: log10_relative_se(model, math.exp(log_slope)),
            bounds=np.log(slopes[[least - 1, least + 1]]),
            options={"xatol": 1e-5},  # near a minimum, the quadrature can tell no finer
        )
        if math.isfinite(found.fun):
            best, relative_se = math.exp(found.x), 10**found.fun
    return {
        "best_s": best,
        "relative_se": relative_se,
        "sqrt_2_log_n_over_lambda": math.sqrt(2 * math.log(model.n / model.lam)),
    }


def map_rows(scenario: Scenario, sample_sizes: list[int]) -> Iterator[Row]:
    """The rows of se_map.csv, over the range of the sample sizes or a decade beside a lone one."""
    low, high = min(sample_sizes), max(sample_sizes)
    if low == high:
        low, high = (low, 10 * low) if low < 10**14 else (low // 10, low)
    for n in sorted({round(n) for n in np.geomspace(low, high, _MAPPED_SIZES)}):
        if scenario.scaling.lambda_n(scenario.lam, n) >= n:
            continue
        model = scenario.at(n)
        errors = np.array([log10_relative_se(model, slope) for slope in _SLOPES])
        best = best_slope(model, _SLOPES, errors)
        del best["relative_se"]
        for slope, error in zip(_SLOPES.tolist(), errors.tolist(), strict=True):
            yield {"n": n, "s": slope, "log10_relative_se": error} | best
