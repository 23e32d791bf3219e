"""Recognise a frequency table that was given without `counts`, and columns that restate counts.

A frequency table lists each combination of the predictors once for each outcome. So without the
column of counts, most rows with an event match a row without one.
"""

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, numbers
from noiselevel.data.limits import TableError
from noiselevel.data.preparation.screening import COUNT, PREVIEW, is_named
from noiselevel.inputs.option_names import option

_PAIRED = 0.5  # the share of the rarer class's rows that must match a row of the other class
_FEWEST_ROWS = 8  # in fewer, columns are crossed by chance
_STACKED = 3  # tables one below another, which only a name such as `count` can show
_IMBALANCE = 3  # times as many of one class, which a predictor seldom shows between matching rows


def refuse_counts(y: Column, columns: list[Column], suspects: list[Column]) -> None:
    """Refuse the table if a column of `suspects` seems to count cases, as in a frequency table."""
    suspects = [column for column in suspects if _may_count(column.iloc[:PREVIEW])]
    if not suspects:
        return
    # Row numbers and percentages differ in every row, so they are no part of a combination.
    factors = [column for column in columns if 2 * column.nunique() <= len(y)]
    rng = np.random.default_rng(0)
    hashes = {
        id(factor): rng.integers(2**64, size=len(y), dtype=np.uint64)[pd.factorize(factor)[0]]
        for factor in factors
    }
    whole = sum(hashes.values(), np.zeros(len(y), np.uint64))
    for suspect in suspects:
        cells = pd.Index(whole - hashes.get(id(suspect), 0))
        others = [factor for factor in factors if factor is not suspect]
        listings = _STACKED if is_named(suspect, COUNT) else 1
        if _pair_up(cells, y, listings) and _counts_cases(suspect, y, others):
            raise TableError(
                "the table looks like counts: its rows list combinations of the other columns, "
                f"with each outcome. If {suspect.name!r} is the number of cases in each row, give "
                f"it as the {option('counts')} option. If each row is one case, give the "
                f"{option('independent')} option"
            )


def _may_count(column: Column) -> bool:
    values = numbers(column)
    whole = is_named(column, COUNT) or (values % 1 == 0).all()
    return bool(whole and (values >= 0).all() and values.max() > 1)


def _pair_up(cells: "pd.Index[int]", y: Column, listings: int) -> bool:
    """Whether the two classes hold much the same combinations of predictors, as in a count table.

    `cells` identifies each row's combination. A class may list each `listings` times on average.
    """
    rarer, commoner = sorted((cells[y == value] for value in (0, 1)), key=len)
    is_list = all(len(part) <= listings * part.nunique() for part in (rarer, commoner))
    return is_list and rarer.nunique() > 1 and rarer.isin(commoner).mean() >= _PAIRED


def _counts_cases(suspect: Column, y: Column, factors: list[Column]) -> bool:
    fewer, more = sorted(numbers(suspect[y == value]).median() for value in (0, 1))
    # The rows of a matched study pair up too, but by one column with a value for each pair.
    crossed = len(y) >= _FEWEST_ROWS and all(4 * factor.nunique() <= len(y) for factor in factors)
    likely = is_named(suspect, COUNT) or crossed or more > _IMBALANCE * max(fewer, 1)
    return likely and _may_count(suspect)


def restates(column: Column, outcome: Column, roles: dict[str, Column]) -> bool:
    """Whether a column gives the counts as shares, or the trials' event rate or non-events."""
    if any(c.dtype.kind != "f" for c in (column, outcome, roles.get("trials", column))):
        return False
    if "trials" in roles:
        rate = outcome / roles["trials"].where(roles["trials"] > 0)
        return column.equals(roles["trials"] - outcome) or _proportional(column, rate)
    counts = roles["counts"]
    return counts.dtype.kind == "f" and _proportional(column, counts)


def _proportional(column: Column, other: Column) -> bool:
    """Whether one column is a multiple of the other, but for rounding."""
    both = np.column_stack([column, other])
    both = both[np.isfinite(both).all(axis=1)]
    if len(both) < 4 or not np.ptp(both, axis=0).all():
        return False
    first, second = (both / np.abs(both).max(axis=0)).T
    return bool(np.abs(first - second).max() < 0.02 * np.ptp(second))
