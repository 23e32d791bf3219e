"""Build the population that a `populate` job stands for. The checks before a run do so too."""

from pathlib import Path
from typing import Any

from noiselevel.population_entries.building import assume
from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.targets import Targets


def build_population(entry: dict[str, Any], folder: str) -> tuple[RowPopulation, Targets, str]:
    """Build the population of one entry of `populations`, with its targets and its notes.

    The notes say what was noticed in a table, or done to it. The entry must have one value of
    each key that may list several.
    """
    checked = PopulationEntry.model_validate(entry)
    (targets,) = checked.variants
    assumption = assume(checked, Path(folder))
    return assumption.population(targets), targets, " ".join(assumption.notices)
