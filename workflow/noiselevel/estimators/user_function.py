"""Wrap a user's function `fit(X, y, weights, rng)` as an estimator, called once per sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.models import Classifier
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points

Sample = tuple[Floats, NDArray[np.int64], Floats]  # X (rows, predictors), y and the frequencies
_TRIED_ROWS = 100  # that a classifier must predict before its fit counts
_MOST_MESSAGES = 20  # different errors that are logged; a judgement


def as_rows(points: Points, index: int) -> Sample:
    """One data set, with a row for each outcome that occurs at each point."""
    # In the order of the points, so that real rows come in random order and not by class.
    weights = np.column_stack([points.negatives[index], points.positives[index]]).ravel()
    used = np.flatnonzero(weights)
    point, y = np.divmod(used, 2)
    return np.ascontiguousarray(points.design[index, 1:][:, point].T), y, weights[used]


class UserFunction(Estimator):
    in_own_units = True

    def __init__(self, name: str, function: Callable[..., Any], needs: Needs, logs: bool = True):
        self.name = self.label = name
        self.function, self.needs, self.logs = function, needs, logs
        # Guesses: for a linear fit, and for a classifier between boosting's and a forest's.
        self.cost = Cost(100, 100) if needs is Needs.FRESH_ROWS else Cost(5, 5)
        self.errors: list[str] = []  # the different messages that the function has raised

    def silenced(self) -> "UserFunction":
        """A copy that logs no errors, for trial samples that the user did not ask for."""
        return UserFunction(self.name, self.function, self.needs, logs=False)

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        sets, k, _ = points.design.shape
        if k == 1:  # libraries refuse an X with no column, and there is only the base rate to fit
            return MAXIMUM_LIKELIHOOD.fit(points)
        fits, slopes = Fits.blank(points), np.arange(1, k)
        line, estimated, covariance, status, _, classifiers = fits
        # A stream for each sample, so that what one fit draws does not change the next.
        streams = np.random.default_rng(rng).spawn(sets)
        for index in np.flatnonzero(status == Status.OK).tolist():
            X, y, weights = as_rows(points, index)
            least_risk = min(weights @ y, weights @ (1 - y)) / weights.sum() ** 2
            try:
                result = self.function(X, y, weights, streams[index])
                if hasattr(result, "predict_proba"):
                    found = Classifier(result.predict_proba, slopes, least_risk)
                    found.logits(points.design[index, :, :_TRIED_ROWS])
                    classifiers[index] = found
                    continue
                line[index], covariance[index, slopes, slopes] = _checked(result, k - 1)
                estimated[index] = is_finite = np.isfinite(line[index]).all()
                status[index] = Status.OK if is_finite else Status.NOT_CONVERGED
            except (Exception, SystemExit) as error:
                status[index] = Status.ERROR
                self._log(error)
        line[status != Status.OK] = covariance[status != Status.OK] = np.nan
        return fits

    def _log(self, error: BaseException) -> None:
        """Keep the first few different errors. If `logs` is set, log each with its traceback."""
        import logging  # slow to import, and most jobs never need it

        message = f"{type(error).__name__}: {error}"
        if message not in self.errors and len(self.errors) < _MOST_MESSAGES:
            self.errors.append(message)
            if self.logs:
                logger = logging.getLogger("noiselevel")
                logger.warning("The estimator %s raised %s", self.name, message, exc_info=error)


def _checked(result: Any, predictors: int) -> tuple[Floats, Floats]:
    """Check a user's result, and return the line (intercept first) and the slopes' variances."""
    if not isinstance(result, tuple | list) or len(result) not in (2, 3):
        raise TypeError(
            "it must return (intercept, coef) or (intercept, coef, se), or a fitted object with "
            "predict_proba"
        )
    given_se = result[2] if len(result) == 3 else None
    se = np.full(predictors, np.nan) if given_se is None else given_se
    parts = [np.asarray(part, dtype=float).ravel() for part in (*result[:2], se)]
    if (sizes := [len(part) for part in parts]) != [1, predictors, predictors]:
        raise ValueError(
            f"it must return one intercept, and a coef and any se for each of {predictors} "
            f"predictors, but their lengths were {sizes[: len(result)]}"
        )
    with np.errstate(over="ignore"):  # an infinite variance says as much as a huge one
        return np.concatenate(parts[:2]), parts[2] ** 2
