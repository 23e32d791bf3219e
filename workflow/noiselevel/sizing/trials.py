"""The search's evidence: how often each condition of the aims held, at each n that was tried.

A *trial* is one batch of samples of one size. Its shares are corrected by control variates, which
about halves the number of samples that a given precision needs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.limits import MAX_N
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.safeguards import fits_for
from noiselevel.sizing.simulation import Simulation

# The sizes that can be an answer are those of at most three significant digits.
_ABOVE_99 = np.outer(10 ** np.arange(16), np.arange(100, 1000)).ravel()
_SIZES = np.concatenate([np.arange(1, 100), _ABOVE_99[_ABOVE_99 <= MAX_N]])

BUDGET = 3.5e8  # work for a whole search, in the units of `Simulation.cost`: half a minute or less
FEWEST_SAMPLES = 500  # that a search may draw however slow they are, for an interval of about ±25%
_EDGE = 1.03  # how near the search goes to a size that cannot be simulated
# A normal control variate explains at most 2/π of the variance of whether it passes a threshold, so
# a batch that seems to explain more than this does so by chance.
_MOST_EXPLAINED = 0.7
_OF_RARER_RESULT = 10  # samples with the rarer result in a trial at the answer; the usual rule


def rounded_up(n: float) -> int:
    """Round n up to three significant digits and a whole number, but not past the largest size."""
    return neighbour(n, 0)


def neighbour(n: float, places: int) -> int:
    """The possible answer that lies `places` after n rounded up, or else the nearest one."""
    place = int(np.searchsorted(_SIZES, n)) + places
    return int(_SIZES[min(max(place, 0), len(_SIZES) - 1)])


def between(low: float, high: float) -> Index:
    return _SIZES[np.searchsorted(_SIZES, low) : np.searchsorted(_SIZES, high, side="right")]


def middle(one: int, other: int) -> int | None:
    """A size between two others and near their geometric mean, if there is any."""
    sizes = between(min(one, other) + 1, max(one, other) - 1)
    return min(rounded_up(math.sqrt(one * other)), int(sizes[-1])) if len(sizes) else None


class Trial(NamedTuple):
    """A batch of samples of one size. Each array has an entry for each condition."""

    n: int
    samples: int
    share: Floats  # in which the condition holds
    effective_size: Floats  # the samples that would be as precise without control variates


class Trials:
    def __init__(self, simulation: Simulation, aims: Sequence[Aim]) -> None:
        self.simulation, self.aims = simulation, aims
        self.done: list[Trial] = []
        self._work_before = simulation.work
        self.owners: list[Aim] = []  # of each condition; known after the first trial
        # The sizes that can be simulated around the answer, as far as is known.
        self.least, self.most = simulation.population.least_n, MAX_N

    @property
    def chances(self) -> Floats:
        """The share of samples in which each condition must hold."""
        return np.array([aim.chance for aim in self.owners])

    @property
    def sizes(self) -> set[int]:
        return {trial.n for trial in self.done}

    @property
    def samples(self) -> int:
        return sum(trial.samples for trial in self.done)

    def enough(self, samples: int) -> int:
        """This many samples, or more if an aim's chance is too near 0 or 1 for them to resolve."""
        rarest = min(min(aim.chance, 1 - aim.chance) for aim in self.aims)
        return max(samples, round(_OF_RARER_RESULT / rarest))

    def samples_at(self, n: int, usual: int, share_of_budget: float) -> int:
        """The `usual` number of samples for a trial, or as many as a share of the budget buys."""
        affordable = self.simulation.affordable(n, share_of_budget * BUDGET)
        return self.enough(min(usual, affordable))

    @property
    def spent(self) -> float:
        """The share of the budget that this search has used."""
        work = self.simulation.work - self._work_before
        return min(work / BUDGET, self.samples / FEWEST_SAMPLES)

    def within_reach(self, n: int, inside: int) -> int:
        """The size nearest to n that can be simulated, by bisection towards `inside`, which can.

        An edge that is found is recorded in `least` or `most`.
        """
        n = min(max(n, self.least), self.most)
        if self.simulation.can_draw(n):
            return n
        is_below = n < inside
        while max(n, inside) > _EDGE * min(n, inside) and (size := middle(n, inside)):
            n, inside = (n, size) if self.simulation.can_draw(size) else (size, inside)
        self.least, self.most = (inside, self.most) if is_below else (self.least, inside)
        return inside

    def run(self, n: int, samples: int) -> Columns:
        fits = fits_for(self.simulation, self.aims, n, samples, f"trial {len(self.done)}")
        conditions = [(aim, holds) for aim in self.aims for holds in aim.conditions(fits)]
        self.owners = [aim for aim, _ in conditions]
        holds = np.array([holds for _, holds in conditions], dtype=float)
        self.done.append(Trial(n, samples, *_with_control_variates(holds, fits["scores"])))
        return fits

    def margins(self, trial: Trial) -> Floats:
        """By how much each condition is met, in log odds. Half a sample keeps these finite."""
        held = trial.share * trial.effective_size
        odds = (held + 0.5) / (trial.effective_size - held + 0.5)
        return np.log(odds * (1 - self.chances) / self.chances)


def _with_control_variates(holds: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Each condition's share and its effective sample size, with the scores as control variates.

    The scores' true mean is 0. So the part of a share that their mean in this batch explains, by
    regression, is Monte Carlo error, and is subtracted.
    """
    share, samples = holds.mean(axis=1), len(scores)
    centred = holds - share[:, None]
    covariance = centred @ scores / samples
    # Their true variance is 1. A batch that lacks their rare large values must not magnify them.
    variance = np.maximum(scores.var(axis=0), 1)
    effect = covariance / variance
    explained = np.vecdot(effect, covariance) / np.maximum(share * (1 - share), 1 / samples)
    # Each sample's own part in `effect` is left out of its correction, which it would bias.
    own_parts = centred @ (scores**2 / variance).sum(axis=1) / samples**2
    correction = effect @ scores.mean(axis=0) - own_parts
    return (share - correction).clip(0, 1), samples / (1 - np.minimum(explained, _MOST_EXPLAINED))
