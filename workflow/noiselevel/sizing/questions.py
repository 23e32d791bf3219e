"""The two questions of `size`: which n meets the aims, and what a given n achieves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.estimators.status import Status
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import risk_errors
from noiselevel.parsing.option_names import option
from noiselevel.simulation.replicates import Columns, Judge
from noiselevel.sizing import obstacles
from noiselevel.sizing.aims import (
    USUAL_LEVEL,
    Aim,
    CalibrationSlope,
    Power,
    StandardError,
    metrics_for,
    riley_for,
)
from noiselevel.sizing.answer import Answer, Comparison
from noiselevel.sizing.description import fitted_model, performance
from noiselevel.sizing.follow_ups import allow_for_luck, driving_separation, pilot_range
from noiselevel.sizing.given_size import NetBenefits, detectable_effect, downsampled
from noiselevel.sizing.population import AssumedPopulation
from noiselevel.sizing.result import SampleSize
from noiselevel.sizing.safeguards import fits_for, safeguards_for, tests_level
from noiselevel.sizing.search import search
from noiselevel.sizing.simulation import Simulation
from noiselevel.sizing.summary import setback
from noiselevel.sizing.trials import FEWEST_SAMPLES, Trials
from noiselevel.sizing.words import classes


def find_answer(simulation: Simulation, aims: Sequence[Aim], estimator_label: str) -> SampleSize:
    """Search for the sample size that meets the aims, and describe samples of that size.

    If a pilot is too small to fix that size, the answer is the top of the range that it leaves.
    """
    simulation.progress.expected = FEWEST_SAMPLES
    answer = _search_safely(simulation, aims, estimator_label)
    ends = pilot_range(simulation, aims, answer.n)
    if allowance := allow_for_luck(simulation.population, answer.n, ends):
        simulation.progress.stage = "Allowing for the pilot's luck"
        simulation = simulation.varied(allowance.planned)
        try:
            if metrics_for(aims) and not allowance.planned.can_predict:
                raise Refusal("there is nothing to predict")
            answer = _search_safely(simulation, aims, estimator_label)
        except Refusal as reason:
            raise Refusal(
                f"the pilot is too small for any size to be safe. {allowance.doubt}, but at the "
                f"worse end {reason}. Give the {option('auc')} and the {option('prevalence')} that "
                "you expect, or a larger pilot"
            ) from None
    assert answer.found
    n, deciding = answer.n, answer.found.crossing.deciding
    separation = driving_separation(simulation, aims, deciding, n, answer.fits)
    return SampleSize(replace(answer, pilot_range=ends, allowance=allowance, separation=separation))


def _search_safely(simulation: Simulation, aims: Sequence[Aim], estimator_label: str) -> Answer:
    """The safeguards seldom matter, so they join the search only if one fails at its answer."""
    safeguards = safeguards_for(aims)

    def search_and_describe(searched: Sequence[Aim]) -> Answer:
        found = search(Trials(simulation, searched))
        n, deciding = found.crossing.n, found.crossing.deciding
        fits = _new_fits(simulation, aims, n)
        answer = _answer(simulation, estimator_label, aims, n, fits)
        shown = [*aims, deciding] if deciding in safeguards else aims
        return replace(answer, aims=shown, found=found)

    answer = search_and_describe(aims)
    if answer.shortfalls:
        first, simulation.progress.stage = answer, "Searching again"
        simulation.needs_null = tests_level(safeguards)
        try:
            answer = search_and_describe([*aims, *safeguards])
        except Refusal as reason:
            raise Refusal(f"{reason}. {setback(first)}") from None
        answer = replace(answer, without_safeguards=first)
    return answer


def describe_size(
    simulation: Simulation,
    n: int,
    aims: Sequence[Aim],
    thresholds: Sequence[float] | None,
    estimator_label: str,
) -> SampleSize:
    """Simulate samples of n rows, and report how their fits perform. There may be no aims."""
    population = simulation.population
    if not simulation.can_draw(n):
        raise obstacles.cannot_describe(simulation, n)
    simulation.progress.expected = simulation.samples_to_describe(n)
    judges = [partial(risk_errors, population.at_any_size)]
    fits = _new_fits(
        simulation, aims, n, [*judges, benefits := NetBenefits(population, thresholds)]
    )
    obstacles.require_an_estimate(simulation)
    answer = _answer(simulation, estimator_label, _with_usual(aims, fits), n, fits)
    simulation.progress.stage = "Down-sampling"
    answer = replace(
        answer, net_benefits=list(benefits.rows()), downsampled=downsampled(simulation, n)
    )
    for aim in aims:
        # A test that rejects a true null too often would seem to detect any effect.
        if isinstance(aim, Power) and all(guard.holds(fits) for guard in safeguards_for([aim])):
            simulation.progress.stage = "Trying other effects"
            answer = replace(answer, detectable=detectable_effect(simulation, aim, n))
    return SampleSize(answer)


def _new_fits(
    simulation: Simulation, aims: Sequence[Aim], n: int, judges: Sequence[Judge] = ()
) -> Columns:
    simulation.progress.stage, samples = "Describing the size", simulation.samples_to_describe(n)
    guarded = [*aims, *safeguards_for(aims)]
    return fits_for(simulation, guarded, n, samples, "answer", list(METRICS), judges)


def _with_usual(aims: Sequence[Aim], fits: Columns) -> list[Aim]:
    """The aims, plus power, standard error and calibration slope as aims without a target.

    One of those three is left out if some fits succeed but none of them gives it.
    """
    usual = Power(math.nan, USUAL_LEVEL), StandardError(math.nan), CalibrationSlope(math.nan)
    has_estimates = np.isfinite(fits["theta_hat"]).any() or (fits["status"] == Status.OK).any()
    shown = [aim for aim in usual if np.isfinite(fits[aim.column]).any() or not has_estimates]
    return list({aim.name: aim for aim in (*shown, *aims)}.values())


def _answer(
    simulation: Simulation, estimator_label: str, aims: Sequence[Aim], n: int, fits: Columns
) -> Answer:
    population = simulation.population
    return Answer(
        simulation,
        estimator_label,
        n,
        fits,
        aims,
        {row.quantity: row for row in performance(simulation, aims, n, fits)},
        {row.quantity: row for row in fitted_model(population, fits)},
        list(_comparisons(population, [aim for aim in aims if aim.is_asked])),
        [guard.shortfall(fits) for guard in safeguards_for(aims) if not guard.holds(fits)],
    )


def _comparisons(population: AssumedPopulation, aims: Sequence[Aim]) -> Iterator[Comparison]:
    sizes = {aim.formula_label: aim.formula(population) for aim in aims}
    if metrics_for(aims):
        sizes |= riley_for(population, aims).labelled
    rarer = classes(population.prevalence)[0]
    sizes[f"ten {rarer}s a predictor"] = 10 * population.predictors / population.rarer_share
    for rule, size in sizes.items():
        # Rounding first keeps 10 / 0.1 from becoming 101.
        n = max(float(np.ceil(round(size, 6))), 1) if size else math.nan
        yield Comparison(rule, n, n * population.prevalence)
