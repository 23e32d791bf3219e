"""What a pilot leaves open: the sizes at both ends of the interval for its AUC."""

from collections.abc import Sequence
from typing import NamedTuple

from noiselevel.errors import Refusal
from noiselevel.metrics.intervals import Estimate
from noiselevel.sizing.aims import Aim, metrics_for
from noiselevel.sizing.rough_size import RoughSize, rough_size
from noiselevel.sizing.simulation import Simulation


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
        if end >= 1 or (end <= 0.5 and metrics_for(aims)):
            return None
        try:
            other = population.with_pilot_auc(end)
        except Refusal:  # ties keep the AUC below this end
            return None
        before, after = (max(aim.formula(each) for aim in aims) for each in (population, other))
        guess = n * after / before if before and after else n
        return rough_size(simulation.varied(other), aims, guess)

    return PilotRange(auc, size_at(auc.low), size_at(auc.high))
