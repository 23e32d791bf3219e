"""Pass the DataFrame of `fit`, of the classifier or of their predictions through the encoder."""

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, is_category
from noiselevel.data.encoder import Encoder, learn_encoder
from noiselevel.data.limits import TableError
from noiselevel.data.notices import Notice, sentence
from noiselevel.data.reading.categories import FEW, StrayValue, are_padded_codes
from noiselevel.data.reading.columns import cleaned, interpret
from noiselevel.data.reading.header import column_names, only_place, places_of, with_index_columns
from noiselevel.data.reading.labels import events
from noiselevel.data.reading.variables import Variable, as_variables
from noiselevel.data.terms import Term
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.report.wording import counted, named_rows, quoted_list

_NO_MARKERS = ()  # in a DataFrame a gap is NaN or empty, and the text "NA" may well be a level


def split_outcome(X: Any, y: Any, formula: str | None) -> tuple[pd.DataFrame, Any, str]:
    """The predictors, the outcome and its name, where `y` or the formula may name a column."""
    if not isinstance(X, pd.DataFrame):
        raise TableError("a formula names columns, so X must be a DataFrame")
    name = y if isinstance(y, str) else None
    if formula is not None:
        from noiselevel.data.formula_parser import Parser  # formulaic is slow to import

        if not isinstance(formula, str):
            raise TableError(f"formula is {formula!r}; it must be text, such as 'age + sex'")
        left = Parser(formula, []).outcome
        if y is not None and name is None:  # the outcome is given, and a dot must not include it
            name = left or str(getattr(y, "name", ""))
            is_outcome = np.array(column_names(X)) == name
            if left and is_outcome.any() and not np.array_equal(X.iloc[:, is_outcome.argmax()], y):
                raise TableError(f"y differs from the formula's outcome {left!r}; give only one")
            return X.iloc[:, ~is_outcome], y, name
        name = name or left
    if name is None:
        return X, None, ""
    place = only_place(column_names(X), name)
    return X.iloc[:, np.arange(X.shape[1]) != place], X.iloc[:, place], name


def read_outcome(y: Any) -> Column:
    """Code labels such as Yes and No as 1 and 0, as `measure` does."""
    labels = cleaned(pd.Series(np.asarray(y)), ())
    try:
        return events(labels, None)
    except TableError:  # its advice names an option that only `measure` has
        raise TableError(
            f"y has the labels {quoted_list(labels.dropna().unique(), 6)}. Unless they are 0 and "
            "1, false and true, or no and yes, pass y == the event's label"
        ) from None


def learn_terms(
    frame: pd.DataFrame, y: Mask, formula: str | None, outcome: str
) -> tuple[Encoder, Floats, list[str]]:
    """The encoder of a frame's terms, their values (rows, terms), and notes on the reading."""
    wanted = column_names(frame)
    header = [*wanted, outcome]
    if formula is not None:
        from noiselevel.data.formula_parser import columns_in

        named, dotted = columns_in(formula, outcome, header)
        wanted = named + [name for name in dotted if name in wanted]
        if places_of(outcome, wanted):
            raise TableError(f"the outcome {outcome!r} cannot also be a predictor")
        frame = with_index_columns(frame, wanted)
    names = column_names(frame)
    if not (places := sorted({only_place(names, name) for name in wanted})):
        raise TableError("the formula names no predictor")
    chosen = (frame.iloc[:, place].rename(names[place]) for place in places)
    given = [cleaned(_with_codes_as_levels(column), _NO_MARKERS) for column in chosen]
    try:
        typed, notices = interpret(given)
    except StrayValue as stray:
        advice = ". If these are labels, give the column the dtype category"
        raise TableError(f"{stray}{advice if stray.may_be_category else ''}") from None
    columns, variables = as_variables(typed, notices)
    for column, variable in zip(columns, variables.values(), strict=True):
        unusable = column.isna() if is_category(column) else ~np.isfinite(column)
        if unusable.any():
            count = counted(unusable.sum(), "missing or infinite value")
            raise TableError(
                f"column {variable.name!r} has {count}, in "
                f"{named_rows(column.index[unusable], 3)}. Drop or fill those rows first"
            )
    rows = np.arange(len(frame))
    encoder, X = learn_encoder(
        columns,
        variables,
        y,
        rows,
        formula=formula,
        outcome=outcome,
        header=header,
    )
    return encoder, X, [*map(sentence, notices)]


def _with_codes_as_levels(column: Column) -> Column:
    """Make a category of text that holds only numbers, as in the ward "101".

    In a file, such text is a number. A DataFrame has types, so there its owner has chosen text.
    Many different numbers may as well be measurements, so they are refused unless zeros pad them.
    """
    if pd.api.types.infer_dtype(column) != "string":
        return column
    labels = pd.Series(column.dropna().unique(), dtype="str")
    if pd.to_numeric(labels.str.replace(",", "."), errors="coerce").isna().any():
        return column
    if len(labels) > FEW and not are_padded_codes(labels):
        raise TableError(
            f"column {column.name!r} holds {len(labels):,} different numbers as text. Use "
            "astype(float) if they are measurements, or astype('category') if they are codes"
        )
    return column.astype("category")


def note_on_redundant(encoder: Encoder, kept: Mask) -> str | None:
    """The note on the terms that are not kept, or None if a whole variable would go with them."""
    left_out = list(compress(encoder.terms, ~kept))
    remaining = {term.variable for term in compress(encoder.terms, kept)}
    if not left_out or any(term.variable not in remaining for term in left_out):
        return None
    return sentence(Notice("redundant", [term.name for term in left_out]))


def encode(X: Any, encoder: Encoder | None, names: list[str]) -> Floats:
    """The terms' values in new rows. Without an encoder, they are the numeric columns `names`."""
    encoder = encoder or Encoder({name: Variable(name) for name in names}, [*map(Term, names)])
    if isinstance(X, pd.Series) and len(encoder.names) == 1:
        X = X.to_frame(encoder.names[0] if X.name is None else X.name)
    if not isinstance(X, pd.DataFrame):
        raise TableError(f"X must be a DataFrame with the columns {quoted_list(encoder.names)}")
    return encoder.encode(X)
