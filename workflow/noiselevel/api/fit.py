"""`noiselevel.fit`: put a user's predictors on one scale, and fit them by any estimator."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.api.fit_result import Fit, Profile
from noiselevel.api.fit_terms import Rows, read_rows
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.registry import build_estimator, maximises_likelihood
from noiselevel.estimators.status import Status
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import (
    CollinearError,
    Standardised,
    decorrelate,
    standard_errors,
    standardise,
)

if TYPE_CHECKING:
    import pandas as pd


def fit(
    X: "ArrayLike | pd.DataFrame",
    y: ArrayLike | str | None = None,
    estimator: object = "cross_entropy",
    weights: ArrayLike | None = None,
    seed: int = 0,
    *,
    formula: str | None = None,
) -> Fit:
    """Fit one logistic regression, by maximum likelihood, Firth's method or another estimator.

    Every row and every column is used, and the rows are taken to be independent. To have a table
    screened, or to allow for gaps, groups or a survey's design, use `measure`.

    Parameters
    ----------
    X : pandas.DataFrame or array_like
        The predictors, with no gaps and no constant or collinear columns. An array has the shape
        (rows,) or (rows, predictors). In a DataFrame, a column of text or of dtype ``category``
        gets an indicator for each level but its reference, which is its first level with both
        outcomes. Levels are sorted, unless the category is ordered. A date counts in days.
        Any other table with names, such as Arrow's or a dict, is read as a DataFrame.
    y : array_like or str, optional
        The outcome as 0 and 1, false and true, or no and yes, or the name of that column of `X`.
        Leave it out if the formula names it.
    estimator : str, dict or callable, default "cross_entropy"
        Text such as ``"firth"``, ``"ridge:penalty=10"`` or ``"mine.py"``, an entry such as
        ``{"method": "ridge", "penalty": 10}``, or a function of your own. The default is maximum
        likelihood.
    weights : array_like, optional
        Frequencies: a weight of 3 equals three rows. A formula's knots and centres come from the
        rows without their weights.
    seed : int, default 0
        For an estimator that draws at random, such as ``"undersampled"``.
    formula : str, optional
        The model's terms, such as ``"died ~ bs(age, df=4) + sex * smoker"``. Only the columns
        that it names are used, and a category's reference is its first level. A redundant part
        of a term, such as an interaction's empty cell, is left out, and the result says so.

    Returns
    -------
    Fit
        The coefficients, with `Fit.table` and `Fit.predict`. If there is no estimate, as under
        separation, its `status` says why and every number is NaN.

    Raises
    ------
    ValueError
        If an argument cannot be used. Rows are paired by position, so this includes pandas
        objects whose indexes hold the same labels in different orders.

    Examples
    --------
    No one at the north site fell ill, so maximum likelihood has no estimate, but Firth's fit does.

    >>> import pandas as pd, noiselevel
    >>> frame = pd.DataFrame({"site": ["east", "north"] * 50, "sick": [1, 0] * 6 + [0] * 88})
    >>> noiselevel.fit(frame, "sick").status
    'separated'
    >>> model = noiselevel.fit(frame, "sick", "firth")
    >>> model.table()[["term", "odds_ratio", "odds_ratio_high", "p_value"]].round(3)
              term  odds_ratio  odds_ratio_high  p_value
    0  (intercept)       0.146            0.310    0.000
    1  site[north]       0.068            0.601    0.011
    >>> model.predict(pd.DataFrame({"site": ["north"]})).round(3)
    array([0.01])
    """
    method = build_estimator(estimator)
    rows = read_rows(X, y, weights, formula)
    if (encoder := rows.terms.encoder) is not None:
        for variable in encoder.variables.values():
            if len(variable.levels) == 1:  # which has no term, and would vanish unseen
                raise Refusal(f"column {variable.name!r} is constant, so leave it out")
        # A user cannot leave out one term of a spline, or an interaction's empty cell.
        if formula is not None and not method.in_own_units:
            from noiselevel.api.fit_frames import note_on_redundant

            if note := note_on_redundant(encoder, kept := rows.independent()):
                rows = rows.with_terms(kept, note)
    return fit_rows(rows, method, seed)


def fit_rows(rows: Rows, method: Estimator, seed: int) -> Fit:
    points, to_units = _points(rows, method)
    fits = method.fit(points, np.random.default_rng(seed)).all_or_nothing()
    beta, covariance, status = fits.beta[0], fits.covariance[0], str(fits.status[0])
    profile = None
    if status == Status.OK and maximises_likelihood(method):
        profile = Profile(points, beta, to_units, penalised=method is not MAXIMUM_LIKELIHOOD)
    if method.in_own_units:  # a product with the identity would spread an unknown entry's NaN
        se = np.sqrt(covariance.diagonal())
    else:
        beta, se = to_units @ beta, standard_errors(covariance, to_units)
        with np.errstate(over="ignore", invalid="ignore"):  # a variance in extreme units
            covariance = to_units @ covariance @ to_units.T
    cases = float(points.positives.sum()), float(rows.weights.sum())
    estimates = float(beta[0]), beta[1:], se[1:], float(se[0])
    return Fit(*estimates, status, covariance, rows.terms, method.label, cases, profile)


def _points(rows: Rows, method: Estimator) -> Standardised:
    X, y, weights, terms = rows
    if method.in_own_units:
        design = np.vstack([np.ones(len(X)), X.T])
        points = Points(design[None], (weights * y)[None], (weights * (1 - y))[None])
        return Standardised(points, np.eye(len(design)))
    try:
        return decorrelate(standardise(X, y, weights))
    except CollinearError as error:
        names = ", ".join(repr(terms.names[place]) for place in error.columns)
        if terms.encoder is not None:
            fault = "are collinear" if error.columns[1:] else "is constant"
            raise Refusal(f"{names} {fault}, so leave a term out of the model") from None
        if terms.are_named:
            error.args = (f"{error} ({names})",)
        raise
