"""A count with too many values to list, represented as a smooth density on panels.

The Gauss rule for a sum has nodes between the integers, where SciPy has no mass. So the log masses
of each run of integers are fitted by a Chebyshev series. The series also smooths away SciPy's
rounding error, which is 1e-10 for a Poisson mean of 1e5 and would keep two rules from agreeing.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from noiselevel.numerics.arrays import Floats, log_sum
from noiselevel.numerics.quadrature import ORDER, QuadratureError
from noiselevel.numerics.sums import Sums
from noiselevel.populations.distributions import LANDMARK_CHANCES, Distribution

LogMass = Callable[[Floats], Floats]  # of whole numbers

# These constants are judgements. The tests compare the results with sums over every value.
_TERMS = 16  # of a run's Chebyshev series
_PLACES = (1 + chebyshev.chebpts2(4 * _TERMS)) / 2  # along a run, where its series is fitted
_TOLERANCE = 1e-13  # of a series, as a share of the log mass
_MOST_RUNS = 2000
_MOST_ROUNDING = 1e-4  # a total that is further from 1 is not put down to SciPy's rounding
_INTEGERS = Sums()


def lattice(
    log_mass: LogMass, middle: float, support: tuple[float, float], loc: float
) -> dict[str, Any]:
    """The `Distribution` fields of K + loc, for a count K with this log mass and support.

    `middle` is a whole number in the bulk of K.
    """
    low, high = map(float, support)

    def stepped(k: Floats) -> Floats:
        return log_mass(np.round(k).clip(low, high))

    ends, landmarks = (low - 0.5, high + 0.5), _landmarks(log_mass, middle, low, high)
    rough = Distribution("", stepped, landmarks.tolist(), ends, rule=_INTEGERS)
    curve = _Curve(log_mass, rough.initial_edges())
    k, weight = _INTEGERS.panels(curve.edges, ORDER)
    excess = log_total(np.log(weight) + curve(k))
    return {
        "log_density": lambda x: curve(x - loc) - excess,
        "landmarks": (landmarks + loc).tolist(),
        "support": (ends[0] + loc, ends[1] + loc),
        "breakpoints": curve.edges + loc,
        "rule": Sums(loc),
    }


def log_total(log_masses: Floats) -> float:
    """The log normalising constant if SciPy's rounding shows in the masses' sum, and else 0."""
    total = log_sum(log_masses)
    return total if 1e-10 <= abs(total) < _MOST_ROUNDING else 0.0


def _landmarks(log_mass: LogMass, middle: float, low: float, high: float) -> Floats:
    """Panel edges at rough quantiles of the count.

    The masses are read at distances that grow by 3%, from `middle` and from each end of the
    support.
    """
    away = np.round(np.geomspace(0.5, 1e15, 1200))
    k = np.concatenate([middle - away, middle + away, low + away, high - away]).clip(low, high)
    k = np.unique(k[np.isfinite(k)])
    share = np.cumsum(np.nan_to_num(np.exp(log_mass(k))) * np.gradient(k))
    quantiles = k[np.searchsorted(share, LANDMARK_CHANCES * share[-1])]
    return np.union1d(quantiles + 0.5, quantiles[0] - 0.5 if quantiles[0] == low else [])


class _Curve:
    """The log mass as a smooth function. Runs are halved until a series fits each."""

    def __init__(self, log_mass: LogMass, edges: Floats) -> None:
        waiting = list(pairwise(edges))
        fitted: dict[float, Floats] = {}  # by the left edge
        while waiting:
            left, right = waiting.pop()
            if len(fitted) + len(waiting) > _MOST_RUNS:
                raise QuadratureError(
                    f"its masses near {left:.6g} are too irregular to be summed in runs"
                )
            if (series := _series(log_mass, left + 0.5, right - 0.5)) is not None:
                fitted[left] = series
            else:
                middle = np.floor((left + right) / 2) + 0.5
                waiting += [(left, middle), (middle, right)]
        self.edges = np.append(sorted(fitted), edges[-1])
        self._series = np.array([fitted[left] for left in self.edges[:-1]]).T.copy()
        self._middle = (self.edges[1:] + self.edges[:-1]) / 2
        self._half = np.maximum(np.diff(self.edges) - 1, 1) / 2

    def __call__(self, k: Floats) -> Floats:
        run = np.searchsorted(self.edges[1:-1], k)
        place = ((k - self._middle[run]) / self._half[run]).clip(-1, 1)
        # Clenshaw's recurrence, which holds one coefficient for each point at a time.
        twice, last, before = 2 * place, np.zeros_like(place), np.zeros_like(place)
        for coefficients in self._series[:0:-1]:
            last, before = coefficients[run] + twice * last - before, last
        return self._series[0][run] + place * last - before


def _series(log_mass: LogMass, first: float, last: float) -> Floats | None:
    """A Chebyshev series fitted to the log masses from `first` to `last`; None if it fits badly."""
    k = np.unique(np.round(first + (last - first) * _PLACES))
    values = log_mass(k)
    if not np.isfinite(values).all():
        raise QuadratureError(f"SciPy gives it no mass at {k[~np.isfinite(values)][0]:.15g}")
    place = (2 * k - (first + last)) / max(last - first, 1)
    basis = chebyshev.chebvander(place, min(len(k), _TERMS) - 1)
    series = np.linalg.lstsq(basis, values - values[0])[0]
    miss = np.abs(basis @ series - (values - values[0])).max()
    series[0] += values[0]
    exact = len(k) <= _TERMS or miss <= _TOLERANCE * (1 + np.abs(values).max())
    if exact or miss <= _rounding(log_mass, first, last):
        return np.pad(series, (0, _TERMS - len(series)))
    return None


def _rounding(log_mass: LogMass, first: float, last: float) -> float:
    """A bound on the rounding error in a run's log masses; 0 if the run is too short to tell.

    High-order differences cancel a smooth function and leave its noise. Their median ignores kinks.
    """
    if last - first < len(_PLACES):
        return 0.0
    starts = np.round(np.linspace(first, last - _TERMS, 15))
    differences = np.diff(log_mass(starts[:, None] + np.arange(_TERMS + 1)), _TERMS)
    typical = np.median(np.abs(differences)) / math.sqrt(math.comb(2 * _TERMS, _TERMS))
    return float(20 * typical)
