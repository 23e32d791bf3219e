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

# The one error that a built-in method has.
_TOO_FEW_NEIGHBOURS = "SMOTE cannot fit a sample that has no more events than its `neighbours`."
_SEE_STATUSES = "See the statuses in performance.csv."


class Failure(NamedTuple):
    message: str
    is_fault: bool  # whether a user's function failed on every sample that it was given


class MostlyFailed(NamedTuple):
    """Where under half of an estimator's fits were `ok`, and their commonest other status."""

    population: str | None
    intercept_rule: str | None
    scalings: tuple[str, ...]
    status: Status


def _performance(results: Path) -> dict[tuple[str, str | None], list[dict[str, str]]]:
    """The rows of performance.csv, by estimator and by the study's own population, if any."""
    table, by_estimator = results / "tables/performance.csv", defaultdict(list)
    if table.is_file():
        with table.open(newline="", encoding="utf-8") as stream:
            for row in csv.DictReader(stream):
                by_estimator[row["estimator"], row.get("population")].append(row)
    return by_estimator


def failures(results: Path, own_estimators: Collection[str] = ()) -> list[Failure]:
    """A `Failure` for each estimator that raised an error, or that gave no estimate at all."""
    found = []
    for (name, population), rows in _performance(results).items():
        of = f" of {population}" if population else ""
        shares = _mean_shares(rows)
        error = shares[Status.ERROR]
        cause = _first_error(results, name, population) if error else _SEE_STATUSES
        if not _ever_fits(shares):
            message = f"The estimator {name} gave no estimate on any sample{of}. {cause}"
            found.append(Failure(message, name in own_estimators and shares[Status.ONE_CLASS] < 1))
        elif error:
            message = f"The estimator {name} raised an error on {100 * error:.3g}% of samples{of}."
            found.append(Failure(f"{message} {cause}", False))
    return found


def mostly_failed(results: Path) -> dict[MostlyFailed, dict[str, list[int]]]:
    """The other estimators that mostly failed at some n, with those sizes, by how they failed."""
    found: dict[MostlyFailed, dict[str, list[int]]] = defaultdict(dict)
    for (name, population), rows in _performance(results).items():
        if not _ever_fits(_mean_shares(rows)):
            continue
        by_rule = defaultdict(list)
        for row in (row for row in rows if float(row["share_ok"]) < 0.5):
            by_rule[row.get("calibration")].append(row)
        for rule, failed in by_rule.items():
            shares, sizes = _mean_shares(failed), [int(row["n"]) for row in failed]
            commonest = max(shares.keys() - {Status.OK}, key=lambda one: (shares[one], one))
            scalings = tuple(dict.fromkeys(row.get("scaling", "") for row in failed))
            found[MostlyFailed(population, rule, scalings, commonest)][name] = sizes
    return found


def _mean_shares(rows: list[dict[str, str]]) -> dict[Status, float]:
    return {status: fmean(float(row[f"share_{status}"]) for row in rows) for status in FIT_STATUSES}


def _ever_fits(shares: dict[Status, float]) -> bool:
    return any(shares[status] for status in (Status.OK, Status.SEPARATED, Status.UNBOUNDED))


def _first_error(results: Path, name: str, population: str | None) -> str:
    logs = results.glob(f"logs/replicate_own/{population or '.'}/**/{name}/*/*.log")
    for log in sorted(logs, key=os.path.getmtime, reverse=True):
        if said := re.search(f"The estimator {name} (raised .*)", log.read_text(errors="replace")):
            return f"It {said[1]} (see {log})."
    return "" if any(results.glob(f"logs/replicate_own/**/{name}")) else _TOO_FEW_NEIGHBOURS
