"""A record of how each column was read, so that new rows can be read in the same way."""

from dataclasses import dataclass
from typing import Any, Literal

from noiselevel.data.column import Column, is_category
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice
from noiselevel.data.reading.dates import in_days

Kind = Literal["number", "date", "duration", "category"]
_TIMES: dict[str, Kind] = {"M": "date", "m": "duration"}  # by NumPy's code for the type


@dataclass(frozen=True)
class Variable:
    name: str  # in the user's table; the column of a date or a duration is renamed as days
    kind: Kind = "number"
    date_order: str | None = None  # such as "day first", if the text could have had another
    thousands: str | None = None  # the separator, if it could have been a decimal mark
    missing: tuple[str, ...] = ()  # the markers of a missing value
    levels: tuple[str, ...] = ()  # of a category, among the rows that were fitted
    is_ordered: bool = False  # whether those levels may be compared, as in a formula's grade > 2
    pooled: tuple[str, ...] = ()  # the rare labels that share one of those levels
    filling: Any = None  # the value that stands in a gap, if any fitted row had one


def as_variables(
    typed: list[Column], notices: list[Notice]
) -> tuple[list[Column], dict[str, Variable]]:
    """The columns with their times turned into days, and the `Variable` of each by its new name."""
    orders = {f.columns[0]: f.details["order"] for f in notices if f.kind == "date_order"}
    marks = {c: f.details["mark"] for f in notices if f.kind == "thousands" for c in f.columns}
    columns, variables = [], {}
    for column in typed:
        kind: Kind = "category" if is_category(column) else _TIMES.get(column.dtype.kind, "number")
        columns.append(in_days(column) if column.dtype.kind in _TIMES else column)
        if (name := str(columns[-1].name)) in variables:
            raise TableError(f"a time that is counted in days is called {name!r}, as is a column")
        variables[name] = Variable(
            str(column.name), kind, orders.get(column.name), marks.get(column.name)
        )
    return columns, variables
