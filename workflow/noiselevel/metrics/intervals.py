"""An estimate with its 95% interval, and the intervals for a proportion and for a median."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Z95, Floats


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def wilson_interval(share: Any, count: Any) -> tuple[Any, Any]:
    """The score interval of Wilson (1927) for a share of `count` trials, or for arrays of both.

    Unlike Wald's interval, it keeps a width when the share is 0 or 1.
    """
    prior = Z95**2 / count
    half = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = ((share + prior / 2 + side * half) / (1 + prior) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def quantiles(values: Floats, shares: Sequence[float]) -> list[float]:
    """Quantiles by linear interpolation, which unlike NumPy's allow infinite values."""
    ordered, found = np.sort(values), []
    for share in shares:
        place = share * (len(ordered) - 1)
        lower, upper = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
        is_settled = lower == upper or math.isinf(lower)
        found.append(lower if is_settled else (1 - place % 1) * lower + place % 1 * upper)
    return [math.nan] * len(found) if np.isnan(ordered[-1]) else found


def median_interval(values: Floats) -> Estimate:
    """The median, with the distribution-free interval between two order statistics.

    Their ranks come from the normal approximation to the binomial.
    """
    half = min(0.5, Z95 / (2 * math.sqrt(len(values))))
    return Estimate(*quantiles(values, [0.5, 0.5 - half, 0.5 + half]))


def with_worst(values: Floats, ideal: float) -> Floats:
    """The values, with each missing one made infinite so that it ranks as the worst.

    That is at whichever end takes the median further from the ideal.
    """
    ends = (np.where(np.isnan(values), end, values) for end in (-math.inf, math.inf))
    return max(ends, key=lambda ranked: abs(quantiles(ranked, [0.5])[0] - ideal))


def median_with_worst(values: Floats, ideal: float) -> Estimate:
    return median_interval(with_worst(values, ideal))
