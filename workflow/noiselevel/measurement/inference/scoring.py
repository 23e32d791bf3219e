"""Score predicted logits by their mean loss, their gain over the base rate and calibration."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit

from noiselevel.data.cases import Cases
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import Loss


class Score(NamedTuple):
    base: float  # the risk of predicting the base rate
    risk: Estimate
    gain: Estimate  # the share of `base` that is saved


def with_limits(name: str, estimate: Estimate) -> dict[str, float]:
    """An estimate as three columns of a table, such as gain, gain_low and gain_high."""
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def losses_of(cases: Cases, logit: Floats | float, loss: Loss) -> Floats:
    return np.exp(loss.log_value(np.where(cases.y, -logit, logit)))


def score(cases: Cases, logit: Floats, base_logit: float, loss: Loss, optimism: float = 0) -> Score:
    """The mean loss of the logits and their gain over `base_logit`, each with a 95% interval.

    `optimism` is how much lower the mean loss was in sample. It widens the intervals of a
    case-control sample.
    """
    at_fit, at_base = losses_of(cases, logit, loss), losses_of(cases, base_logit, loss)
    risk, base = cases.mean(at_fit), cases.mean(at_base)
    if math.isinf(risk):
        return Score(base, Estimate(risk, risk, risk), Estimate(-risk, -risk, -risk))
    error = cases.error_of_mean(at_fit)
    gain_error = cases.error_of_mean(at_fit - risk / base * at_base) / base  # the delta method
    if cases.classes_fixed:
        # In a case-control sample the rows' spread misses two errors: the instability of the fit,
        # and the loss of one control that is as risky as the riskiest event but was not sampled.
        riskiest = np.max(logit, where=cases.y & (logit < np.inf), initial=-np.inf)
        unseen = (
            np.exp(loss.log_value(np.array(riskiest))) * (1 - cases.rate) / cases.units(~cases.y)
        )
        extra = math.hypot(optimism, unseen)
        error, gain_error = math.hypot(error, extra), math.hypot(gain_error, extra / base)
    # The risk's interval is on the log scale, since a few events skew the mean.
    factor = math.exp(min(cases.quantile * error / risk, 50)) if risk else 1
    gain = cases.interval(1 - risk / base, gain_error)
    gain = gain._replace(high=min(gain.high, 1))
    return Score(base, Estimate(risk, risk / factor, risk * factor), gain)


def calibration_table(cases: Cases, logit: Floats) -> pd.DataFrame:
    """Observed against predicted rates, in 3 to 10 bands of the prediction."""
    q, order = expit(logit), np.argsort(logit, kind="stable")
    # Bands balance cases and expected events: by cases alone, most would hold no event.
    share = cases.mass * q / (cases.mass @ q or 1) + cases.count / cases.count.sum()
    share = np.cumsum(share[order]) / share.sum()
    bands = int(np.clip(cases.units(cases.rarer) // 10, 3, 10))
    band = np.searchsorted(logit[order][np.searchsorted(share, np.arange(1, bands) / bands)], logit)
    rows = []
    for members in (band == number for number in np.flatnonzero(np.bincount(band))):
        part = cases.take(members)
        counts = {"rows": round(part.count.sum()), "events": round(part.count[part.y].sum())}
        observed = with_limits("observed", _observed_rate(part, cases))
        rows.append({**counts, "predicted": part.mean(q[members]), **observed})
    return pd.DataFrame(rows)


def _observed_rate(part: Cases, whole: Cases) -> Estimate:
    """A band's event rate, with the Clopper-Pearson (1934) interval for its effective counts."""
    events, non_events = part.effective_units(part.y), part.effective_units(~part.y)

    def unit(event: bool, count: float) -> float:
        """One class's weight per effective case in the band, or overall if the band has none."""
        source = part if count else whole
        rows = source.y == event
        return source.mass[rows].sum() / source.effective_units(rows)

    event, non_event = unit(True, events), unit(False, non_events)
    low = betaincinv(events, non_events + 1, 0.025) if events else 0
    high = betaincinv(events + 1, non_events, 0.975) if non_events else 1
    return Estimate(
        part.rate, *(event * p / (event * p + non_event * (1 - p)) for p in (low, high))
    )
