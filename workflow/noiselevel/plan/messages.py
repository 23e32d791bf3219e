"""The last lines of a run."""

from pathlib import Path

FAILED = """
The run did not finish, so results/ may mix old and new files. A failed job's cause is shown
above and kept under results/logs/. Finished jobs are kept: run the same command to resume."""


def closing_words(results: Path) -> str:
    if not (results / "provenance.json").exists():
        return (
            f"\nThe requested files are in {results.resolve()}. Run without a target for the rest."
        )
    places = {
        "Verdicts": "claims.md",
        "Figures": "figures",
        "Tables": "tables",
        "Data sets": "datasets",
    }
    return "".join(
        f"\n{label + ':':<11}{(results / name).resolve()}"
        for label, name in places.items()
        if (results / name).exists()
    )
