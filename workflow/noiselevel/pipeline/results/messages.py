"""The last lines that a run prints."""

from pathlib import Path

from noiselevel.pipeline.results.failures import MostlyFailed, failures, mostly_failed
from noiselevel.pipeline.studies.study import Study
from noiselevel.report.terminal import prose
from noiselevel.report.wording import listed, size
from noiselevel.result_folders.manifest import PRIVATE
from noiselevel.study.outputs import PROVENANCE

FAILED = f"""
The run did not finish, so results/ may mix old and new files. A failed job's cause is shown
above and kept under results/logs/, or under {PRIVATE}/logs/ if it may quote your
table. Finished jobs are kept: run the same command to resume."""


def closing_words(study: Study) -> str:
    """Where the results are, the study's remarks, and then any estimator that failed."""
    results = study.folder / "results"
    failed = [failure.message for failure in failures(results)]
    failed += [_mostly_failed(*found) for found in mostly_failed(results).items()]
    return "\n\n".join([_places(results), *study.remarks(), *failed])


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
