"""What a pilot leaves open: the range of sizes, and what to plan for if that range is wide.

A small pilot shows an effect mostly when it is lucky, so its own AUC tends to ask for too few rows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from noiselevel.errors import Refusal
from noiselevel.metrics.intervals import Estimate
from noiselevel.report.wording import listed, number
from noiselevel.sizing.aims import Aim, metrics_for
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.rough_size import RoughSize, rough_size
from noiselevel.sizing.simulation import Simulation
from noiselevel.sizing.words import count

_WIDEST = 2  # the ratio of a range's ends, up to which the pilot's own size is the answer


class PilotRange(NamedTuple):
    auc: Estimate
    at_low_auc: RoughSize | None  # None if there is no size
    at_high_auc: RoughSize | None

    def __str__(self) -> str:
        low, high = (size or "no size" for size in (self.at_low_auc, self.at_high_auc))
        return (
            f"The pilot's AUC is {self.auc.value:.3f}, with a 95% interval of {self.auc.low:.3f} "
            f"to {self.auc.high:.3f}. The lower end gives {low}, and the upper end gives {high}. "
            "Those are rougher searches, with their own Monte Carlo intervals."
        )


def pilot_range(simulation: Simulation, aims: Sequence[Aim], n: int) -> PilotRange | None:
    """Rough sample sizes at both ends of the 95% interval for a pilot's AUC.

    `n` is the answer at the pilot's own AUC. The result is None unless a pilot gave the size of the
    effects.
    """
    population = simulation.population
    if (auc := population.pilot_auc) is None:
        return None
    simulation.progress.stage = "Trying the ends of the pilot's interval"

    def size_at(end: float) -> RoughSize | None:
        if end >= 1:
            return None
        try:
            other = population.with_pilot_auc(end)
        except Refusal:  # ties keep the AUC below this end
            return None
        if metrics_for(aims) and not other.can_predict:
            return None
        before, after = (max(aim.formula(each) for aim in aims) for each in (population, other))
        guess = n * after / before if before and after else n
        return rough_size(simulation.varied(other), aims, guess)

    return PilotRange(auc, size_at(auc.low), size_at(auc.high))


class Allowance(NamedTuple):
    """An allowance for the luck of a pilot that is too small to fix the size."""

    pilot: AssumedPopulation  # as the pilot estimates it
    n: int  # the size for that
    least: float  # the lower end of the range
    planned: AssumedPopulation  # whose size is the upper end

    @property
    def doubt(self) -> str:
        """A sentence without its end, on the pilot's estimates and the size for them."""
        auc, rate, said = self.pilot.pilot_auc, self.pilot.pilot_prevalence, []
        if auc:
            said.append("an AUC of {:.3f} ({:.3f} to {:.3f})".format(*auc))
        if rate:
            said.append("a prevalence of {} ({} to {})".format(*map(number, rate)))
        return f"With 95% intervals, it shows {listed(said)}. That would need {count(self.n)} rows"

    def __str__(self) -> str:
        auc, rate = self.planned.pilot_auc, self.pilot.pilot_prevalence
        taken = [f"an AUC of {auc.value:.3f}"] if auc else []
        taken += [f"a prevalence of {number(self.planned.prevalence)}"] if rate else []
        return (
            f"The pilot is too small to fix the size. {self.doubt}, but it may have been lucky. So "
            f"the answer, and all that follows, is as if it had shown {listed(taken)}."
        )


def allow_for_luck(pilot: AssumedPopulation, n: int, ends: PilotRange | None) -> Allowance | None:
    """The allowance, or None unless a pilot leaves the size open by more than a factor of two.

    `n` is the size for the pilot's own estimates. Its errors in the AUC and the event rate are
    independent, so their reaches in ln n add in squares (Zou and Donner, 2008). The plan takes the
    worse end of the AUC, and as much of the rate's error as then reaches the top of the range.
    """
    by_auc: dict[float, float] = {}
    if ends:
        # With no size at the lower end, the range has no top. The upper end is often out of reach.
        by_auc = {ends.auc.value: 0.0, ends.auc.low: math.inf}
        sizes = {ends.auc.low: ends.at_low_auc, ends.auc.high: ends.at_high_auc}
        by_auc |= {auc: math.log(size.n / n) for auc, size in sizes.items() if size}
    by_rate: dict[float, float] = {}
    if rate := pilot.pilot_prevalence:  # the information in a row is about p(1 - p)
        by_rate = {p: math.log(rate.value * (1 - rate.value) / (p * (1 - p))) for p in rate}
    up, down = (
        [end(reaches.values(), default=0.0) for reaches in (by_auc, by_rate)] for end in (max, min)
    )
    if math.hypot(*up) + math.hypot(*down) <= math.log(_WIDEST):
        return None
    planned = pilot.with_pilot_auc(max(by_auc, key=by_auc.__getitem__)) if ends else pilot
    if rate:
        part = up[1] / (math.hypot(*up) + up[0])  # which makes up[0] + part * up[1] the whole reach
        worse = max(by_rate, key=by_rate.__getitem__)
        planned = planned.with_pilot_prevalence(rate.value * (worse / rate.value) ** part)
    return Allowance(pilot, n, n * math.exp(-math.hypot(*down)), planned)
