"""The refusals of a search that has no answer, each with its cause in the user's terms."""

import math

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.user_function import UserFunction
from noiselevel.limits import MAX_N
from noiselevel.metrics.intervals import quantiles
from noiselevel.report.wording import number, percent
from noiselevel.simulation.real_rows import without_real_rows
from noiselevel.simulation.replicates import Columns
from noiselevel.sizing.aims import Aim
from noiselevel.sizing.crossing import Crossing
from noiselevel.sizing.simulation import Simulation
from noiselevel.sizing.words import achieved, count, of_rarer, rows_and_events

_CLEARLY_BIASED = 5.0  # spreads of the calibration slope between its median and 1


def out_of_reach(simulation: Simulation, aim: Aim, fits: Columns) -> Refusal:
    """The refusal for an aim that even the largest size fails, given the `fits` at that size."""
    population, failed = simulation.population, np.isnan(fits[aim.column])
    require_an_estimate(simulation)
    said = (
        f"no n up to {number(MAX_N)} gives {aim}. At that size, with "
        f"{of_rarer(MAX_N, population.prevalence)}, the {aim.label} is "
        f"{achieved(aim, aim.estimate(fits).value)}"
    )
    if failed.mean() > (1 - aim.chance) / 2:
        statuses, counts = np.unique(fits["status"][failed], return_counts=True)
        return Refusal(
            f"{said}, since {percent(failed.mean())} of samples give no estimate (most often "
            f"with the status {statuses[counts.argmax()]})"
        )
    if aim.column == "calibration_slope":
        low, median, high = quantiles(fits[aim.column][~failed], [0.16, 0.5, 0.84])
        if abs(median - 1) > _CLEARLY_BIASED * (high - low) / 2:
            return Refusal(
                f"{said}. The calibration slope of {simulation.estimator.label} "
                f"tends to {number(median)} and not to 1, so choose another estimator"
            )
    if (needed := aim.formula(population)) > MAX_N:
        asked = count(needed) if math.isfinite(needed) else "more than 1e308"
        return Refusal(f"{said}. The large-sample formula asks for {asked} rows")
    return Refusal(said)


def cannot_simulate(simulation: Simulation, low: int | None) -> Refusal:
    """The refusal for when no size that can be simulated meets the aims.

    `low` is a size that seemed too small, or None if no size was tried.
    """
    population, name = simulation.population, simulation.estimator.label
    require_an_estimate(simulation)
    where = "at this prevalence"
    if low:
        where = f"the answer lies above about {rows_and_events(low, population.prevalence)}, where"
    if reason := simulation.obstacle:
        most = simulation.most_real_rows
        return Refusal(
            f"{where} {name} cannot be simulated. {reason}, and those are drawn only up to "
            f"n = {most:,}. To go further, {without_real_rows(simulation.estimator.needs)}"
        )
    needs = simulation.estimator.needs
    if needs.distinct_rows and (reason := population.why_unfit(simulation.least_unfit, needs)):
        return Refusal(f"{name} cannot be simulated {reason}")
    if needs is Needs.OUTERMOST_ROWS:
        cause, remedy = "would hang on the outermost rows", "another estimator or one predictor"
    else:
        cause, remedy = "would rest on too few events", "fewer predictors or a stricter aim"
    return Refusal(
        f"{where} {name} cannot be simulated with {population.predictors} predictors: its fit "
        f"{cause}, and the samples are too large to draw whole. Try {remedy}"
    )


def cannot_describe(simulation: Simulation, n: int) -> Refusal:
    """The refusal for when the n that the user gave cannot be simulated."""
    population, estimator = simulation.population, simulation.estimator
    said = f"{estimator.label} cannot be simulated at {rows_and_events(n, population.prevalence)}"
    if reason := simulation.obstacle:
        return Refusal(
            f"{said}. {reason}, and those are drawn only up to n = {simulation.most_real_rows:,}. "
            f"Lower n, or {without_real_rows(estimator.needs)}"
        )
    if reason := population.why_unfit(n, estimator.needs):
        return Refusal(f"{estimator.label} cannot be simulated {reason}")
    if estimator.needs is Needs.OUTERMOST_ROWS:
        cause, remedy = "would hang on the outermost rows", "another estimator or one predictor"
    else:
        cause, remedy = "would rest on too few events", "a larger n or fewer predictors"
    return Refusal(
        f"{said}: with {population.predictors} predictors its fit {cause}, and the samples are too "
        f"large to draw whole. Try {remedy}"
    )


def require_an_estimate(simulation: Simulation) -> None:
    """Raise a Refusal if a user's function has failed on every sample so far.

    The fault is then in the function, and not in the size.
    """
    estimator = simulation.estimator.fitter
    if isinstance(estimator, UserFunction) and simulation.work and not simulation.has_estimate:
        cause = f"raised {estimator.errors[0]}" if estimator.errors else "gave no finite result"
        raise Refusal(f"the estimator {estimator.name} failed on every sample. It {cause}")


def too_flat(crossing: Crossing, samples: int) -> Refusal:
    return Refusal(
        f"the {crossing.deciding.label} changes so slowly with n that {samples:,} samples could "
        f"not place the answer. It stays close to the aim from {count(crossing.low)} to "
        f"{count(crossing.high)} rows, and perhaps beyond. Try a stricter aim"
    )
