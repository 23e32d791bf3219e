"""What `noiselevel.fit` returns. Only its table and its display import pandas."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from noiselevel.api.fit_terms import Terms
from noiselevel.errors import Refusal
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Z95, Floats, softplus
from noiselevel.numerics.points import Points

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
