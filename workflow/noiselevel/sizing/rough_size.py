"""A quick search under another assumption, to set beside the answer."""

from collections.abc import Sequence
from typing import NamedTuple

from noiselevel.errors import Refusal
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.safeguards import fits_for, safeguards_for, tests_level
from noiselevel.sizing.search import search
from noiselevel.sizing.simulation import Simulation
from noiselevel.sizing.trials import Trials
from noiselevel.sizing.words import count

_PRECISION = 0.15  # a judgement: the assumptions that are compared differ by far more
_TO_CHECK = 250  # samples, for the safeguards


class RoughSize(NamedTuple):
    n: int
    n_low: int  # the 95% Monte Carlo interval
    n_high: int

    def __str__(self) -> str:
        return f"about {count(self.n)} rows ({count(self.n_low)} to {count(self.n_high)})"


def rough_size(simulation: Simulation, aims: Sequence[Aim], guess: float) -> RoughSize | None:
    """Search from `guess` for the size that meets the aims, to within about 15%.

    The result is None if no size that can be simulated meets them. As for the answer, the
    safeguards join the search only if one fails at the size found.
    """
    safeguards = safeguards_for(aims)
    try:
        crossing = search(Trials(simulation, aims), _PRECISION, guess).crossing
        if safeguards:
            samples = min(_TO_CHECK, simulation.samples_to_describe(crossing.n))
            fits = fits_for(simulation, safeguards, crossing.n, samples, "answer")
            if not all(guard.holds(fits) for guard in safeguards):
                simulation.needs_null = tests_level(safeguards)
                trials = Trials(simulation, [*aims, *safeguards])
                crossing = search(trials, _PRECISION, crossing.n).crossing
    except Refusal:
        return None
    return RoughSize(crossing.n, crossing.low, crossing.high)
