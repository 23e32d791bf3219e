"""Checks for what a model that is linear in the logit, and judged on random folds, may miss.

A check is a function from a table and its assessment to findings. `@check` adds the function to
`CHECKS`, and takes the wording of each kind of finding that it yields. A check changes nothing,
and the summary shows its findings below the verdict.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from noiselevel.data.cases import Cases, one_of_each, totals
from noiselevel.data.column import Column, as_floats, is_category
from noiselevel.data.design import build_design
from noiselevel.data.findings import WORDING, Finding, Wording
from noiselevel.data.limits import TableError
from noiselevel.data.preparation.missing_values import filled
from noiselevel.data.table import Table, last_quarter
from noiselevel.inputs.option_names import option
from noiselevel.measurement.inference.assessment import Assessment, assess
from noiselevel.measurement.inference.nonlinearity import find_better_forms
from noiselevel.measurement.inference.outliers import Suspect, find_outliers
from noiselevel.metrics.definitions import AUC
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.report.wording import (
    counted,
    gain_with_interval,
    named_rows,
    quoted,
    quoted_list,
    significant,
)

Check = Callable[[Table, Assessment], Iterator[Finding]]
CHECKS: list[Check] = []

# All are judgements. An AUC, or for gaps a correlation, that is too good for an honest predictor:
_GIVEAWAY_AUC, _GIVEAWAY_CORRELATION = 0.98, 0.7
_FEWEST_TO_TELL = 5  # cases of the rarer class, which chance all but never ranks so well


def check(**wordings: Wording) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        CHECKS.append(function)
        WORDING.update(wordings)
        return function

    return register


@check(
    giveaway=lambda found: (
        f"The outcome is all but given away by {quoted_list(found.columns, 6)}. A column that is "
        f"an identifier, a count or known only after the event belongs under {option('exclude')}."
    ),
    giveaway_gaps=lambda found: (
        f"The outcome is all but given away by the gaps in {quoted_list(found.columns, 6)}. A "
        "column that is filled in or left empty because of the event belongs under "
        f"{option('exclude')}."
    ),
)
def giveaways(table: Table, main: Assessment) -> Iterator[Finding]:
    """Find the columns that tell the outcome on their own, by their values or by their gaps."""
    design = main.design
    if design.events < _FEWEST_TO_TELL:
        return
    rows, cases = one_of_each(design.place), design.cases
    by_values, by_gaps = [], []
    for column in (column.iloc[rows] for column in table.columns):
        if column.hasnans and _gaps_tell(column.isna().to_numpy(), cases):
            by_gaps.append(column.name)
        elif _ranks_too_well(_own_scores(column, cases), cases):
            by_values.append(column.name)
    for kind, names in (("giveaway", by_values), ("giveaway_gaps", by_gaps)):
        if names:
            yield Finding(kind, names)


def _ranks_too_well(scores: Floats, cases: Cases) -> bool:
    auc = AUC.compute(cases.predictions(scores))
    return max(auc, 1 - auc) >= _GIVEAWAY_AUC


def _gaps_tell(gaps: Mask, cases: Cases) -> bool:
    covariance = np.cov(gaps, cases.y, aweights=cases.count, ddof=0)
    is_correlated = covariance[0, 1] ** 2 >= _GIVEAWAY_CORRELATION**2 * covariance.diagonal().prod()
    return bool(is_correlated) or _ranks_too_well(gaps.astype(float), cases)


def _own_scores(column: Column, cases: Cases) -> Floats:
    """One column as a score for each row: its number, or the rarer class's rate at its level."""
    values = as_floats(filled(column))
    if not is_category(column):
        return values
    level = values.astype(np.intp)
    events, size = (totals(level, cases.count * rows) for rows in (cases.rarer, True))
    # A level's only event is no evidence, or else any fine category would tell the outcome.
    return (np.where(events > 1, events, 0) / np.maximum(size, 1))[level]


def _suspect(suspect: Suspect, is_date: bool) -> str:
    """Say what is unusual in one column. Outliers are listed with the farthest first."""
    column = suspect.column
    name, values, others = quoted(column.name), column[suspect.rows], column[~suspect.rows]
    if suspect.is_code:
        codes = [np.datetime64(int(c), "D") if is_date else f"{c:.10g}" for c in np.unique(values)]
        return (
            f"{name} is {' and '.join(map(str, codes[:3]))} in {named_rows(values.index, 3)}, "
            "which looks like a code for a missing value; if so, give it as the "
            f"{option('missing')} option."
        )
    distance = np.abs(values.to_numpy() - others.median())
    values = values.iloc[np.argsort(-distance, kind="stable")]
    rows, farthest, low, high = named_rows(values.index), values.iloc[0], others.min(), others.max()
    if low <= farthest <= high:
        return f"{name} is far from what the other predictors imply in {rows}."
    if is_date:
        return f"{name} is far out in {rows}: {distance.max():,.0f} days from the median."
    up_to = "up to " if values.nunique() > 1 else ""
    return (
        f"{name} is far out in {rows}: {up_to}{significant(farthest, 6)}, where the other rows "
        f"have {significant(low, 4)} to {significant(high, 4)}."
    )


def _outliers(found: Finding) -> str:
    suspects, dates, rows = found.details["suspects"], found.details["dates"], len(found.rows)
    words = [_suspect(suspect, suspect.column.name in dates) for suspect in suspects[:3]]
    if more := len(suspects[3:]):
        words.append(f"So it is with {counted(more, 'more column')}.")
    if "gain" in found.details:
        words.append(
            f"Without {'that row' if rows == 1 else f'those {rows:,} rows'} the gain is "
            f"{gain_with_interval(*found.details['gain'])}, and the verdict is "
            f"{found.details['verdict'].replace('_', ' ')}."
        )
    return " ".join(words)


def _better_form(found: Finding) -> str:
    column, gain = quoted(found.columns[0]), gain_with_interval(*found.details["gain"])
    without = " without them" if found.details["without_outliers"] else ""
    if found.kind == "curve":
        return f"A smooth curve in {column} would raise the gain{without} to {gain}."
    return (
        f"As one of the {option('categorical')} columns, {column} would raise the gain{without} "
        f"to {gain}."
    )


@check(outliers=_outliers, curve=_better_form, category=_better_form)
def outliers_and_forms(table: Table, main: Assessment) -> Iterator[Finding]:
    """Find outliers, and then curves in the other rows, since outliers would pass for a curve."""
    outliers, without = find_outliers(table, main)
    yield from outliers
    for column, form, gain in find_better_forms(table.columns, without or main):
        details = {"gain": gain, "without_outliers": without is not None}
        yield Finding(form, [column], details, rules_out_no_gain=True)


@check(
    drift=lambda found: (
        f"That gain is for rows from the same period. With {quoted(found.columns[0])} as the "
        f"{option('time')} option of measure, the last quarter is predicted from the rows before "
        f"it, and the gain is {gain_with_interval(*found.details['gain'])}."
    )
)
def drift(table: Table, main: Assessment) -> Iterator[Finding]:
    """Yield a finding if the gain is clearly lower when the last quarter by date is held out.

    Random folds let a model see the future, so they can hide a change over time.
    """
    date = next((c for c in table.columns if c.name in table.dates), None)
    can_be_ordered = table.later is None and table.options.prevalence is None
    can_be_ordered &= table.options.formula is None  # which would still need the date
    if date is None or not (table.columns[1:] and can_be_ordered and main.folds):
        return
    try:
        later = last_quarter(date, table.count)
        forward = assess(build_design(replace(table.without(date), later=later)))
    except TableError:
        return
    if forward.gain.high < main.gain.low:
        yield Finding("drift", [table.dates[str(date.name)]], {"gain": forward.gain})
