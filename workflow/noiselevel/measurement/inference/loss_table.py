"""The table of losses: how low each goes in sample, and on held-out rows.

Both losses score the same predictions, so squared error's gain is their Brier skill score.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from noiselevel.data.cases import Cases
from noiselevel.estimators.status import Status
from noiselevel.measurement.inference.assessment import Assessment
from noiselevel.measurement.inference.fits import Fitted
from noiselevel.measurement.inference.scoring import Score, losses_of, with_limits
from noiselevel.metrics.definitions import AUC, AVERAGE_PRECISION
from noiselevel.metrics.intervals import Estimate
from noiselevel.metrics.risk import log_sample_risk
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss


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


def _risk(cases: Cases, loss: Loss, fitted: Fitted) -> float:
    """The fit's mean loss in sample. Rows that are separated cost nothing in the limit."""
    counted = np.sum(fitted.points.positives + fitted.points.negatives)
    if not counted:
        return 0.0
    if fitted.fits.status[0] != Status.OK:
        return math.nan
    risk = np.exp(log_sample_risk(fitted.points, fitted.fits.line, loss)[0])
    return float(risk * counted / cases.mass.sum())
