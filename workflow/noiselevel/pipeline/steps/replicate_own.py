"""Fit one batch where a user's code or formula runs. Its environment has more libraries."""

import logging
import re
from pathlib import Path
from typing import Any

from noiselevel.estimators.registry import build_estimator
from noiselevel.pipeline.steps import Files, require_unchanged
from noiselevel.pipeline.steps.replicate import write_fits
from noiselevel.pipeline.steps.watching import recording
from noiselevel.population_entries.formulas import allow_real_rows, seen_through
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.result_folders.manifest import PRIVATE
from noiselevel.result_folders.opened import OPENED


def run(
    inputs: Files,
    outputs: Files,
    estimator: dict[str, Any],
    sha256: str | None = None,
    errors_log: str | None = None,
    generator: dict[str, str] | None = None,
    **batch: Any,
) -> None:
    """Write the fits and the record of what the function read.

    If the job's own log is private, `errors_log` is where results/ lists the function's errors.
    `generator` has the hash of a population's Python file.
    """
    if errors_log:
        _list_errors(Path(errors_log), estimator["name"])
    formula = estimator.pop("formula", None)

    def view(population: RowPopulation) -> RowPopulation:
        allow_real_rows(population)
        return seen_through(population, formula) if formula else population

    with recording(outputs.named(OPENED)):
        method = build_estimator(estimator)
        write_fits(inputs, outputs, estimator["name"], method, view=view, **batch)
    require_unchanged(({estimator["file"]: sha256} if sha256 else {}) | (generator or {}))


def _list_errors(log: Path, name: str) -> None:
    """Also log each error's first line here, without its numbers, which may be a table's values."""

    class WithoutNumbers(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            parts = record.getMessage().splitlines()[0].split(f" {name} ", 1)
            return f" {name} ".join(re.sub(r"\d+", "#", part) for part in parts)

    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(f"This job's whole log is under {PRIVATE}/logs/. Here, # stands for digits.\n")
    listing = logging.FileHandler(log, encoding="utf-8")
    listing.setFormatter(WithoutNumbers())
    for handler in (listing, logging.StreamHandler()):
        logging.getLogger("noiselevel").addHandler(handler)
