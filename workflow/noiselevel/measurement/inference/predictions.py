"""Judge a user's own probabilities as they are, and compare them in pairs."""

import math
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.special import logit as log_odds

from noiselevel.data.cases import Cases, dense_ranks, one_of_each
from noiselevel.data.column import refuse_values, require_numbers
from noiselevel.data.limits import MAX_PREDICTIONS, TableError, check_size
from noiselevel.data.table import Table
from noiselevel.measurement.inference.cross_validation import FEWEST_APART
from noiselevel.measurement.inference.scoring import (
    calibration_table,
    losses_of,
    score,
    with_limits,
)
from noiselevel.measurement.inference.thresholds import threshold_table
from noiselevel.metrics.definitions import (
    BRIER,
    CALIBRATION_INTERCEPT,
    CALIBRATION_SLOPE,
    all_metrics,
    logistic_recalibration,
    shares_below,
)
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR, Loss
from noiselevel.populations.population import Predictions

_LOSSES = (CROSS_ENTROPY, SQUARED_ERROR)
_COMPARISON = [f"{of}_difference{end}" for of in ("gain", "auc") for end in ("", "_low", "_high")]


class Recalibration(NamedTuple):
    """A column of predictions: its metrics, and its logits before and after recalibration.

    The two corrections are of the intercept alone, and of the intercept and slope (Cox, 1958).
    """

    given: Floats
    metrics: dict[str, float]
    intercept: Estimate  # with the slope held at 1
    slope: Estimate
    shifted: Floats  # by that intercept
    logit: Floats  # by the logistic regression of the outcome on the logit


class Judged(NamedTuple):
    everyone: Cases
    cases: Cases  # the cases that are judged, which with a time are the later ones
    recalibrations: dict[str, Recalibration]
    predictions: pd.DataFrame
    comparisons: pd.DataFrame
    calibration: pd.DataFrame
    thresholds: pd.DataFrame

    @property
    def points(self) -> dict[str, Predictions]:
        """Each column's predictions as they were given, in the form that a metric takes."""
        outcomes = self.cases.predictions(np.empty(0))  # all columns share their two arrays
        return {name: outcomes._replace(logit=r.given) for name, r in self.recalibrations.items()}


def judge(table: Table) -> Judged:
    check_size(len(table.columns), MAX_PREDICTIONS, "columns of predictions")
    for column in table.columns:
        rule = "a prediction must be a probability, from 0 to 1"
        require_numbers(column, rule)
        if column.min() >= 0 and 2 < column.max() <= 100:
            rule += "; divide percentages by 100"
        refuse_values(column, (column < 0) | (column > 1), rule)
    place, everyone = table.distinct()
    rows, cases = one_of_each(place)[everyone.judged], everyone.take(everyone.judged)
    if everyone.later is not None:
        for side, part in (("earlier", everyone.take(~everyone.later)), ("later", cases)):
            if min(part.units(part.y), part.units(~part.y)) < FEWEST_APART:
                raise TableError(
                    f"the {side} rows hold too few events or non-events to judge predictions by "
                    f"time: it takes {FEWEST_APART} of each"
                )

    base_logit = everyone.base_logit
    logits = {str(column.name): log_odds(column.to_numpy()[rows]) for column in table.columns}
    corrected = {name: _recalibrate(cases, logit) for name, logit in logits.items()}
    predictions = pd.DataFrame(
        {"column": name} | _row(cases, base_logit, loss, corrected[name])
        for name in logits
        for loss in _LOSSES
    )
    calibration = _stacked({name: calibration_table(cases, z) for name, z in logits.items()})
    risks = table.options.thresholds
    thresholds = _stacked({name: threshold_table(cases, z, risks) for name, z in logits.items()})
    comparisons = _comparisons(cases, logits, base_logit)
    return Judged(everyone, cases, corrected, predictions, comparisons, calibration, thresholds)


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables one below another, with each one's name in a first column."""
    return pd.concat(tables, names=["column"]).reset_index("column").reset_index(drop=True)


def _row(cases: Cases, base_logit: float, loss: Loss, corrected: Recalibration) -> dict[str, Any]:
    found = score(cases, corrected.given, base_logit, loss)
    return {
        "loss": loss.name,
        "base_rate": found.base**loss.noise_exponent,
        "level": found.risk.value**loss.noise_exponent,
        **with_limits("gain", found.gain),
        **corrected.metrics,
        "gain_recalibrated": 1 - cases.mean(losses_of(cases, corrected.logit, loss)) / found.base,
    }


def _recalibrate(cases: Cases, given: Floats) -> Recalibration:
    logit = _finite(cases, given)
    metrics = all_metrics(cases.predictions(logit))
    metrics[BRIER.name] = BRIER.compute(cases.predictions(given))  # it can take a 0 or a 1
    if np.isinf(given).all():  # the slope of labels, 0 or 1, would only reflect `_finite`
        metrics[CALIBRATION_SLOPE.name] = math.nan
    shift, slope = metrics[CALIBRATION_INTERCEPT.name], Estimate(metrics[CALIBRATION_SLOPE.name])
    shifted, ones = logit + shift, np.ones_like(logit)
    intercept = cases.interval(shift, _sandwich_error(cases, ones[None], shifted))
    fitted = logistic_recalibration(cases.predictions(logit))[1]
    if np.isnan(fitted).any():
        fitted = _step(cases, logit) if np.ptp(logit) else shifted
    else:
        design = np.array([ones, (logit - logit.mean()) / logit.std()])
        slope = cases.interval(slope.value, _sandwich_error(cases, design, fitted) / logit.std())
    return Recalibration(given, metrics, intercept, slope, shifted, fitted)


def _finite(cases: Cases, logit: Floats) -> Floats:
    """Make the logits of predictions of 0 or 1 finite, by moving them just past all the others.

    They become odds of at most 1 to n, or at least n to 1, where n is the cases' total weight.
    """
    finite, edge = np.isfinite(logit), math.log(cases.mass.sum())
    low = np.min(logit - math.log(2), where=finite, initial=-edge)
    return logit.clip(low, np.max(logit + math.log(2), where=finite, initial=edge))


def _sandwich_error(cases: Cases, design: Floats, fitted: Floats) -> float:
    """The design-based standard error of the last coefficient of a logistic regression."""
    q = expit(fitted)
    bread = np.linalg.pinv((design * cases.mass * q * expit(-fitted)) @ design.T)[-1]
    return math.sqrt(cases.covariance_of_sum((bread @ design * (cases.y - q))[None])[0, 0])


def _step(cases: Cases, logit: Floats) -> Floats:
    """The recalibrated logits under separation: the observed log odds at each distinct logit.

    They are infinite, except where both classes tie.
    """
    rank = dense_ranks(logit)
    events, non_events = (np.bincount(rank, cases.mass * rows) for rows in (cases.y, ~cases.y))
    with np.errstate(divide="ignore"):
        return (np.log(events) - np.log(non_events))[rank]


def _comparisons(cases: Cases, logits: dict[str, Floats], base_logit: float) -> pd.DataFrame:
    """Each column's gain and AUC less those of each later column, on the same cases."""
    placements = cache(lambda name: _placements(cases.predictions(logits[name])))
    rows = []
    for first, second in combinations(logits, 2):
        areas = _auc_difference(cases, placements(first) - placements(second))
        for loss in _LOSSES:
            at = (losses_of(cases, z, loss) for z in (logits[first], logits[second], base_logit))
            rows.append([first, second, loss.name, *_gain_difference(cases, *at), *areas])
    return pd.DataFrame(rows, columns=["column", "other", "loss", *_COMPARISON])


def _gain_difference(cases: Cases, first: Floats, second: Floats, at_base: Floats) -> Estimate:
    base = cases.mean(at_base)
    difference = (cases.mean(second) - cases.mean(first)) / base
    if not math.isfinite(difference):
        return Estimate(difference, difference, difference)
    reach = cases.quantile * cases.error_of_mean(second - first - difference * at_base) / base
    return Estimate(difference, difference - reach, difference + reach)


def auc_with_interval(cases: Cases, logit: Floats) -> Estimate:
    return _auc_difference(cases, _placements(cases.predictions(logit)))


def _placements(predictions: Predictions) -> Floats:
    """For each row, the share of the other class against which the row is ranked correctly."""
    logit, positives, negatives = predictions
    return np.where(positives, shares_below(logit, negatives), 1 - shares_below(logit, positives))


def _auc_difference(cases: Cases, placements: Floats) -> Estimate:
    """An AUC, or a difference of two, with the interval of DeLong and others (1988).

    `placements` has each row's placement value, or the difference of its two.
    """
    difference = float(np.average(placements[cases.y], weights=cases.mass[cases.y]))
    influence = (placements - difference) / np.where(cases.y, cases.rate, 1 - cases.rate)
    return cases.interval(difference, cases.error_of_mean(influence))
