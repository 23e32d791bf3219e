"""The losses, as functions of the predicted logit z, with q = expit(z)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, probabilities, softplus


class Terms(NamedTuple):
    """A loss on weighted points: its sum over the last axis, and derivatives in each logit."""

    value: Floats
    first: Floats
    second: Floats


class Loss(NamedTuple):
    name: str
    # (z, positives, negatives). The value may omit a constant.
    terms: Callable[[Floats, Floats, Floats], Terms]
    # (weight, q(1 - q)) -> the second derivative's mean if Y ~ Bernoulli(q)
    expected_second: Callable[[Floats, Floats], Floats]
    # ln of a negative's loss at z. A positive's loss is that of a negative at -z.
    log_value: Callable[[Floats], Floats]
    # (true z, predicted z) -> the expected loss above that of predicting the truth
    divergence: Callable[[Floats, Floats], Floats]
    # The noise level is the risk to this power.
    power: float


def _cross_entropy(logit: Floats, positives: Floats, negatives: Floats) -> Terms:
    q, not_q = probabilities(logit)
    total = positives + negatives
    above = np.maximum(logit, 0)
    value = (
        np.vecdot(negatives, above)
        + np.vecdot(positives, above - logit)
        - np.vecdot(total, np.log1p(-np.minimum(q, not_q)))
    )
    return Terms(value, negatives * q - positives * not_q, total * q * not_q)


def _squared_error(logit: Floats, positives: Floats, negatives: Floats) -> Terms:
    q, not_q = probabilities(logit)
    over, under = negatives * q, positives * not_q
    twice_w = 2 * q * not_q
    # A positive costs (1 - q)² - 1 here. With the 1, rare events leave no digits for the rest.
    value = np.vecdot(q, over - under - positives)
    second = twice_w * (over * (2 - 3 * q) + under * (3 * q - 1))
    return Terms(value, twice_w * (over - under), second)


def _log_cross_entropy(logit: Floats) -> Floats:
    # Below -40, softplus(z) is exp(z) to every digit.
    return np.log(softplus(np.maximum(logit, -40))) + np.minimum(logit + 40, 0)


def _rarer_side(truth: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Swap the classes wherever p > 1/2, since 1 - p would lose digits there."""
    return -np.abs(truth), np.where(truth > 0, -predicted, predicted)


def _kullback_leibler(truth: Floats, predicted: Floats) -> Floats:
    truth, predicted = _rarer_side(truth, predicted)
    p, shift = probabilities(truth)[0], predicted - truth
    near = np.log1p(p * np.expm1(np.clip(shift, -1, 1)))  # the same difference, not cancelling
    return np.where(np.abs(shift) < 1, near, softplus(predicted) - softplus(truth)) - p * shift


def _squared_distance(truth: Floats, predicted: Floats) -> Floats:
    truth, predicted = _rarer_side(truth, predicted)
    return np.square(probabilities(truth)[0] - probabilities(predicted)[0])


SQUARED_ERROR = Loss(
    name="squared_error",
    terms=_squared_error,
    expected_second=lambda weight, w: 2 * weight * w * w,
    log_value=lambda logit: -2 * softplus(-logit),
    divergence=_squared_distance,
    power=0.5,
)
CROSS_ENTROPY = Loss(
    name="cross_entropy",
    terms=_cross_entropy,
    expected_second=lambda weight, w: weight * w,
    log_value=_log_cross_entropy,
    divergence=_kullback_leibler,
    power=1,
)
LOSSES = {loss.name: loss for loss in (SQUARED_ERROR, CROSS_ENTROPY)}
