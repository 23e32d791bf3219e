"""Assess a table: test its predictors and find their held-out gain, on which the verdict rests.

With few events for each term, maximum likelihood overfits so much that real signal shows as a
loss. The predictions then come from a ridge fit, as they do when the classes are separated.
Both losses score the same predictions, so squared error's gain is their Brier skill score.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from noiselevel.data.cases import Cases
from noiselevel.data.design import Design
from noiselevel.estimators.status import Status
from noiselevel.measurement.inference.cross_validation import (
    RIDGE,
    Folds,
    HeldOut,
    Progress,
    assign_folds,
    no_progress,
    validate_likelihood,
    validate_ridge,
    why_no_folds,
)
from noiselevel.measurement.inference.fits import Fitted, fit_likelihood
from noiselevel.measurement.inference.scoring import Score, losses_of, with_limits
from noiselevel.measurement.inference.significance import Test, test_predictors
from noiselevel.metrics.definitions import AUC, AVERAGE_PRECISION
from noiselevel.metrics.intervals import Estimate
from noiselevel.metrics.risk import log_sample_risk
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss

LEVEL = 0.05  # of the test, by convention
SMALL_GAIN = 0.02  # a gain that is judged too small to matter
EVENTS_A_TERM = 10  # the rule of Peduzzi and others (1996)
_BARELY = 0.05  # of a gain; a judgement, well under the change for which outliers are reported


class Assessment(NamedTuple):
    design: Design
    likelihood: Fitted | None  # maximum likelihood's fit, unless the events are too few for it
    test: Test  # that no predictor has an effect
    folds: Folds | None = None  # None, like `held_out`, if no rows were held out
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


def assess(
    design: Design, progress: Progress = no_progress, known: Estimate | None = None
) -> Assessment:
    """Test the predictors, and cross-validate their fit.

    `known` is another fit's held-out gain on these rows. No fit gains more than maximum likelihood
    does in sample, so if that is barely more, the known gain stands and no folds are made.
    """
    progress("Testing the predictors")
    likelihood = trusted_likelihood(design)
    test = test_predictors(design, likelihood)
    if why_no_folds(design.cases):
        return Assessment(design, likelihood, test)
    if known and likelihood:
        room = abs(_gain_in_sample(design.cases, likelihood) - known.value)
        if room < min(known.high - known.value, _BARELY * known.value):
            return Assessment(design, likelihood, test, gain=known)
    folds, held_out = assign_folds(design.cases), None
    if likelihood and likelihood.ok:
        held_out = validate_likelihood(design.points, folds, likelihood.beta, progress)
    held_out = held_out or validate_ridge(design.with_redundant, folds, progress)
    return Assessment(design, likelihood, test, folds, held_out, held_out.score(CROSS_ENTROPY).gain)


def loss_table(main: Assessment, likelihood: Fitted) -> pd.DataFrame:
    """A row for each loss. `likelihood` is maximum likelihood's fit to the same rows."""
    held_out = main.held_out
    points = held_out.cases.predictions(held_out.logit) if held_out else None
    shared = {
        "estimator": held_out.estimator if held_out else likelihood.estimator,
        **{m.name: m.compute(points) if points else math.nan for m in (AUC, AVERAGE_PRECISION)},
        "p_value": main.test.p_value,
    }
    losses = (CROSS_ENTROPY, SQUARED_ERROR)
    return pd.DataFrame([_row(main, loss, likelihood, shared) for loss in losses])


def _row(main: Assessment, loss: Loss, fitted: Fitted, shared: dict[str, Any]) -> dict[str, Any]:
    cases = main.design.cases
    base, least = cases.mean(losses_of(cases, cases.log_odds, loss)), _risk(cases, loss, fitted)
    found = main.held_out.score(loss) if main.held_out else Score(base, Estimate(), Estimate())
    risks = {"base_rate": found.base, "in_sample": least}
    risks |= with_limits("cross_validated", found.risk)
    return {
        "loss": loss.name,
        **{name: value**loss.noise_exponent for name, value in risks.items()},
        "gain_in_sample": 1 - least / base,
        **with_limits("gain", found.gain),
        **shared,
        "verdict": main.verdict_for(found.gain),
    }


def _gain_in_sample(cases: Cases, fitted: Fitted) -> float:
    base = cases.mean(losses_of(cases, cases.log_odds, CROSS_ENTROPY))
    return 1 - _risk(cases, CROSS_ENTROPY, fitted) / base


def _risk(cases: Cases, loss: Loss, fitted: Fitted) -> float:
    """The fit's mean loss in sample. Rows that are separated cost nothing in the limit."""
    counted = np.sum(fitted.points.positives + fitted.points.negatives)
    if not counted:
        return 0.0
    if fitted.fits.status[0] != Status.OK:
        return math.nan
    risk = np.exp(log_sample_risk(fitted.points, fitted.fits.line, loss)[0])
    return float(risk * counted / cases.mass.sum())
