"""`noiselevel.measure`."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from noiselevel.measurement.inference import effects, scoring
from noiselevel.measurement.inference.assessment import assess
from noiselevel.measurement.inference.dispersion import allow_for_dispersion
from noiselevel.measurement.inference.doubts import find_doubts
from noiselevel.measurement.inference.limit_fits import fit_table
from noiselevel.measurement.inference.losses import loss_table
from noiselevel.measurement.inference.precision import precision
from noiselevel.measurement.inference.predictions import judge
from noiselevel.measurement.inference.validation import Progress, quietly
from noiselevel.measurement.measurement import Measurement
from noiselevel.measurement.options import Options
from noiselevel.measurement.preparation.design import build_design
from noiselevel.measurement.preparation.table import Table, build_table
from noiselevel.measurement.presentation import predictions_summary, summary

_FITTED = ("cross_entropy", "squared_error", "firth")  # whatever estimators the study has


def measure(
    frame: pd.DataFrame,
    outcome: str,
    predictors: Sequence[str] | None = None,
    positive: object = None,
    prevalence: float | None = None,
    *,
    group: str | None = None,
    time: str | None = None,
    counts: str | None = None,
    trials: str | None = None,
    weights: str | None = None,
    missing: Sequence[object] | None = None,
    predictions: Sequence[str] | None = None,
) -> Measurement:
    """Measure whether a table's predictors teach anything about its rare events, and how much.

    `predictors` defaults to the other columns, less identifiers and constants. `positive` is the
    outcome's label for an event, needed unless it is 0/1, true/false or yes/no. `prevalence` is the
    population's event rate, for a case-control sample.

    `group`, `time`, `counts`, `trials` and `weights` each name a column that describes the design.
    `missing` replaces the default markers of a missing value. `predictions` names columns of
    probabilities, to be judged as they are. A table that cannot be measured raises a ValueError.
    """
    options = Options(
        outcome,
        _listed(predictors),
        positive,
        prevalence,
        group,
        time,
        counts,
        trials,
        weights,
        _listed(missing),
        _listed(predictions),
    )
    return analyse(build_table(frame, options))


def _listed(given: object) -> list[Any] | None:
    if given is None:
        return None
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def analyse(table: Table, progress: Progress = quietly) -> Measurement:
    if table.options.predictions is None:
        return _fit(table, progress)
    progress("Judging the predictions")
    judged = judge(table)
    return Measurement(
        predictions_summary.write(table, judged),
        judged.calibration,
        predictions=judged.predictions,
        comparisons=judged.comparisons,
    )


def _fit(table: Table, progress: Progress) -> Measurement:
    main = assess(build_design(table), progress)
    table = allow_for_dispersion(table, main)
    if table.group is not None and main.design.cases.group is None:
        main = assess(build_design(table), progress)
    design, fitted = main.design, dict(main.fitted)
    for name in (name for name in _FITTED if name not in main.fitted):
        progress(f"Fitting {name}")
        fitted[name] = fit_table(design, name, main.overlap)
    losses, fitted["squared_error"] = loss_table(main, fitted, progress)

    progress("Checking for wild rows and curves")
    doubts = find_doubts(table, main)
    if doubts.hidden_signal:
        losses["verdict"] = losses["verdict"].replace("no_gain", "inconclusive")

    progress("Finding the intervals")
    order = sorted(_FITTED, key=lambda name: name != main.lead)
    coefficients = pd.concat(
        [effects.coefficients(design, name, fitted[name]) for name in order], ignore_index=True
    )
    projections = precision(design, main.lead, fitted[main.lead], coefficients)
    if main.folds and main.held_out:
        calibration = scoring.calibration(main.folds.held_out, main.held_out.logit)
    else:
        calibration = scoring.calibration(design.cases, design.points.logit(main.line[None])[0])
    return Measurement(
        summary.write(table, main, doubts, losses, coefficients, projections),
        calibration,
        losses,
        coefficients,
        projections,
        spreads=design.spreads,
    )
