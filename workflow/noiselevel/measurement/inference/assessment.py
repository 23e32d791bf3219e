"""Assess a table: test its predictors and find their held-out gain, on which the verdict rests.

With few events for each term, maximum likelihood overfits so much that real signal shows as a
loss. The predictions then come from a ridge fit, as they do when the classes are separated.
"""

from typing import NamedTuple

from noiselevel.data.design import Design
from noiselevel.measurement.inference.cross_validation import (
    RIDGE,
    HeldOut,
    Progress,
    no_progress,
    validate_likelihood,
    validate_ridge,
)
from noiselevel.measurement.inference.fits import Fitted, fit_likelihood
from noiselevel.measurement.inference.folds import Folds, assign_folds, why_no_folds
from noiselevel.measurement.inference.significance import Test, test_predictors
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.losses import CROSS_ENTROPY

LEVEL = 0.05  # of the test, by convention
SMALL_GAIN = 0.02  # a gain that is judged too small to matter
EVENTS_A_TERM = 10  # the rule of Peduzzi and others (1996)


class Assessment(NamedTuple):
    design: Design
    likelihood: Fitted | None  # maximum likelihood's fit, unless the events are too few for it
    test: Test  # that no predictor has an effect
    folds: Folds | None = None  # None, like `held_out`, if no rows can be held out
    held_out: HeldOut | None = None
    gain: Estimate = Estimate()  # of the held-out predictions, under cross-entropy

    @property
    def is_shrunk(self) -> bool:
        return self.held_out is not None and self.held_out.estimator == RIDGE

    @property
    def verdict(self) -> str:
        return self.verdict_for(self.gain)

    def verdict_for(self, gain: Estimate) -> str:
        """The verdict for a held-out gain: "learned", "no_gain" or "inconclusive".

        "learned" takes a significant test of the predictors and a positive gain. "no_gain" takes a
        test that is not significant, a fit that is not shrunk and an upper limit below
        `SMALL_GAIN`.
        """
        if self.test.p_value < LEVEL:
            return "learned" if gain.value > 0 else "inconclusive"
        # Shrinking draws the gain and its interval to 0, whether or not there is an effect.
        return "no_gain" if gain.high < SMALL_GAIN and not self.is_shrunk else "inconclusive"


def trusted_likelihood(design: Design) -> Fitted | None:
    """The maximum-likelihood fit, or None with fewer than `EVENTS_A_TERM` events for each slope."""
    has_few_events = design.events < EVENTS_A_TERM * (len(design.terms) - 1)
    return None if has_few_events else fit_likelihood(design)


def assess(design: Design, progress: Progress = no_progress) -> Assessment:
    progress("Testing the predictors")
    likelihood = trusted_likelihood(design)
    test = test_predictors(design, likelihood)
    if why_no_folds(design.cases):
        return Assessment(design, likelihood, test)
    folds, held_out = assign_folds(design.cases), None
    if likelihood and likelihood.ok:
        held_out = validate_likelihood(design.points, folds, likelihood.beta, progress)
    held_out = held_out or validate_ridge(design.with_redundant, folds, progress)
    return Assessment(design, likelihood, test, folds, held_out, held_out.score(CROSS_ENTROPY).gain)
