"""Minimise a function from many starts at once, by the BFGS method.

It needs no Hessian, which on a wide table costs as much as a hundred gradients. See Nocedal and
Wright (2006), chapter 6.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask

Function = Callable[[Floats], tuple[Floats, Floats]]  # from (r, k) to values and gradients

# All of these constants are judgements.
_SUFFICIENT = 0.01  # Armijo's constant: the share of the predicted decrease that is required
_LENGTHEN, _SHORTEN = 3.0, 0.25
_ROUNDING = 1e-13  # a smaller decrease, relative to 1 + |value|, may be rounding error
_MAX_STEPS = 500
_FULL_STEPS = 30  # logistic fits with 50 and 200 terms took 9 to 22


class Minima(NamedTuple):
    place: Floats
    value: Floats  # NaN where the search did not converge
    gradient: Floats


def bfgs(function: Function, start: Floats, basis: Floats, tolerance: float) -> Minima:
    """Descend from each start until about `tolerance` is left to gain.

    A search moves along the columns of its `basis` (r, k, k), so a singular basis imposes linear
    constraints. The first steps assume a curvature of 1 along each column.
    """
    place, length, identity = start.copy(), np.ones(len(start)), np.eye(start.shape[1])
    value, gradient = function(place)
    slope, inverse = np.vecmat(gradient, basis), np.tile(identity, (len(start), 1, 1))
    full_step, at_restart = -slope, value.copy()
    for _ in range(_MAX_STEPS):
        rounding = _ROUNDING * (1 + np.abs(value))
        # Curvature that was learned far away can hide what is left to gain, so it is forgotten.
        ended = ~_can_gain(full_step, slope, length, tolerance, rounding)
        again = ended & (at_restart - value > tolerance + rounding)
        inverse[again], full_step[again], length[again] = identity, -slope[again], 1
        at_restart[again] = value[again]
        going = np.flatnonzero(_can_gain(full_step, slope, length, tolerance, rounding))
        if not len(going):
            break

        step = length[going, None] * full_step[going]
        trial = place[going] + np.matvec(basis[going], step)
        new_value, new_gradient = function(trial)
        accepted = new_value - value[going] <= _SUFFICIENT * np.vecdot(step, slope[going])
        length[going[~accepted]] *= _SHORTEN

        moved, step = going[accepted], step[accepted]
        place[moved], value[moved] = trial[accepted], new_value[accepted]
        gradient[moved] = new_gradient[accepted]
        change = np.vecmat(gradient[moved], basis[moved]) - slope[moved]
        slope[moved] += change
        convex = np.vecdot(step, change) > 0
        length[moved] = np.where(convex, 1, _LENGTHEN * length[moved])
        inverse[moved[convex]] += _update(inverse[moved[convex]], step[convex], change[convex])
        full_step[moved] = -np.matvec(inverse[moved], slope[moved])
    value[going] = np.nan
    return Minima(place, value, gradient)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def by_full_steps(
    gradient: Callable[[Index, Floats], Floats], start: Floats, inverse: Floats, tolerance: Floats
) -> tuple[Floats, Floats]:
    """Descend convex functions by BFGS without a line search, for a limited number of steps.

    Returns for each function the place that followed its least decrement, and that decrement.
    `gradient` takes the numbers of some functions, and a place for each. `inverse` (r, k, k) is
    about the inverse Hessian at the start. No values are compared, so the search can go on until
    the squared Newton decrement is far below their rounding error.
    """
    number, found, least = np.arange(len(start)), start.copy(), np.full(len(start), np.inf)
    place, slope = start, gradient(number, start)
    for _ in range(_FULL_STEPS):
        step = -np.matvec(inverse, slope)
        place, decrement = place + step, np.abs(np.vecdot(step, slope))
        lower = decrement < least[number]
        found[number[lower]], least[number[lower]] = place[lower], decrement[lower]
        if not (going := decrement >= tolerance[number]).all():
            if not going.any():
                break
            state = (number, place, slope, step, inverse)
            number, place, slope, step, inverse = (part[going] for part in state)
        change = gradient(number, place) - slope
        slope, inverse = slope + change, inverse + _update(inverse, step, change)
    return found, least


def _can_gain(
    full_step: Floats, slope: Floats, length: Floats, tolerance: float, rounding: Floats
) -> Mask:
    decrement = -np.vecdot(full_step, slope)
    return (decrement > 2 * tolerance) & (length * decrement > rounding)


def _update(inverse: Floats, step: Floats, change: Floats) -> Floats:
    """The rank-two change that makes an inverse Hessian map the gradient's change to the step."""
    curvature = np.vecdot(step, change)[:, None]
    mapped = np.matvec(inverse, change) / curvature
    other = (1 + np.vecdot(mapped, change)[:, None]) / curvature * step / 2 - mapped
    return np.stack([step, other], axis=2) @ np.stack([other, step], axis=1)
