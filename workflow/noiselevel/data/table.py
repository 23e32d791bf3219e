"""Prepare a user's table: choose its columns and rows, and find its groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from noiselevel.data.cases import Cases, dense_ranks, one_of_each, totals
from noiselevel.data.column import Column, as_floats, refuse_values, require_numbers
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice, sentence
from noiselevel.data.options import Options
from noiselevel.data.preparation.grouping import Rows, find_groups
from noiselevel.data.preparation.missing_values import filled, kept_gaps, usable_cases
from noiselevel.data.preparation.rare_levels import pool_rare_levels
from noiselevel.data.preparation.screening import without_constants
from noiselevel.data.preparation.selection import Selection, select_columns
from noiselevel.data.preparation.synthetic_rows import refuse_interpolation
from noiselevel.data.reading.header import column_names
from noiselevel.data.reading.table_file import read_table
from noiselevel.data.reading.variables import Variable
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.parsing.option_names import option


@dataclass(frozen=True)
class Table:
    """The usable rows of a user's table, with the cases that each row stands for.

    A row with a risk, or with events among trials, becomes two rows here, one for each outcome.
    Predictors have gaps only if the complete rows were too few to stand for the table.
    """

    options: Options
    outcome: str
    columns: list[Column]  # the predictors or the predictions, indexed by the user's rows
    source: Index  # each row's position in the user's table
    pattern: Index  # the covariate pattern: a number shared by rows that agree in all `columns`
    y: Mask
    count: Floats  # of the cases that each row stands for
    weight: Floats  # as given
    variables: dict[str, Variable]  # how each column was read, by its name
    index: "pd.Index[Any]"  # of the user's table, with the rows that were dropped
    notices: list[Notice]  # what preparation noticed or did
    group: Index | None = None  # a number shared by rows that may depend on each other
    later: Mask | None = None  # the rows that are held out by time
    header: Sequence[str] = ()  # the names of all the user's columns
    guess: Index | None = None  # groups that are only suspected; see `Cases.cautious`

    @property
    def dates(self) -> dict[str, str]:
        """The original names of the columns of dates, by their names as days."""
        return {days: v.name for days, v in self.variables.items() if v.kind == "date"}

    @property
    def complete(self) -> Mask:
        """Mark the rows that have no gap."""
        return ~np.any([column.isna() for column in self.columns], axis=0)

    def take(self, rows: Mask) -> "Table":
        per_row = ("source", "pattern", "y", "count", "weight", "group", "later", "guess")
        taken = {name: a[rows] for name in per_row if (a := getattr(self, name)) is not None}
        return replace(self, columns=[column[rows] for column in self.columns], **taken)

    def without(self, column: Column) -> "Table":
        return self.with_columns([other for other in self.columns if other is not column])

    def with_columns(self, columns: list[Column]) -> "Table":
        keys = _sort_keys(columns, self.y, self.count)
        return replace(self, columns=columns, pattern=dense_ranks(*map(as_floats, keys)))

    def distinct(self) -> tuple[Index, Cases]:
        """Merge equal rows. Returns each row's place among the merged rows, and their cases.

        The merged rows are sorted by their values, so shuffling a table changes no result, and a
        table of counts gives the same result as a table with a row for each case.
        """
        place = dense_ranks(self.pattern, self.y, self.weight, self.later, self.group, self.guess)
        rows = one_of_each(place)
        count, y, weight = totals(place, self.count), self.y[rows], self.weight[rows]
        if (prevalence := self.options.prevalence) is not None:
            weight = np.where(y, prevalence / count[y].sum(), (1 - prevalence) / count[~y].sum())
        # Firth's penalty depends on the scale of the weights, so the lighter class averages 1.
        weight = weight / min(np.average(weight[c], weights=count[c]) for c in (y, ~y))
        group, guess = (
            g if g is None else pd.factorize(g[rows])[0] for g in (self.group, self.guess)
        )
        later = None if self.later is None else self.later[rows]
        return place, Cases(y, count, weight, group, prevalence is not None, later, guess)


def build_table(source: pd.DataFrame | Path | str, options: Options) -> Table:
    """Prepare a DataFrame or a file. A table that cannot be used raises a TableError."""
    if not isinstance(source, pd.DataFrame):
        source = read_table(Path(source), options.outcome, options.no_header)
    chosen, notices = select_columns(source, options)
    index, header, variables = source.index, column_names(source), chosen.variables
    del source
    _check_values(chosen)
    if options.outcome_is_risk:
        _check_risks(chosen.outcome)
    rows, y, count, found = usable_cases(chosen, options)
    notices += found
    columns, roles = [column.iloc[rows] for column in chosen.columns], chosen.roles
    if options.formula is None and options.predictions is None:
        columns, found = without_constants(columns)
        notices += found
    if not columns:
        cause = f"there is no predictor beside the outcome {chosen.outcome.name!r}."
        raise TableError(" ".join([cause, *map(sentence, notices)]))

    if empty := [column.name for column in columns if column.isna().all()]:
        raise TableError(f"column {empty[0]!r} has no value in any row that can be used")
    notices += kept_gaps(columns)

    keys = _sort_keys(columns, y, count)
    pattern = dense_ranks(*map(as_floats, keys))
    keys = [filled(column) for column in keys]
    values = [as_floats(column) for column in keys]
    if options.predictions is None and not (options.has_counts or options.independent):
        refuse_interpolation(values, pattern, y)
    rarer = y if y.mean() <= 0.5 else ~y
    group, guess, found = find_groups(chosen, Rows(rows, keys, values, pattern, rarer), options)
    notices += found
    if options.predictions is None:
        columns, rare, found = pool_rare_levels(columns, count)
        variables = {name: replace(v, pooled=rare.get(name, ())) for name, v in variables.items()}
        notices += found
    weight = roles["weights"].to_numpy()[rows] if "weights" in roles else np.ones(len(rows))
    later = last_quarter(roles["time"].iloc[rows], count) if "time" in roles else None
    name, per_row = str(chosen.outcome.name), (rows, pattern, y, count, weight)
    return Table(
        options, name, columns, *per_row, variables, index, notices, group, later, header, guess
    )


def _sort_keys(columns: list[Column], y: Mask, count: Floats) -> list[Column]:
    """The columns ordered by their contents, so that moving one in the file changes no fold."""

    def key(column: Column) -> tuple[int, float, str]:
        values = as_floats(column)
        distinct = np.unique(values)
        events_ranks = float(count[y] @ np.searchsorted(distinct, values[y]))
        return -len(distinct), events_ranks, str(column.name)

    return sorted(columns, key=key)


def last_quarter(time: Column, count: Floats) -> Mask:
    """Mark the latest rows: as nearly a quarter of the cases as keeps equal times together."""
    times, place = np.unique(time.to_numpy(), return_inverse=True)
    if len(times) < 2:
        raise TableError(f"the time {time.name!r} has one value only, so no rows are later")
    earlier = np.cumsum(np.bincount(place, count))[:-1] / count.sum()
    return place > np.abs(earlier - 0.75).argmin()


def _check_risks(risks: Column) -> None:
    rule = "a risk must be a probability, from 0 to 1"
    require_numbers(risks, rule)
    if 1 < risks.max() <= 100:
        rule += "; divide percentages by 100"
    refuse_values(risks, (risks < 0) | (risks > 1), rule)
    rule = "a true risk of 0 or 1 has no log odds. If the risks were rounded, give more digits"
    if risks.dropna().isin([0, 1]).all():
        rule = f"a column of events is an {option('outcome')}, and not a {option('risk')}"
    refuse_values(risks, risks.isin([0, 1]), rule)


def _check_values(chosen: Selection) -> None:
    """Refuse infinite values, and times, weights or counts that are not valid."""
    roles = chosen.roles
    for column in (*chosen.columns, *(c for role, c in roles.items() if role != "group")):
        if column.dtype.kind == "f" and np.isinf(column).any():
            row = column.index[np.isinf(column)][0]
            raise TableError(f"column {column.name!r} has an infinite value in row {row}")
    if "time" in roles:
        require_numbers(roles["time"], "a time must be a number or a date")
    if (weights := roles.get("weights")) is not None:
        require_numbers(weights, "a weight must be a number")
        refuse_values(weights, weights < 0, "a weight cannot be negative")
    counts = [roles["trials"], chosen.outcome] if "trials" in roles else [roles.get("counts")]
    for column in (column for column in counts if column is not None):
        rule = "a count must be a whole number, 0 or more"
        if column is chosen.outcome:
            rule += ", and not a share of the trials"
        require_numbers(column, rule)
        refuse_values(column, (column < 0) | (column % 1 > 0), rule)
    if "trials" in roles:
        trials, events = roles["trials"], chosen.outcome
        refuse_values(events, events > trials, f"that is more than its {trials.name!r}")
