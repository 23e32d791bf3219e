"""The metrics of a fitted model's predictions. A study, `size` and `measure` report each of them.

A metric is defined once, on logits at weighted points with outcomes. Those points may be a whole
population or the rows of a table. The calibration measures are those of Cox (1958), "Two further
applications of a model for binary regression".
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.maximum_likelihood import newton
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.recalibration import intercept_shifts
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Predictions

_STEPS = 20  # of Newton's method for a calibration slope, before the general fit takes over
_LAST_MOVE = 1e-4  # a last step that moves the logits so little leaves about eight digits
_STEEP = 700  # beyond this logit, a descent on separated classes could seem to have converged


@dataclass(frozen=True)
class OnStacks:
    """A decorator for a metric that takes many models' predictions at once, which is faster.

    Calling the decorated metric with one model's predictions gives that model's value.
    """

    of_stack: Callable[[Predictions], Floats]

    def __call__(self, predictions: Predictions) -> float:
        return float(self.of_stack(_as_stack(predictions))[0])


def _as_stack(predictions: Predictions) -> Predictions:
    return Predictions(*(part[None] for part in predictions))


class Metric(NamedTuple):
    name: str  # of its column
    label: str  # in a sentence, or on an axis
    compute: Callable[[Predictions], float]  # NaN where the metric is undefined
    ideal: float | None  # its value for the true risks; None if that depends on the population
    decimals: int | None = 2  # that a summary shows; None shows three significant digits

    def show(self, value: float) -> str:
        return f"{value:#.3g}" if self.decimals is None else f"{value:z.{self.decimals}f}"

    def of_stack(self, stack: Predictions) -> Floats:
        if isinstance(self.compute, OnStacks):
            return self.compute.of_stack(stack)
        return np.array([self.compute(predictions) for predictions in stack.each()])


def register(metric: Metric) -> Metric:
    METRICS[metric.name] = metric
    return metric


def shares_below(logit: Floats, weight: Floats) -> Floats:
    """At each point, the share of the weight that has a lower logit, with ties as half.

    The logits may be a stack. NaNs rank last, and tie with each other.
    """
    width = logit.shape[-1]
    starts = np.arange(0, logit.size, width).reshape(*logit.shape[:-1], 1)
    order = (np.argsort(logit) + starts).ravel()
    ordered = logit.take(order).reshape(logit.shape)
    is_first = np.ones(logit.shape, bool)
    is_first[..., 1:] = (ordered[..., 1:] != ordered[..., :-1]) & ~np.isnan(ordered[..., :-1])
    # Tied points are pooled at the place of the first of them.
    place = np.empty(logit.size, np.intp)
    place[order] = np.maximum.accumulate(is_first.ravel() * np.arange(logit.size))
    pooled = np.bincount(place, np.broadcast_to(weight, logit.shape).ravel(), logit.size)
    pooled = pooled.reshape(logit.shape)
    through = np.cumsum(pooled, axis=-1)
    return ((through - pooled / 2) / through[..., -1:]).take(place).reshape(logit.shape)


@OnStacks
def _auc(stack: Predictions) -> Floats:
    """The chance that an event has a higher logit than a non-event, with ties as half."""
    logit, positives, negatives = stack
    return np.sum(shares_below(logit, negatives) * positives, axis=-1) / positives.sum(axis=-1)


@OnStacks
def _average_precision(stack: Predictions) -> Floats:
    """The mean, over the events, of the share of events among the cases with at least their logit.

    This is the area under the precision-recall curve, as scikit-learn sums it.
    """
    order = np.argsort(-stack.logit)
    logit, positives, weight = (
        np.take_along_axis(np.broadcast_to(part, order.shape), order, axis=1)
        for part in (stack.logit, stack.positives, stack.weight)
    )
    # Tied points are flagged together, so only the last of them counts, for them all.
    is_last = np.ones(logit.shape, bool)
    is_last[:, :-1] = logit[:, :-1] != logit[:, 1:]
    events, cases = np.cumsum(positives, axis=1), np.cumsum(weight, axis=1)
    gained = np.diff(np.maximum.accumulate(events * is_last, axis=1), prepend=0)
    return np.vecdot(gained, events / np.where(cases > 0, cases, 1)) / events[:, -1]


@OnStacks
def _calibration_intercept(stack: Predictions) -> Floats:
    """The shift of every logit after which the predicted risks average to the event rate."""
    return intercept_shifts(*stack)


def _recalibrations(stack: Predictions) -> tuple[Floats, Points, Floats]:
    """Each model's calibration slope, with the standardised points and the line on them."""
    logit, positives, negatives = np.broadcast_arrays(*stack)
    # A constant logit becomes 0, which has no fit.
    scale = np.where(np.ptp(logit, axis=1) > 0, logit.std(axis=1), np.inf)
    standard = (logit - logit.mean(axis=1, keepdims=True)) / scale[:, None]
    points = Points.on_line(standard, positives, negatives)
    # Most models are nearly calibrated, so a few steps from their own logits reach the fit.
    with np.errstate(invalid="ignore"):
        own = np.column_stack([logit.mean(axis=1), scale])
        beta, _, _, arrived = newton(points, own, max_steps=_STEPS, tolerance=_LAST_MOVE)
    if not (arrived := arrived & (np.abs(logit).max(axis=1) < _STEEP)).all():
        beta[~arrived] = MAXIMUM_LIKELIHOOD.fit(points.take(~arrived)).beta
    return beta[:, 1] / scale, points, beta


def logistic_recalibration(predictions: Predictions) -> tuple[float, Floats]:
    """The slope and the fitted logits of a logistic regression of the outcome on the logit.

    Both are NaN if the logit is constant or separates the classes.
    """
    slope, points, beta = _recalibrations(_as_stack(predictions))
    return float(slope[0]), points.logit(beta)[0]


@OnStacks
def _calibration_slope(stack: Predictions) -> Floats:
    """The slope, which is infinite for a constant logit: shrinking a fit to that raises it."""
    return np.where(np.ptp(stack.logit, axis=1) > 0, _recalibrations(stack)[0], np.inf)


@OnStacks
def _brier(stack: Predictions) -> Floats:
    """The mean squared difference between the predicted risk and the outcome (Brier 1950)."""
    q, not_q = probabilities(stack.logit)
    total = np.vecdot(stack.positives, not_q**2) + np.vecdot(stack.negatives, q**2)
    return total / stack.weight.sum(axis=-1)


def all_metrics(predictions: Predictions) -> dict[str, float]:
    """Every registered metric by its name, or NaN if it is not finite. The logits must be."""
    values = {name: metric.compute(predictions) for name, metric in METRICS.items()}
    return {name: value if np.isfinite(value) else np.nan for name, value in values.items()}


METRICS: dict[str, Metric] = {}
AUC = register(Metric("auc", "AUC", _auc, ideal=None, decimals=3))
CALIBRATION_INTERCEPT = register(
    Metric("calibration_intercept", "calibration intercept", _calibration_intercept, ideal=0)
)
CALIBRATION_SLOPE = register(
    Metric("calibration_slope", "calibration slope", _calibration_slope, ideal=1)
)
AVERAGE_PRECISION = register(
    Metric("average_precision", "average precision", _average_precision, ideal=None, decimals=None)
)
BRIER = register(Metric("brier", "Brier score", _brier, ideal=None, decimals=None))
