"""The steps of a measurement, from a prepared table to its result."""

from noiselevel.data.design import build_design
from noiselevel.data.notices import Notice
from noiselevel.data.table import Table
from noiselevel.measurement.checks import CHECKS
from noiselevel.measurement.inference.assessment import assess, loss_table
from noiselevel.measurement.inference.cross_validation import Progress, no_progress
from noiselevel.measurement.inference.dispersion import allow_for_dispersion
from noiselevel.measurement.inference.effects import effects_despite_gaps
from noiselevel.measurement.inference.fits import fit_likelihood
from noiselevel.measurement.inference.giveaways import has_leak, tell_exactly
from noiselevel.measurement.inference.prediction_model import held_out_risks, prediction_model
from noiselevel.measurement.inference.predictions import judge
from noiselevel.measurement.inference.scoring import calibration_table
from noiselevel.measurement.inference.thresholds import threshold_table
from noiselevel.measurement.presentation import predictions_summary, summary
from noiselevel.measurement.result import Measurement


def analyse(table: Table, progress: Progress = no_progress) -> Measurement:
    if table.options.predictions is None:
        return _fit(table, progress)
    progress("Judging the predictions")
    judged = judge(table)
    return Measurement(
        predictions_summary.write(table, judged),
        judged.calibration,
        predictions=judged.predictions,
        comparisons=judged.comparisons,
        notices=table.notices,
        thresholds=judged.thresholds,
        judged_points=judged.points,
        outcome=table.outcome,
        held_out=held_out_risks(table, None),
    )


def _fit(table: Table, progress: Progress) -> Measurement:
    main = assess(build_design(table), progress)
    table = allow_for_dispersion(table, main)
    if table.group is not None and main.design.cases.group is None:
        main = assess(build_design(table), progress)
    likelihood = main.likelihood or fit_likelihood(main.design)
    losses = loss_table(main, likelihood)

    progress("Checking the fit")
    notices = [found for check in CHECKS for found in check(table, main)]
    if any(found.rules_out_no_gain for found in (*table.notices, *notices)):
        losses["verdict"] = losses["verdict"].replace("no_gain", "inconclusive")

    effects, basis = effects_despite_gaps(table, main.design, likelihood, progress)
    if not has_leak(notices) and (names := tell_exactly(effects)):
        notices.insert(0, Notice("giveaway_together", [table.dates.get(n, n) for n in names]))
    if main.held_out:
        cases, logit = main.held_out.cases, main.held_out.logit
    else:
        cases, logit = effects.design.cases, effects.design.logit(effects.fitted.beta)
    thresholds = threshold_table(cases, logit if main.held_out else None, table.options.thresholds)
    return Measurement(
        summary.write(table, main, notices, losses, effects, basis, thresholds),
        calibration_table(cases, logit),
        losses,
        effects.coefficients,
        effects.precision,
        notices=[*table.notices, *main.design.notices, *notices, *basis],
        thresholds=thresholds,
        terms=effects.design.terms,
        spreads=effects.design.spreads,
        held_out_points=cases.predictions(logit) if main.held_out else None,
        outcome=table.outcome,
        held_out=held_out_risks(table, main),
        _model=prediction_model(main, effects),
    )
