"""`noiselevel.LogisticClassifier`: any of the estimators, with scikit-learn's interface."""

from contextlib import suppress
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from noiselevel.api.fit import fit_rows, require_estimate, risk
from noiselevel.api.fit_terms import Rows, check_row_order, numbers, read_rows
from noiselevel.errors import Refusal
from noiselevel.estimators.registry import METHODS, as_entry, build_estimator
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.pandas_objects import is_frame, is_pandas, with_names
from noiselevel.populations.weighted_rows.targets import intercept_for

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_array, check_random_state, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "noiselevel.LogisticClassifier needs scikit-learn 1.6 or later. Install it with "
        "`pip install 'scikit-learn>=1.6'`, or install noiselevel with its `sklearn` extra"
    ) from error

_NESTED = "estimator__"  # before the name of a method's parameter


class LogisticClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of two classes, for logistic regression with rare events.

    It needs scikit-learn, which is an optional extra. It takes the same arrays and DataFrames as
    `noiselevel.fit`, and any two labels. A column that the others imply gets a coefficient of 0,
    except that ridge and a function of your own are given every column.

    Parameters
    ----------
    estimator : str, dict or callable, default "flac"
        As for `noiselevel.fit`. FLAC is Firth's fit with a correction of its predictions. Its
        estimates are finite under separation, and its risks average to the event rate. Set or tune
        a method's parameter as ``estimator__penalty``, for example.
    priors : array_like, optional
        The population's share of each class, in the order of `classes_`, after a case-control or
        down-sampled fit. It moves the intercept alone, so that the probabilities are the
        population's. It also undoes the shift of an estimator that rebalances the classes.
    formula : str, optional
        The terms to make of a DataFrame's columns, such as ``"cr(age, df=4) + sex * smoker"``.
    random_state : int, numpy.random.RandomState or None, default 0
        For an estimator that draws at random, such as ``"undersampled"``.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The two labels, sorted. The coefficients give the log odds of the second.
    intercept_ : numpy.ndarray
        The intercept, with the shape (1,).
    terms_ : list of str
        The name of each term. A category has one for each level but its reference.
    term_coef_ : numpy.ndarray
        The log odds ratio of each of `terms_`.
    n_features_in_ : int
        The number of columns of the fitted `X`.
    feature_names_in_ : numpy.ndarray
        Their names, if they had names.

    Examples
    --------
    A case-control sample of 50 cases and 50 controls, from a population with 1% of cases:

    >>> from noiselevel import LogisticClassifier
    >>> X, y = [[1]] * 30 + [[0]] * 60 + [[1]] * 10, [1] * 50 + [0] * 50
    >>> model = LogisticClassifier(priors=[0.99, 0.01]).fit(X, y)
    >>> model.predict_proba([[0], [1]])[:, 1].round(3)
    array([0.005, 0.029])
    """

    def __init__(
        self,
        estimator: object = "flac",
        *,
        priors: ArrayLike | None = None,
        formula: str | None = None,
        random_state: object = 0,
    ) -> None:
        self.estimator = estimator
        self.priors = priors
        self.formula = formula
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """List the parameters. With `deep`, the method's are there too, as ``estimator__NAME``."""
        params: dict[str, Any] = super().get_params(deep)
        with suppress(Refusal):  # scikit-learn wants a bad parameter refused by `fit` alone
            entry = as_entry(self.estimator)
            if deep and (method := METHODS.get(str(entry.get("method")))):
                for name, parameter in signature(method).parameters.items():
                    params[_NESTED + name] = entry.get(name, parameter.default)
        return params

    def set_params(self, **params: Any) -> Self:
        """Set any of the parameters that `get_params` lists."""
        nested = {k.removeprefix(_NESTED): params.pop(k) for k in [*params] if _NESTED in k}
        super().set_params(**params)
        if nested:
            self.estimator = as_entry(self.estimator) | nested
        return self

    @property
    def coef_(self) -> Floats:
        """Each column's log odds ratio, with the shape (1, columns), if each is one term."""
        encoder = self._terms.encoder
        if encoder and (
            encoder.formula or [t.variable for t in encoder.terms] != [*encoder.variables]
        ):
            raise AttributeError("the terms are not X's columns, so use term_coef_, not coef_")
        return self.term_coef_[None]

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : pandas.DataFrame or array_like
            The predictors, with the shape (rows, columns) and no gaps.
        y : array_like
            Each row's label, of which there must be two.
        sample_weight : array_like, optional
            Frequencies: a weight of 3 equals three rows. Their scale matters to a penalised fit.
            A formula's knots and centres come from the rows without their weights.

        Returns
        -------
        LogisticClassifier
            This classifier.

        Raises
        ------
        ValueError
            If the estimator has no estimate for these rows. The message says what to use.
        """
        method = build_estimator(self.estimator)
        priors, X = None if self.priors is None else _shares(self.priors), with_names(X)
        check_row_order({"X": X, "y": y, "sample_weight": sample_weight})
        X, y = validate_data(self, X, y, skip_check_array=is_frame(X))
        classes, outcomes = _two_classes(y)
        rows = read_rows(X, outcomes, sample_weight, self.formula)
        kept = np.ones(rows.X.shape[1], bool) if method.in_own_units else rows.independent()
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        fitted = fit_rows(rows.with_terms(kept), method, seed)
        require_estimate(fitted)

        coef, intercept = np.zeros(len(kept)), fitted.intercept
        coef[kept] = fitted.coef
        if priors is not None:
            intercept = _population_intercept(rows, coef, priors)
        self.classes_, self.term_coef_, self.intercept_ = classes, coef, np.array([intercept])
        self.terms_, self._terms = list(rows.terms.names), rows.terms
        return self

    def decision_function(self, X: Any) -> Floats:
        """Predict the log odds of the second class.

        Parameters
        ----------
        X : pandas.DataFrame or array_like
            New rows with no gaps. A DataFrame's columns are found by name, in any order.

        Returns
        -------
        numpy.ndarray
            The log odds of the second of `classes_`, for each row.
        """
        check_is_fitted(self)
        X = with_names(X)
        by_name = self._terms.encoder is not None or (self._terms.are_named and is_pandas(X))
        values = self._terms.values(X if by_name else validate_data(self, X, reset=False))
        if (gaps := np.isnan(values).any(axis=1)).any():
            raise Refusal(f"X has a missing value (NaN) in row {X.index[gaps][0]}")
        return self.intercept_[0] + values @ self.term_coef_

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each class.

        Parameters
        ----------
        X : pandas.DataFrame or array_like
            New rows, as for `decision_function`.

        Returns
        -------
        numpy.ndarray
            The shape is (rows, 2), with the columns in the order of `classes_`.
        """
        return risk(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the likelier class, which a rare event seldom is. Prefer `predict_proba`.

        Parameters
        ----------
        X : pandas.DataFrame or array_like
            New rows, as for `decision_function`.

        Returns
        -------
        numpy.ndarray
            One of `classes_` for each row.
        """
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(int)]


def _two_classes(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted labels of `y`, and each row's place among them. More than two are refused.

    scikit-learn's checks look for the words of that refusal.
    """
    labels = column_or_1d(check_array(y, dtype=None, ensure_2d=False, input_name="y"), warn=True)
    check_classification_targets(labels)
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) > 2:
        raise Refusal(f"Only binary classification is supported, but y has {len(classes)} labels")
    return classes, places


def _shares(priors: ArrayLike) -> Floats:
    shares = numbers("priors", priors)
    if shares.shape != (2,) or shares.min() <= 0 or not np.isclose(shares.sum(), 1):
        raise Refusal(f"priors is {priors!r}; it must be two positive shares that sum to 1")
    return shares


def _population_intercept(rows: Rows, coef: Floats, priors: Floats) -> float:
    """The intercept for a population with these priors, by King and Zeng's (2001) correction.

    It starts from the intercept at which the risks average to the sample's event rate. That is the
    fit's own for maximum likelihood and FLAC, but not for an estimator that rebalances the classes.
    """
    share = rows.weights / rows.weights.sum()
    rate = float(share @ rows.y)
    return intercept_for(rows.X @ coef, share, rate) + np.log(priors[1] / priors[0]) - logit(rate)
