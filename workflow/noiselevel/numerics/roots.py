"""Root finders. SciPy's take longer to import than most of the workflow's jobs run."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from noiselevel.numerics.arrays import Floats, Index

Bound = TypeVar("Bound", float, Floats)
_LAST_NEWTON_STEP = 1e-7  # it is still taken, which about squares the error


def bisect(holds: Callable[[Bound], Any], low: Bound, high: Bound, halvings: int = 60) -> Bound:
    """The least value at which a condition holds, given that it does at `high` and not at `low`.

    Arrays are bisected element by element. Sixty halvings give every digit of a double.
    """
    choose: Any = np.where if np.ndim(low) else lambda held, yes, no: yes if held else no
    for _ in range(halvings):
        held = holds(middle := (low + high) / 2)
        low, high = choose(held, low, middle), choose(held, middle, high)
    return high


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def rising_roots(
    function: Callable[[Index, Floats], tuple[Floats, Floats]], low: Floats, high: Floats
) -> Floats:
    """The root of each of many rising functions of a logit, by Newton's method from near 0.

    `function(which, x)` gives the values and slopes of the functions numbered `which`. A step that
    leaves its bracket or fails to halve is replaced by bisection, as in `rtsafe` of Press and
    others (2007).
    """
    roots = np.empty(len(low))
    which: Index = np.arange(len(low))
    x, last_step = np.clip(0, low, high), high - low
    while len(which):
        value, slope = function(which, x)
        low, high = np.where(value <= 0, x, low), np.where(value < 0, high, x)
        step = -value / slope
        is_newton = (low <= x + step) & (x + step <= high) & (np.abs(step) <= last_step / 2)
        step = np.where(is_newton, step, (low + high) / 2 - x)
        roots[which] = x = x + step
        least = np.where(is_newton, _LAST_NEWTON_STEP, _LAST_NEWTON_STEP**2 * (1 + np.abs(x)))
        going = np.abs(step) > least
        which = which[going]
        x, low, high, last_step = (part[going] for part in (x, low, high, np.abs(step)))
    return roots
