"""The post's study, which crosses θ, λ, distributions, links and scalings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from typing import Any

from noiselevel.pipeline.jobs.hashing import Jobs
from noiselevel.pipeline.jobs.resources import Need
from noiselevel.pipeline.settings.schema import Settings
from noiselevel.pipeline.studies.study import Arguments, Study, Values
from noiselevel.populations.one_predictor.exact_values import population_values
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.population import most_real_rows
from noiselevel.simulation.real_rows import require_fit_for
from noiselevel.study.outputs import PAPER_FILES, study_figures, study_tables
from noiselevel.study.scenario import Scaling, Scenario, Scenarios


class PostStudy(Study):
    """A {scenario} here stands for all its intercept rules, since they share their jobs.

    Each need of memory allows 70 MB for scipy.stats, which a distribution may bring in.
    """

    summaries = ("performance.csv", "replicates.parquet")
    report_page = "study.rst"

    def __init__(self, settings: Settings, folder: Path, jobs: Jobs) -> None:
        super().__init__(settings, folder, jobs)
        self._groups = list(settings.scenarios())
        self.scenarios = _named(self._groups)
        at_unit_slope = (tuple(map(_at_unit_slope, group)) for group in self._groups)
        self.unit_scenarios = _named(dict.fromkeys(at_unit_slope))
        self.tables = study_tables(settings.analyses)
        keys = [scenario.key for scenario in chain(*self._groups)]
        self.figures = study_figures(self.tables, keys, settings.null_predictors)
        is_fitted = "performance" in self.tables
        self.paper_files = [name for name in PAPER_FILES if is_fitted or name != "performance.tex"]
        self._rules = len(settings.calibrations)  # the most intercept rules in one job
        self._needs = {entry.name: entry.needs for entry in settings.estimators}

    def scenario(self, wildcards: Any) -> Arguments:
        return {"scenarios": self.scenarios[wildcards.scenario]}

    def unit_scenario(self, wildcards: Any) -> Arguments:
        return {"scenarios": self.unit_scenarios[wildcards.unit_scenario]}

    def cell(self, wildcards: Any) -> Arguments:
        return self.scenario(wildcards) | {"n": int(wildcards.n)}

    def need_to_integrate(self) -> Need:
        return Need(150, 1, 2 + 0.1 * self._rules * len(self.settings.sample_sizes))

    def need_for_best_slopes(self) -> Need:
        return Need(180, 10, 30 + len(self.settings.sample_sizes))

    def need_to_optimize(self) -> Need:
        evaluations = self.settings.repeats * self.settings.max_evaluations
        return Need(190, 10, 2 + self._rules * (0.5 + 0.0003 * evaluations))

    def need_to_fit(self, wildcards: Any) -> Need:
        batch, is_own = self.batch(wildcards), wildcards.estimator in self.own_estimators
        n, (nulls,) = max(batch["sample_sizes"]), batch["null_predictors"]
        fits = self._rules * len(batch["sample_sizes"]) * (batch["stop"] - batch["start"])
        may_get_rows = is_own or self._needs[wildcards.estimator].every_row
        values = n * (nulls + 2) if may_get_rows and n <= most_real_rows(nulls + 1) else 0
        if is_own:
            memory, loading, fitting = 570, 60, 0.02
        else:
            memory, loading, fitting = (370, 2, 0.02) if nulls else (200, 2, 0.001)
        seconds = loading + fits * (fitting + 4e-7 * values)
        return Need(memory + 1e-4 * values, 1 + 1e-4 * fits, seconds)

    def need_to_summarize(self, wildcards: Any) -> Need:
        given = self.settings
        models = self._rules * len(given.sample_sizes) * len(given.null_predictors)
        rows, replicates = models * len(given.estimators), given.replicates
        seconds = 2 + rows * (0.03 + 4e-6 * replicates)
        return Need(220 + 3.2e-4 * replicates, 1 + 1e-4 * rows * replicates, seconds)

    def _check_scenarios(self) -> None:
        self._check_integrals()
        if "estimators" in self.settings.analyses:
            self._check_samples()

    def _check_integrals(self) -> None:
        """Integrate each new model whose X is a SciPy family. The built-in ones need no trial."""
        for name, group in zip(self.scenarios, self._groups, strict=True):
            exact = self._jobs.find("integrate", scenario=name).file("population.csv")
            if group[0].distribution.family and not (self.folder / exact).exists():
                for scenario, n in product(group, self.settings.sample_sizes):
                    population_values(scenario.at(n))

    def _check_samples(self) -> None:
        """Refuse an estimator that compact samples would mislead, or that needs too many rows."""
        given, scenarios = self.settings, chain(*self._groups)
        for scenario, n, nulls in product(scenarios, given.sample_sizes, given.null_predictors):
            population = OnePredictor(scenario.at(n), nulls)
            for entry in given.estimators:
                require_fit_for(population, entry.method or entry.name, self._needs[entry.name])


def _named(groups: Iterable[Sequence[Scenario]]) -> Values[Scenarios]:
    """Groups of scenarios that differ in intercept rule alone, by the name of their folder."""
    name = "{scaling}/{distribution}_{link}_theta{theta}_lambda{lambda}".format_map
    return Values({name(group[0].key): [each.to_json() for each in group] for group in groups})


def _at_unit_slope(scenario: Scenario) -> Scenario:
    """The scenario with σ = 1 and θ = ±1, which has the same best slope s = θσ as the original.

    θ is -1 only if it was negative and X is not symmetric.
    """
    growth = scenario.scaling.lambda_power
    falling = scenario.theta < 0 and not scenario.distribution.build().symmetric
    return replace(
        scenario,
        scaling=Scaling(f"lambda_power{float(growth)}", lambda_power=growth),
        theta=-1.0 if falling else 1.0,
    )
