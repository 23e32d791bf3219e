"""What `noiselevel.measure` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from noiselevel.data.notices import Notice
from noiselevel.data.terms import Term
from noiselevel.errors import Refusal
from noiselevel.measurement.inference.prediction_model import PredictionModel
from noiselevel.metrics.definitions import METRICS, all_metrics
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.pandas_objects import with_names
from noiselevel.populations.population import Predictions
from noiselevel.report.notebook import html_summary
from noiselevel.report.wording import quoted_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Measurement:
    """What `measure` found: its summary, its tables and a model that predicts new rows.

    The tables have the columns of the files that ``noiselevel measure`` writes. A table that the
    options do not call for is empty.

    Attributes
    ----------
    summary : str
        The text that the command prints, with the verdict.
    losses : pandas.DataFrame
        The held-out gain over the base rate under each loss, and the verdict.
    coefficients : pandas.DataFrame
        Each estimator's coefficients, with their intervals and p-values.
    precision : pandas.DataFrame
        How precise each coefficient is, and what more rows would bring.
    calibration : pandas.DataFrame
        The predicted and the observed event rate in groups of rows.
    thresholds : pandas.DataFrame
        What acting at each threshold of risk would achieve.
    held_out : pandas.Series
        Each row's risk from a fit that did not see it, with the index of the measured table. It is
        NaN for a row that was dropped, and with `time` for the earlier rows. A row of several
        cases, under `counts` or `trials`, gets the mean over its cases. Every value is NaN if no
        rows could be held out, or with `predictions`.
    predictions, comparisons : pandas.DataFrame
        With the `predictions` option, how good each column is, and the difference of each pair.

    Examples
    --------
    >>> import numpy as np, pandas as pd, noiselevel
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"dose": rng.normal(size=1000)})
    >>> frame["sick"] = rng.logistic(size=1000) < frame["dose"] - 3
    >>> result = noiselevel.measure(frame, "sick")
    >>> result.held_out.index.equals(frame.index)
    True
    >>> result.predict(pd.DataFrame({"dose": [0, 2]})).round(2)
    array([0.07, 0.27])
    >>> figure = result.plot()
    """

    summary: str
    calibration: pd.DataFrame
    losses: pd.DataFrame = field(default_factory=pd.DataFrame)
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    precision: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame)
    notices: Sequence[Notice] = ()  # of the preparation and the checks
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    terms: Sequence[Term] = ()
    spreads: Floats = field(default_factory=lambda: np.empty(0))  # of the terms, for the figure
    held_out_points: Predictions | None = None
    judged_points: Mapping[str, Predictions] = field(default_factory=dict)  # by column
    outcome: str = ""
    held_out: "pd.Series[float]" = field(default_factory=lambda: pd.Series(np.empty(0)))
    _model: PredictionModel | None = None

    @cached_property
    def metrics(self) -> "pd.Series[float]":
        """The AUC, average precision, calibration and Brier score of any held-out rows, or NaN."""
        values = all_metrics(self.held_out_points) if self.held_out_points else np.nan
        return pd.Series(values, list(METRICS), float)

    def predict(self, frame: pd.DataFrame) -> Floats:
        """Predict the risk of an event in new rows.

        The estimator is the one that made the held-out predictions, fitted to all rows. With few
        events for each term that is a tuned ridge fit, whose coefficients are smaller than those
        in `coefficients`. If no rows could be held out, it is the summary's own fit, with an
        intercept that gives the event rate. With `prevalence` or `weights`, the risks are those of
        the population.

        Parameters
        ----------
        frame : pandas.DataFrame
            Rows with the predictors' columns, in any order. Other columns are ignored.

        Returns
        -------
        numpy.ndarray
            A probability for each row. It is NaN if the row lacks a predictor that every fitted
            row had, or only some of the predictors that were always missing together.

        Raises
        ------
        ValueError
            If a column is missing, or a category has a level that no fitted row had.
        """
        if self._model is None:
            raise Refusal("with `predictions`, no model is fitted, so there is none to predict by")
        if not isinstance(frame := with_names(frame), pd.DataFrame):
            names = quoted_list(self._model.encoder.names)
            raise Refusal(f"the rows to predict must be a DataFrame with the columns {names}")
        return self._model.risks(frame)

    def plot(self) -> "Figure":
        """Draw the command's figure of the gains, calibration, decision curve and effects.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its ``savefig`` writes it to a file.
        """
        from noiselevel.measurement.presentation.figure import page  # matplotlib is slow to import
        from noiselevel.report.plots.files import drawn

        return drawn(partial(page, self))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return html_summary(self.summary)
