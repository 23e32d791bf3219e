"""A stated population: predictors with their distributions, correlations and odds ratios."""

from dataclasses import dataclass

import numpy as np

from noiselevel.assumptions.assumption import Assumption, tested_place
from noiselevel.assumptions.entry import PopulationEntry
from noiselevel.assumptions.predictors import StatedPredictor
from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.weighted_rows.construction import from_copula
from noiselevel.populations.weighted_rows.copula import Copula, Marginal, category, marginal
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.targets import Targets


@dataclass(frozen=True, eq=False)
class Stated(Assumption):
    entry: PopulationEntry  # whose prevalence and AUC apply where the targets have none
    copula: Copula
    slopes: Floats

    @property
    def origin(self) -> str:
        return "with the stated distributions and effects"

    def population(self, targets: Targets) -> RowPopulation:
        prevalence = targets.prevalence or _only("prevalence", self.entry.prevalence)
        auc = targets.auc or _only("auc", self.entry.auc)
        targets = targets._replace(prevalence=prevalence, auc=auc)
        return from_copula(self.terms, self.copula, self.slopes, self.tested, targets)


def read_stated(entry: PopulationEntry) -> Stated:
    """Build the Assumption for stated predictors. The entry has been through `with_file`."""
    predictors = entry.predictors
    if isinstance(predictors, int):  # any common odds ratio will do, since the AUC rescales it
        predictors = [StatedPredictor(name=f"x{j + 1}", odds_ratio=2) for j in range(predictors)]
    effects = {term: effect for own in predictors for term, effect in own.effects.items()}
    terms, slopes = tuple(effects), np.array(list(effects.values()))
    tested = tested_place(terms, entry.test)
    correlation = np.array(0.0 if entry.correlation is None else entry.correlation)
    copula = Copula.correlated(list(map(_marginal, predictors)), correlation)
    return Stated(terms, tested, (), entry, copula, slopes)


def _marginal(predictor: StatedPredictor) -> Marginal:
    if predictor.shares:
        return category(list(predictor.shares.values()))
    try:
        found = marginal(read_distribution(predictor.distribution or "normal"))
    except ValueError as error:
        raise Refusal(f"in the predictor {predictor.name!r}, {error}") from None
    if not np.ptp(found.values):
        raise Refusal(f"the predictor {predictor.name!r} has one value only")
    return found


def _only(key: str, values: list[float] | None) -> float | None:
    if values and values[1:]:
        raise Refusal(f"{key} is {values}, which makes several populations; choose one")
    return values[0] if values else None
