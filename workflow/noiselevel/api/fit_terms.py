"""The terms that `fit` and the classifier make of their `X`, and the same terms of new rows.

Numbers are terms as they are. Any other DataFrame goes through the encoder that `measure` uses,
but with none of its screening: every column is a predictor, and a gap is an error. pandas is
imported only for a DataFrame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noiselevel.api.fit_arrays import check_row_order, outcomes_and_weights, predictor_matrix
from noiselevel.errors import Refusal
from noiselevel.inputs.pandas_objects import is_frame, is_pandas, with_names
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.standardise import independent_columns, rescale

if TYPE_CHECKING:
    from noiselevel.data.encoder import Encoder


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
        """Mark the terms that the intercept and the earlier terms do not imply."""
        return independent_columns(rescale(self.X, self.y, self.weights).points)[1:]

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
