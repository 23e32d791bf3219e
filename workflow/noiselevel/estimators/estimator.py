"""The interface of an estimator, and the types of its results.

An estimator fits a stack of data sets at once, and gives each fit a status. A fit predicts, whether
or not each of its coefficients is an estimate. An estimator declares which samples it needs and
what a fit costs, so that no other part of the code lists estimators by name.
"""

from abc import ABC, abstractmethod
from collections.abc import MutableMapping
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from noiselevel.errors import Refusal
from noiselevel.estimators.models import Classifier
from noiselevel.estimators.status import STATUS_TYPE, Status
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.newton import Descent
from noiselevel.numerics.points import Points

NO_COEFFICIENTS = (
    "a classifier has no coefficients to show. Judge its held-out risks with `measure "
    "--predictions`, or simulate it in a study or with `size`"
)


class Fits(NamedTuple):
    """One fit for each data set: a line that predicts, and which of its coefficients are estimates.

    A term that was left out has the coefficient 0, and one that separation sends to infinity has
    the value at which the descent stopped. Neither is an estimate.
    """

    line: Floats  # (r, k), intercept first; NaN if the fit gave no model
    estimated: Mask  # (r, k)
    covariance: Floats  # (r, k, k); it has a meaning only for the estimates
    status: NDArray[np.str_]
    infimum: Floats  # the total loss that an unbounded fit approaches; otherwise NaN
    # By data set, for each fit that is no line. Only `blank` gives a mapping that can be filled.
    classifiers: MutableMapping[int, Classifier] = cast(dict[int, Classifier], MappingProxyType({}))

    @classmethod
    def blank(cls, points: Points) -> Self:
        """Fits for an estimator to fill in. The status starts as ok, unless a class is missing."""
        sets, k, _ = points.design.shape
        status = np.where(points.has_both_classes, Status.OK, Status.ONE_CLASS).astype(STATUS_TYPE)
        line, covariance = np.full((sets, k), np.nan), np.full((sets, k, k), np.nan)
        return cls(line, np.zeros((sets, k), bool), covariance, status, np.full(sets, np.nan), {})

    @property
    def beta(self) -> Floats:
        """The estimates (r, k), with NaN for a coefficient that has none."""
        return np.where(self.estimated, self.line, np.nan)

    @property
    def errors(self) -> Floats:
        """The estimates' standard errors (r, k)."""
        return np.sqrt(np.where(self.estimated, self.covariance.diagonal(0, 1, 2), np.nan))

    def all_or_nothing(self) -> "Fits":
        """The fits as a user's own table gets them: with no number unless all are estimates.

        A table's terms are independent, so one is left out only if under-sampling dropped its rows.
        They were then all of one class.
        """
        if self.classifiers:
            raise Refusal(NO_COEFFICIENTS)
        whole = np.all(self.estimated, axis=1)
        return self._replace(
            line=np.where(whole[:, None], self.line, np.nan),
            covariance=np.where(whole[:, None, None], self.covariance, np.nan),
            status=np.where(~whole & (self.status == Status.OK), Status.SEPARATED, self.status),
        )

    def shift(self, shifts: Floats) -> None:
        """Add to all of the logits of each fit."""
        self.line[:, 0] += shifts
        for index, classifier in self.classifiers.items():
            self.classifiers[index] = classifier._replace(shift=classifier.shift + shifts[index])

    def put(self, sets: Index | Mask, fits: "Fits") -> None:
        """Overwrite the fits to some of the data sets."""
        for whole, part in zip(self[:-1], fits[:-1], strict=True):
            whole[sets] = part
        for index, classifier in fits.classifiers.items():
            self.classifiers[int(np.arange(len(self.line))[sets][index])] = classifier

    def widened(self, kept: Mask) -> "Fits":
        """Fits to only the `kept` terms, as fits to all of the terms."""
        widen = np.eye(len(kept))[kept]
        covariance = np.zeros((len(self.line), len(kept), len(kept)))
        covariance[:, np.outer(kept, kept)] = self.covariance.reshape(len(self.line), -1)
        places = np.flatnonzero(kept)
        return self._replace(
            line=self.line @ widen,
            estimated=self.estimated @ (widen > 0),
            covariance=covariance,
            classifiers={i: c._replace(terms=places[c.terms]) for i, c in self.classifiers.items()},
        )


class Solution(NamedTuple):
    """A solver's fits to r data sets, in each of which positives occur and are the rarer class."""

    descent: Descent
    covariance: Floats  # (r, k, k)
    # Where no finite line attains the infimum. The descent then holds it, with a line near it.
    unbounded: Mask | np.bool_ = np.False_


class Needs(Enum):
    """Which features of a sample determine an estimator's fit, and so must be drawn faithfully."""

    WEIGHTED_SUMS = auto()  # sums over the rows that contribute to the likelihood's score
    REBALANCED_SUMS = auto()  # sums over the rows that contribute once the classes are rebalanced
    OUTERMOST_ROWS = auto()  # weighted sums, and the extreme rows that a step function can isolate
    REAL_ROWS = auto()  # every row
    NEIGHBOURS = auto()  # every row, and rows of the rarer class that differ from each other
    FRESH_ROWS = auto()  # the same, for a classifier, which could learn a repeated row by heart
    UNKNOWN = auto()  # a trial on simulated samples decides between weighted sums and real rows

    @property
    def distinct_rows(self) -> bool:
        return self in (Needs.NEIGHBOURS, Needs.FRESH_ROWS)

    @property
    def every_row(self) -> bool:
        return self is Needs.REAL_ROWS or self.distinct_rows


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
    is_profiled: bool = False  # whether a simulation uses likelihood-ratio tests, and not Wald's

    @abstractmethod
    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        """Fit every data set. Predictors should be of order 1, and not collinear."""

    def fit_kept(self, points: Points, kept: Mask, rng: np.random.Generator | None = None) -> Fits:
        """Fit each data set with only its `kept` terms, and those that keep the same at once."""
        kept = kept | ~points.has_both_classes[:, None]
        if kept.all():
            return self.fit(points, rng)
        fits = Fits.blank(points)
        choices, choice = np.unique(kept, axis=0, return_inverse=True)
        for number, terms in enumerate(choices):
            sets = np.flatnonzero(choice == number)
            fits.put(sets, self.fit(points.take(sets).with_terms(terms), rng).widened(terms))
        return fits

    @property
    def fitter(self) -> "Estimator":
        """The estimator that does the fitting, without any links around it."""
        return self


class Link(Estimator):
    """A step before or after another estimator. The whole chain is resample, fit, recalibrate."""

    estimator: Estimator

    @property
    def fitter(self) -> Estimator:
        return self.estimator.fitter
