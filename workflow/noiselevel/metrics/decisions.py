"""How well the rule "act where the predicted risk q is at least a threshold t" does.

Net benefit is that of Vickers and Elkin (2006), "Decision curve analysis": the true positives less
the false positives, each false one weighted by the odds of t, as a share of all cases.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.numerics.arrays import Floats
from noiselevel.populations.population import Predictions

# A risk that equals a threshold can come back from its logit some rounding errors lower.
_ROUNDING = 1e-12
_MULTIPLES = (0.5, 1, 2, 5, 10)  # of the rarer class's odds; a judgement


class Decisions(NamedTuple):
    """The true and false positives and negatives at each threshold, as shares of all cases.

    For a stack of predictions, each outcome has a row for each model.
    """

    threshold: Floats
    true_positives: Floats
    false_positives: Floats
    false_negatives: Floats
    true_negatives: Floats

    @property
    def sensitivity(self) -> Floats:
        return _share(self.true_positives, self.false_negatives)

    @property
    def specificity(self) -> Floats:
        return _share(self.true_negatives, self.false_positives)

    @property
    def ppv(self) -> Floats:
        """The positive predictive value, which is NaN where no case reaches the threshold."""
        return _share(self.true_positives, self.false_positives)

    @property
    def net_benefit(self) -> Floats:
        return self.true_positives - odds(self.threshold) * self.false_positives

    @property
    def net_benefit_treat_all(self) -> Floats:
        """The net benefit of acting on every case. That of acting on none is 0."""
        events = self.true_positives + self.false_negatives
        return events - odds(self.threshold) * (self.false_positives + self.true_negatives)


def odds(risk: Floats) -> Floats:
    return risk / (1 - risk)


def least_logits(thresholds: Floats) -> Floats:
    """The least logit that reaches each threshold."""
    return np.log(odds(thresholds)) - _ROUNDING


def decide(predictions: Predictions, thresholds: ArrayLike) -> Decisions:
    """Tally the outcomes of acting where the predicted risk reaches each threshold."""
    thresholds = np.asarray(thresholds, float)
    distinct, place = np.unique(thresholds, return_inverse=True)
    # For a few dozen thresholds, a pass for each is four times as fast as a binary search.
    reached = np.zeros(predictions.logit.shape, np.min_scalar_type(len(distinct)))
    for least in least_logits(distinct):
        reached += predictions.logit >= least
    models, count = reached.shape[:-1], len(distinct) + 1
    bins = (reached + count * np.arange(math.prod(models)).reshape(*models, 1)).ravel()
    bands = np.array(
        [
            np.bincount(
                bins, np.broadcast_to(weight, reached.shape).ravel(), count * math.prod(models)
            )
            for weight in (predictions.positives, predictions.negatives)
        ]
    ).reshape(2, *models, count)
    shares = bands / bands.sum(axis=-1, keepdims=True).sum(axis=0)
    # Each side is summed from its own end, since a difference would lose a tiny share.
    below = np.cumsum(shares, axis=-1)[..., place]
    above = np.cumsum(shares[..., ::-1], axis=-1)[..., ::-1][..., place + 1]
    return Decisions(thresholds, *above, *below)


def default_thresholds(rate: float) -> Floats:
    """A few round risks, from about half of the event rate to ten times it, in rising order.

    The multiples are of the odds, so they stay below 1. If events are the commoner class, the
    thresholds mirror those of the non-events' rate.
    """
    rarer = min(rate, 1 - rate)
    risks = [multiple * rarer / (multiple * rarer + 1 - rarer) for multiple in _MULTIPLES]
    return np.unique([_rounded(risk if rate <= 0.5 else 1 - risk) for risk in risks])


def _rounded(risk: float) -> float:
    """The risk with one significant digit in its distance from 0 or 1, whichever is nearer."""
    return float(f"{risk:.0e}") if risk <= 0.5 else round(1 - float(f"{1 - risk:.0e}"), 16)


def _share(part: Floats, rest: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return part / (part + rest)
