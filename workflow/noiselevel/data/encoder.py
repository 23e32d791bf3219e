"""Turn rows into the values of a model's terms: first the fitted rows, and later any new ones.

An `Encoder` keeps what the fitted rows decided, such as a category's levels, a spline's knots and
the value that fills a gap. It keeps none of the rows.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category, refuse_values
from noiselevel.data.limits import MAX_TERMS, MAX_VALUES, check_size
from noiselevel.data.preparation.missing_values import filling
from noiselevel.data.reading.categories import OTHER, as_labels
from noiselevel.data.reading.columns import cleaned, interpret, without_thousands
from noiselevel.data.reading.dates import as_dates, in_days
from noiselevel.data.reading.header import column_names, only_place, with_index_columns
from noiselevel.data.reading.labels import matching_labels
from noiselevel.data.reading.variables import Variable
from noiselevel.data.terms import Gap, Term, gap_terms, terms_of
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.report.wording import quoted_list

if TYPE_CHECKING:
    from noiselevel.data.formula import FittedFormula

_EXPECTED = {"number": ("f", "numbers"), "date": ("M", "dates"), "duration": ("m", "durations")}


@dataclass(frozen=True)
class Encoder:
    variables: Mapping[str, Variable]  # by the names of their prepared columns
    terms: Sequence[Term]  # beside the intercept, with any that are redundant
    formula: "FittedFormula | None" = None

    @property
    def names(self) -> list[str]:
        """The columns that new rows must have."""
        return [variable.name for variable in self.variables.values()]

    @property
    def precedence(self) -> Index:
        """The intercept's and the terms' places, in the order in which redundant ones are kept.

        Categories with more levels lead. If a province's terms took the place of some of its
        districts', both would compare other rows than their names and reference levels say.
        """
        levels = Counter(term.variable for term in self.terms if term.is_level)
        widths = [levels[term.variable] if term.is_level else 1 for term in self.terms]
        return np.argsort([-np.inf, *np.negative(widths)], kind="stable")

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The terms' values (rows, terms) in new rows, whose columns are found by name.

        A row is all NaN if it has a gap in a variable that had none in the fitted rows, or in
        only some of the variables that share an indicator of gaps.
        """
        frame = with_index_columns(frame, self.names)
        labels = column_names(frame)
        columns, usable = {}, np.ones(len(frame), bool)
        for key, variable in self.variables.items():
            given = frame.iloc[:, only_place(labels, variable.name)].rename(variable.name)
            if variable.thousands and given.dtype.kind == "O":
                given = without_thousands(given.astype("str").str.strip(), variable.thousands)
            is_boxed = given.dtype == object and variable.kind == "number"  # as True beside None is
            columns[key] = cleaned(given.convert_dtypes() if is_boxed else given, variable.missing)
            if variable.filling is None:
                usable &= columns[key].notna().to_numpy()
        for gap in (term for term in self.terms if isinstance(term, Gap)):
            is_empty = columns[gap.variable].isna().to_numpy()
            for other in gap.shared_with:
                usable &= columns[other].isna().to_numpy() == is_empty
        X = np.full((len(frame), len(self.terms)), np.nan)
        if usable.any():
            read = {key: _read(c[usable], self.variables[key]) for key, c in columns.items()}
            evaluated = self.formula.values(_filled(read, self.variables)) if self.formula else []
            X[usable] = self._matrix(read, evaluated, np.arange(usable.sum()))
        return X

    def _matrix(
        self, columns: Mapping[str, Column], evaluated: list[Floats], rows: Index
    ) -> Floats:
        """The terms' values (rows, terms). A formula's come first, and are in `evaluated`."""
        X = np.empty((len(self.terms), len(rows)))
        for place, values in enumerate(evaluated):
            X[place] = values[rows]
        for place, term in enumerate(self.terms[len(evaluated) :], len(evaluated)):
            column, variable = columns[term.variable], self.variables[term.variable]
            # A gap in a category counts as its reference level, beside the gap's own indicator.
            if not isinstance(term, Gap) and not is_category(column):
                column = _without_gaps(column, variable)
            X[place] = term.values(column).to_numpy()[rows]
        return X.T


def learn_encoder(
    columns: list[Column],
    variables: Mapping[str, Variable],
    y: Mask,
    rows: Index,
    *,
    formula: str | None,
    outcome: str,
    header: Sequence[str],
) -> tuple[Encoder, Floats]:
    """The encoder of these prepared columns, and its terms' values (rows, terms) in some rows."""
    by_name = {str(column.name): column for column in columns}
    variables = {name: _learnt(variables[name], column) for name, column in by_name.items()}
    terms: list[Term]
    evaluated: list[Floats]
    if formula is None:
        fitted, evaluated = None, []
        terms = [term for column in columns for term in terms_of(column, y)]
    else:
        from noiselevel.data.formula import fit_formula  # formulaic is slow to import

        fitted, pairs = fit_formula(formula, outcome, header, _filled(by_name, variables))
        terms, evaluated = [term for term, _ in pairs], [values for _, values in pairs]
    # Gaps come last, so that a gap that another term implies is the one to be left out.
    terms += gap_terms(columns)
    check_size(len(terms), MAX_TERMS, "terms, counting the levels of categories")
    check_size(len(terms) * len(rows), MAX_VALUES, "values (different rows times terms)")
    encoder = Encoder(variables, terms, fitted)
    return encoder, encoder._matrix(by_name, evaluated, rows)


def _learnt(variable: Variable, column: Column) -> Variable:
    levels = column.cat.remove_unused_categories().cat.categories if is_category(column) else ()
    gap = filling(column) if column.hasnans else None
    is_ordered = is_category(column) and bool(column.cat.ordered)
    return replace(variable, levels=tuple(levels), is_ordered=is_ordered, filling=gap)


def _without_gaps(column: Column, variable: Variable) -> Column:
    return column if variable.filling is None else column.fillna(variable.filling)


def _filled(columns: Mapping[str, Column], variables: Mapping[str, Variable]) -> pd.DataFrame:
    """The frame that a formula is evaluated on: the columns, with their missing values filled.

    A column of dates has its original name, but holds days.
    """
    values = {}
    for key, column in columns.items():
        variable = variables[key]
        if is_category(column):
            column = column.cat.set_categories(variable.levels, ordered=variable.is_ordered)
        values[variable.name] = _without_gaps(column, variable).array
    return pd.DataFrame(values, next(iter(columns.values())).index)


def _read(column: Column, variable: Variable) -> Column:
    """Read a cleaned column of new rows as the variable's fitted rows were read."""
    if variable.kind == "category":
        return _as_levels(column, variable)
    if column.isna().all():
        return pd.Series(np.nan, column.index, name=column.name)
    column = typed = column.astype("str") if is_category(column) else column
    is_text = isinstance(column.dtype, pd.StringDtype)
    if is_text and variable.date_order and (dates := as_dates(column, variable.date_order)):
        typed = dates[0]
    (typed,), _ = interpret([typed], numeric=[variable.name])
    code, plural = _EXPECTED[variable.kind]
    if typed.dtype.kind != code:
        refuse_values(column, column.notna(), f"the model was fitted to {plural} there")
    if code != "f":
        return in_days(typed)
    refuse_values(typed, typed.abs() == np.inf, "a predictor must be finite")
    return typed


def _as_levels(column: Column, variable: Variable) -> Column:
    level_of = {level: level for level in variable.levels}
    if OTHER in level_of:
        level_of |= dict.fromkeys(variable.pooled, OTHER)
    codes, given = pd.factorize(column)
    as_typed = pd.Series(given).astype("str")
    labels = as_typed.where(as_typed.isin(level_of), as_labels(as_typed))
    matches = matching_labels(list(labels), list(level_of))
    unseen = np.isin(codes, [code for code, match in enumerate(matches) if match is None])
    rule = f"the model was fitted to no such level, only to {quoted_list(variable.levels, 8)}"
    refuse_values(column, pd.Series(unseen), rule)
    places = pd.Index(variable.levels).get_indexer(pd.Index(matches).map(level_of))
    values = pd.Categorical.from_codes(np.append(places, -1)[codes], pd.Index(variable.levels))
    return pd.Series(values, column.index, name=column.name)
