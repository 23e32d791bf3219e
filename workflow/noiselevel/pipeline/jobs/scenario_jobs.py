"""The jobs of the post's study, which crosses θ, λ, distributions, links and scalings."""

from dataclasses import replace
from typing import Any

from noiselevel.pipeline.jobs.job_list import JobList
from noiselevel.study.scenario import Scaling, Scenario


def plan_scenarios(plan: JobList) -> None:
    analyses = plan.settings.analyses
    for scenarios in plan.settings.scenarios():
        _plan_population(plan, scenarios)
        if "noise_level" in analyses:
            _plan_noise_level(plan, scenarios)
        if "estimators" in analyses:
            _plan_estimators(plan, scenarios)
    if "noise_level" in analyses:
        _plan_best_slopes(plan)
    if "loss_shape" in analyses:
        shapes = plan.add("loss_shape", "all", **plan.take("seed"))
        plan.add_parts(shapes, "loss_curves.csv", "loss_surfaces.csv")


def _plan_population(plan: JobList, scenarios: list[Scenario]) -> None:
    place, given = _describe(scenarios)
    job = plan.add("integrate", place, **given, **plan.take("sample_sizes", "draws"))
    plan.add_parts(job, "population.csv", "horizon.csv")


def _plan_noise_level(plan: JobList, scenarios: list[Scenario]) -> None:
    """Plan the post's experiment at each n: the steps `simulate`, `estimate` and `optimize`."""
    place, given = _describe(scenarios)
    sampling, search = plan.take("draws", "repeats"), plan.take("seed", "max_evaluations")
    for n in plan.settings.sample_sizes:
        cell, common = f"{place}/n{n}", given | sampling | {"n": n}
        simulate = plan.add("simulate", cell, **common, seed=plan.settings.seed)
        samples = simulate.file("samples.npz")
        estimate = plan.add("estimate", cell, [samples], **common)
        inputs = [samples, estimate.file("noise_at_truth.csv")]
        optimize = plan.add("optimize", cell, inputs, **common, **search)
        plan.add_parts(estimate, "noise_at_truth.csv")
        plan.add_parts(optimize, "optima.csv", "collapse.csv")


def _plan_estimators(plan: JobList, scenarios: list[Scenario]) -> None:
    place, given = _describe(scenarios)
    fits = [
        file
        for nulls in plan.settings.null_predictors
        for file in plan.add_replicates(place, nulls=nulls, **given)
    ]
    plan.add_summary(place, fits, **given, **plan.take("null_predictors"))


def _plan_best_slopes(plan: JobList) -> None:
    groups = (tuple(map(_at_unit_slope, group)) for group in plan.settings.scenarios())
    for scenarios in dict.fromkeys(groups):
        place, given = _describe(list(scenarios))
        job = plan.add("best_slope", place, **given, **plan.take("sample_sizes"))
        plan.add_parts(job, "best_s.csv", "se_map.csv")


def _describe(scenarios: list[Scenario]) -> tuple[str, dict[str, Any]]:
    """A folder's name and a job's argument, for scenarios that differ in intercept rule alone."""
    place = "{scaling}/{distribution}_{link}_theta{theta}_lambda{lambda}".format(**scenarios[0].key)
    return place, {"scenarios": [scenario.to_json() for scenario in scenarios]}


def _at_unit_slope(scenario: Scenario) -> Scenario:
    """The scenario with σ = 1 and θ = ±1, which has the same best slope s = θσ as the original.

    θ is -1 only if it was negative and X is not symmetric.
    """
    growth = scenario.scaling.lambda_power
    falling = scenario.theta < 0 and not scenario.distribution.build().symmetric
    return replace(
        scenario,
        scaling=Scaling(f"lambda_power{growth:g}", lambda_power=growth),
        theta=-1.0 if falling else 1.0,
    )
