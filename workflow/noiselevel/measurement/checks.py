"""Checks for what a model that is linear in the logit, and judged on random folds, may miss.

A check is a function from a table and its assessment to notices. `@check` adds the function to
`CHECKS`, and takes the wording of each kind of notice that it yields. A check changes nothing,
and the summary shows its notices below the verdict.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from noiselevel.data.cases import one_of_each
from noiselevel.data.design import build_design
from noiselevel.data.limits import TableError
from noiselevel.data.notices import WORDING, Notice, Wording
from noiselevel.data.table import Table, last_quarter
from noiselevel.measurement.inference.assessment import SMALL_GAIN, Assessment, assess
from noiselevel.measurement.inference.giveaways import gaps_tell, tell_together, values_tell
from noiselevel.measurement.inference.nonlinearity import find_better_forms
from noiselevel.measurement.inference.outliers import Suspect, find_outliers
from noiselevel.parsing.option_names import option
from noiselevel.report.wording import (
    counted,
    gain_with_interval,
    in_full,
    listed,
    named_rows,
    significant,
)

Check = Callable[[Table, Assessment], Iterator[Notice]]
CHECKS: list[Check] = []

_FEWEST_TO_TELL = 5  # cases of the rarer class, which chance all but never ranks so well


def check(**wordings: Wording) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        CHECKS.append(function)
        WORDING.update(wordings)
        return function

    return register


def _giveaway(found: Notice) -> str:
    names, cause = in_full(found.columns), "an identifier, a count or known only after the event"
    if found.kind == "giveaway_gaps":
        names, cause = f"the gaps in {names}", "filled in or left empty because of the event"
    elif found.kind == "giveaway_together" and found.columns[1:]:
        names += " together"
    return (
        f"The outcome is all but given away by {names}. A column that is {cause} belongs under "
        f"{option('exclude')}."
    )


@check(giveaway=_giveaway, giveaway_gaps=_giveaway, giveaway_together=_giveaway)
def giveaways(table: Table, main: Assessment) -> Iterator[Notice]:
    """Find the columns that tell the outcome alone, or else those that tell it together."""
    if main.design.events < _FEWEST_TO_TELL:
        return
    points, cases = main.design.cases.thinned()
    rows = one_of_each(main.design.place)[points]
    telling: dict[str, list[str]] = {"giveaway": [], "giveaway_gaps": []}
    for column in (column.iloc[rows] for column in table.columns):
        if column.hasnans and gaps_tell(column.isna().to_numpy(), cases):
            telling["giveaway_gaps"].append(str(column.name))
        elif values_tell(column, cases):
            telling["giveaway"].append(str(column.name))
    if not any(telling.values()):
        telling["giveaway_together"] = tell_together(main)
    for kind, names in telling.items():
        if names:
            yield Notice(kind, [table.dates.get(name, name) for name in names])


def _suspect(suspect: Suspect, dates: dict[str, str]) -> str:
    """Say what is unusual in one column, with the farthest outlier's row first.

    A summary is meant to be shared, so it quotes a code but no row's measurement.
    """
    values, others = suspect.column[suspect.rows], suspect.column[~suspect.rows]
    name, codes = suspect.as_typed(dates)
    if suspect.is_code:
        return (
            f"{name!r} is {' and '.join(codes)} in {named_rows(values.index, 3)}, which "
            f"looks like a code for a missing value; if so, give "
            f"{listed(repr(f'{name}={code}') for code in codes)} as the {option('missing')} option."
        )
    low, high = others.min(), others.max()
    beyond = np.maximum(low - values.to_numpy(), values.to_numpy() - high)
    rows = named_rows(values.index[np.argsort(-beyond, kind="stable")])
    if low == high or beyond.max() <= 0:
        return f"{name!r} is far from what the other predictors imply in {rows}."
    return (
        f"{name!r} is far out in {rows}, beyond the other rows by "
        f"{'up to ' if values.nunique() > 1 else ''}"
        f"{significant(beyond.max() / (high - low), 2)} times their range."
    )


def _outliers(found: Notice) -> str:
    suspects, dates, rows = found.details["suspects"], found.details["dates"], len(found.rows)
    words = []
    for suspect in suspects[:3]:
        words.append(_suspect(suspect, dates))
        if suspect.column.name in found.details["turned"]:
            words.append(found.details["turned"][suspect.column.name])
    if more := len(suspects[3:]):
        words.append(f"So it is with {counted(more, 'more column')}.")
    if "gain" in found.details:
        lost = "that row" if rows == 1 else f"those {rows:,} rows"
        words.append(
            f"Without {'those values' if found.details['as_gaps'] else lost} the gain is "
            f"{gain_with_interval(*found.details['gain'])}, and the verdict is "
            f"{found.details['verdict'].replace('_', ' ')}."
        )
    return " ".join(words)


def _better_form(found: Notice) -> str:
    column, gain = repr(found.columns[0]), gain_with_interval(*found.details["gain"])
    without = " without them" if found.details["without_outliers"] else ""
    if found.kind == "curve":
        return f"A smooth curve in {column} would raise the gain{without} to {gain}."
    return (
        f"As one of the {option('categorical')} columns, {column} would raise the gain{without} "
        f"to {gain}."
    )


@check(outliers=_outliers, curve=_better_form, category=_better_form)
def outliers_and_forms(table: Table, main: Assessment) -> Iterator[Notice]:
    """Find outliers, and then curves in the other rows, since outliers would pass for a curve."""
    outliers, without = find_outliers(table, main)
    yield from outliers
    for column, form, gain in find_better_forms(table.columns, without or main):
        details = {"gain": gain, "without_outliers": without is not None}
        yield Notice(form, [column], details, rules_out_no_gain=True)


@check(
    drift=lambda found: (
        f"That gain is for rows from the same period. With {found.columns[0]!r} as the "
        f"{option('time')} option of measure, the last quarter is predicted from the rows before "
        f"it, and the gain is {gain_with_interval(*found.details['gain'])}."
    )
)
def drift(table: Table, main: Assessment) -> Iterator[Notice]:
    """Yield a notice if the gain is clearly lower when the last quarter by date is held out.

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
    if forward.gain.high < min(main.gain.low, main.gain.value - SMALL_GAIN):
        yield Notice("drift", [table.dates[str(date.name)]], {"gain": forward.gain})
