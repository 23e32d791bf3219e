"""Build one of the user's populations at one prevalence and AUC, and save it for other jobs."""

from pathlib import Path
from typing import Any

from noiselevel.pipeline.steps import Files, require_unchanged, write_rows
from noiselevel.pipeline.steps.watching import recording
from noiselevel.pipeline.studies.population_building import build_population
from noiselevel.populations.weighted_rows import storage
from noiselevel.result_folders.opened import OPENED
from noiselevel.study.population_values import population_key, population_values


def run(
    inputs: Files, outputs: Files, entry: dict[str, Any], folder: str, sha256: str | None
) -> None:
    with recording(outputs.named(OPENED)):  # what a generator reads
        population, targets, notes = build_population(entry, folder)
    if sha256:
        require_unchanged({str(Path(folder, entry["file"])): sha256})
    storage.save(population, outputs.named("population.npz"))
    key = population_key(entry["name"], population, targets)
    row = key | population_values(population) | {"notes": notes}
    write_rows(outputs.named("population.csv"), [row])
