"""The performance measures by which estimators are compared, and an axis for each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from noiselevel.metrics import definitions
from noiselevel.metrics.intervals import wilson_interval
from noiselevel.numerics.arrays import LN10, Z95
from noiselevel.report.plots.axes import Scale, finite, linear_scale, log_scale
from noiselevel.study.figures.estimates import FEW, NEARLY_ALL
from noiselevel.study.tables import ESTIMATES, MODELS, resting

# One extreme estimate can put an RMSE decades above the others. So an axis ends this many decades
# above the best estimator's RMSE, which is a judgement.
HEADROOM = 1.2


class Measure(NamedTuple):
    column: str  # of performance.csv
    title: str
    label: str  # of its axis
    name: str  # in a caption
    least_range: float  # keeps an axis from magnifying differences that do not matter; a judgement
    metric: definitions.Metric | None = None  # that it summarises, if it is about predictions
    log: bool = False
    share: str = MODELS  # the column with the share of samples that it rests on

    @property
    def is_share(self) -> bool:
        return self.column == self.share

    def intervals(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with this measure as `value`, and its 95% limits as `low` and `high`.

        All three are base-10 logarithms if the axis is logarithmic. `share` is what it rests on.
        """
        if self.is_share:
            return table.assign(**share_intervals(table, self.column), share=1)
        return table.assign(**intervals(table, self.column, self.log), share=table[self.share])

    def ideal(self, table: pd.DataFrame) -> float | None:
        """The measure's value for the true probabilities, from the rows of one model."""
        model, metric = table.iloc[0], self.metric
        # With θ = 0 the true probabilities do not vary, and so have no calibration slope.
        if metric is None or (metric is definitions.CALIBRATION_SLOPE and not model["theta"]):
            return None
        return model[f"{metric.name}_at_truth"] if metric.ideal is None else metric.ideal

    def scale(self, table: pd.DataFrame) -> Scale:
        """The measure's axis. If linear, it spans all values and the bars of firm markers."""
        if self.is_share:
            return Scale(self.label, -0.06, 1.06)
        marks = self.intervals(table)
        values = finite([marks["value"]])
        if self.log:
            top = values.min(initial=np.inf) + HEADROOM
            return log_scale(self.label, values.clip(max=top), decades=self.least_range)
        ideal = np.array(self.ideal(table), dtype=float)
        bars = marks.loc[marks["share"] >= FEW, ["low", "high"]]
        scale = linear_scale(self.label, values, bars, ideal, least_range=self.least_range)
        return up_to_one(scale) if self is AUC else scale


def intervals(table: pd.DataFrame, column: str, log: bool = False) -> pd.DataFrame:
    """A column as `value`, on its 95% Monte Carlo interval from `low` to `high`."""
    value, half = table[column], Z95 * table[f"{column}_mcse"]
    if log:
        with np.errstate(divide="ignore"):
            value, half = np.log10(value), half / value / LN10
    return pd.DataFrame({"low": value - half, "value": value, "high": value + half})


def share_intervals(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """`intervals` for a share of all the samples, or for the coverage of those with an estimate."""
    count = resting(table, ESTIMATES) if column == "coverage" else table["replicates"]
    low, high = wilson_interval(table[column], count)
    return pd.DataFrame({"low": low, "value": table[column], "high": high})


def up_to_one(scale: Scale) -> Scale:
    """The axis, without room for a number above 1."""
    return replace(scale, high=min(scale.high, 1 + 0.06 * (1 - scale.low)))


def _summary(statistic: str, metric: definitions.Metric, title: str, least_range: float) -> Measure:
    """The `Measure` for the mean or the median of a metric over the replicates."""
    column = metric.name if statistic == "mean" else f"{statistic}_{metric.name}"
    name = f"{statistic} {metric.label}"
    return Measure(column, title, name.replace(f"{title} ", ""), name, least_range, metric)


RMSE = Measure(
    "rmse", r"error in $\hat\theta$", "RMSE (log scale)", "RMSE", 0.7, None, True, ESTIMATES
)
AUC = _summary("mean", definitions.AUC, "discrimination", 0.025)
ESTIMATE_SHARE = Measure(
    ESTIMATES, r"samples with $\hat\theta$", r"share with $\hat\theta$", "", 1, share=ESTIMATES
)
MODEL_SHARE = Measure(MODELS, "samples with a model", "share with a model", "", 1)
MEASURES = (
    RMSE,
    AUC,
    _summary("median", definitions.CALIBRATION_INTERCEPT, "calibration", 0.5),
    _summary("median", definitions.CALIBRATION_SLOPE, "calibration", 0.3),
)
EXPLAINED = (
    "The panels show (a) the root mean squared error (RMSE) of the estimate of θ, and the fitted "
    "model's (b) area under the ROC curve (AUC), (c) calibration intercept and (d) calibration "
    "slope in the population. A negative intercept means that the predicted probabilities are too "
    "high on average. A slope between 0 and 1 means that they are too extreme, and one above 1 "
    "that they vary too little. Dotted lines mark the values for the true probabilities."
)


def shares_to_show(table: pd.DataFrame, *shares: Measure) -> list[Measure]:
    """Those of the shares that need panels, since they are somewhere under 95%."""
    return [share for share in shares if (table[share.column] < NEARLY_ALL).any()]
