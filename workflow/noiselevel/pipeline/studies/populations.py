"""A study of `populations`, in which a {scenario} is a variant of one of them.

Each is tried before any job, to refuse what cannot be done and to size the jobs. It is built for
that only if no job has saved it yet, and only if a job that needs it is to run or its sizes
follow from its events.
"""

import csv
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from noiselevel.errors import Refusal, SettingsError
from noiselevel.estimators.estimator import Estimator, Needs
from noiselevel.estimators.registry import with_stand_in
from noiselevel.pipeline.jobs.hashing import Jobs, Wildcards
from noiselevel.pipeline.jobs.resources import Need, table_megabytes
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.pipeline.settings.variants import Variant, factor_columns, variants
from noiselevel.pipeline.studies.study import Arguments, Study, Values
from noiselevel.populations.population import REAL, Population, most_real_rows
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.report.terminal import prose
from noiselevel.report.wording import counted
from noiselevel.simulation.real_rows import sampler_for
from noiselevel.study.outputs import POPULATION_FIGURES, POPULATION_PAPER_FILES, POPULATION_TABLES
from noiselevel.study.population_values import known_prevalence

_LONG_RUN = 60  # seconds of one core, from which a run says what it will cost
_FEW_EVENTS = 4  # for each term, below which Firth's fit needs its further starts
_MOST_LISTED = 8  # sizes


class _Size(NamedTuple):
    terms: int
    saved_mb: float  # of the saved population
    judged_rows: int  # at which each fit is judged
    all_rows: int  # at which the first few fits are judged again


class _Fit(NamedTuple):
    sample_rows: int  # the points in one sample
    terms: int  # that the estimator sees
    cost: float  # relative to maximum likelihood's
    usual_cost: float  # the same, without further starts unless they are likely


class PopulationStudy(Study):
    """Its needs lie above what was measured on eleven stated terms and on a million-row pilot."""

    scenarios: Values[Variant]
    summaries = (*(f"{table}.csv" for table in POPULATION_TABLES[1:]), "replicates.parquet")
    tables, figures, paper_files = POPULATION_TABLES, POPULATION_FIGURES, POPULATION_PAPER_FILES
    report_page = "populations.rst"

    def __init__(self, settings: Settings, folder: Path, jobs: Jobs) -> None:
        super().__init__(settings, folder, jobs)
        every = (variant for entry in settings.populations for variant in variants(entry))
        self.scenarios = Values({variant.folder: variant for variant in every})
        self._found_rows: dict[str, dict[int, float]] = {}
        whole = (entry.with_file(folder) for entry in settings.populations)
        self._made_by_code = {entry.name for entry in whole if entry.is_generator or entry.effects}
        self._population = lru_cache(maxsize=1)(self._load_or_build)  # each can be large
        self._seen = lru_cache(maxsize=1)(self._through)
        self._size, self._fit = cache(self._find_size), cache(self._try_fit)
        self._shapes: dict[str, tuple[int, int]] = {}  # of each estimator's largest unfitted sample

    def scenario(self, wildcards: Any) -> Arguments:
        return {}  # the step reads the population that `populate` has saved

    def population(self, wildcards: Any) -> Arguments:
        entry = self.scenarios[wildcards.scenario].for_job
        sha256 = self.population_hashes.get(entry["name"], {}).get("sha256")
        return {"entry": entry, "folder": str(self.folder), "sha256": sha256}

    def estimator(self, wildcards: Any) -> Arguments:
        """A user's function may quote rows, so only a list of its errors is logged in results/."""
        given = super().estimator(wildcards) | {"thresholds": self.settings.thresholds}
        if wildcards.estimator in self.own_estimators:
            place = f"{wildcards.scenario}/{wildcards.estimator}/{wildcards.batch}"
            given["errors_log"] = str(
                self.folder / f"results/logs/replicate_own/{place}/errors.log"
            )
        if (entry := self.scenarios[wildcards.scenario].entry).is_generator:
            sha256 = self.population_hashes[entry.name]["sha256"]
            given["generator"] = {str(self.folder / str(entry.file)): sha256}
        return given

    def design(self, wildcards: Any) -> Arguments:
        keys = [self.settings.sizes_of(variant.entry).key for variant in self.scenarios.values()]
        events = {
            column: [
                {str(n): value for n, value in self._rows(scenario).items() if key == column}
                for scenario, key in zip(self.scenarios, keys, strict=True)
            ]
            for column in ("events", "events_per_term")
            if column in keys
        }
        return {"factors": factor_columns([*self.scenarios.values()]), "events": events}

    def _sample_sizes(self, scenario: str) -> list[int]:
        return list(self._rows(scenario))

    def _rows(self, scenario: str) -> dict[int, float]:
        """Each of a scenario's n, with the value that was given for it."""
        if scenario not in self._found_rows:
            variant, built = self.scenarios[scenario], self._population.cache_info().misses
            try:
                self._found_rows[scenario] = self.settings.sizes_of(variant.entry).rows(
                    lambda: variant.keys.get("prevalence") or self._rate_and_terms(scenario)[0],
                    lambda: self._rate_and_terms(scenario)[1],
                )
            except Refusal as reason:
                raise SettingsError(f"The population {variant.name}: {reason}") from None
            if self._population.cache_info().misses > built:
                with suppress(Refusal):  # this spares the checks another build; they give any cause
                    self._try_unfinished_fits(scenario)
        return self._found_rows[scenario]

    def _rate_and_terms(self, scenario: str) -> tuple[float, int]:
        if (saved := self._saved(scenario, "population.csv")).exists():
            with saved.open(newline="", encoding="utf-8") as stream:
                (row,) = csv.DictReader(stream)
            return float(row["prevalence"]), int(row["terms"])
        population = self._population(scenario)
        return known_prevalence(population), len(population.terms)

    def _saved(self, scenario: str, file: str) -> Path:
        return self.folder / self._jobs.find("populate", scenario=scenario).file(file)

    def runs_own_code(self, scenario: str, estimator: str) -> bool:
        is_made_by_code = self.scenarios[scenario].entry.name in self._made_by_code
        return is_made_by_code or super().runs_own_code(scenario, estimator)

    @property
    def described(self) -> Arguments:
        given = self.settings
        lists: dict[str, list[Any]] = {
            "populations": [entry.with_file(self.folder) for entry in given.populations],
            "estimators": given.estimators,
        }
        return {"seed": given.seed} | {
            key: [entry.model_dump(mode="json", exclude_none=True) for entry in entries]
            for key, entries in lists.items()
        }

    def need_to_populate(self, wildcards: Any) -> Need:
        size, file = self._size(wildcards.scenario), self.scenarios[wildcards.scenario].entry.file
        table = table_megabytes(str(self.folder / file)) if file else 0
        seconds = 30 + table / 5 + size.terms
        return Need(500 + table + 7 * size.saved_mb, 10 + size.saved_mb, seconds)

    def need_to_fit(self, wildcards: Any) -> Need:
        size, batch = self._size(wildcards.scenario), self.batch(wildcards)
        fit = self._fit(wildcards.scenario, wildcards.estimator, *batch["sample_sizes"])
        fits = batch["stop"] - batch["start"]
        values, results = fit.sample_rows * (fit.terms + 1), 2e-5 * (fit.terms + 105) * fits
        fitting = 3e-8 * values * (1 + fit.terms / 50) * (1 + fit.cost)
        judging = 0.3 if self.estimators[wildcards.estimator].model else 7e-7 * size.judged_rows
        memory = 400 + size.saved_mb + 2e-4 * size.all_rows + 1e-4 * values + 3 * results
        return Need(memory, 1 + results, 5 + 1.5e-5 * size.all_rows + fits * (fitting + judging))

    def _usual_seconds(self, job: Any) -> float:
        """A job's likely time. For three to 24 terms, most fits were within a factor of 2 of it."""
        batch = self.batch(job)
        fit = self._fit(job.scenario, job.estimator, *batch["sample_sizes"])
        fitting = fit.usual_cost * (4e-4 + 1.5e-8 * fit.sample_rows * (fit.terms + 1))
        judged = self._size(job.scenario).judged_rows
        judging = 0.3 if self.estimators[job.estimator].model else 7e-7 * judged
        return float(1.2 + (batch["stop"] - batch["start"]) * (fitting + judging))

    def forecast(self, cores: int | None) -> str | None:
        jobs = [job for scenario in self.scenarios for job in self._unfinished(scenario)]
        if (seconds := sum(map(self._usual_seconds, jobs))) < _LONG_RUN:
            return None
        cells = {(job["scenario"], *self.batch(job)["sample_sizes"]) for job in jobs}
        fits = sum(batch["stop"] - batch["start"] for batch in map(self.batch, jobs))
        busy = min(cores or 1, len(jobs))
        minutes = math.ceil(seconds / 60 / busy)
        time = counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")
        where = f"on {counted(busy, 'core')}" if cores else "in all, shared among the jobs"
        is_guess = any(job["estimator"] in self.own_estimators for job in jobs)
        return prose(
            f"This run has {counted(len(cells), 'cell')} and {counted(fits, 'fit')} to do. They "
            f"should take about {time} {where}.",
            "That is only a guess for your own function or model." if is_guess else "",
        )

    def need_to_summarize(self, wildcards: Any) -> Need:
        size, given = self._size(wildcards.scenario), self.settings
        replicates = given.replicates
        summaries = len(self._rows(wildcards.scenario)) * len(given.estimators)
        memory = 300 + size.saved_mb + 2e-4 * size.all_rows + 7e-4 * replicates
        seconds = 5 + summaries * (0.1 + 2e-5 * replicates)
        return Need(memory, 1 + 2e-5 * (size.terms + 8) * replicates * summaries, seconds)

    def need_to_draw(self, figures: int) -> Need:
        panels = self.settings.models * (1 + len(self.estimators) // 4)  # of a figure of curves
        return Need(600, 100 * figures, figures * (5 + 0.2 * panels))

    def _check_scenarios(self) -> None:
        """Refuse what cannot be simulated, with the first cause found for each population."""
        reasons: dict[str, str] = {}
        for scenario, variant in self.scenarios.items():
            try:
                if variant.entry.name not in reasons:
                    self._try_unfinished_fits(scenario)
            except Refusal as reason:
                reasons[variant.entry.name] = f"The population {variant.name}: {reason}"
        self._population.cache_clear()
        self._seen.cache_clear()
        if reasons:
            raise Refusal("\n".join(reasons.values()))

    def _try_unfinished_fits(self, scenario: str) -> None:
        for job in self._unfinished(scenario):
            self._size(scenario)  # while the population is at hand
            (n,) = self.batch(job)["sample_sizes"]
            shape = n, self._fit(scenario, name := job["estimator"], n).terms
            self._shapes[name] = max(shape, self._shapes.get(name, shape))

    def _unfinished(self, scenario: str) -> Iterator[Wildcards]:
        for estimator in self.estimators:
            for batch in self.batches(scenario, estimator):
                file = self._fitting_job(scenario, estimator, batch).file("fits.npz")
                if not (self.folder / file).exists():
                    yield Wildcards(scenario=scenario, estimator=estimator, batch=batch)

    def _trial_shape(self, estimator: str) -> tuple[int, int] | None:
        return self._shapes.get(estimator)

    def _try_fit(self, scenario: str, name: str, n: int) -> _Fit:
        population = self._seen(scenario, self.estimators[name].formula).at(n)
        estimator = _estimator(self.estimators[name], population)
        sampler = sampler_for(estimator, population)
        rows = n if sampler.kind == REAL else sampler.draw(population.stream(0), 1).design.shape[-1]
        terms, rate, cost = len(population.scales), population.source.prevalence, estimator.cost
        has_few_events = n * min(rate, 1 - rate) < _FEW_EVENTS * terms
        searches = has_few_events or estimator.needs is Needs.OUTERMOST_ROWS
        usual = cost.several_predictors if searches else min(cost)
        return _Fit(rows, terms, cost.several_predictors, usual)

    def _through(self, scenario: str, formula: str | None) -> RowPopulation:
        if formula is None:
            return self._population(scenario)
        from noiselevel.population_entries.formulas import seen_through  # slow to import

        return seen_through(self._population(scenario), formula)

    def _find_size(self, scenario: str) -> _Size:
        population = self._population(scenario)
        terms, rows = len(population.terms), len(population.rows)
        saved = (terms + 3) * (rows + min(rows, population.fine_size))
        return _Size(terms, 8e-6 * saved, min(rows, population.coarse_size), rows)

    def _load_or_build(self, scenario: str) -> RowPopulation:
        if (saved := self._saved(scenario, "population.npz")).exists():
            return storage.load(saved)
        # Its libraries are slow to import, and most runs build nothing.
        from noiselevel.pipeline.studies.population_building import build_population

        return build_population(self.scenarios[scenario].for_job, str(self.folder))[
            0
        ].for_planning()

    def remarks(self) -> list[str]:
        """What was studied, and a paragraph for each table in which something was noticed."""
        populations = ", ".join(entry.name for entry in self.settings.populations)
        estimators = ", ".join(self.estimators)
        every = sorted({n for scenario in self.scenarios for n in self._rows(scenario)})
        sizes = "; ".join(f"{n:,}" for n in every)
        if len(every) > _MOST_LISTED:
            sizes = f"from {every[0]:,} to {every[-1]:,}"
        studied = (
            "This is a study of your own populations, so it judges none of the post's claims.\n"
            f"Populations: {populations}\nEstimators:  {estimators}\nSizes:       {sizes}"
        )
        if not (table := self.folder / "results/tables/population.csv").is_file():
            return [studied]
        with table.open(newline="", encoding="utf-8") as stream:
            notes = {row["population"]: row.get("notes") for row in csv.DictReader(stream)}
        return [studied, *(prose(f"About {name}:", note) for name, note in notes.items() if note)]


def _estimator(entry: EstimatorEntry, population: Population) -> Estimator:
    """An entry's estimator for planning, with a stand-in for a user's function, which is not run.

    Unless the entry sets `real_rows`, the stand-in takes real rows if n is small enough to draw
    them.
    """
    given = entry.for_job(Path())
    if entry.file and entry.real_rows is None:
        given["real_rows"] = population.n <= most_real_rows(len(population.scales))
    return with_stand_in(given)
