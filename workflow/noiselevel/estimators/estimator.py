"""The interface of an estimator, and the types of its results.

An estimator fits a stack of data sets at once, and gives each fit a status. It declares which
samples it needs and what a fit costs, so that no other part of the code lists estimators by name.
"""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.status import STATUS_TYPE, Status
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.newton import Descent
from noiselevel.numerics.points import Points


class Fits(NamedTuple):
    """One fit for each data set. Coefficients and covariance are NaN unless the status is ok."""

    beta: Floats  # (r, k), intercept first
    covariance: Floats  # (r, k, k)
    status: NDArray[np.str_]
    infimum: Floats  # the total loss that an unbounded fit approaches; otherwise NaN

    @classmethod
    def blank(cls, points: Points) -> Self:
        """Fits for an estimator to fill in. The status starts as ok, unless a class is missing."""
        sets, k, _ = points.design.shape
        both = (points.positives.sum(axis=1) > 0) & (points.negatives.sum(axis=1) > 0)
        status = np.where(both, Status.OK, Status.ONE_CLASS).astype(STATUS_TYPE)
        beta, covariance = np.full((sets, k), np.nan), np.full((sets, k, k), np.nan)
        return cls(beta, covariance, status, np.full(sets, np.nan))


class Solution(NamedTuple):
    """A solver's fits to r data sets, in each of which positives occur and are the rarer class."""

    descent: Descent
    covariance: Floats  # (r, k, k)
    # Where no finite line attains the infimum, which is then the descent's value.
    unbounded: Mask | np.bool_ = np.False_


class Needs(Enum):
    """Which features of a sample determine an estimator's fit, and so must be drawn faithfully."""

    WEIGHTED_SUMS = auto()  # sums over the rows that contribute to the likelihood's score
    REBALANCED_SUMS = auto()  # sums over the rows that contribute once the classes are rebalanced
    OUTERMOST_ROWS = auto()  # weighted sums, and the extreme rows that a step function can isolate
    REAL_ROWS = auto()  # every row
    NEIGHBOURS = auto()  # every row, and rows of the rarer class that differ from each other
    UNKNOWN = auto()  # a trial on simulated samples decides between weighted sums and real rows


class Cost(NamedTuple):
    """The measured time of a fit, relative to maximum likelihood's. `size` budgets work by it."""

    one_predictor: float
    several_predictors: float  # far more for a method that then needs many starts


class Estimator(ABC):
    name: str
    label: str
    needs: Needs
    cost: Cost
    loss: Loss | None = None  # a loss whose minimiser has the same limit and variance as n grows
    in_own_units: bool = False  # whether centring or rescaling changes the fit, as it does ridge's

    @abstractmethod
    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        """Fit every data set. Predictors should be of order 1, and not collinear."""
