"""Find the least size from which the aims stay met, whether their curves are smooth or uneven.

1. Small trials bracket the answer. They start at the large-sample formula's, stride up or down
   until the result changes, bisect that gap, and then check a few much larger sizes.
2. Small trials sweep a window around it evenly, which shows the curve's shape.
3. `crossing` draws curves that agree with all the trials, and each gives a plausible answer.
4. Further trials go to those answers, until they agree closely enough or the budget is spent. The
   window grows, and its new part is swept, whenever the answers come near its edge.

The constants were tuned on known curves, which `benchmarks/size.py --known` searches.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.limits import MAX_N
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.sizing import obstacles
from noiselevel.sizing.crossing import PRECISION, Crossing, find_crossing
from noiselevel.sizing.trials import Trial, Trials, middle, neighbour, rounded_up
from noiselevel.sizing.words import count

# A trial for the bracket need only tell on which side of the answer a size lies.
_BRACKET_SAMPLES, _BRACKET_SHARE = 125, 0.07  # unless they would cost more than that of the budget
_ROUGH_BRACKET_SAMPLES = 50  # in a search that follows up an answer
_WIDEST_BRACKET = 2.1  # the ratio of a bracket's ends: 2, and room for rounding
_STEEPEST = 3.0  # the rise in log odds across a bracket, beyond which its ends say too little
# An aim may be met by accident at a small n, as when shrinkage cancels overfitting. So it must
# also be met at these multiples of the answer. A slow classifier is tried only at the first, and so
# is a search that follows up an answer which has passed them all.
_LATER = (4, 32, 1024)
_NEAREST = 1.2  # how near the search goes to a size that cannot be simulated

# Lengths are in *units*: the change in ln n that adds 1 to the log odds, but no more than 1.
_BELOW, _ABOVE = 0.4, 0.9  # the first window; it grows by the first of these at a time
_LEAST_ABOVE = 0.6  # the window's reach above the answer, since a dip there would decide
_WIDEST = 6.0  # to which the window may grow
_GAP = 0.1  # between the sizes that are swept
_STEP = 0.02  # between the sizes at which curves are drawn
_LEAST_PLACES = 3  # sizes in a unit, however steep the curve

_LEAST_SAMPLES, _SHARE_OF_BUDGET = 100, 0.02  # in a trial, unless they would cost more than that
_TRIALS_A_ROUND = (2, 24)  # the least and the most
_GROWTH = (0.06, 0.25)  # the least and the most that a round adds to the samples so far
_OVERRUN = 2.0  # times the budget
_NEARBY = 5  # sizes above the answer that may stand in for it; one or two are usually enough


class Bracket(NamedTuple):
    centre: int  # where the aim that failed is met, by interpolation
    high: int  # meets every aim; it is also the centre if no smaller size can be tried
    steepness: float  # of that aim's log odds against ln n


def find_bracket(trials: Trials, guess: float | None) -> Bracket:
    simulation = trials.simulation
    start = rounded_up(max(guess or _first_guess(trials), simulation.population.least_n))
    barred: set[int] = set()
    n: int | None = start
    later = _LATER[:1] if guess or simulation.is_classifier else _LATER
    usual = _ROUGH_BRACKET_SAMPLES if guess else _BRACKET_SAMPLES
    while n is not None:
        if simulation.can_draw(n):
            fits = trials.run(n, trials.samples_at(n, usual, _BRACKET_SHARE))
            if n == MAX_N and _fails(trials, trials.done[-1]):
                failed = trials.owners[trials.margins(trials.done[-1]).argmin()]
                raise obstacles.out_of_reach(simulation, failed, fits)
        else:
            barred.add(n)
        n = _next_size(trials, barred, start, later)
    low, high = _ends(trials)
    assert high is not None
    if below := [n for n in barred if (low.n if low else 0) < n < high.n]:
        trials.within_reach(max(below), high.n)
    if low is None or below:
        return Bracket(high.n, high.n, 0)
    rise, lacking = _rise(trials, low, high), -float(trials.margins(low).min())
    part = min(max(lacking / rise, 0), 1) if rise > 0 else 0.5
    centre = rounded_up(min(low.n * (high.n / low.n) ** part, high.n))
    return Bracket(centre, high.n, rise / math.log(high.n / low.n))


def _first_guess(trials: Trials) -> float:
    """The first size to try: the largest that the aims' large-sample formulas give.

    It is raised to give an event for each predictor, as fewer events are slow to simulate.
    """
    population = trials.simulation.population
    formulas = (aim.formula(population) for aim in trials.aims)
    return max(*formulas, population.predictors / population.rarer_share)


def _next_size(trials: Trials, barred: set[int], start: int, later: Sequence[int]) -> int | None:
    """The next sample size to try, or None once the bracket is found.

    `barred` holds the sizes that cannot be simulated, and `start` is the first size tried. The
    aims must also hold at the `later` multiples of the answer.
    """
    low, high = _ends(trials)
    least = trials.simulation.population.least_n
    floor, ceiling = low.n if low else least - 1, high.n if high else MAX_N + 1
    inside = sorted(n for n in barred if floor < n < ceiling)
    if high is None and (top := max([floor, *inside])) < MAX_N:
        return rounded_up(top * max(2, (top / start) ** 2))  # ever longer strides
    if inside and (beside := _beside(inside, low, high)):
        return beside
    if high is None:
        raise obstacles.cannot_simulate(trials.simulation, low and low.n)
    if not inside:
        if low is None and high.n > least:
            return rounded_up(max(high.n // 2, least))
        if low and _too_far_apart(trials, low, high) and (n := middle(low.n, high.n)):
            return n
    tried = barred | trials.sizes
    for size in (rounded_up(multiple * high.n) for multiple in later):
        if not any(size / 2 < n <= 2 * size for n in tried):
            return size
    return None


def _beside(barred: list[int], low: Trial | None, high: Trial | None) -> int | None:
    """A size to try on either side of those that cannot be simulated."""
    gaps = [(barred[-1], high.n)] if high else []
    gaps += [(low.n, barred[0])] if low else []
    for start, end in gaps:
        if end > _NEAREST * start and (n := middle(start, end)):
            return n
    return None


def _ends(trials: Trials) -> tuple[Trial | None, Trial | None]:
    """The largest trial by n that failed an aim, and the next larger one. Either may be None."""
    ordered = sorted(trials.done, key=lambda trial: trial.n)
    low = next((trial for trial in reversed(ordered) if _fails(trials, trial)), None)
    return low, next((trial for trial in ordered if low is None or trial.n > low.n), None)


def _fails(trials: Trials, trial: Trial) -> bool:
    return bool((trial.share < trials.chances).any())


def _too_far_apart(trials: Trials, low: Trial, high: Trial) -> bool:
    return high.n > _WIDEST_BRACKET * low.n or _rise(trials, low, high) > _STEEPEST


def _rise(trials: Trials, low: Trial, high: Trial) -> float:
    """The rise in log odds from `low` to `high`, of the condition that does worst at `low`."""
    before, after = trials.margins(low), trials.margins(high)
    return float((after - before)[before.argmin()])


class Found(NamedTuple):
    crossing: Crossing
    samples: int
    is_bound: bool  # whether n is only enough, as the sizes below it cannot be simulated


def search(trials: Trials, precision: float = PRECISION, guess: float | None = None) -> Found:
    """Find the least size from which the trials' aims stay met, with its Monte Carlo interval.

    `precision` is the wanted reach of that interval on each side, as a share of the answer. The
    search starts from the `guess`, or else from the large-sample formulas.
    """
    simulation, least_n = trials.simulation, trials.simulation.population.least_n
    crossing = _narrow(trials, find_bracket(trials, guess), precision)
    if not crossing.closed and crossing.high < trials.most:
        raise obstacles.too_flat(crossing, trials.samples)
    is_bound = least_n < trials.least == crossing.low
    if is_bound:
        crossing = crossing._replace(n=crossing.high, low=least_n)
    # At the edge of what can be simulated, the answer may have to move up a little.
    nearby = (neighbour(crossing.n, places) for places in range(_NEARBY))
    n = next(filter(simulation.can_draw, nearby), None)
    if n is None or not crossing.closed:
        raise obstacles.cannot_simulate(simulation, min(crossing.low, trials.most))
    return Found(crossing._replace(n=n, high=max(n, crossing.high)), trials.samples, is_bound)


def _narrow(trials: Trials, bracket: Bracket, precision: float) -> Crossing:
    centre = trials.within_reach(bracket.centre, bracket.high)
    finest = math.log(centre / neighbour(centre, -_LEAST_PLACES))
    unit = max(1 / max(bracket.steepness, 1), finest)
    usual = round(_LEAST_SAMPLES * PRECISION / precision)
    least_samples = trials.samples_at(centre, usual, _SHARE_OF_BUDGET)

    def sizes_over(start: float, stop: float, step: float) -> list[int]:
        """The sizes at each `step` from `start` to `stop`, in units of ln n about the centre.

        A size beyond the known range that can be simulated is replaced by that range's end.
        """
        places = range(math.floor(start / step), math.ceil(stop / step) + 1)
        sizes = (rounded_up(centre * math.exp(unit * step * place)) for place in places)
        return sorted({min(max(n, trials.least), trials.most) for n in sizes})

    start, stop = -_BELOW, _ABOVE
    while True:
        for n in sizes_over(start, stop, _GAP):
            if (n := trials.within_reach(n, centre)) not in trials.sizes:
                trials.run(n, least_samples)
        window = sizes_over(start, stop, _STEP)
        sizes = np.union1d(window, [n for n in trials.sizes if window[0] <= n <= window[-1]])
        crossing, answers = find_crossing(trials, sizes, np.log(sizes / centre) / unit, precision)
        # An interval that is cut off by the window is no answer, so it may overrun the budget.
        if trials.spent >= (1 if crossing.closed else _OVERRUN):
            return crossing

        wants_less = crossing.low == sizes[0] > trials.least
        room_above = stop - math.log(crossing.n / centre) / unit
        is_near_top = crossing.high == sizes[-1] or room_above < _LEAST_ABOVE
        wants_more = is_near_top and sizes[-1] < trials.most
        if (wants_less or wants_more) and stop - start < _WIDEST:
            start, stop = start - _BELOW * wants_less, stop + _BELOW * wants_more
        elif crossing.precise or trials.spent >= 1:
            return crossing
        else:
            trials.simulation.progress.stage = f"Narrowing around {count(crossing.n)} rows"
            samples = _samples_for_round(trials, crossing, precision)
            batches = int(np.clip(samples // least_samples, *_TRIALS_A_ROUND))
            for n in _sizes_in_doubt(sizes, answers, batches):
                trials.run(trials.within_reach(n, centre), max(samples // batches, least_samples))


def _sizes_in_doubt(sizes: Index, answers: Floats, how_many: int) -> list[int]:
    """Choose the sizes to simulate next, from those on either side of the plausible answers.

    A size is weighted by the square root of the number of answers beside it, since the unlikely
    answers set the interval's ends.
    """
    after = np.searchsorted(sizes, answers)
    beside = np.concatenate([after - 1, after]).clip(0, len(sizes) - 1)
    weights = np.sqrt(np.bincount(beside, minlength=len(sizes)))
    shares = (np.arange(how_many) + 0.5) / how_many
    return list(map(int, np.quantile(sizes, shares, weights=weights, method="inverted_cdf")))


def _samples_for_round(trials: Trials, crossing: Crossing, precision: float) -> int:
    """How many samples the next round draws: part of those still needed for this precision.

    The need is estimated by supposing that the interval narrows as the root of the samples.
    """
    reach = max(crossing.n - crossing.low, crossing.high - crossing.n) / crossing.n
    lacking = (reach / precision) ** 2 - 1
    growth = min(lacking / 4, 1 / trials.spent - 1)
    return round(trials.samples * float(np.clip(growth, *_GROWTH)))
