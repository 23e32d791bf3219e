"""Estimators that first rebalance the classes: by weights, or by dropping, copying or adding rows.

Each is a short chain. It resamples the points, leaves out any term that has become redundant, fits
another estimator, and adjusts that fit for the resampling. Over-sampling and SMOTE follow
imbalanced-learn, whose `sampling_strategy` is 1/`ratio`.
"""

from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.covariance import score_variance_by_class
from noiselevel.estimators.estimator import Cost, Estimator, Fits, Link, Needs
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.redundant_terms import dependence
from noiselevel.estimators.status import Status
from noiselevel.estimators.tuning import Tuned
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.points import Points

_HYPERGEOMETRIC_LIMIT = 10**9  # NumPy draws without replacement from fewer than this
_FEW = 1e-3  # below this sampling fraction, replacement changes a variance by under 0.1%
_MOST_VALUES = 10**8  # in the rarer class after SMOTE, which is 800 MB
_MOST_COPIED = 10**7  # values, if each of a stack's samples is to get a design of its own


@dataclass(frozen=True)
class Resampled(Link):
    estimator: Estimator = field(default=MAXIMUM_LIKELIHOOD, kw_only=True)
    needs = Needs.REBALANCED_SUMS

    def __post_init__(self) -> None:
        """What the class declares is for maximum likelihood, so add what the estimator asks."""
        inner = self.estimator
        # The outermost of the rows that are kept are not the outermost of a compact sample.
        needs = Needs.REAL_ROWS if inner.needs is Needs.OUTERMOST_ROWS else inner.needs
        vars(self).update(
            needs=needs if needs.every_row and not self.needs.every_row else self.needs,
            cost=Cost(*np.multiply(self.cost, inner.cost).tolist()),
            in_own_units=self.in_own_units or inner.in_own_units,
        )
        if inner is not MAXIMUM_LIKELIHOOD:
            vars(self).update(name=inner.name, label=f"{inner.label} ({self.label})")

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        resampled = self.resample(points, rng := np.random.default_rng(rng))
        fits = self.fit_resampled(resampled, rng)
        self.adjust(fits, points, resampled)
        return fits

    @abstractmethod
    def resample(self, points: Points, rng: np.random.Generator) -> Points: ...

    def fit_resampled(self, resampled: Points, rng: np.random.Generator) -> Fits:
        return self.estimator.fit_kept(resampled, dependence(resampled).kept, rng)

    def adjust(self, fits: Fits, points: Points, resampled: Points) -> None:
        """Added rows are not new observations, so by default no standard error is valid."""
        fits.covariance[:] = np.nan


@dataclass(frozen=True)
class Balanced(Resampled):
    """A weighted fit in which each class has half of the total weight."""

    name, label, cost = "balanced", "balanced weights", Cost(1, 2)

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        if isinstance(self.estimator, Tuned):  # its folds would take a heavy row for many rows
            return replace(self.estimator, is_balanced=True).fit(points, rng)
        return super().fit(points, rng)

    def resample(self, points: Points, rng: np.random.Generator) -> Points:
        return _over_class_totals(points, 1)

    @np.errstate(invalid="ignore")  # a data set may lack a class
    def adjust(self, fits: Fits, points: Points, resampled: Points) -> None:
        """The weights are not frequencies, so the covariance is a sandwich, given each count."""
        if self.estimator.loss is not CROSS_ENTROPY:
            return super().adjust(fits, points, resampled)
        squared = _over_class_totals(points, 2)
        meat = score_variance_by_class(squared, fits.line, CROSS_ENTROPY, as_strata=True)
        fits.covariance[:] = fits.covariance @ meat.sum(axis=0) @ fits.covariance


def _over_class_totals(points: Points, power: int) -> Points:
    """The total weight stays n, as in scikit-learn, since a penalty is weighed against it."""
    totals = [counts.sum(axis=1, keepdims=True) for counts in points[1:]]
    up, down = ((sum(totals) / 2 / np.where(total > 0, total, 1)) ** power for total in totals)
    return Points(points.design, up * points.positives, down * points.negatives)


@dataclass(frozen=True)
class Undersampled(Resampled):
    """An estimator's fit to every event and `ratio` random non-events for each."""

    ratio: float
    correct_intercept: bool = False  # for the rows that were dropped
    drops_events: bool = False  # if so, every non-event is kept, and `ratio` events for each
    name, label, cost = "undersampled", "under-sampled", Cost(1, 1)

    def resample(self, points: Points, rng: np.random.Generator) -> Points:
        if self.drops_events:
            return _undersample(points.swapped(), self.ratio, rng).swapped()
        return _undersample(points, self.ratio, rng)

    def adjust(self, fits: Fits, points: Points, resampled: Points) -> None:
        """Sampling by outcome leaves slopes and their errors valid (Prentice and Pyke 1979)."""
        if self.correct_intercept:  # the prior correction of King and Zeng (2001)
            thinned = (
                p.positives if self.drops_events else p.negatives for p in (resampled, points)
            )
            kept, whole = (np.maximum(counts.sum(axis=1), 1) for counts in thinned)
            fits.shift(np.log(whole / kept if self.drops_events else kept / whole))
            fits.covariance[:, 0, 0] += 1 / whole - 1 / kept  # the number kept is fixed, not random


def _undersample(points: Points, ratio: float, rng: np.random.Generator) -> Points:
    """Every positive, and `ratio` negatives for each, or all of them if there are no more."""
    if (points.negatives % 1).any():
        raise Refusal("under-sampling draws rows, so the weights must be whole numbers")
    wanted = np.maximum(np.round(ratio * points.positives.sum(axis=1)), 1)
    kept = [
        _draw(counts, int(size), rng) for counts, size in zip(points.negatives, wanted, strict=True)
    ]
    return _without_padding(points._replace(negatives=np.array(kept, dtype=float)))


def _draw(counts: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Draw `size` of the rows that `counts` holds, and return the number drawn at each point."""
    total = counts.sum()
    if size >= total:
        return counts
    if total < _HYPERGEOMETRIC_LIMIT:
        return rng.multivariate_hypergeometric(counts.astype(np.int64), size).astype(float)
    if size < _FEW * total:
        return rng.multinomial(size, counts / total).astype(float)
    # Over a million are drawn, so keeping each by chance misses the size by under a thousandth.
    return rng.binomial(counts.astype(np.int64), size / total).astype(float)


def _without_padding(points: Points) -> Points:
    """Drop the points that under-sampling left without weight, which makes a fit faster."""
    empty = points.positives + points.negatives == 0
    order = np.argsort(empty, axis=1, kind="stable")[:, : (~empty).sum(axis=1).max()]
    if points.is_shared and order.size * points.design.shape[1] > _MOST_COPIED:
        return points
    return Points(
        np.take_along_axis(points.design, order[:, None], axis=2),
        *(np.take_along_axis(weight, order, axis=1) for weight in points[1:]),
    )


@dataclass(frozen=True)
class Oversampled(Resampled):
    """Copies rows of the rarer class, up to 1 for `ratio` of the other class."""

    ratio: float
    name, label, cost = "oversampled", "over-sampled", Cost(1, 2)

    def resample(self, points: Points, rng: np.random.Generator) -> Points:
        """A copy just adds to a point's weight."""
        _require_whole_rows(points, "over-sampling")
        positives, negatives = points.positives.copy(), points.negatives.copy()
        for classes in zip(positives, negatives, strict=True):
            rarer, commoner = sorted(classes, key=np.sum)
            if len(present := np.flatnonzero(rarer)):
                added = _rows_to_add(rarer, commoner, self.ratio)
                rarer[present] += rng.multinomial(added, rarer[present] / rarer.sum())
        return Points(points.design, positives, negatives)


@dataclass(frozen=True)
class Smote(Resampled):
    """SMOTE (Chawla and others, 2002), with Euclidean distances in the terms' own units.

    Each new row lies at a random place between a row of the rarer class and one of its nearest
    `neighbours` in that class.
    """

    neighbours: int
    ratio: float
    name, label = "smote", "SMOTE"
    needs, cost, in_own_units = Needs.NEIGHBOURS, Cost(4, 4), True

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        """Fit one data set at a time, since each gains its own number of points."""
        _require_whole_rows(points, "SMOTE")
        fits, rng = Fits.blank(points), np.random.default_rng(rng)
        for index in np.flatnonzero(points.has_both_classes)[:, None]:
            sample = points.take(index)
            rarer, commoner = sorted(sample[1:], key=np.sum)
            if _rows_to_add(rarer, commoner, self.ratio) and rarer.sum() <= self.neighbours:
                fits.status[index] = Status.ERROR  # imbalanced-learn raises one
            else:
                fits.put(index, super().fit(sample, rng))
        return fits

    def resample(self, points: Points, rng: np.random.Generator) -> Points:
        """A copy of one data set with its new rows."""
        if points.positives.sum() > points.negatives.sum():
            return self.resample(points.swapped(), rng).swapped()
        design, rarer, commoner = (part[0] for part in points)
        if not (added := _rows_to_add(rarer, commoner, self.ratio)):
            return points._replace(design=points.design.copy())
        if (wanted := added + int(rarer.sum())) > (most := _MOST_VALUES // len(design)):
            raise Refusal(
                f"SMOTE would fill the rarer class up to {wanted:,} rows, and with these terms its "
                f"limit is {most:,}. Raise `ratio`, or use `oversampled`"
            )
        rows = np.repeat(design, rarer.astype(np.int64), axis=1)
        nearest = _nearest(rows[1:].T, self.neighbours)
        start, choice = np.divmod(rng.integers(nearest.size, size=added), self.neighbours)
        new = rows.take(nearest[start, choice], axis=1)
        steps = rng.random(added)
        for values, ends in zip(rows, new, strict=True):  # a term at a time, to save memory
            ends += steps * (values[start] - ends)
        return Points(
            np.hstack([design, new])[None],
            np.append(rarer, np.ones(added))[None],
            np.append(commoner, np.zeros(added))[None],
        )

    def fit_resampled(self, resampled: Points, rng: np.random.Generator) -> Fits:
        """Fit one data set in any units. Its design is standardised in place, to save memory."""
        if self.estimator.in_own_units:
            return super().fit_resampled(resampled, rng)
        terms = resampled.design[0, 1:]
        centres = terms.mean(axis=1)
        terms -= centres[:, None]
        spreads = np.array([np.abs(values).mean() or 1 for values in terms])
        terms /= spreads[:, None]
        fits = super().fit_resampled(resampled, rng)
        fits.line[:, 1:] /= spreads
        fits.line[:, 0] -= fits.line[:, 1:] @ centres
        return fits


def _require_whole_rows(points: Points, method: str) -> None:
    if any((weights != np.floor(weights)).any() for weights in points[1:]):
        raise Refusal(f"{method} draws rows, so the weights must be whole numbers")


def _rows_to_add(rarer: Floats, commoner: Floats, ratio: float) -> int:
    return max(int(commoner.sum() / ratio - rarer.sum()), 0)


def _nearest(rows: Floats, count: int) -> Index:
    """The positions of each row's nearest others. The very nearest is itself, or a copy."""
    from scipy.spatial import KDTree  # slow to import, and most jobs never need it

    rows = rows / (np.abs(rows).max(initial=0) or 1)  # so that no squared distance overflows
    return np.asarray(KDTree(rows).query(rows, count + 1)[1])[:, 1:]
