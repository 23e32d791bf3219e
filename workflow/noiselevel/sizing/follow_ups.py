"""The quick searches under other assumptions that are set beside an answer.

If separation drives the answer, one finds the size that Firth's fit needs. For a pilot, others find
the range of sizes that it leaves open. A small pilot shows an effect mostly when it is lucky, so
its own AUC tends to ask for too few rows, and the top of a wide range is the size to plan for.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Cost, Estimator
from noiselevel.estimators.firth.penalised_likelihood import solve_locally
from noiselevel.estimators.minimiser import Minimiser
from noiselevel.estimators.resampling import Undersampled
from noiselevel.estimators.status import Status
from noiselevel.metrics.intervals import Estimate
from noiselevel.report.wording import listed, number, percent
from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim, metrics_for
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.safeguards import fits_for, safeguards_for, tests_level
from noiselevel.sizing.search import search
from noiselevel.sizing.simulation import Simulation
from noiselevel.sizing.trials import Trials
from noiselevel.sizing.words import count

_PRECISION = 0.15  # a judgement: the assumptions that are compared differ by far more
_TO_CHECK = 250  # samples, for the safeguards

# These are judgements.
_DRIVING = 0.4  # of the samples that the deciding aim lets fail
_WORTH_NAMING, _MOST_NAMED = 0.1, 5  # the first is a share of the separated samples

_WIDEST = 2  # the ratio of a range's ends, up to which the pilot's own size is the answer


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


# Further starts would take most of the time, and a rough size does not need them.
_FIRTH = Minimiser("firth", "Firth", solve_locally, Cost(4, 8), needs_overlap=False)


class Separation(NamedTuple):
    chance: float  # that a sample of the answer's size is separated
    rare_terms: dict[str, float]  # each with the chance that it alone separates such a sample
    firth: RoughSize | None  # None if there is no size
    is_from_pilot: bool
    is_undersampled: bool

    def __str__(self) -> str:
        said = [
            f"Separation drives this answer: {percent(self.chance, decimals=1)} of such samples "
            "are separated, so that some coefficient has no finite estimate."
        ]
        named = [f"{term} ({percent(p, decimals=1)})" for term, p in self.rare_terms.items()]
        if named:
            more = [f"{len(named) - _MOST_NAMED} more"] if named[_MOST_NAMED:] else []
            said.append(
                "A rare term separates a sample if its rows hold only one class, as happens with "
                f"{listed([*named[:_MOST_NAMED], *more])}. Pooling or leaving out such a term "
                "would help."
            )
        if named and self.is_from_pilot:
            said.append(
                "The pilot has few events to judge such a term by, so this size can be several "
                "times too large or too small."
            )
        firth = f"would need {self.firth}" if self.firth else "gave no size that meets the aims"
        rows = " to the kept rows" if self.is_undersampled else ""
        return " ".join([*said, f"Firth's fit{rows}, which is always finite, {firth}."])


def driving_separation(
    simulation: Simulation, aims: Sequence[Aim], deciding: Aim, n: int, fits: Columns
) -> Separation | None:
    """Report the rare terms and the size for Firth's fit, if separation drives the answer n.

    `fits` are to samples of n rows. The result is None if separation causes under `_DRIVING` of the
    failures that the deciding aim allows.
    """
    if _failing_by_separation(deciding, fits) < _DRIVING * (1 - deciding.chance):
        return None
    chance = float(np.mean(fits["status"] == Status.SEPARATED))
    population, estimator, kept = simulation.population, simulation.estimator, 1.0
    by_firth: Estimator = replace(_FIRTH, is_profiled=estimator.is_profiled)
    if isinstance(estimator, Undersampled):  # a case-control design, which Firth's fit must share
        by_firth = replace(estimator, estimator=_FIRTH)
        kept = min(estimator.ratio * population.prevalence / (1 - population.prevalence), 1)
    alone = population.separation_by_term(n, kept)
    rare = sorted((t for t in alone if alone[t] >= _WORTH_NAMING * chance), key=lambda t: -alone[t])
    simulation.progress.stage = "Trying Firth's fit"
    firth = rough_size(simulation.varied(estimator=by_firth), aims, n / 2)
    is_from_pilot = population.pilot_auc is not None or population.is_effect_estimated
    rare_terms = {term: alone[term] for term in rare}
    return Separation(chance, rare_terms, firth, is_from_pilot, by_firth != _FIRTH)


def _failing_by_separation(aim: Aim, fits: Columns) -> float:
    """The share of samples that separation makes fail the aim, beyond those that fail anyway."""
    separated = fits["status"] == Status.SEPARATED
    if not separated.any() or aim.column not in fits:
        return 0
    holds = np.array(aim.conditions(fits), float)
    otherwise = holds[:, ~separated].mean(axis=1) if not separated.all() else 1
    return float(separated.mean() * np.max(otherwise - holds[:, separated].mean(axis=1)))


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
