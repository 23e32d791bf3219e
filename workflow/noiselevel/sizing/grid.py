"""The sample sizes that can be an answer: those of at most three significant digits."""

import math

import numpy as np

from noiselevel.limits import MAX_N
from noiselevel.numerics.arrays import Index

_ABOVE_99 = np.outer(10 ** np.arange(16), np.arange(100, 1000)).ravel()
_SIZES = np.concatenate([np.arange(1, 100), _ABOVE_99[_ABOVE_99 <= MAX_N]])


def rounded_up(n: float) -> int:
    """Round n up to three significant digits and a whole number, but not past the largest size."""
    return step(n, 0)


def step(n: float, places: int) -> int:
    """The grid's size that lies `places` after n rounded up, stopping at the grid's ends."""
    place = int(np.searchsorted(_SIZES, n)) + places
    return int(_SIZES[min(max(place, 0), len(_SIZES) - 1)])


def between(low: float, high: float) -> Index:
    return _SIZES[np.searchsorted(_SIZES, low) : np.searchsorted(_SIZES, high, side="right")]


def middle(one: int, other: int) -> int | None:
    """A size between two others and near their geometric mean, if there is any."""
    sizes = between(min(one, other) + 1, max(one, other) - 1)
    return min(rounded_up(math.sqrt(one * other)), int(sizes[-1])) if len(sizes) else None
