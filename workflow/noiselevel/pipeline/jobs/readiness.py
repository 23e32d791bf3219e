"""Checks that refuse a study before its first job. They are too slow to repeat in cluster jobs."""

import subprocess
import sys
from itertools import chain, product

from noiselevel.errors import Refusal, SettingsError
from noiselevel.pipeline.jobs.job import Toolchain
from noiselevel.pipeline.jobs.plan import Plan
from noiselevel.pipeline.settings.estimator_entry import EstimatorEntry
from noiselevel.populations.one_predictor.exact_values import population_values
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.simulation.real_rows import require_fit_for
from noiselevel.study.scenario import Scenario

# In a process of its own, since loading runs the user's code.
_LOAD = """
import sys
home, file, function, under_conda = sys.argv[1:]
sys.path.insert(0, home)
from noiselevel.errors import Refusal
from noiselevel.estimators.user_file import load_function
try:
    load_function(file, function)
except Refusal as reason:
    missing = getattr(reason.__context__, "name", None) or ""
    # The jobs' own environment has scikit-learn, though this one may not.
    sys.exit(0 if under_conda and missing.startswith("sklearn") else str(reason))
"""


def check_ready(plan: Plan, toolchain: Toolchain) -> None:
    try:
        _check_integrals(plan)
        if "estimators" in plan.settings.analyses:
            _check_samples(plan)
            _check_own_estimators(plan, plan.settings.estimators, toolchain, toolchain.use_conda)
        for dataset in plan.settings.datasets:
            _check_own_estimators(plan, dataset.estimators or [], toolchain, brings_sklearn=False)
    except Refusal as reason:
        raise SettingsError(str(reason)) from None


def _check_integrals(plan: Plan) -> None:
    """Integrate each new model whose X is a SciPy family. The built-in ones need no such trial."""
    for job in plan.jobs.values():
        if job.step == "integrate" and not (plan.folder / job.file("population.csv")).exists():
            scenarios = map(Scenario.from_json, job.arguments["scenarios"])
            tried = (scenario for scenario in scenarios if scenario.distribution.family)
            for scenario, n in product(tried, job.arguments["sample_sizes"]):
                population_values(scenario.at(n))


def _check_samples(plan: Plan) -> None:
    """Refuse an estimator that compact samples would mislead, or that needs too many real rows."""
    settings = plan.settings
    scenarios = chain(*settings.scenarios())
    for scenario, n, nulls in product(scenarios, settings.sample_sizes, settings.null_predictors):
        population = OnePredictor(scenario.at(n), nulls)
        for entry in settings.estimators:
            require_fit_for(population, entry.method or entry.name, entry.needs)


def _check_own_estimators(
    plan: Plan, entries: list[EstimatorEntry], toolchain: Toolchain, brings_sklearn: bool
) -> None:
    under_conda = "yes" if brings_sklearn else ""
    for entry in (entry for entry in entries if entry.file):
        own = entry.for_job(plan.folder)
        arguments = [toolchain.home / "workflow", own["file"], own["function"]]
        loading = subprocess.run(
            [sys.executable, "-P", "-c", _LOAD, *arguments, under_conda],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        if loading.returncode:
            raise Refusal(f"The estimator {entry.name}: {loading.stderr.strip()}")
