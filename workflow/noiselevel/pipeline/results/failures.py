"""The estimators that failed in a study, read back from performance.csv and the jobs' logs."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from noiselevel.estimators.status import FIT_STATUSES, Status
from noiselevel.report.terminal import prose
from noiselevel.report.wording import listed, size

# The one error that a built-in method has.
_TOO_FEW_NEIGHBOURS = "SMOTE cannot fit a sample that has no more events than its `neighbours`."
_SEE_STATUSES = "See the statuses in performance.csv."


class Failure(NamedTuple):
    message: str
    is_fault: bool  # whether a user's function failed on every sample that it was given


def failures(results: Path, own_estimators: Collection[str] = ()) -> list[Failure]:
    """A `Failure` for each estimator that raised an error, or that mostly failed.

    Each of a study's own populations is judged apart.
    """
    table, by_estimator = results / "tables/performance.csv", defaultdict(list)
    if table.is_file():
        with table.open(newline="", encoding="utf-8") as stream:
            for row in csv.DictReader(stream):
                by_estimator[row["estimator"], row.get("population")].append(row)
    found = []
    for (name, population), rows in by_estimator.items():
        of = f" of {population}" if population else ""
        shares = _mean_shares(rows)
        error = shares[Status.ERROR]
        cause = _first_error(results, name, population) if error else _SEE_STATUSES
        if not (shares[Status.OK] or shares[Status.SEPARATED] or shares[Status.UNBOUNDED]):
            message = f"The estimator {name} gave no estimate on any sample{of}. {cause}"
            found.append(Failure(message, name in own_estimators and shares[Status.ONE_CLASS] < 1))
            continue
        if error:
            message = f"The estimator {name} raised an error on {100 * error:.3g}% of samples{of}."
            found.append(Failure(f"{message} {cause}", False))
        if failed := [row for row in rows if float(row["share_ok"]) < 0.5]:
            found.append(Failure(_mostly_failed(name, population, failed), False))
    return found


def _mean_shares(rows: list[dict[str, str]]) -> dict[Status, float]:
    return {status: fmean(float(row[f"share_{status}"]) for row in rows) for status in FIT_STATUSES}


def _mostly_failed(name: str, population: str | None, failed: list[dict[str, str]]) -> str:
    shares = _mean_shares(failed)
    commonest = max(shares.keys() - {Status.OK}, key=lambda status: (shares[status], status))
    if population:
        where = f"for {population}"
    else:
        where = f"under {listed(dict.fromkeys(row['scaling'] for row in failed))} scaling"
    least, most = (size(extreme(int(row["n"]) for row in failed)) for extreme in (min, max))
    sizes = f"n = {least}" if least == most else f"sizes between {least} and {most}"
    return prose(
        f"The estimator {name} mostly failed {where}, at {sizes}. Its commonest failure there was "
        f"`{commonest}`."
    )


def _first_error(results: Path, name: str, population: str | None) -> str:
    logs = results.glob(f"logs/replicate_own/{population or '.'}/**/{name}/*/*.log")
    for log in sorted(logs, key=os.path.getmtime, reverse=True):
        if said := re.search(f"The estimator {name} (raised .*)", log.read_text(errors="replace")):
            return f"It {said[1]} (see {log})."
    return "" if any(results.glob(f"logs/replicate_own/**/{name}")) else _TOO_FEW_NEIGHBOURS
