"""Check the `X` of `fit` and the classifier, and make its terms. An array imports no pandas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.standardise import independent_columns, rescale
from noiselevel.parsing.pandas_objects import is_frame, is_pandas, with_names

if TYPE_CHECKING:
    from noiselevel.data.encoder import Encoder


def check_row_order(arguments: dict[str, Any]) -> None:
    indexes = {name: value.index for name, value in arguments.items() if is_pandas(value)}
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) != len(other) or one.equals(other):
            continue
        # Codes compare labels of any type, even missing ones and ones that cannot be sorted.
        codes = one.append(other).factorize(use_na_sentinel=False)[0].reshape(2, -1)
        if np.array_equal(*codes) or not np.array_equal(*np.sort(codes)):
            continue
        mend = (
            f"Pass {second}.loc[{first}.index] to pair them by label"
            if one.is_unique
            else "Labels repeat, so take both from one table to pair them"
        )
        raise ValueError(
            f"{first} and {second} have the same index labels in different orders, and rows are "
            f"paired by position. {mend}, or pass {second}.to_numpy() if the positions are right"
        )


def numbers(name: str, values: object, may_have_gaps: bool = False) -> Floats:
    try:
        given = np.asanyarray(values)
        if given.dtype.kind in "cmM":
            raise TypeError(f"its type is {given.dtype}")
        array = np.asarray(np.ma.filled(given.astype(float, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if (wrong := np.isinf(array) if may_have_gaps else ~np.isfinite(array)).any():
        row = np.argwhere(np.atleast_1d(wrong))[0][0]
        raise ValueError(f"{name} has a non-finite value (NaN or infinity) in row {row}")
    return array


def predictor_matrix(X: object, may_have_gaps: bool = False) -> Floats:
    matrix = numbers("X", X, may_have_gaps)
    if matrix.ndim not in (1, 2) or not len(matrix):
        raise ValueError(f"X has shape {matrix.shape}; it must be (rows,) or (rows, predictors)")
    return matrix[:, None] if matrix.ndim == 1 else matrix


def outcomes_and_weights(y: object, weights: object, rows: int) -> tuple[Floats, Floats]:
    outcomes = numbers("y", y)
    counts = np.ones(rows) if weights is None else numbers("weights", weights)
    for name, values in (("y", outcomes), ("weights", counts)):
        if values.shape != (rows,):
            raise ValueError(f"{name} has shape {values.shape}, but X has {rows} rows")
    if (other := (outcomes != 0) & (outcomes != 1)).any():
        raise ValueError(f"y has the label {outcomes[other][0]:g}; labels must be 0 or 1")
    if counts.min() < 0 or not counts.any():
        raise ValueError("weights must not be negative, and not all zero")
    return outcomes, counts


@dataclass(frozen=True)
class Terms:
    names: list[str]
    are_named: bool = False  # whether they are columns of numbers that had distinct names
    encoder: "Encoder | None" = None  # unless the terms are X's own columns
    notes: Sequence[str] = ()  # on how the columns were read
    kept: Mask | None = None  # which of the encoder's terms are in the model, if not all

    def values(self, X: Any) -> Floats:
        """The terms (rows, terms) of new rows, with NaN in a row that has a gap."""
        X = with_names(X)
        if self.encoder is not None or (self.are_named and is_pandas(X)):
            from noiselevel.api.fit_frames import encode

            matrix = encode(X, self.encoder, self.names)
            return matrix if self.kept is None else matrix[:, self.kept]
        matrix = predictor_matrix(X, may_have_gaps=True)
        if matrix.shape[1] != len(self.names):
            raise Refusal(
                f"X has shape {np.shape(X)}; the model needs (rows, {len(self.names)}), with a "
                "column for each of its predictors"
            )
        return matrix


class Rows(NamedTuple):
    """The data of one fit as numbers, without the rows whose weight is 0."""

    X: Floats  # (rows, terms)
    y: Floats
    weights: Floats
    terms: Terms

    def independent(self) -> Mask:
        """Mark the terms that the intercept and the other kept terms do not imply."""
        order = self.terms.encoder.precedence if self.terms.encoder else None
        return independent_columns(rescale(self.X, self.y, self.weights).points, order)[1:]

    def with_terms(self, kept: Mask, *notes: str) -> "Rows":
        names, notes = list(compress(self.terms.names, kept)), (*self.terms.notes, *notes)
        terms = replace(self.terms, names=names, notes=notes, kept=kept)
        return self._replace(X=self.X[:, kept], terms=terms)


def read_rows(X: Any, y: Any, weights: Any, formula: str | None) -> Rows:
    """Check the arguments of `fit`, and turn them into numbers."""
    X = with_names(X)
    check_row_order({"X": X, "y": y, "weights": weights})
    outcome = str(getattr(y, "name", ""))
    if formula is not None or (is_pandas(X) and isinstance(y, str)):
        from noiselevel.api.fit_frames import split_outcome

        X, y, outcome = split_outcome(X, y, formula)
    if y is None:
        raise Refusal("give the outcome as y, or on the left of a formula's ~")
    if np.ndim(y) == 1 and np.asarray(y).dtype.kind in "OSTU":
        from noiselevel.api.fit_frames import read_outcome

        y = read_outcome(y)
    if is_pandas(X) and X.ndim == 1 and (X.name is not None or X.dtype.kind not in "biufc"):
        X = X.to_frame()
    has_columns = is_frame(X) and len(X) > 0
    if has_columns and (formula is not None or any(t.kind not in "biufc" for t in X.dtypes)):
        from noiselevel.api.fit_frames import learn_terms

        y, weights = outcomes_and_weights(y, weights, len(X))
        used = weights > 0
        encoder, matrix, notes = learn_terms(X[used], y[used] == 1, formula, outcome)
        terms = Terms([term.name for term in encoder.terms], encoder=encoder, notes=notes)
        return Rows(matrix, y[used], weights[used], terms)
    matrix = predictor_matrix(X)
    y, weights = outcomes_and_weights(y, weights, len(matrix))
    if has_columns:
        names = [str(name).strip() for name in X.columns]
        terms = Terms(names, are_named=len(set(names)) == len(names))
    else:
        terms = Terms([f"x{place}" for place in range(matrix.shape[1])])
    used = slice(None) if weights.all() else weights > 0
    return Rows(matrix[used], y[used], weights[used], terms)
