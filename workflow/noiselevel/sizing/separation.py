"""If separation is what drives an answer: the rare terms, and the size that Firth's fit needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.estimator import Cost, Estimator
from noiselevel.estimators.firth.penalised_likelihood import solve_locally
from noiselevel.estimators.minimiser import Minimiser
from noiselevel.estimators.resampling import Undersampled
from noiselevel.estimators.status import Status
from noiselevel.report.wording import listed, percent
from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.rough_size import RoughSize, rough_size
from noiselevel.sizing.simulation import Simulation

# These are judgements.
_DRIVING = 0.4  # of the samples that the deciding aim lets fail
_WORTH_NAMING, _MOST_NAMED = 0.1, 5  # the first is a share of the separated samples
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
    by_firth: Estimator = _FIRTH
    if isinstance(estimator, Undersampled):  # a case-control design, which Firth's fit must share
        by_firth = replace(estimator, estimator=_FIRTH)
        kept = min(estimator.ratio * population.prevalence / (1 - population.prevalence), 1)
    alone = population.separation_by_term(n, kept)
    rare = sorted((t for t in alone if alone[t] >= _WORTH_NAMING * chance), key=lambda t: -alone[t])
    simulation.progress.stage = "Trying Firth's fit"
    firth = rough_size(simulation.varied(estimator=by_firth), aims, n / 2)
    is_from_pilot = population.pilot_auc is not None or population.is_effect_estimated
    rare_terms = {term: alone[term] for term in rare}
    return Separation(chance, rare_terms, firth, is_from_pilot, by_firth is not _FIRTH)


def _failing_by_separation(aim: Aim, fits: Columns) -> float:
    """The share of samples that separation makes fail the aim, beyond those that fail anyway."""
    separated = fits["status"] == Status.SEPARATED
    if not separated.any() or aim.column not in fits:
        return 0
    holds = np.array(aim.conditions(fits), float)
    otherwise = holds[:, ~separated].mean(axis=1) if not separated.all() else 1
    return float(separated.mean() * np.max(otherwise - holds[:, separated].mean(axis=1)))
