"""The estimators that failed in a study, read back from performance.csv and the jobs' logs."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from noiselevel.estimators.status import Status

# The one error that a built-in method has.
_TOO_FEW_NEIGHBOURS = "SMOTE cannot fit a sample that has no more events than its `neighbours`."
_SEE_STATUSES = "See the statuses in performance.csv."
_HOW_TO_REFIT = "If the cause lies outside its code, mend it and add `--forcerun replicate_own`."


class Failure(NamedTuple):
    message: str
    is_fault: bool  # whether a user's function failed on every sample that it was given


def failures(results: Path, own_estimators: Collection[str] = ()) -> list[Failure]:
    """A `Failure` for each estimator that raised an error, or that never gave an estimate.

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
        ok, error, one_class = (
            fmean(float(row[f"share_{status}"]) for row in rows)
            for status in (Status.OK, Status.ERROR, Status.ONE_CLASS)
        )
        cause = _first_error(results, name, population) if error else _SEE_STATUSES
        if not ok:
            message = f"The estimator {name} gave no estimate on any sample{of}. {cause}"
            found.append(Failure(message, name in own_estimators and one_class < 1))
        elif error:
            message = f"The estimator {name} raised an error on {100 * error:.3g}% of samples{of}."
            found.append(Failure(f"{message} {cause}", False))
    return found


def _first_error(results: Path, name: str, population: str | None) -> str:
    logs = results.glob(f"logs/replicate_own/{population or '.'}/**/{name}/*/*.log")
    for log in sorted(logs, key=os.path.getmtime, reverse=True):
        if said := re.search(f"The estimator {name} (raised .*)", log.read_text(errors="replace")):
            return f"It {said[1]} (see {log}). {_HOW_TO_REFIT}"
    return "" if any(results.glob(f"logs/replicate_own/**/{name}")) else _TOO_FEW_NEIGHBOURS
