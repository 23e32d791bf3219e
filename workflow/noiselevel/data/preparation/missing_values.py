"""Choose between the complete cases and every row, and report what is lost or filled in.

Complete cases are used while they are most of the table. Otherwise they would stand for another
population, so rows with a gap in a predictor are kept. A row is always dropped if it lacks its
outcome or its place in the sampling design.
"""

from typing import Any

import numpy as np
from scipy.special import betainc

from noiselevel.data.column import Column, is_category
from noiselevel.data.limits import MAX_CASES, TableError, check_size
from noiselevel.data.notices import Notice
from noiselevel.data.options import Options
from noiselevel.data.preparation.selection import Selection
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.report.wording import counted, quoted_list

MOST = 0.8  # of the rows and of the events, which the complete cases must hold; a judgement
# The lost rows are said to differ if the odds ratio of an event and its p-value pass these.
_ODDS_RATIO, _LEVEL = 1.5, 1e-3


def usable_cases(chosen: Selection, options: Options) -> tuple[Index, Mask, Floats, list[Notice]]:
    """Choose the rows to analyse. Returns their positions, outcomes and counts, and the notices.

    A row that holds both events and non-events is listed twice, and one with no cases is left out.
    """
    roles, outcome, labels = chosen.roles, chosen.outcome.to_numpy(), chosen.outcome.index
    sizes = roles.get("counts", roles.get("trials"))
    size = np.ones(len(outcome)) if sizes is None else sizes.to_numpy()
    events = outcome if "trials" in roles else outcome * size
    counts = np.column_stack([size - events, events])

    needed = _gaps([chosen.outcome, *roles.values()])
    gaps = needed | _gaps(chosen.columns)
    known, complete = (~np.any(list(part.values()), axis=0) for part in (needed, gaps))
    blank = np.all(list(gaps.values()), axis=0)  # such a row is no loss
    keeps_gaps = _keeps_gaps(options, counts[complete].sum(axis=0), counts[known].sum(axis=0))
    used, gaps = (known, needed) if keeps_gaps else (complete, gaps)
    lost = ~used & ~blank
    notices = []
    if missing := {name: count for name, gap in gaps.items() if (count := (gap & lost).sum())}:
        details = {"by_column": missing, "events": np.nansum(events[lost])}
        details["outcomes_known"] = not np.isnan(events[lost]).any()
        has_choice = options.gaps is None and options.predictions is None
        details["can_keep"] = has_choice and bool((lost & known).any())
        notices.append(Notice("missing_values", list(missing), details, labels[lost]))
        notices += _rate_differs(counts[:, ::-1], used, lost)
    if "weights" in roles and (weightless := used & (roles["weights"] == 0).to_numpy()).any():
        notices.append(Notice("zero_weight", rows=labels[weightless]))
        used &= ~weightless

    rows, y = np.nonzero(used[:, None] & (counts > 0))
    cases = counts[rows, y]
    check_size(int(cases.sum()), MAX_CASES, "cases")
    if y.all() or not y.any():
        raise TableError(
            f"outcome {chosen.outcome.name!r} has {'one class only' if len(y) else 'no rows'}: "
            f"{counted(cases @ y, 'event')} in {counted(used.sum(), 'complete row')}"
            + (f", with values missing in {quoted_list(missing)}" if missing else "")
        )
    return rows, y == 1, cases, notices


def _gaps(columns: list[Column]) -> dict[str, Mask]:
    return {str(column.name): column.isna().to_numpy() for column in columns}


def _keeps_gaps(options: Options, complete: Floats, known: Floats) -> bool:
    """Whether to keep the rows that lack a predictor, instead of using the complete cases alone.

    Unless the options decide, they are kept if the complete rows hold under `MOST` of the cases,
    of the events or of the rarer class. `complete` and `known` count (non-events, events) in the
    complete rows, and in all rows whose outcome and sampling design are known.
    """
    if options.gaps is not None or options.predictions is not None:
        return options.gaps == "keep"
    classes = [1, int(known.argmin())]  # the events, and the non-events too if they are rarer
    return bool(complete.sum() < MOST * known.sum() or (complete < MOST * known)[classes].any())


def kept_gaps(columns: list[Column]) -> list[Notice]:
    """A notice if some of the rows that are used have a gap."""
    by_column = {str(c.name): int(c.isna().sum()) for c in columns if c.hasnans}
    return [Notice("kept_gaps", list(by_column), {"by_column": by_column})] if by_column else []


def filling(column: Column) -> Any:
    """The value that fills a column's gaps: its commonest level, or its lower median."""
    if is_category(column):
        return column.mode().iloc[0]
    return column.quantile(0.5, interpolation="lower")


def filled(column: Column) -> Column:
    return column.fillna(filling(column)) if column.hasnans else column


def _rate_differs(counts: Floats, complete: Mask, lost: Mask) -> list[Notice]:
    """A notice if the event rate clearly differs between the `lost` and the `complete` rows.

    The odds ratio must exceed `_ODDS_RATIO` in either direction, and a two-sided exact binomial
    test must reject at `_LEVEL`. Otherwise the list is empty. `counts` has each row's events and
    non-events.
    """
    known = ~np.isnan(counts).any(axis=1)
    gone, kept = (counts[rows & known].sum(axis=0) for rows in (lost, complete))
    odds = gone * kept[::-1]
    if odds.max() <= _ODDS_RATIO * odds.min():
        return []
    # Were values missing completely at random, the rarer class would lose its share of the cases.
    total = gone + kept
    rarer, share = total.argmin(), gone.sum() / total.sum()
    at_most = betainc(kept[rarer], gone[rarer] + 1, 1 - share)
    at_least = betainc(gone[rarer], kept[rarer] + 1, share)
    if min(at_most, at_least) > _LEVEL / 2:
        return []
    direction = "commoner" if odds[0] > odds[1] else "rarer"
    return [Notice("missing_by_outcome", details={"direction": direction})]
