"""Pool a category's rare levels, or join them to its commonest. The outcome plays no part."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category, whole_values
from noiselevel.data.limits import MAX_LEVELS, TableError
from noiselevel.data.notices import Notice
from noiselevel.data.reading.categories import OTHER, are_mostly_distinct
from noiselevel.numerics.arrays import Floats
from noiselevel.parsing.option_names import option
from noiselevel.report.wording import quoted_list

FEWEST_IN_POPULATION = 5  # cases in a level; the usual least count that a published table shows
_FEWEST_LABELS = 5  # which in a tiny table may each have one row, and yet be a category
# These are judgements. Up to `_MANY` levels, a table of them can still be read.
_MANY, _FEWEST_CASES = 30, 20
_ROOM = 200  # terms in all, within which a table is measured in seconds
_MUCH = 0.2  # the share of the cases in the pool, past which it may well hide an effect


def may_be_codes(column: Column) -> bool:
    """Whether a column of numbers could be a category: it has a few whole values, which recur."""
    if is_category(column) or whole_values(column, _MANY) <= 2:
        return False
    return not are_mostly_distinct(column.iloc[:1000])


def pool_rare_levels(
    columns: list[Column], count: Floats
) -> tuple[list[Column], dict[str, tuple[str, ...]], list[Notice]]:
    """Pool the rare levels of each category with over `_MANY` levels into one, "(other)".

    The commonest levels are kept, as many as the model has room for. A category that looks like an
    identifier is refused. Returns the columns, the labels that were pooled in each, and the
    notices.
    """
    widths = np.array([c.nunique() - 1 if is_category(c) else 1 for c in columns])
    for column, width in zip(columns, widths, strict=True):
        if width + 1 > max(count.sum() / 2, _FEWEST_LABELS):
            raise TableError(
                f"column {column.name!r} looks like an identifier: {width + 1:,} different labels, "
                f"such as {quoted_list(column.dropna().unique()[:2])}, in {len(column):,} rows. "
                "Leave it out. If it names subjects with several rows, keep one row of each, or "
                f"give it as the {option('group')} option of measure"
            )
    gaps = sum(column.hasnans for column in columns)
    limits = range(MAX_LEVELS - 1, _MANY, -1)
    most = next((n for n in limits if np.minimum(widths, n).sum() + gaps <= _ROOM), _MANY)
    pooled, rare_labels, pools = list(columns), {}, {}
    for place in np.flatnonzero(widths >= _MANY):
        column = columns[place].cat.remove_unused_categories()
        sizes = level_sizes(column, count)
        rare = sizes.drop(sizes[sizes >= _FEWEST_CASES].nlargest(most).index)
        if len(rare) > 1:
            labels = [*sizes.index.drop(rare.index).drop(OTHER, errors="ignore"), OTHER]
            pooled[place] = column.cat.set_categories(labels).mask(column.isin(rare.index), OTHER)
            rare_labels[str(column.name)] = tuple(rare.index)
            pools[column.name] = len(rare), len(sizes), rare.sum() / count.sum()
    hides = any(share > _MUCH for *_, share in pools.values())
    notices = [Notice("pooled_levels", [*pools], {"pools": pools}, (), hides)] if pools else []
    return pooled, rare_labels, notices


def join_rare_levels(
    column: Column, count: Floats, is_named: Callable[[object], bool]
) -> tuple[Column, list[Notice]]:
    """Give the commonest level to the rows of each rare one that the user has not named.

    Pooling would not do, since the pool of a few mistyped labels is itself a rare level.
    """
    sizes = level_sizes(column, count)
    rare = sizes.index[sizes < FEWEST_IN_POPULATION]
    joined, commonest = [level for level in rare if not is_named(level)], sizes.idxmax()
    rows = column.isin(joined)
    if is_category(column) and len(rare):
        commonest = OTHER if commonest in joined else commonest  # its label is as private as theirs
        # The first level is the reference, which a rare one should not be.
        levels = list(sizes.index if column.cat.ordered else [*sizes.index.drop(rare), *rare])
        levels = [level for level in levels if level not in joined]
        column = column.cat.set_categories(list(dict.fromkeys([*levels, commonest])))
    details = {"levels": len(joined), "cases": sizes.loc[joined].sum()}
    notices = [Notice("joined_levels", [column.name], details)] if joined else []
    return column.mask(rows, commonest), notices


def level_sizes(column: Column, count: Floats) -> Column:
    """The cases at each level. They are rounded, since a risk splits its row into two parts."""
    return pd.Series(count).groupby(column.reset_index(drop=True), observed=True).sum().round()
