"""Estimate a table's effects: the main fit, each named estimator's fit, and their precision.

The main fit is maximum likelihood, or Firth's (1993) penalised likelihood if the former has no
finite estimate.

An indicator for a gap predicts well, but leaves the rows with that gap unadjusted for the missing
variable (Groenwold and others, 2012). So odds ratios come from complete cases where those suffice.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from noiselevel.data.design import Design, build_design
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.table import Table
from noiselevel.data.terms import Gap, Term
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.registry import entry_names, estimator_label
from noiselevel.measurement.inference.coefficients import (
    coefficient_table,
    covariance_of,
    errors_of,
    sandwich,
)
from noiselevel.measurement.inference.cross_validation import Progress
from noiselevel.measurement.inference.fits import (
    Fitted,
    fit_likelihood,
    fit_table,
    separating_terms,
)
from noiselevel.numerics.arrays import Floats, invert_definite, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import standard_errors
from noiselevel.report.wording import counted, quoted_list

_DEFAULT_ESTIMATORS = ("cross_entropy", "firth")

# No loss is more efficient than the likelihood, so a ratio far above 1 means that one of the
# standard errors is wrong. The margin for sampling error is a judgement.
_CREDIBLE_EFFICIENCY = 1.5


class Effects(NamedTuple):
    design: Design
    fitted: Fitted  # the main fit
    main: pd.DataFrame  # the main fit's rows of the coefficient table, even if it was not named
    coefficients: pd.DataFrame
    precision: pd.DataFrame
    separating: list[Term]  # the terms that explain any separation
    is_exact: bool  # whether the separation is complete, so that those terms tell every outcome


def estimate_effects(
    design: Design,
    likelihood: Fitted,
    entries: Sequence[object] | None,
    progress: Callable[[str], None],
) -> Effects:
    """Fit each estimator in `entries` and the main fit, and tabulate coefficients and precision.

    `likelihood` is the design's maximum-likelihood fit. It is the main fit if its estimate is
    finite, and otherwise Firth's is.
    """
    entries = entries or _DEFAULT_ESTIMATORS
    named = dict(zip(entry_names(entries), entries, strict=True))
    overlap = likelihood.points if likelihood.separated else None
    main = likelihood.estimator if likelihood.ok else "firth"
    fitted = {likelihood.estimator: likelihood}
    for name, entry in ({main: main} | named).items():
        if name not in fitted:
            progress(f"Fitting {estimator_label(name)}")
            fitted[name] = fit_table(design, entry, overlap)
        if not fitted[main].ok:
            raise TableError(
                "no estimator converged; look for extreme values, or try fewer predictors"
            )
    progress("Finding the intervals")
    tables = {name: coefficient_table(design, fitted[name]) for name in {main, *named}}
    order = sorted(named, key=lambda name: name != main)
    return Effects(
        design,
        fitted[main],
        tables[main],
        pd.concat([tables[name] for name in order], ignore_index=True),
        precision_table(
            design, fitted[main], tables[main], likelihood, fitted.get("squared_error")
        ),
        [] if overlap is None else separating_terms(design, overlap),
        overlap is not None and not overlap.positives.any(),
    )


def precision_table(
    design: Design,
    fitted: Fitted,
    main: pd.DataFrame,
    likelihood: Fitted,
    least_squares: Fitted | None,
) -> pd.DataFrame:
    """The table of each slope's standard error, now and with ten times the events or non-events.

    `fitted` is the main fit, and `main` has its coefficients. The table also has the efficiency of
    squared error: as that fit implies it, and as `least_squares` and `likelihood` show it.
    """
    points, beta, cases = design.points, fitted.fits.line, design.cases
    q, not_q = probabilities(points.logit(beta))
    total = points.positives + points.negatives
    modelled = Points(points.design, total * q, total * not_q)  # outcomes as the fit expects them
    entropy, squared = (
        standard_errors(sandwich_by_class(modelled, beta, loss).sum(axis=0)[0], design.to_units)
        for loss in (CROSS_ENTROPY, SQUARED_ERROR)
    )
    classes = (~cases.y, cases.y) if np.ptp(cases.weight) or cases.classes_fixed else ()
    parts = [sandwich(design, fitted, rows) for rows in classes]

    def se_with(non_events: int, events: int) -> Floats:
        if parts:  # the weights keep the classes' shares as they are
            covariance = parts[0] / non_events + parts[1] / events
        else:  # sampling by outcome moves the intercept alone
            w = total * events * q * non_events * not_q / (events * q + non_events * not_q)
            covariance = invert_definite(points.gram(w))[0][0]
        return standard_errors(covariance, design.to_units)

    def se_of(fit: Fitted) -> Floats:
        return errors_of(design, fit, covariance_of(design, fit))

    reported, now = main["se"].to_numpy(), se_with(1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = np.full(len(now), np.nan)
        if least_squares is not None:
            observed = (se_of(likelihood) / se_of(least_squares)) ** 2
        columns = {
            "term": [term.name for term in design.terms],
            "se": reported,
            "se_10x_events": reported * (se_with(1, 10) / now),
            "se_10x_non_events": reported * (se_with(10, 1) / now),
            "se_10x_both": reported * (se_with(10, 10) / now),
            "squared_error_efficiency": np.minimum((entropy / squared) ** 2, 1),
            "squared_error_efficiency_observed": np.where(
                observed <= _CREDIBLE_EFFICIENCY, observed, np.nan
            ),
        }
    return pd.DataFrame(columns).iloc[1:].reset_index(drop=True)


def effects_despite_gaps(
    table: Table, design: Design, likelihood: Fitted, progress: Progress
) -> tuple[Effects, list[Notice]]:
    """Estimate the effects from the complete cases if possible, and otherwise from every row.

    Also returns a notice that says which, if any row has a gap. `design` and `likelihood` are for
    every row.
    """
    entries, notices, complete = table.options.estimators, [], table.complete
    if not complete.all():
        part = table.take(complete)
        try:
            narrow = _complete_design(part, design)
            effects = estimate_effects(narrow, fit_likelihood(narrow), entries, progress)
        except TableError as error:
            notices = [Notice("partly_adjusted", details={"cause": str(error)})]
        else:
            gapped = [column.name for column in table.columns if column.hasnans]
            details = {"cases": part.count.sum(), "events": part.count @ part.y}
            return _marked(effects, False), [Notice("complete_cases", gapped, details)]
    effects = estimate_effects(design, likelihood, entries, progress)
    return _marked(effects, is_partly_adjusted=bool(notices)), notices


def _complete_design(part: Table, whole: Design) -> Design:
    """The design of the complete cases, or a TableError that says why they will not do."""
    if part.y.all() or not part.y.any():
        raise TableError("the complete cases lack a class")
    narrow = build_design(part)
    kept = {term.variable for term in narrow.terms}
    wanted = [term.variable for term in whole.terms if not isinstance(term, Gap)]
    if lost := [name for name in dict.fromkeys(wanted) if name not in kept]:
        raise TableError(f"the complete cases say nothing of {quoted_list(lost, 3)}")
    # They need an event for each term, and as many times more as the table is larger than they are.
    shrinkage = max(whole.events / narrow.events, whole.cases.count.sum() / part.count.sum())
    if narrow.events < min(shrinkage * (len(narrow.terms) - 1), whole.events):
        cases = counted(part.count.sum(), "complete case")
        raise TableError(f"{cases} cannot support {counted(len(narrow.terms) - 1, 'term')}")
    return narrow


def _marked(effects: Effects, is_partly_adjusted: bool) -> Effects:
    marked = effects.coefficients.assign(partly_adjusted=is_partly_adjusted)
    return effects._replace(coefficients=marked)
