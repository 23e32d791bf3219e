"""The population discrimination and calibration (Cox 1958) of many fits, by interpolation.

A fitted logit is intercept + slope·X + null_norm·V, as in `product_rule`. Its AUC, its average
precision, and its calibration slope times its slope, depend only on the direction of (slope,
null_norm). They are integrated for a few directions and interpolated, as is the intercept that
gives the true rate.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from noiselevel.metrics.by_quadrature.discrimination import (
    auc_of_x,
    auc_with_noise,
    log_average_precision,
)
from noiselevel.metrics.by_quadrature.recalibration import best_slopes
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.chebyshev import Interpolant
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.distributions import NORMAL
from noiselevel.populations.one_predictor.best_line import best_line
from noiselevel.populations.one_predictor.intercept import matching_intercepts
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import Slices, slices_of

TABULATED = ("auc", "calibration_intercept", "calibration_slope", "average_precision")

# Only the lognormal intercept rule gives rarer positives. They lie beyond the normal's fine panels,
# and the two classes' weights no longer fit in a double together.
_LEAST_LOG_RATE = -600.0
_LARGEST = 1e100  # a larger coefficient may overflow far out in a tail
_DIRECTION_TOLERANCE = 3e-6  # just above the quadrature's error, which no halving would remove
_PRECISION_TOLERANCE = 3e-4  # likewise, for the logarithm of the average precision
_INTERCEPT_TOLERANCE = 1e-7  # tighter, as the fitted intercept cancels the leading digits
# An intercept is good to about 1e-9 of the logits' size, so one that is smaller than them by
# this factor has lost its fourth digit.
_MOST_CANCELLATION = 1e5
_SLIVER = 1e-12  # keeps a direction off X and V themselves, where the noise is 0 or infinite


def look_up(
    model: Model, beta: Floats, null_norm: Floats, names: Sequence[str] = TABULATED
) -> dict[str, Floats]:
    """The named metrics of each of r fitted models; NaN where undefined or out of reach.

    `beta` (r, 2) holds the intercept and the slope on X, and `null_norm` (r,) the Euclidean norm of
    the other coefficients.
    """
    measures = {name: np.full(len(beta), np.nan) for name in names}
    usable = (np.abs(beta) < _LARGEST).all(axis=1) & (np.abs(null_norm) < _LARGEST)
    if not usable.any():
        return measures
    (intercept, slope), norm = beta[usable].T.astype(float), np.abs(null_norm[usable], dtype=float)
    try:
        tables = _interpolants(model)
    except QuadratureError:
        return measures
    if "auc" in names:
        measures["auc"][usable] = tables.auc(slope, norm)
    if (name := "calibration_intercept") in names:
        measures[name][usable] = tables.calibration_intercept(intercept, slope, norm)
    if (name := "calibration_slope") in names:
        measures[name][usable] = tables.calibration_slope(slope, norm)
    if (name := "average_precision") in names:
        measures[name][usable] = tables.average_precision(slope, norm)
    return measures


class _Interpolants:
    """The interpolants and integrals that the metrics of every fit to one model share."""

    def __init__(self, model: Model) -> None:
        self._model, self._spread = model, model.distribution.spread
        log_rate = model.log_rate()
        self._log_rates = math.log(-math.expm1(log_rate)), log_rate
        self._log_odds = log_rate - self._log_rates[0]
        self._in_reach = log_rate > _LEAST_LOG_RATE
        self._auc_of_x = auc_of_x(model)
        self._steepness = max(1, abs(model.slope) * self._spread)
        self._last_direction = math.asinh(self._steepness * math.pi / 2)
        half = self._last_direction / 2
        self._aucs = Interpolant(self._aucs_at, half, _DIRECTION_TOLERANCE)
        self._log_ratios = Interpolant(self._log_ratios_at, half, _DIRECTION_TOLERANCE)
        self._intercepts = Interpolant(self._intercepts_at, 1, _INTERCEPT_TOLERANCE)
        self._log_precisions = {
            sign: Interpolant(partial(self._log_precisions_at, sign), half, _PRECISION_TOLERANCE)
            for sign in (1, -1)
        }

    def auc(self, slope: Floats, norm: Floats) -> Floats:
        if self._model.slope == 0:
            return np.full(len(slope), 0.5)
        auc = np.where(slope == 0, 0.5, self._auc_of_x)
        mixed = (norm > 0) & (slope != 0)
        auc[mixed] = self._look_up(self._aucs, slope[mixed], norm[mixed])
        return np.where(slope < 0, 1 - auc, auc).clip(0, 1)

    def average_precision(self, slope: Floats, norm: Floats) -> Floats:
        if not self._in_reach:
            return np.full(len(slope), np.nan)
        log_precision = np.full(len(slope), self._log_rates[1])  # that of a score with no signal
        for sign, table in self._log_precisions.items():
            if (alone := (sign * slope > 0) & (norm == 0)).any():
                log_precision[alone] = self._log_precision(sign, 0)
            mixed = (sign * slope > 0) & (norm > 0)
            log_precision[mixed] = self._look_up(table, slope[mixed], norm[mixed])
        return np.exp(np.minimum(log_precision, 0))

    def calibration_slope(self, slope: Floats, norm: Floats) -> Floats:
        """The calibration slope, which is infinite for a constant logit."""
        best = np.full(len(slope), self._slope_on_x, dtype=float)
        mixed = (norm > 0) & (slope != 0) & (best != 0)
        best[mixed] *= np.exp(self._look_up(self._log_ratios, slope[mixed], norm[mixed]))
        best[slope == 0] = 0
        length = np.hypot(slope, norm / self._spread)
        with np.errstate(over="ignore", invalid="ignore"):
            found = best * (slope / length) / length + 0.0
        return np.select([length == 0, np.isfinite(found)], [np.inf, found], np.nan)

    def calibration_intercept(self, intercept: Floats, slope: Floats, norm: Floats) -> Floats:
        matching = self._matching_intercept(slope, norm)
        logits = np.abs(matching) + np.abs(slope) * self._spread + norm
        found = matching - intercept
        return np.where(logits < _MOST_CANCELLATION * np.maximum(1, np.abs(found)), found, np.nan)

    def _matching_intercept(self, slope: Floats, norm: Floats) -> Floats:
        """The intercept with which each fit would predict the true rate."""
        distribution = self._model.distribution
        if not self._in_reach:
            return np.full(len(slope), np.nan)
        if distribution is NORMAL:  # then slope·X + norm·V is a multiple of one normal
            slope, norm = np.hypot(slope, norm), np.zeros_like(norm)
        intercept = self._intercepts(np.arcsinh(slope * self._spread))
        mixed = norm > 0
        intercept[mixed] = matching_intercepts(
            distribution, slope[mixed], norm[mixed], self._log_odds, intercept[mixed]
        )
        return intercept

    @cached_property
    def _slope_on_x(self) -> float:
        if self._model.slope == 0:
            return 0.0
        line = best_line(self._model, CROSS_ENTROPY)
        return math.nan if line is None else line.slope

    def _look_up(self, table: Interpolant, slope: Floats, norm: Floats) -> Floats:
        """Read each fit's value from `table`, by the direction of its (slope, null norm).

        The direction is the angle from X towards the null predictors' normal V, stretched near X.
        The steeper the truth, the less of V it takes to blur the boundary between the classes.
        """
        if not self._in_reach:
            return np.full(len(slope), np.nan)
        angle = np.arctan2(norm, np.abs(slope) * self._spread)
        direction = np.arcsinh(self._steepness * angle)
        return table(direction.clip(_SLIVER, self._last_direction - _SLIVER))

    def _noise(self, direction: Floats) -> Floats:
        """The multiple of V that, added to X, has this direction."""
        return self._spread * np.tan(np.sinh(direction) / self._steepness)

    def _aucs_at(self, direction: Floats) -> Floats:
        noises = self._noise(direction)
        return np.array([auc_with_noise(self._model, noise, self._log_rates) for noise in noises])

    @cached_property
    def _slices(self) -> Slices:
        """Thin slices of X, out to where even the rarer class is negligible."""
        return slices_of(self._model, math.ceil(math.exp(-min(self._log_rates))))

    def _log_precision(self, sign: int, noise: float) -> float:
        return log_average_precision(self._slices, self._model.distribution.rule.step, sign, noise)

    def _log_precisions_at(self, sign: int, direction: Floats) -> Floats:
        return np.array([self._log_precision(sign, noise) for noise in self._noise(direction)])

    def _log_ratios_at(self, direction: Floats) -> Floats:
        """ln of the best slope on X + noise·V over its classical regression-dilution value.

        Unlike the slope itself, this ratio keeps its digits as the direction nears V.
        """
        if math.isnan(self._slope_on_x):
            return np.full(len(direction), np.nan)
        noise = self._noise(direction)
        slopes = best_slopes(self._model, noise, self._slope_on_x, self._log_odds)
        ratio = slopes / self._slope_on_x * (1 + np.square(noise / self._spread))
        return np.log(np.where(ratio > 0, ratio, np.nan))

    def _intercepts_at(self, asinh_slope: Floats) -> Floats:
        slope = np.sinh(asinh_slope) / self._spread
        no_nulls = np.zeros_like(slope)
        return matching_intercepts(self._model.distribution, slope, no_nulls, self._log_odds)


_interpolants = lru_cache(_Interpolants)
