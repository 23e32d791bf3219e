"""Maximum likelihood after adding rows to the rarer class: copies, or SMOTE's synthetic rows.

Both follow imbalanced-learn, whose `sampling_strategy` is 1/`ratio`. The added rows are not new
observations, so the likelihood gives no valid standard error, and none is reported.
"""

from dataclasses import dataclass

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.points import Points

_MOST_VALUES = 10**8  # in the rarer class after SMOTE, which is 800 MB


@dataclass(frozen=True)
class Oversampled(Estimator):
    """Maximum likelihood after copying rare-class rows, up to 1 for `ratio` of the other class."""

    ratio: float
    name, label = "oversampled", "over-sampled"
    needs, cost = Needs.REBALANCED_SUMS, Cost(1, 2)

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        """Over-sample and fit each data set. A copy just adds to a point's weight."""
        _require_whole_rows(points, "over-sampling")
        rng = np.random.default_rng(rng)
        positives, negatives = points.positives.copy(), points.negatives.copy()
        for classes in zip(positives, negatives, strict=True):
            rarer, commoner = sorted(classes, key=np.sum)
            if len(present := np.flatnonzero(rarer)):
                added = _rows_to_add(rarer, commoner, self.ratio)
                rarer[present] += rng.multinomial(added, rarer[present] / rarer.sum())
        fits = MAXIMUM_LIKELIHOOD.fit(Points(points.design, positives, negatives))
        fits.covariance[:] = np.nan
        return fits


@dataclass(frozen=True)
class Smote(Estimator):
    """SMOTE (Chawla and others, 2002), with Euclidean distances in the terms' own units.

    Each new row lies at a random place between a row of the rarer class and one of its nearest
    `neighbours` in that class.
    """

    neighbours: int
    ratio: float
    name, label = "smote", "SMOTE"
    needs, cost, in_own_units = Needs.NEIGHBOURS, Cost(4, 4), True

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        _require_whole_rows(points, "SMOTE")
        fits, rng = Fits.blank(points), np.random.default_rng(rng)
        for index in np.flatnonzero(fits.status == Status.OK).tolist():
            if filled := self._filled(points.take(slice(index, index + 1)), rng):
                fits.beta[index], fits.status[index] = _fit_in_any_units(filled)
            else:
                fits.status[index] = Status.ERROR  # imbalanced-learn raises one
        return fits

    def _filled(self, sample: Points, rng: np.random.Generator) -> Points | None:
        """A copy of one data set with its new rows, or None if there are too few neighbours."""
        if sample.positives.sum() > sample.negatives.sum():
            filled = self._filled(sample.swapped(), rng)
            return filled and filled.swapped()
        design, rarer, commoner = (part[0] for part in sample)
        if not (added := _rows_to_add(rarer, commoner, self.ratio)):
            return sample._replace(design=sample.design.copy())
        if rarer.sum() <= self.neighbours:
            return None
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


def _fit_in_any_units(points: Points) -> tuple[Floats, str]:
    """Maximum likelihood's line and status for one data set, whose design is overwritten."""
    terms = points.design[0, 1:]
    centres = terms.mean(axis=1)
    terms -= centres[:, None]
    spreads = np.array([np.abs(values).mean() or 1 for values in terms])
    terms /= spreads[:, None]
    fits = MAXIMUM_LIKELIHOOD.fit(points)
    slopes = fits.beta[0, 1:] / spreads
    return np.append(fits.beta[0, 0] - slopes @ centres, slopes), fits.status[0]
