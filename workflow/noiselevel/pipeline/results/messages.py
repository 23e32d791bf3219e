"""What a run prints: its progress, and its last lines."""

import csv
import logging
from pathlib import Path
from typing import Any

from noiselevel.folders.manifest import PRIVATE
from noiselevel.pipeline.results.failures import MostlyFailed, failures, mostly_failed
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.report.terminal import prose
from noiselevel.report.wording import listed, size
from noiselevel.study.outputs import PROVENANCE

FAILED = f"""
The run did not finish, so results/ may mix old and new files. A failed job's cause is shown
above and kept under results/logs/, or under {PRIVATE}/logs/ if it may quote your
table. Finished jobs are kept: run the same command to resume."""


def closing_words(results: Path, settings: Settings) -> str:
    """Where the results are, what kind of study this was, and then any estimator that failed."""
    kind = [_about_populations(settings), *_notes(results)] if settings.populations else []
    failed = [failure.message for failure in failures(results)]
    failed += [_mostly_failed(*found) for found in mostly_failed(results).items()]
    return "\n\n".join([_places(results), *kind, *failed])


def _mostly_failed(how: MostlyFailed, by_name: dict[str, list[int]]) -> str:
    names, failed_at = list(by_name), [n for own in by_name.values() for n in own]
    who = f"The estimators {listed(names)}" if names[1:] else f"The estimator {names[0]}"
    scenario = f"under {listed(how.scalings)} scaling and the {how.intercept_rule} intercept rule"
    where = f"for {how.population}" if how.population else scenario
    least, most = size(min(failed_at)), size(max(failed_at))
    sizes = f"n = {least}" if least == most else f"sizes between {least} and {most}"
    return prose(
        f"{who} mostly failed {where}, at {sizes}. The commonest cause was `{how.status}`."
    )


def _about_populations(settings: Settings) -> str:
    populations = ", ".join(entry.name for entry in settings.populations)
    estimators = ", ".join(entry.name for entry in settings.estimators)
    sizes = "; ".join(f"{n:,}" for n in settings.sample_sizes)
    return (
        "This is a study of your own populations, so it judges none of the post's claims.\n"
        f"Populations: {populations}\nEstimators:  {estimators}\nSizes:       {sizes}"
    )


def _notes(results: Path) -> list[str]:
    """A paragraph for each population in whose table something was noticed."""
    if not (table := results / "tables/population.csv").is_file():
        return []
    with table.open(newline="", encoding="utf-8") as stream:
        notes = {row["population"]: row.get("notes") for row in csv.DictReader(stream)}
    return [prose(f"About {name}:", note) for name, note in notes.items() if note]


def _places(results: Path) -> str:
    if not (results / PROVENANCE).exists():
        return (
            f"\nThe requested files are in {results.resolve()}. Run without a target for the rest."
        )
    places = {
        "Verdicts": "claims.md",
        "Figures": "figures",
        "Tables": "tables",
        "LaTeX": "paper",
        "Data sets": "datasets",
    }
    return "".join(
        f"\n{label + ':':<11}{(results / name).resolve()}"
        for label, name in places.items()
        if (results / name).exists()
    )


class _ProgressOnly(logging.Filter):
    """Of Snakemake's lines about jobs that go well, keep the count at each tenth of the way."""

    def __init__(self) -> None:
        self._tenths = 0

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "progress":
            reached = 10 * record.__dict__["done"] // record.__dict__["total"]
            further, self._tenths = reached > self._tenths, max(reached, self._tenths)
            return further
        if record.levelno > logging.INFO:
            return not str(record.msg).startswith(_ROUTINE)
        return event not in _ABOUT_JOBS and not str(record.msg).startswith(_ROUTINE)


_ABOUT_JOBS = ("job_info", "job_started", "job_finished", "group_info", "run_info")
_ROUTINE = (
    "Select jobs",
    "Touching output",
    "Activating conda",
    "Provided cores",
    "Rules claiming",
)


def show_progress_only(output_settings: Any) -> None:
    """Quieten the terminal, unless the user has asked for more. The log file keeps every line."""
    if not (output_settings.verbose or output_settings.printshellcmds):
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_ProgressOnly())
