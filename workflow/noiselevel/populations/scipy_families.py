"""Turn a scipy.stats distribution into a `Distribution`.

SciPy is slow to import, so it is imported only when one of its families is asked for.
"""

import math
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.count_distributions import lattice, log_total
from noiselevel.populations.distributions import (
    LANDMARK_CHANCES,
    LEAST_LOG_MASS,
    Distribution,
)

MAX_ATOMS = 5000  # a judgement of cost; a count with more values is summed over panels
_LARGEST_COUNT = 2.0**50  # of the mean, since panels end halfway between integers


@lru_cache
def from_scipy(name: str, family: str, parameters: tuple[tuple[str, float], ...]) -> Distribution:
    """The distribution of a SciPy family with these parameters, under a name of the user's."""
    from scipy import stats

    found: Any = getattr(stats, family, None)
    if not isinstance(found, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"scipy.stats has no distribution of one variable called {family!r}")
    given, (shapes, optional) = dict(parameters), _parameter_names(found)
    if not set(shapes) <= set(given) <= {*shapes, *optional}:
        raise ValueError(
            f"{family} needs {', '.join(shapes) or 'no parameter'} and may have "
            f"{' and '.join(optional)}, but was given {', '.join(given) or 'none'}"
        )
    return from_frozen(found(**given), name)


def _parameter_names(family: Any) -> tuple[list[str], list[str]]:
    shapes = (family.shapes or "").replace(",", " ").split()
    return shapes, ["loc"] if hasattr(family, "pmf") else ["loc", "scale"]


def _formula(frozen: Any) -> str:
    """A canonical name such as `gamma(a=2)`. It seeds the random streams, so it must not vary."""
    shapes, optional = _parameter_names(frozen.dist)
    names = shapes + optional
    given: Mapping[str, Any] = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    if any(np.ndim(value) for value in given.values()):
        raise ValueError("each parameter of the distribution must be one number")
    usual = {"loc": 0, "scale": 1}
    shown = [name for name in names if given.get(name, usual.get(name)) != usual.get(name)]
    return f"{frozen.dist.name}({', '.join(f'{n}={float(given[n]):.15g}' for n in shown)})"


def from_frozen(frozen: Any, name: str | None = None) -> Distribution:
    from scipy import stats

    if not isinstance(getattr(frozen, "dist", None), stats.rv_continuous | stats.rv_discrete):
        raise ValueError(
            f"distribution is {frozen!r:.80}; it must be a name, or a frozen SciPy distribution "
            "such as scipy.stats.gamma(2)"
        )
    formula = _formula(frozen)
    low, high = map(float, frozen.support())
    if math.isnan(low):
        raise ValueError(f"{formula} has a parameter outside the range that its family allows")
    try:
        with warnings.catch_warnings(action="ignore"):  # tails are probed until they underflow
            parts = (_discrete if hasattr(frozen, "pmf") else _continuous)(frozen, low, high)
            distribution = Distribution(name or formula, formula=formula, **parts)
            distribution.check()
    except QuadratureError as error:
        raise QuadratureError(f"{formula} cannot be used: {error}") from None
    return distribution


def _continuous(frozen: Any, low: float, high: float) -> dict[str, Any]:
    quantiles = frozen.ppf(LANDMARK_CHANCES)
    spread = quantiles[5] - quantiles[3]
    # A density may be infinite at an end of its support, so the last sliver becomes an atom.
    support, atoms, log_masses = [low, high], [], []
    for side, (inwards, log_tail) in enumerate(((1, frozen.logcdf), (-1, frozen.logsf))):
        if math.isfinite(end := support[side]):
            support[side] += inwards * max(1e-10 * abs(end), 1e-15 * spread)
            if (log_mass := log_tail(support[side])) > LEAST_LOG_MASS:
                atoms.append((end + support[side]) / 2)
                log_masses.append(log_mass)
    return {
        "log_density": frozen.logpdf,
        "landmarks": np.unique(quantiles.clip(*support)).tolist(),
        "support": tuple(support),
        "atoms": np.array(atoms),
        "log_masses": np.array(log_masses),
    }


def _discrete(frozen: Any, low: float, high: float) -> dict[str, Any]:
    family, shapes = frozen.dist, _parameter_names(frozen.dist)[0]
    given = dict(zip([*shapes, "loc"], frozen.args, strict=False)) | frozen.kwds
    loc = given.pop("loc", 0)  # added last: taking it off again may not give a whole number
    if hasattr(family, "xk"):  # made from a list of values
        values, log_masses = family.xk.astype(float), family.logpmf(family.xk)
        if (count := np.count_nonzero(log_masses > LEAST_LOG_MASS)) > MAX_ATOMS:
            raise QuadratureError(f"it lists {count:,} values, and the limit is {MAX_ATOMS:,}")
        return _atoms(values + loc, log_masses, low, high)

    def log_mass(k: Floats) -> Floats:
        return np.asarray(family.logpmf(k, **given))

    # The mean has a formula. SciPy finds many a quantile by adding up all the masses below it.
    if np.isinf(middle := np.round(family.mean(**given))):
        raise QuadratureError(
            "its mean is infinite, so the cross-entropy risk of a line can be infinite"
        )
    if abs(middle) + abs(loc) > _LARGEST_COUNT:
        raise QuadratureError("its values are too large for a double to hold their fractions")
    if not log_mass(middle) > LEAST_LOG_MASS:
        middle = family.median(**given)
    values = middle + np.arange(-MAX_ATOMS, MAX_ATOMS + 1.0)
    log_masses = log_mass(values)
    if np.count_nonzero(log_masses > LEAST_LOG_MASS) <= MAX_ATOMS:
        return _atoms(values + loc, log_masses - log_total(log_masses), low, high)
    return lattice(log_mass, float(middle), family.support(**given), float(loc))


def _atoms(values: Floats, log_masses: Floats, low: float, high: float) -> dict[str, Any]:
    kept = log_masses > LEAST_LOG_MASS
    if np.isneginf(log_masses[~kept]).all():  # nothing was cut
        low, high = values[kept][[0, -1]]
    return {"support": (low, high), "atoms": values[kept], "log_masses": log_masses[kept]}
