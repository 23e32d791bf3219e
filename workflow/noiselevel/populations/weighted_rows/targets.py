"""Move a population's true log odds until it has a given prevalence and AUC.

The prevalence moves the intercept alone, and the AUC scales all effects by one factor.
"""

import math
from typing import NamedTuple

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.recalibration import intercept_shifts
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.roots import bisect

_STEEPEST = 200.0  # the logit's standard deviation, past which a model is a step function
_HALVINGS = 26  # which give the factor to eight digits


class Targets(NamedTuple):
    """The prevalence, AUC and tested effect to give a population. None sets no target."""

    prevalence: float | None = None
    auc: float | None = None
    effect: float | None = None  # the tested term's log odds ratio, which is set after the AUC


def intercept_for(score: Floats, share: Floats, prevalence: float) -> float:
    """The shift of the score after which the risks average to the prevalence."""
    typical = float(np.median(score[:: 1 + len(score) // 99]))  # which only starts the search
    start = math.log(prevalence / (1 - prevalence)) - typical
    outcomes = share * prevalence, share * (1 - prevalence)
    return start + float(intercept_shifts(start + score[None], *outcomes)[0])


class Ranking:
    """The distinct values of a score with their shares, which is all that an AUC depends on."""

    def __init__(self, score: Floats, share: Floats) -> None:
        self.score, place = np.unique(score, return_inverse=True)
        self.share = np.bincount(place, share).astype(float)

    def auc(self, factor: float, prevalence: float) -> float:
        score = factor * self.score
        p, not_p = probabilities(score + intercept_for(score, self.share, prevalence))
        events, others = self.share * p, self.share * not_p
        return float(events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum()))

    def factor_for(self, auc: float, prevalence: float) -> float:
        """The factor on the score that gives the true risks this AUC, at this prevalence.

        Ties keep the AUC below 1, and an AUC that is out of reach raises a Refusal.
        """
        spread = math.sqrt(self.share @ np.square(self.score - self.share @ self.score))
        if auc == 0.5:
            return 0.0
        if len(self.score) < 2:
            raise Refusal(f"auc is {auc}, but no predictor has an effect that could be scaled")
        low, high = 0.0, (auc - 0.5) / spread
        while (reached := self.auc(high, prevalence)) < auc:
            if high * spread > _STEEPEST:
                raise Refusal(
                    f"auc is {auc}, but at a prevalence of {prevalence:g} no multiple of these "
                    f"effects gives an AUC above {reached:.4f}, since tied risks count half"
                )
            low, high = high, 2 * high
        return bisect(lambda factor: self.auc(factor, prevalence) >= auc, low, high, _HALVINGS)
