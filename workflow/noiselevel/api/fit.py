"""`noiselevel.fit`, and the `Fit` that it returns. Only its table and display import pandas."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.api.fit_terms import Rows, Terms, read_rows
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.registry import build_estimator, maximises_likelihood
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Z95, Floats, softplus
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

    from noiselevel.estimators.profile_likelihood import Inference

_FINITE = "Use the estimator 'flac' or 'firth', whose estimates are always finite"


_WHY_NO_ESTIMATE: dict[str, str] = {
    Status.ONE_CLASS: "the rows have one class only. Use rows with both events and non-events",
    Status.SEPARATED: f"the predictors separate the classes. {_FINITE}",
    Status.UNBOUNDED: f"its loss keeps falling as the fit steepens into a step. {_FINITE}",
    Status.NOT_CONVERGED: (
        "it did not converge. Look for extreme values, or use fewer terms or the estimator 'ridge'"
    ),
    Status.ERROR: (
        "a function of your own raised an error, or SMOTE had too few events for its `neighbours`. "
        "Mend that, or use the estimator 'flac'"
    ),
}


class Profile:
    """A fit's profile-likelihood intervals and tests, which are found on first use.

    The rows are kept until then. Pickling counts as a use, so a saved model holds no row.
    """

    def __init__(self, points: Points, beta: Floats, to_units: Floats, penalised: bool) -> None:
        self.penalised = penalised
        self._fit: tuple[Points, Floats, Floats] | None = points, beta, to_units

    def inference(self) -> "Inference":
        from noiselevel.estimators.profile_likelihood import ProfileLikelihood  # it imports SciPy

        if (fit := self._fit) is not None:
            points, beta, to_units = fit
            self._inference = ProfileLikelihood(points, beta, self.penalised).each(to_units)
            self._fit = None
        return self._inference

    def __getstate__(self) -> dict[str, Any]:
        self.inference()
        return vars(self)


@dataclass(frozen=True, repr=False)
class Fit:
    """A fitted logistic regression, as `fit` returns it.

    Every number is NaN unless `status` is ``"ok"``. An estimator that has no standard errors, such
    as ridge, gives NaN for those. A pickled fit holds none of the fitted rows.

    Attributes
    ----------
    intercept, intercept_se : float
        The log odds where every term is 0, and its standard error.
    coef, se : numpy.ndarray
        Each term's log odds ratio, and its standard error.
    covariance : numpy.ndarray
        The covariance matrix of the intercept and `coef`, with the intercept first.
    status : str
        ``"ok"``, or else why there is no estimate: ``"separated"``, ``"one_class"``,
        ``"unbounded"``, ``"not_converged"`` or ``"error"``.

    Examples
    --------
    >>> import noiselevel
    >>> model = noiselevel.fit([0, 0, 1, 1], [0, 1, 0, 1], weights=[990, 10, 96, 4])
    >>> model.table()[["term", "odds_ratio", "p_value"]].round(3)
              term  odds_ratio  p_value
    0  (intercept)       0.010    0.000
    1           x0       4.125    0.035
    >>> model.predict([0, 1]).round(3)
    array([0.01, 0.04])
    """

    intercept: float
    coef: Floats
    se: Floats
    intercept_se: float
    status: str
    covariance: Floats
    _terms: Terms
    _label: str  # the estimator's
    _cases: tuple[float, float]  # the events and the rows, by their weights
    _profile: Profile | None = field(compare=False)

    @property
    def terms(self) -> list[str]:
        """The name of each entry of `coef`. An array's columns are ``x0``, ``x1`` and so on."""
        return list(self._terms.names)

    def table(self) -> "pd.DataFrame":
        """List the coefficients with their odds ratios, 95% intervals and p-values.

        Maximum likelihood and Firth's fit get profile-likelihood intervals and likelihood-ratio
        tests, which are penalised for Firth's as in R's logistf. A term that rests on over about
        1,000 events gets Wald's, which are then nearly the same. So does every other estimator.

        Returns
        -------
        pandas.DataFrame
            A row for the intercept and for each `term`. `estimate`, `se`, `low` and `high` are in
            log odds, and `odds_ratio`, `odds_ratio_low` and `odds_ratio_high` are their
            exponentials, which for the intercept are odds. `p_value` tests an estimate of 0.
        """
        import pandas as pd
        from scipy.special import chdtrc

        estimate, se = np.r_[self.intercept, self.coef], np.r_[self.intercept_se, self.se]
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            wald = estimate - Z95 * se, estimate + Z95 * se, chdtrc(1, (estimate / se) ** 2)
            low, high, p_value = self._profile.inference() if self._profile else wald
            return pd.DataFrame(
                {
                    "term": ["(intercept)", *self.terms],
                    "estimate": estimate,
                    "se": se,
                    "low": low,
                    "high": high,
                    "odds_ratio": np.exp(estimate),
                    "odds_ratio_low": np.exp(low),
                    "odds_ratio_high": np.exp(high),
                    "p_value": p_value,
                }
            )

    def predict(self, X: "ArrayLike | pd.DataFrame") -> Floats:
        """Predict the probability of an event in new rows.

        Parameters
        ----------
        X : pandas.DataFrame or array_like
            If a DataFrame was fitted, a DataFrame with its predictors' columns, in any order.
            Other columns are ignored. An array is read by position, and suits only a model whose
            terms are plain columns of numbers.

        Returns
        -------
        numpy.ndarray
            A probability for each row, or NaN for a row that lacks a predictor.

        Raises
        ------
        ValueError
            If a column is missing, if a category has a level that no fitted row had, or if the
            fit has no estimate.
        """
        require_estimate(self)
        return risk(self.intercept + self._terms.values(X) @ self.coef)

    def __repr__(self) -> str:
        from noiselevel.report.terminal import aligned, prose

        words, rows = self._display()
        return "\n\n".join([prose(words), *([aligned(rows)] if rows else [])])

    def _repr_html_(self) -> str:
        from noiselevel.report.notebook import html_table

        return html_table(*self._display())

    def _display(self) -> tuple[str, list[list[str]]]:
        """The sentences and the table's cells, with its header first."""
        from noiselevel.report.wording import counted, p_cell, printable, significant

        events, size = self._cases
        words = f"Logistic regression by {self._label}: {counted(events, 'event')} in "
        words += f"{counted(size, 'row')}."
        if self.status != Status.OK:
            return f"{words} It has no estimate, since {_WHY_NO_ESTIMATE[self.status]}.", []
        if self._profile:
            penalised = "penalised " if self._profile.penalised else ""
            words += f" Intervals and p-values are by {penalised}profile likelihood."
        elif np.isfinite(self.se).any():
            words += " Intervals and p-values are Wald's."
        rows = [["term", "estimate", "se", "odds ratio", "95% interval", "p-value"]]
        for row in self.table().to_dict("records"):
            # A term in small units has an odds ratio near 1, whose first digits say nothing.
            size = np.fmax(abs(row["estimate"]), row["se"])
            digits = int(np.clip(2 - np.floor(np.log10(size or 1)), 3, 12))
            ratio, low, high = (
                significant(row[f"odds_ratio{end}"], digits) for end in ("", "_low", "_high")
            )
            cells = [significant(row["estimate"]), significant(row["se"]), ratio]
            has_test = np.isfinite(row["p_value"])
            test = p_cell(row["p_value"])
            inference = [f"{low} to {high}", test] if has_test else ["none", "none"]
            rows.append([printable(row["term"], 60), *cells, *inference])
        return " ".join([words, *self._terms.notes]), rows


def require_estimate(fit: Fit) -> None:
    if fit.status != Status.OK:
        raise Refusal(
            f"the fit by {fit._label} has no estimate, since {_WHY_NO_ESTIMATE[fit.status]}"
        )


@np.errstate(invalid="ignore")  # a row with a gap has NaN
def risk(logit: Floats) -> Floats:
    return np.exp(-softplus(-logit))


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
        profile = Profile(points, beta, to_units, penalised=method != MAXIMUM_LIKELIHOOD)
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
