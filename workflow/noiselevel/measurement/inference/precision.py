"""How squared error, or ten times the data, would change the coefficients' standard errors."""

import numpy as np
import pandas as pd

from noiselevel.data.design import Design
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.measurement.inference.coefficients import covariance_of, errors_of, sandwich
from noiselevel.measurement.inference.fits import Fitted
from noiselevel.numerics.arrays import Floats, invert_definite, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import standard_errors

# No loss is more efficient than the likelihood, so a ratio far above 1 means that one of the
# standard errors is wrong. The margin for sampling error is a judgement.
_CREDIBLE_EFFICIENCY = 1.5


def precision_table(
    design: Design, fitted: Fitted, likelihood: Fitted, least_squares: Fitted | None
) -> pd.DataFrame:
    """The table of each slope's standard error, now and with ten times the events or non-events.

    It also has the efficiency of squared error: as the main fit `fitted` implies it, and as
    observed by comparing `least_squares` with `likelihood`.
    """
    points, beta, cases = design.points, fitted.fits.line, design.cases
    q, not_q = probabilities(points.logit(beta))
    total = points.positives + points.negatives
    modelled = Points(points.design, total * q, total * not_q)  # outcomes as the fit expects them
    entropy, squared = (
        standard_errors(sandwich_by_class(modelled, beta, loss).sum(axis=0)[0], design.to_units)
        for loss in (CROSS_ENTROPY, SQUARED_ERROR)
    )
    classes = (~cases.y, cases.y) if np.ptp(cases.weight) or cases.classes_fixed else ()
    parts = [sandwich(design, fitted, rows) for rows in classes]

    def se_with(non_events: int, events: int) -> Floats:
        if parts:  # the weights keep the classes' shares as they are
            covariance = parts[0] / non_events + parts[1] / events
        else:  # sampling by outcome moves the intercept alone
            w = total * events * q * non_events * not_q / (events * q + non_events * not_q)
            covariance = invert_definite(points.gram(w))[0][0]
        return standard_errors(covariance, design.to_units)

    def se_of(fit: Fitted) -> Floats:
        return errors_of(design, fit, covariance_of(design, fit))

    reported, now = se_of(fitted), se_with(1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = np.full(len(now), np.nan)
        if least_squares is not None:
            observed = (se_of(likelihood) / se_of(least_squares)) ** 2
        columns = {
            "term": [term.name for term in design.terms],
            "se": reported,
            "se_10x_events": reported * (se_with(1, 10) / now),
            "se_10x_non_events": reported * (se_with(10, 1) / now),
            "se_10x_both": reported * (se_with(10, 10) / now),
            "squared_error_efficiency": np.minimum((entropy / squared) ** 2, 1),
            "squared_error_efficiency_observed": np.where(
                observed <= _CREDIBLE_EFFICIENCY, observed, np.nan
            ),
        }
    return pd.DataFrame(columns).iloc[1:].reset_index(drop=True)
