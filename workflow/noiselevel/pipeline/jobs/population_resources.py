"""The memory (MB), disk (MB) and time (s) that the jobs of a study of `populations` need.

The formulas lie above what was measured on eleven stated terms and on a pilot of a million rows.
"""

from pathlib import Path
from typing import NamedTuple

from noiselevel.pipeline.jobs.job import Job
from noiselevel.pipeline.jobs.population_trials import PopulationTrials
from noiselevel.pipeline.jobs.resources import table_megabytes


class Demand(NamedTuple):
    memory: float = 0
    disk: float = 0
    time: float = 0


def demand(trials: PopulationTrials, job: Job) -> Demand:
    if job.step == "populate":
        return _of_building(trials, job)
    return _of_summary(trials, job) if job.step == "summarize" else _of_fits(trials, job)


def _of_building(trials: PopulationTrials, job: Job) -> Demand:
    size, given = trials.size(job.file("population.npz")), job.arguments
    saved, file = 8e-6 * size.saved_values, given["entry"].get("file")
    table = table_megabytes(str(Path(given["folder"], file))) if file else 0
    return Demand(500 + table + 7 * saved, 10 + saved, 30 + table / 5 + size.terms)


def _of_fits(trials: PopulationTrials, job: Job) -> Demand:
    load, fits = trials.workload(job), job.arguments["stop"] - job.arguments["start"]
    values, results = load.sample_rows * (load.terms + 1), 2e-5 * (load.terms + 8) * fits
    fitting = 3e-8 * values * (1 + load.terms / 50) * (1 + load.cost)
    judging = 5e-7 * load.judged_rows
    memory = 300 + 8e-6 * load.saved_values + 1e-4 * values + 3 * results
    return Demand(memory, 1 + results, 5 + fits * (fitting + judging))


def _of_summary(trials: PopulationTrials, job: Job) -> Demand:
    size, given = trials.size(job.inputs[0]), job.arguments
    replicates = given["replicates"]
    summaries = len(given["sample_sizes"]) * len(given["estimators"])
    memory = 300 + 8e-6 * size.saved_values + 2e-4 * size.all_rows + 4e-4 * replicates
    time = 5 + summaries * (2e-7 * size.judged_rows * replicates + 1.5e-5 * size.all_rows)
    return Demand(memory, 1 + 2e-5 * (size.terms + 8) * replicates * summaries, time)
