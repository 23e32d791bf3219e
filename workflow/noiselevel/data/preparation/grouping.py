"""Find the groups of rows that may depend on each other, and so must share a fold.

The user may name the groups, or say that the rows are independent. Otherwise each of `_SEARCHES`
looks for one sign of groups. The ties of a single column may be those of an ordinary measurement,
so they give only a guess, which guards the verdict and changes no standard error.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from noiselevel.data.cases import dense_ranks, one_of_each
from noiselevel.data.column import Column, is_category
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.options import Options
from noiselevel.data.preparation.copies import (
    FEWEST_SHARING,
    find_copies,
    is_common,
    share_outcomes,
    subject_level_columns,
)
from noiselevel.data.preparation.screening import IDENTIFIER, is_named
from noiselevel.data.preparation.selection import Selection
from noiselevel.numerics.arrays import Floats, Index, Mask

_FEWEST_SUBJECTS = 20  # fewer values name kinds of thing, such as products
# Groups matter if this many rows repeat, and they raise the variance of the event count so much.
# Real tables often have a few equal rows, which should not change the analysis.
_FEWEST_REPEATS, _DESIGN_EFFECT = 5, 1.1
_MANY_REPEATS = 0.25  # of the rows, as in a table of visits


class Rows(NamedTuple):
    """The rows that are analysed, in the forms that the searches for groups need."""

    source: Index  # their places in the user's frame
    columns: list[Column]
    values: list[Floats]  # of those columns
    pattern: Index
    rarer: Mask


class Grouping(NamedTuple):
    group: Index
    reason: Notice


def find_groups(
    chosen: Selection, rows: Rows, options: Options
) -> tuple[Index | None, Index | None, list[Notice]]:
    """Each row's group and its guessed group, or None where there are none, with the notices."""
    if options.independent:
        return None, None, []
    if (named := chosen.roles.get("group")) is not None:
        copies = next(_copies(chosen, rows, options), None)
        group, said = _as_named(named.iloc[rows.source], copies, rows.rarer)
        return group, None, said
    found = [way for search in _SEARCHES for way in search(chosen, rows, options)]
    sure = _widest(found, rows.rarer)
    said = (
        [sure.reason, Notice("found_groups", (), {"groups": sure.group.max() + 1})] if sure else []
    )
    widest = _widest([*found, *_shared_value(rows, options)], rows.rarer)
    if widest and widest.reason.kind == "shared_value":
        return sure.group if sure else None, widest.group, [*said, widest.reason]
    return sure.group if sure else None, None, said


def _widest(ways: list[Grouping], rarer: Mask) -> Grouping | None:
    """The first way to group the rows that allows for about the most dependence."""
    effects = np.array([_design_effect(way.group, rarer) for way in ways])
    return ways[np.argmax(_DESIGN_EFFECT * effects >= effects.max())] if ways else None


def _repeated_identifier(chosen: Selection, rows: Rows, options: Options) -> Iterator[Grouping]:
    """Yield a grouping for each identifier that repeats often enough to matter.

    Unless the column is named as an identifier, the rows of a group must also be equal in every
    predictor.
    """
    for labels in (column.iloc[rows.source] for column in chosen.identifiers):
        if not _FEWEST_SUBJECTS <= labels.nunique() < labels.count():
            continue
        group = _apart(_numbered(labels), labels.isna().to_numpy())
        names_subjects = is_named(labels, IDENTIFIER)
        if not names_subjects:  # stacking two tables repeats row numbers, but in different rows
            group = dense_ranks(group, rows.pattern)
        has_visits = names_subjects and _repeats(group) > _MANY_REPEATS * len(group)
        if has_visits or _matters(group, rows):
            kind = "repeated_identifier" if labels.name else "repeated_unnamed_identifier"
            yield Grouping(group, Notice(kind, [labels.name]))


def _copies(chosen: Selection, rows: Rows, options: Options) -> Iterator[Grouping]:
    """Yield a grouping of rows that are equal in every predictor, if chance cannot explain it."""
    if options.has_counts or not _matters(rows.pattern, rows):
        return
    group = _apart(rows.pattern, ~find_copies(rows.values, rows.pattern, rows.rarer))
    # A model gives many cases one score, so there only a shared outcome shows a copy.
    if _matters(group, rows) and (options.predictions is None or share_outcomes(group, rows.rarer)):
        yield Grouping(group, Notice("copies", details={"repeats": _repeats(group)}))


def _partial_copies(chosen: Selection, rows: Rows, options: Options) -> Iterator[Grouping]:
    """Yield a grouping if many rows agree in most predictors, as visits do, and that matters."""
    if options.has_counts or options.predictions is not None:
        return
    shared = subject_level_columns(rows.values, rows.pattern, rows.rarer)
    # In real tables, a few columns often agree because of the outcome, or have gaps together.
    if 2 * len(shared) >= len(rows.values):
        values = [rows.values[j] for j in shared]
        pattern = dense_ranks(*values)
        group = _apart(pattern, ~find_copies(values, pattern, rows.rarer))
        if _repeats(group) > _MANY_REPEATS * len(group) and _matters(group, rows):
            names = [rows.columns[j].name for j in shared]
            yield Grouping(group, Notice("partial_copies", names, {"count": len(names)}))


def _shared_value(rows: Rows, options: Options) -> Iterator[Grouping]:
    """Yield a grouping for each numeric column whose equal values mark rows that share outcomes.

    They must share them far more than rows with adjacent values do, as a real effect would not.
    A column in which most rows have one value, such as an amount that is usually 0, names nobody.
    """
    if options.has_counts or options.predictions is not None:
        return
    # Equal rows agree in every column, so they are no evidence for any one of them.
    once = np.sort(one_of_each(dense_ranks(rows.pattern, rows.rarer)))
    rarer = rows.rarer[once]
    for column, values in zip(rows.columns, rows.values, strict=True):
        ties = rarer.sum() - len(np.unique(values[once[rarer]]))
        if is_category(column) or ties < FEWEST_SHARING:  # a level has its own coefficient
            continue
        if not share_outcomes(values[once], rarer, ordered=True):
            continue
        common = is_common(group := dense_ranks(values), rows.rarer)
        if group.max() >= _FEWEST_SUBJECTS and common.mean() <= 0.5:
            yield Grouping(_apart(group, common), Notice("shared_value", [column.name]))


_SEARCHES = (_repeated_identifier, _copies, _partial_copies)


def _as_named(labels: Column, copies: Grouping | None, rarer: Mask) -> tuple[Index, list[Notice]]:
    group = _numbered(labels)
    if not group.any():
        raise TableError(f"the group {labels.name!r} has one value only")
    named = Notice("named_groups", [labels.name], {"groups": group.max() + 1})
    if copies is None or not share_outcomes(copies.group, rarer):
        return group, [named]
    from scipy.sparse import coo_array  # these are slow to import, and few tables come here
    from scipy.sparse.csgraph import connected_components

    # The labels may have been given out after the rows were copied.
    size = group.max() + copies.group.max() + 2
    links = coo_array((np.ones(len(group)), (group, group.max() + 1 + copies.group)), (size, size))
    joined = dense_ranks(connected_components(links, directed=False)[1][group])
    if not _FEWEST_SUBJECTS <= joined.max() < group.max():
        return group, [named]
    return joined, [named, Notice("joined_groups", details={"groups": joined.max() + 1})]


def _matters(group: Index, rows: Rows) -> bool:
    return _repeats(group) >= _FEWEST_REPEATS and _design_effect(group, rows.rarer) > _DESIGN_EFFECT


def _repeats(group: Index) -> int:
    """The number of rows beyond the first of each group."""
    return int(len(group) - group.max() - 1)


def _design_effect(group: Index, rarer: Mask) -> float:
    """The event count's cluster-robust variance over its binomial variance."""
    residuals = rarer - rarer.mean()
    return float(np.square(np.bincount(group, residuals)).sum() / (residuals @ residuals))


def _numbered(labels: Column) -> Index:
    """Number the labels, in one order whether whole numbers were read as numbers or as text."""
    codes, distinct = pd.factorize(labels)
    text = pd.Series(distinct).astype("str").str.removesuffix(".0")
    ranks = dense_ranks(np.asarray(text.str.len(), float), pd.factorize(text, sort=True)[0])
    return ranks[codes]


def _apart(group: Index, alone: Mask) -> Index:
    """Move each row that is marked `alone` out of its group, into a group of its own."""
    return dense_ranks(alone, np.where(alone, np.arange(len(group)), group))
