"""Try a study's populations before any job, to refuse what cannot be done and to size the jobs.

A population is built only if no job has saved it yet, and only if a job that needs it is to run.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from noiselevel.errors import Refusal, SettingsError
from noiselevel.estimators.estimator import Estimator
from noiselevel.estimators.registry import build_estimator
from noiselevel.pipeline.jobs.job import Job
from noiselevel.pipeline.jobs.plan import Plan
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.populations.population import REAL, Population, most_real_rows
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.simulation.real_rows import sampler_for


class Workload(NamedTuple):
    """What the memory and time of a job of replicates depend on."""

    terms: int = 1
    saved_values: int = 0  # in the saved population
    judged_rows: int = 0  # at which each fit is judged
    all_rows: int = 0  # at which the first few fits are judged again
    sample_rows: int = 0  # the points in one sample
    cost: float = 1  # of a fit, relative to maximum likelihood's


class PopulationTrials:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._builders = {
            job.file("population.npz"): job for job in plan.jobs.values() if job.step == "populate"
        }
        self._population = lru_cache(maxsize=1)(self._load_or_build)  # each can be large
        self.size = cache(self._size)
        self._workloads: dict[tuple[str, str, int], Workload] = {}

    def check(self) -> None:
        """Refuse the study if an unfinished job of replicates cannot be simulated.

        The error gives the first cause that was found for each population.
        """
        reasons: dict[str, str] = {}
        for job in self._plan.jobs.values():
            name = job.place.partition("/")[0]
            if job.step.startswith("replicate") and name not in reasons:
                try:
                    if not (self._plan.folder / job.file("fits.npz")).exists():
                        self.workload(job)
                except Refusal as reason:
                    reasons[name] = f"The population {self._describe(job)}: {reason}"
        self._population.cache_clear()
        if reasons:
            raise SettingsError("\n".join(reasons.values()))

    def workload(self, job: Job) -> Workload:
        """The sizes that decide a fitting job's cost. Refuses an estimator it cannot simulate."""
        (n,), given = job.arguments["sample_sizes"], job.arguments["estimator"]
        if (key := (job.inputs[0], given["name"], n)) not in self._workloads:
            population = self._population(job.inputs[0]).at(n)
            estimator = _estimator(EstimatorEntry(**given), population)
            sampler = sampler_for(estimator, population)
            rows = (
                n
                if sampler.kind == REAL
                else sampler.draw(population.stream(0), 1).design.shape[-1]
            )
            size, cost = self.size(job.inputs[0]), estimator.cost.several_predictors
            self._workloads[key] = size._replace(sample_rows=rows, cost=cost)
        return self._workloads[key]

    def _size(self, file: str) -> Workload:
        population = self._population(file)
        terms, rows = len(population.terms), len(population.rows)
        saved = (terms + 3) * (rows + min(rows, population.fine_size))
        return Workload(terms, saved, min(rows, population.coarse_size), rows)

    def _describe(self, job: Job) -> str:
        entry = self._builders[job.inputs[0]].arguments["entry"]
        targets = [f"{key} {entry[key]}" for key in ("prevalence", "auc") if key in entry]
        return f"{entry['name']} ({', '.join(targets)})" if targets else str(entry["name"])

    def _load_or_build(self, file: str) -> RowPopulation:
        if (self._plan.folder / file).exists():
            return storage.load(self._plan.folder / file)
        # Its libraries are slow to import, and most runs build nothing.
        from noiselevel.pipeline.jobs.population_building import build_population

        given = self._builders[file].arguments
        return build_population(given["entry"], given["folder"])[0]


def _estimator(entry: EstimatorEntry, population: Population) -> Estimator:
    """An entry's estimator for planning, with a stand-in for a user's function, which is not run.

    Unless the entry sets `real_rows`, the stand-in takes real rows if n is small enough to draw
    them.
    """
    if not entry.file:
        return build_estimator(entry.model_dump(exclude_none=True))
    real_rows = entry.real_rows
    if real_rows is None:
        real_rows = population.n <= most_real_rows(len(population.scales))
    return build_estimator({"name": entry.name, "function": _stand_in, "real_rows": real_rows})


def _stand_in(*sample: object) -> None:
    raise AssertionError("an estimator with declared needs is given a sampler without any fit")
