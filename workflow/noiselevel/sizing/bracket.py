"""Bracket the answer: find a size that fails an aim, just below sizes that meet them all.

Small trials start at the large-sample formula's answer. They stride up or down until the result
changes, bisect that gap, and then check a few much larger sizes. The constants trade speed against
safety by judgement, and `benchmarks/size.py` measures the search as a whole.
"""

import math
from typing import NamedTuple

from noiselevel.limits import MAX_N
from noiselevel.sizing import grid, obstacles
from noiselevel.sizing.trials import Trial, Trials

_LEAST_SAMPLES = 125  # enough to tell on which side of the answer a size lies, unless it is near
_SHARE_OF_BUDGET = 0.07  # the most for one trial
_WIDEST = 2.1  # the ratio of a bracket's ends: 2, and room for rounding
_STEEPEST = 3.0  # the rise in log odds across a bracket, beyond which its ends say too little
# An aim may be met by accident at a small n, as when shrinkage cancels overfitting. So it must
# also be met at these multiples of the answer.
_LATER = (4, 32, 1024)
_NEAREST = 1.2  # how near the search goes to a size that cannot be simulated


class Bracket(NamedTuple):
    centre: int  # where the aim that failed is met, by interpolation
    high: int  # meets every aim; it is also the centre if no smaller size can be tried
    steepness: float  # of that aim's log odds against ln n


def find_bracket(trials: Trials, guess: float | None) -> Bracket:
    simulation = trials.simulation
    start = grid.rounded_up(max(guess or _first_guess(trials), simulation.population.least_n))
    barred: set[int] = set()
    n: int | None = start
    while n is not None:
        if simulation.can_draw(n):
            fits = trials.run(n, trials.samples_at(n, _LEAST_SAMPLES, _SHARE_OF_BUDGET))
            if n == MAX_N and _fails(trials, trials.done[-1]):
                failed = trials.owners[trials.margins(trials.done[-1]).argmin()]
                raise obstacles.out_of_reach(simulation, failed, fits)
        else:
            barred.add(n)
        n = _next_size(trials, barred, start)
    low, high = _ends(trials)
    assert high is not None
    if below := [n for n in barred if (low.n if low else 0) < n < high.n]:
        trials.within_reach(max(below), high.n)
    if low is None or below:
        return Bracket(high.n, high.n, 0)
    rise, lacking = _rise(trials, low, high), -float(trials.margins(low).min())
    part = min(max(lacking / rise, 0), 1) if rise > 0 else 0.5
    centre = grid.rounded_up(min(low.n * (high.n / low.n) ** part, high.n))
    return Bracket(centre, high.n, rise / math.log(high.n / low.n))


def _first_guess(trials: Trials) -> float:
    """The first size to try: the largest that the aims' large-sample formulas give.

    It is raised to give an event for each predictor, as fewer events are slow to simulate.
    """
    population = trials.simulation.population
    formulas = (aim.formula(population) for aim in trials.aims)
    return max(*formulas, population.predictors / population.rarer_share)


def _next_size(trials: Trials, barred: set[int], start: int) -> int | None:
    """The next sample size to try, or None once the bracket is found.

    `barred` holds the sizes that cannot be simulated, and `start` is the first size tried.
    """
    low, high = _ends(trials)
    least = trials.simulation.population.least_n
    floor, ceiling = low.n if low else least - 1, high.n if high else MAX_N + 1
    inside = sorted(n for n in barred if floor < n < ceiling)
    if high is None and (top := max([floor, *inside])) < MAX_N:
        return grid.rounded_up(top * max(2, (top / start) ** 2))  # ever longer strides
    if inside and (beside := _beside(inside, low, high)):
        return beside
    if high is None:
        raise obstacles.cannot_simulate(trials.simulation, low and low.n)
    if not inside:
        if low is None and high.n > least:
            return grid.rounded_up(max(high.n // 2, least))
        if low and _too_far_apart(trials, low, high) and (middle := grid.middle(low.n, high.n)):
            return middle
    tried = barred | trials.sizes
    for multiple in _LATER:
        later = grid.rounded_up(multiple * high.n)
        if not any(later / 2 < n <= 2 * later for n in tried):
            return later
    return None


def _beside(barred: list[int], low: Trial | None, high: Trial | None) -> int | None:
    """A size to try on either side of those that cannot be simulated."""
    gaps = [(barred[-1], high.n)] if high else []
    gaps += [(low.n, barred[0])] if low else []
    for start, end in gaps:
        if end > _NEAREST * start and (middle := grid.middle(start, end)):
            return middle
    return None


def _ends(trials: Trials) -> tuple[Trial | None, Trial | None]:
    """The largest trial by n that failed an aim, and the next larger one. Either may be None."""
    ordered = sorted(trials.done, key=lambda trial: trial.n)
    low = next((trial for trial in reversed(ordered) if _fails(trials, trial)), None)
    return low, next((trial for trial in ordered if low is None or trial.n > low.n), None)


def _fails(trials: Trials, trial: Trial) -> bool:
    return bool((trial.share < trials.chances).any())


def _too_far_apart(trials: Trials, low: Trial, high: Trial) -> bool:
    return high.n > _WIDEST * low.n or _rise(trials, low, high) > _STEEPEST


def _rise(trials: Trials, low: Trial, high: Trial) -> float:
    """The rise in log odds from `low` to `high`, of the condition that does worst at `low`."""
    before, after = trials.margins(low), trials.margins(high)
    return float((after - before)[before.argmin()])
