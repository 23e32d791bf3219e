"""Check the arrays that `fit` and its result are given, without importing pandas."""

from itertools import combinations
from typing import Any

import numpy as np

from noiselevel.inputs.pandas_objects import is_pandas
from noiselevel.numerics.arrays import Floats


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
