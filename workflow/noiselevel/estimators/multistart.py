"""Multistart minimisation, for objectives that can have several local minima.

All searches advance together. A search is pruned once it is converging to the same point as the
best search in its data set, or is falling too slowly to overtake that one.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.newton import TIE, Descent, Objective, Searches, Steps, descend
from noiselevel.numerics.points import Points, Stack

# These thresholds are judgements. benchmarks/fits.py counts the global minima that are missed.
# A search can still gain about one Newton decrement, so it is pruned if this many behind.
_MOST_DECREMENTS = 30.0
# Without a definite Hessian the decrement says little, so the gain over a window of steps is used.
_WINDOW, _MOST_WINDOWS = 10, 30.0
_SAME_PLACE = 0.02  # a relative difference in logits


class Starts(NamedTuple):
    """Starting lines, and the data set of each. A data set may have any number."""

    beta: Floats
    sets: Index

    @classmethod
    def of(cls, beta: Floats, wanted: Mask | bool = True) -> Self:
        """Collect the finite, `wanted` lines of `beta`, which has j for each of r data sets."""
        chosen = wanted & np.isfinite(beta).all(axis=2)
        return cls(beta[chosen], np.nonzero(chosen)[0])

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """All of the starts, with those of each data set together."""
        beta, sets = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(sets, kind="stable")
        return cls(beta[order], sets[order])


def multistart(
    starts: Starts, objective: Objective, points: Points, bar: Floats | None = None, **options: Any
) -> tuple[Descent, Descent]:
    """Minimise from every start, and return each data set's best result and then all results.

    `bar` is a value of the objective that each data set is known to attain, so a search that cannot
    reach it is pruned. A converged search wins a tie.
    """
    pruning = _Pruning(points, bar)
    found = descend(objective, points, starts.beta, sets=starts.sets, give_up=pruning, **options)
    rank = found.value - TIE * np.abs(found.value) * found.converged
    order = np.lexsort((rank, starts.sets))
    first = order[np.flatnonzero(np.diff(starts.sets[order], prepend=-1))]
    count, k, _ = points.design.shape
    beta, value, hessian = (np.full((count, *shape), np.nan) for shape in ((k,), (), (k, k)))
    best = Descent(beta, value, hessian, np.zeros(count, bool))
    for kept, part in zip(best, found, strict=True):
        kept[starts.sets[first]] = part[first]
    return best, found


class _Pruning:
    """A `give_up` for `descend`, which marks the searches that cannot become the best."""

    def __init__(self, points: Points, bar: Floats | None) -> None:
        sets, k, _ = points.design.shape
        self._stack = Stack(points)
        self._bar = np.full(sets, np.inf) if bar is None else bar
        self._best = np.full(sets, -1)
        self._value, self._place = np.full(sets, np.inf), np.full((sets, k), np.nan)
        self._steps, self._earlier_value = 0, np.empty(0)

    def __call__(self, searches: Searches, steps: Steps) -> Mask:
        sets, value = searches.sets, searches.value
        heading = searches.beta + steps.change * steps.definite[:, None]
        np.fmin.at(self._value, sets, value)
        is_best = np.flatnonzero(value <= self._value[sets])
        self._best[sets[is_best]] = searches.number[is_best]
        self._place[sets[is_best]] = heading[is_best]

        behind = value - np.minimum(self._value, self._bar)[sets]
        reach = _MOST_DECREMENTS * steps.decrement + TIE * np.abs(value)
        pruned = (steps.definite & (behind > reach)) | self._too_slow(searches, behind)
        place = self._place[sets]
        merged = self._stack.largest_move(sets, place, heading - place) < _SAME_PLACE
        return pruned | (merged & (searches.number != self._best[sets]))

    def _too_slow(self, searches: Searches, behind: Floats) -> Mask:
        window, step = divmod(self._steps, _WINDOW)
        self._steps += 1
        if step:
            return np.zeros(len(behind), bool)
        if not window:
            self._earlier_value = np.full(len(behind), np.inf)
        gained = self._earlier_value[searches.number] - searches.value
        self._earlier_value[searches.number] = searches.value
        return behind > _MOST_WINDOWS * gained + TIE * np.abs(searches.value)


def shifted(z: Floats, beta: Floats, inverse: Floats, shifts: Floats) -> Floats:
    """For each point in `z` (j, k), the line nearest to `beta` that changes its logit by its shift.

    The distance is Mahalanobis's, with `inverse` as the covariance of the coefficients.
    """
    direction = np.vecmat(z, inverse)
    return beta + direction * (shifts / np.vecdot(direction, z))[:, None]
