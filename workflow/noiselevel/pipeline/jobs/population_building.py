"""Build the population that a `populate` job stands for. The checks before a run do so too."""

from pathlib import Path
from typing import Any

from noiselevel.assumptions.building import assume
from noiselevel.assumptions.entry import PopulationEntry
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.targets import Targets


def build_population(entry: dict[str, Any], folder: str) -> tuple[RowPopulation, Targets]:
    """Build the population of one entry of `populations`, and return it with its targets.

    The entry must have at most one prevalence and one AUC.
    """
    checked = PopulationEntry.model_validate(entry)
    (targets,) = checked.variants
    return assume(checked, Path(folder)).population(targets), targets
