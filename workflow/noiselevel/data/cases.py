"""The sampling design: the cases that rows stand for, and the variance of sums over them.

Variances are design-based, as in survey sampling. Groups are clusters, and the two classes of a
case-control sample are strata.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.populations.population import Predictions

_THINNED = 100_000  # rows of a class, which give an AUC to about 0.001


@dataclass(frozen=True)
class Cases:
    """A sample's rows, each of which stands for `count` cases of one outcome, weight and group."""

    y: Mask
    count: Floats
    weight: Floats  # of each of the row's cases
    group: Index | None = None  # cases of one group may depend on each other
    classes_fixed: bool = False  # whether the design chose how many cases each class has
    later: Mask | None = None  # with a time, only these rows are held out and judged
    guess: Index | None = None  # groups that are only suspected

    @property
    def cautious(self) -> "Cases":
        """The cases with any guess as their groups, for the folds and the tests of a gain."""
        return self if self.guess is None else replace(self, group=self.guess)

    @cached_property
    def mass(self) -> Floats:
        """The total weight of each row's cases."""
        return self.count * self.weight

    @property
    def rate(self) -> float:
        return float(self.mass[self.y].sum() / self.mass.sum())

    @property
    def log_odds(self) -> float:
        return math.log(self.mass[self.y].sum() / self.mass[~self.y].sum())

    @cached_property
    def events_are_rarer(self) -> bool:
        return self.units(self.y) <= self.units(~self.y)

    @property
    def rarer(self) -> Mask:
        return self.y if self.events_are_rarer else ~self.y

    @cached_property
    def is_simple(self) -> bool:
        """Whether the cases are a simple random sample, so that model-based errors hold."""
        return self.group is None and not self.classes_fixed and not np.ptp(self.weight)

    @property
    def judged(self) -> Mask | slice:
        """The rows on which predictions are judged: the later ones, or else all."""
        return slice(None) if self.later is None else self.later

    @property
    def base_logit(self) -> float:
        """The logit of the base rate, which would be predicted without any predictor."""
        return (self if self.later is None else self.take(~self.later)).log_odds

    def take(self, rows: Index | Mask | slice) -> "Cases":
        per_row = ("y", "count", "weight", "group", "later", "guess")
        arrays = {name: getattr(self, name) for name in per_row}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def thinned(self) -> "tuple[Index, Cases]":
        """Evenly spaced rows of each class, and their cases, counted so as to stand for all."""
        steps = 1 + np.bincount(self.y) // _THINNED
        rows = np.concatenate([np.flatnonzero(self.y == y)[:: steps[y]] for y in (0, 1)])
        part = self.take(rows)
        return rows, replace(part, count=part.count * steps[part.y.astype(int)])

    def units(self, rows: Mask | slice = slice(None)) -> int:
        """How many independent draws these rows hold: groups, or else cases."""
        if self.group is None:
            return round(self.count[rows].sum())
        return int(np.count_nonzero(np.bincount(self.group[rows])))

    def effective_units(self, rows: Mask) -> float:
        """The effective sample size of these rows (Kish, 1965)."""
        mass = self.mass[rows]
        if self.group is None:
            squares = mass @ self.weight[rows]
        else:
            squares = np.square(np.bincount(self.group[rows], mass)).sum()
        return float(mass.sum() ** 2 / squares) if len(mass) else 0.0

    @cached_property
    def degrees_of_freedom(self) -> float:
        """For Student's t. Most of a variance comes from the rarer class, so only it counts."""
        return math.inf if self.is_simple else max(self.effective_units(self.rarer) - 1, 1)

    @property
    def quantile(self) -> float:
        """The half-width of a 95% interval in standard errors, by Student's t."""
        return float(stdtrit(self.degrees_of_freedom, 0.975))

    def covariance_of_sum(self, values: Floats) -> Floats:
        """The covariance of the weighted total Σ mass · values, under the sampling design.

        `values` has the shape (quantities, rows), must average to about 0, and is overwritten. With
        groups the estimate is cluster-robust (Liang and Zeger, 1986).
        """
        if self.classes_fixed:
            for rows in (self.y, ~self.y):
                centre = values @ (self.mass * rows) / self.mass[rows].sum()
                np.subtract(values, centre[:, None], out=values, where=rows)
        if self.group is None:
            values *= self.weight * np.sqrt(self.count)
            return values @ values.T
        sums = np.array([totals(self.group, self.mass * part) for part in values])
        groups = self.units()
        return sums @ sums.T * (groups / (groups - 1) if groups > 1 else math.nan)

    def mean(self, values: Floats) -> float:
        return float(self.mass @ values / self.mass.sum())

    def error_of_mean(self, values: Floats) -> float:
        centred = (values - self.mean(values)) / self.mass.sum()
        return math.sqrt(self.covariance_of_sum(centred[None])[0, 0])

    def interval(self, value: float, error: float) -> Estimate:
        """The 95% Wald interval of a value with this standard error."""
        return Estimate(value, value - self.quantile * error, value + self.quantile * error)

    def predictions(self, logit: Floats) -> Predictions:
        """The rows' logits and weights of events and non-events, as a metric takes them."""
        return Predictions(logit, self.mass * self.y, self.mass * ~self.y)


def totals(key: Index, values: Floats, size: int = 0) -> Floats:
    """The sum of the values for each key, from 0 to at least `size` - 1."""
    return np.bincount(key, values, size).astype(float, copy=False)


def dense_ranks(*keys: Floats | Index | Mask | None) -> Index:
    """Number the different rows 0, 1, … in the order of the first key, then the second, ….

    Folds are assigned in this order, which neither shuffling the rows nor a change of units alters.
    """
    first, *others = (key for key in keys if key is not None)
    ranks = _ranks(first)
    for key in others:
        tied = np.flatnonzero(np.bincount(ranks)[ranks] > 1)
        if len(tied) and np.ptp(within := _ranks(key[tied])):
            ranks *= within.max() + 1
            ranks[tied] += within
            ranks = _ranks(ranks)
    return ranks


def _ranks(values: Floats | Index | Mask) -> Index:
    return np.unique(values, return_inverse=True)[1]


def one_of_each(ranks: Index) -> Index:
    """The position of one row for each of the dense ranks, in the order of the ranks."""
    rows = np.empty(ranks.max() + 1, np.intp)
    rows[ranks] = np.arange(len(ranks))
    return rows


def different_rows(pattern: Index, members: Mask) -> Index:
    """The position of one row for each covariate pattern, among the rows that `members` marks."""
    return np.flatnonzero(members)[np.unique(pattern[members], return_index=True)[1]]
