"""The smallest effect that a test detects in samples of a given size.

Power is simulated on a ladder of effects, starting from the large-sample formula's, until two
neighbouring rungs enclose the aim. Between them its normal score is nearly straight in the effect.
Power need not keep rising, since a strong effect separates the classes and inflates the standard
error (Hauck and Donner 1977), so there may be no such effect.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Z95
from noiselevel.sizing.aims import Power
from noiselevel.sizing.simulation import Simulation

_STEP = 1.25  # between rungs, which takes a usual test's power from about 60% to 80%
_MOST_STEPS = 12  # each way from the start, so a factor of 15
_PATIENCE = 3  # rungs without progress, after which the climb ends
_STRAIGHT, _HALVINGS = 1.0, 5  # rungs whose normal scores differ by more get another between them
_STARTS = range(0, -25, -3)  # places, each with about half the effect of the one before
_NEARLY_ALL = 0.9
_STEEPEST_START = 4.0  # logits for each standard deviation of the term, where few events are left
_OF_RARER_RESULT = 10  # samples with the rarer result, at the aim


class PowerAt(NamedTuple):
    log_odds_ratio: float
    power: float
    low: float  # its 95% Monte Carlo interval
    high: float
    no_estimate: float
    samples: int


class Detectable(NamedTuple):
    """The weakest effect that has the wanted power, and the power at each effect that was tried.

    The interval's `low` is the end nearer to no effect.
    """

    log_odds_ratio: Estimate  # NaN if no rung has the power
    curve: list[PowerAt]  # from the weakest effect to the strongest


def detectable_effect(simulation: Simulation, aim: Power, n: int) -> Detectable:
    """Find by simulation the weakest log odds ratio that has the aim's power at n rows.

    Its sign is that of the assumed effect, or positive if the assumed effect is 0.
    """
    ladder = _Ladder(simulation, aim, n)
    start = ladder.find_start()
    ladder.climb(start)
    ladder.descend(start)
    ladder.fill_in()
    curve = [ladder.rungs[place] for place in sorted(ladder.rungs)]
    sizes = _crossing(curve, aim.target)
    return Detectable(Estimate(*(ladder.sign * size for size in sizes)), curve)


class _Ladder:
    """The simulated power at a geometric sequence of effects, called rungs.

    The rung at place k has the first effect times _STEP to the power k.
    """

    def __init__(self, simulation: Simulation, aim: Power, n: int) -> None:
        self._simulation, self._aim, self._n = simulation, aim, n
        self.sign = -1 if simulation.population.theta < 0 else 1
        self.rungs: dict[float, PowerAt] = {}
        # The mean of Wald's statistic up to the critical value, which moves even where power is 0.
        self._progress: dict[float, float] = {}
        null = simulation.without_effect.population.information()
        by_formula = (aim.critical + NormalDist().inv_cdf(aim.target)) / math.sqrt(n * null.slope)
        self._first = min(by_formula, _STEEPEST_START * math.sqrt(null.level / null.slope))
        enough = round(_OF_RARER_RESULT / min(aim.target, 1 - aim.target))
        self._samples = max(simulation.samples_to_describe(n) // 2, enough)

    def _at(self, place: float) -> PowerAt | None:
        """Simulate and store the power at this place's effect; None if it cannot be simulated."""
        if place not in self.rungs:
            theta = self.sign * self._first * _STEP**place
            simulation = self._simulation.varied(self._simulation.population.with_effect(theta))
            if not simulation.can_draw(self._n):
                return None
            fits = simulation.fit(self._n, self._samples, "detectable")
            with np.errstate(divide="ignore", invalid="ignore"):
                statistic = np.nan_to_num(np.abs(fits["theta_hat"]) / fits["se_theta"])
            self._progress[place] = float(np.minimum(statistic, self._aim.critical).mean())
            failed = float(np.mean(np.isnan(fits["theta_hat"])))
            self.rungs[place] = PowerAt(theta, *self._aim.estimate(fits), failed, self._samples)
        return self.rungs[place]

    def find_start(self) -> int:
        """The place to start from: the first of `_STARTS` at which under 90% of the fits fail.

        Failing that, it is the last of them. The formula's effect can be far too high for a rare
        term, so that nearly every fit fails.
        """
        for place in _STARTS:
            if (rung := self._at(place)) and rung.no_estimate < _NEARLY_ALL:
                break
        return place

    def climb(self, start: int) -> None:
        """Simulate stronger effects until the power is clearly enough, or they no longer help."""
        best = start
        for place in range(start, start + _MOST_STEPS + 1):
            if not (rung := self._at(place)) or rung.low > self._aim.target:
                return
            best = max(best, place, key=self._progress.__getitem__)
            if place - best >= _PATIENCE:
                return

    def descend(self, start: int) -> None:
        """Simulate weaker effects until the power is clearly too low, and not from failed fits."""
        target = self._aim.target
        for place in range(start, start - _MOST_STEPS - 1, -1):
            if not (rung := self._at(place)) or rung.no_estimate == 1:
                return
            above = self.rungs.get(place + 1)
            is_rising = above is not None and above.low > rung.high
            if rung.high < target * (1 if is_rising else 1 - rung.no_estimate):
                return

    def fill_in(self) -> None:
        for _ in range(_HALVINGS):
            places = sorted(self.rungs)
            met = [self.rungs[place].power >= self._aim.target for place in places]
            if not any(met) or met[0]:
                return
            below, above = places[met.index(True) - 1 : met.index(True) + 1]
            if _score(self.rungs[above])[0] - _score(self.rungs[below])[0] <= _STRAIGHT:
                return
            self._at((below + above) / 2)


def _score(rung: PowerAt) -> tuple[float, float]:
    """The normal quantile of the power, and its variance. Half a sample keeps both finite."""
    power = (rung.power * rung.samples + 0.5) / (rung.samples + 1)
    score = NormalDist().inv_cdf(power)
    return score, power * (1 - power) / rung.samples / NormalDist().pdf(score) ** 2


def _crossing(curve: list[PowerAt], target: float) -> Estimate:
    """The least absolute effect at which the interpolated power reaches the target.

    The interval is Fieller's: it holds the effects whose power cannot be told from the target.
    """
    if not any(rung.power >= target for rung in curve):
        return Estimate()
    sizes = [abs(rung.log_odds_ratio) for rung in curve]
    scores, variances = np.array(list(map(_score, curve))).T
    between = np.geomspace(sizes[0], sizes[-1], 500 * len(sizes))
    weights = np.array([np.interp(between, sizes, own) for own in np.eye(len(sizes))])
    margin = scores @ weights - NormalDist().inv_cdf(target)
    reach = Z95 * np.sqrt(variances @ weights**2)
    best = sizes[int(scores.argmax())]  # half a sample can leave its score just short of the aim
    value, low, high = (between[margin + side * reach >= 0] for side in (0, 1, -1))
    return Estimate(
        float(value.min(initial=best)),
        0.0 if margin[0] + reach[0] >= 0 else float(low.min(initial=best)),
        float(high.min(initial=math.inf)),
    )
