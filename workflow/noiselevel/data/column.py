"""One column of a user's table: a pandas Series, whose index labels the user's rows."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from noiselevel.data.limits import TableError
from noiselevel.numerics.arrays import Floats

Column: TypeAlias = "pd.Series[Any]"


def is_category(column: Column) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def relabelled(column: Column, labels: Column) -> Column:
    """Give each level of a category a new label, or NaN. Levels with one label become one."""
    places, levels = pd.factorize(labels)
    codes = np.append(places, -1)[column.cat.codes.to_numpy()]
    values = pd.Categorical.from_codes(codes, pd.Index(levels), column.cat.ordered)
    return pd.Series(values, column.index, name=column.name).cat.remove_unused_categories()


def first_cell(values: Column) -> str:
    """The first of some values with its column and row, as a phrase for an error message."""
    value = values.iloc[0]
    shown = f"{value:.15g}" if values.dtype.kind == "f" else f"{value!r:.60}"
    return f"column {values.name!r} has {shown} in row {values.index[0]}"


def whole_values(column: Column, most: int) -> int:
    """How many different values a column has, or 0 unless they are at `most` so many integers."""
    if column.iloc[:1000].nunique() > most:  # which spares a search of every row
        return 0
    values = column.dropna().unique()
    return 0 if len(values) > most or (values % 1).any() else len(values)


def as_floats(column: Column) -> Floats:
    """A column's numbers, or the codes of its categories."""
    return np.asarray(column.cat.codes if is_category(column) else column, float)


def refuse_values(column: Column, wrong: "pd.Series[bool]", rule: str) -> None:
    if wrong.any():
        raise TableError(f"{first_cell(column[wrong.to_numpy()])}; {rule}")


def require_numbers(column: Column, rule: str) -> None:
    if is_category(column):
        refuse_values(column, column.notna(), rule)


def numbers(column: Column) -> Column:
    """A column's values that are not missing, with NaN for each that is not a number."""
    return pd.to_numeric(column.dropna().astype(object), errors="coerce").astype(float)
