"""The model that predicts new rows, and the held-out prediction of each of a user's own rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from noiselevel.data.cases import totals
from noiselevel.data.design import Design
from noiselevel.data.encoder import Encoder
from noiselevel.data.table import Table
from noiselevel.measurement.inference.assessment import Assessment
from noiselevel.measurement.inference.effects import Effects
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.weighted_rows.targets import intercept_for


class PredictionModel(NamedTuple):
    encoder: Encoder
    line: Floats  # the intercept, and a coefficient for each of the encoder's terms in its units

    def risks(self, frame: pd.DataFrame) -> Floats:
        X = self.encoder.encode(frame)
        return expit(self.line[0] + X @ self.line[1:])


def prediction_model(main: Assessment, effects: Effects) -> PredictionModel:
    """The model for new rows: the cross-validated estimator, fitted to every row.

    If no rows could be held out, it is the main fit of `effects`. If that is Firth's, it overstates
    a rare event's risk, so its intercept is set by FLIC (Puhr and others, 2017).
    """
    if main.held_out is None:
        design, beta = effects.design, effects.fitted.beta
        model, mass = _without_redundant(design, beta), design.cases.mass
        model.line[0] += intercept_for(design.logit(beta), mass / mass.sum(), design.cases.rate)
        return model
    return held_out_model(main)


def held_out_model(main: Assessment) -> PredictionModel:
    """The cross-validated estimator's fit to every row."""
    assert main.held_out is not None
    if main.is_shrunk:
        return PredictionModel(main.design.encoder, main.design.all_to_units @ main.held_out.line)
    return _without_redundant(main.design, main.held_out.line)


def _without_redundant(design: Design, beta: Floats) -> PredictionModel:
    line = np.zeros(len(design.kept))
    line[design.kept] = design.to_units @ beta
    return PredictionModel(design.encoder, line)


def held_out_risks(table: Table, main: Assessment | None) -> "pd.Series[float]":
    """The held-out risk of each row of the user's table, or NaN if it was not held out.

    Equal rows were merged into a point, whose cases were then dealt to the folds in pieces. Here
    the rows and the pieces are laid side by side, case by case, in the order of the points. A row
    of several cases, which may lie in several folds, gets the mean of their risks.
    """
    size = len(table.index)
    if main is None or (held_out := main.held_out) is None:
        return pd.Series(np.nan, table.index, name="risk")
    place = main.design.place
    judged = np.arange(len(place))[slice(None) if table.later is None else table.later]
    rows = judged[np.argsort(place[judged], kind="stable")]
    pieces = np.argsort(held_out.row, kind="stable")
    row_ends, piece_ends = np.cumsum(table.count[rows]), np.cumsum(held_out.cases.count[pieces])
    ends = np.union1d(row_ends, piece_ends)  # of the runs of cases that share a row and a piece
    source = table.source[rows[np.searchsorted(row_ends, ends)]]
    risk = expit(held_out.logit[pieces[np.searchsorted(piece_ends, ends)]])
    cases = np.diff(ends, prepend=0)
    with np.errstate(invalid="ignore"):
        means = totals(source, cases * risk, size) / totals(source, cases, size)
    return pd.Series(means, table.index, name="risk")
