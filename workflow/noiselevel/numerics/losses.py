"""The loss functions, of the predicted logit z or the predicted probability q = expit(z).

A loss that is passed to `register` appears in a study's tables and gets an estimator.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, probabilities, softplus


class Terms(NamedTuple):
    """A loss on weighted points: its sum over the last axis, and derivatives in each logit."""

    value: Floats
    first: Floats
    second: Floats


class Loss(ABC):
    """A loss is defined by L(z), a negative's loss, which rises with z. A positive's is L(-z).

    The three abstract methods are logarithms or ratios, so that they do not underflow at any z. The
    other methods follow from them, and are overridden only for speed or precision.
    """

    name: str
    label: str
    proper: bool  # whether the true probability minimises the expected loss
    noise_exponent: float = 1  # the noise level is the risk to this power

    @abstractmethod
    def log_value(self, logit: Floats) -> Floats:
        """ln L(z)."""

    @abstractmethod
    def log_first(self, logit: Floats) -> Floats:
        """ln L'(z)."""

    @abstractmethod
    def curvature(self, logit: Floats) -> Floats:
        """L''(z) / L'(z)."""

    def terms(self, logit: Floats, positives: Floats, negatives: Floats) -> Terms:
        """The weighted loss, which may omit a constant, and its first two derivatives."""
        both, weight = np.stack([logit, -logit]), np.stack([negatives, positives])
        first = weight * np.exp(self.log_first(both))
        return Terms(
            np.vecdot(weight, np.exp(self.log_value(both))).sum(axis=0),
            first[0] - first[1],
            (first * self.curvature(both)).sum(axis=0),
        )

    def expected_second(self, weight: Floats, w: Floats) -> Floats:
        """The weighted loss's second derivative in the logit, averaged over Y ~ Bernoulli(q).

        `w` is q(1 - q). Fisher scoring uses this mean. Any positive value gives a descent
        direction, so the default is cross-entropy's.
        """
        return weight * w

    def excess(self, truth: Floats, predicted: Floats) -> Floats:
        """The expected loss above that of predicting the true log odds."""
        p, not_p = probabilities(truth)
        rise = [
            np.exp(self.log_value(sign * predicted)) - np.exp(self.log_value(sign * truth))
            for sign in (1, -1)
        ]
        return not_p * rise[0] + p * rise[1]


class SquaredError(Loss):
    name, label, proper, noise_exponent = "squared_error", "squared error", True, 0.5

    def log_value(self, logit: Floats) -> Floats:
        return -2 * softplus(-logit)

    def log_first(self, logit: Floats) -> Floats:
        return math.log(2) - 2 * softplus(-logit) - softplus(logit)

    def curvature(self, logit: Floats) -> Floats:
        return 2 - 3 * probabilities(logit)[0]

    def terms(self, logit: Floats, positives: Floats, negatives: Floats) -> Terms:
        q, not_q = probabilities(logit)
        over, under = negatives * q, positives * not_q
        twice_w = 2 * q * not_q
        # A positive's loss omits the constant 1, which would swamp the rest if events are rare.
        value = np.vecdot(q, over - under - positives)
        second = twice_w * (over * (2 - 3 * q) + under * (3 * q - 1))
        return Terms(value, twice_w * (over - under), second)

    def expected_second(self, weight: Floats, w: Floats) -> Floats:
        return 2 * weight * w * w

    def excess(self, truth: Floats, predicted: Floats) -> Floats:
        truth, predicted = _rarer_side(truth, predicted)
        return np.square(probabilities(truth)[0] - probabilities(predicted)[0])


class CrossEntropy(Loss):
    name, label, proper = "cross_entropy", "cross-entropy", True

    def log_value(self, logit: Floats) -> Floats:
        # Below -40, softplus(z) is exp(z) to every digit.
        return np.log(softplus(np.maximum(logit, -40))) + np.minimum(logit + 40, 0)

    def log_first(self, logit: Floats) -> Floats:
        return -softplus(-logit)

    def curvature(self, logit: Floats) -> Floats:
        return probabilities(logit)[1]

    def terms(self, logit: Floats, positives: Floats, negatives: Floats) -> Terms:
        return cross_entropy_terms(logit, *probabilities(logit), positives, negatives)

    def excess(self, truth: Floats, predicted: Floats) -> Floats:
        """The Kullback-Leibler divergence."""
        truth, predicted = _rarer_side(truth, predicted)
        p, shift = probabilities(truth)[0], predicted - truth
        near = np.log1p(p * np.expm1(np.clip(shift, -1, 1)))  # avoids cancellation
        return np.where(np.abs(shift) < 1, near, softplus(predicted) - softplus(truth)) - p * shift


def cross_entropy_terms(
    logit: Floats, q: Floats, not_q: Floats, positives: Floats, negatives: Floats
) -> Terms:
    """`CrossEntropy.terms`, for a caller that has the probabilities already."""
    total = positives + negatives
    above = np.maximum(logit, 0)
    value = (
        np.vecdot(negatives, above)
        + np.vecdot(positives, above - logit)
        - np.vecdot(total, np.log1p(-np.minimum(q, not_q)))
    )
    return Terms(value, negatives * q - positives * not_q, total * q * not_q)


@dataclass(frozen=True)
class FocalLoss(Loss):
    """Focal loss (Lin and others 2017), L(z) = -q^γ ln(1 - q), which discounts easy cases."""

    gamma: float
    name, label, proper = "focal", "focal loss", False

    def log_value(self, logit: Floats) -> Floats:
        return CROSS_ENTROPY.log_value(logit) - self.gamma * softplus(-logit)

    def log_first(self, logit: Floats) -> Floats:
        _, not_q, ratio = _focal_parts(logit)
        return np.log1p(self.gamma * not_q * ratio) - (self.gamma + 1) * softplus(-logit)

    def curvature(self, logit: Floats) -> Floats:
        q, not_q, ratio = _focal_parts(logit)
        gamma = self.gamma
        numerator = 2 * gamma + 1 + gamma * ratio * (gamma * not_q - q)
        return not_q * numerator / (1 + gamma * not_q * ratio)

    def terms(self, logit: Floats, positives: Floats, negatives: Floats) -> Terms:
        gamma, (q, not_q) = self.gamma, probabilities(logit)
        tail = -np.log1p(-np.minimum(q, not_q))

        def of_class(weight: Floats, z: Floats, wrong: Floats, right: Floats) -> Terms:
            entropy, discounted = np.maximum(z, 0) + tail, weight * wrong**gamma
            bend = gamma * entropy * (gamma * right - wrong) + (2 * gamma + 1) * wrong
            first = discounted * (gamma * right * entropy + wrong)
            return Terms(np.vecdot(discounted, entropy), first, discounted * right * bend)

        no, yes = of_class(negatives, logit, q, not_q), of_class(positives, -logit, not_q, q)
        return Terms(no.value + yes.value, no.first - yes.first, no.second + yes.second)


def _focal_parts(logit: Floats) -> tuple[Floats, Floats, Floats]:
    """q, 1 - q and -ln(1 - q)/q, which below z = -40 is 1 to every digit."""
    logit = np.maximum(logit, -40)
    q, not_q = probabilities(logit)
    return q, not_q, softplus(logit) / q


def _rarer_side(truth: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Negate both logits wherever the true p exceeds 1/2, so that 1 - p loses no digits."""
    return -np.abs(truth), np.where(truth > 0, -predicted, predicted)


def register(loss: Loss) -> Loss:
    LOSSES[loss.name] = loss
    return loss


LOSSES: dict[str, Loss] = {}
SQUARED_ERROR = register(SquaredError())
CROSS_ENTROPY = register(CrossEntropy())
