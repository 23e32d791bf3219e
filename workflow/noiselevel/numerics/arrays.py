"""Array types, and small routines for probabilities and for stacks of linear systems.

SciPy has some of these routines, but importing SciPy takes longer than most jobs run.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Index = NDArray[np.intp]

LN10 = math.log(10)
Z95 = 1.9599639845400536  # the standard normal's 97.5% quantile
# Elimination beat LAPACK for two unknowns, and for up to so many in a stack of so many systems.
_FEW_UNKNOWNS, _MANY_SYSTEMS = 8, 16


def log_sum(terms: Floats) -> float:
    """ln Σ exp(terms), without overflow."""
    top = terms.max()
    return float(top + math.log(np.exp(terms - top).sum()))


def plain(log10: float) -> float:
    """10^log10, or NaN where a double would turn that into a false 0 or infinity."""
    return 10.0**log10 if abs(log10) < 307 or log10 == -math.inf else math.nan


def distinct(values: Floats) -> Floats:
    """`np.unique`. Asking it for counts spares a short job the import of `numpy.ma`."""
    return np.unique(values, return_counts=True)[0]


def scaled_rows(matrix: Floats) -> tuple[Floats, Floats]:
    """Each row over its largest size, and those sizes. In extreme units, squares could overflow."""
    size = np.abs(matrix).max(axis=1)
    return matrix / size[:, None], size


def probabilities(logit: Floats) -> tuple[Floats, Floats]:
    """q = expit(logit) and 1 - q, each to full relative precision, from one exponential."""
    q = np.exp(np.minimum(np.maximum(logit, -700), 700))  # `np.clip` is slow on short arrays
    not_q = 1 / (1 + q)
    q *= not_q
    return q, not_q


def softplus(logit: Floats) -> Floats:
    """ln(1 + exp(logit)), which is -ln(1 - expit(logit))."""
    return np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))


def systematic_sample(chance: Floats, start: float = 0) -> Index:
    """The positions at which the running sum of the chances passes a whole number (Madow 1949)."""
    return np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + start), prepend=0))


def eigenvalues_exceed(matrix: Floats, bound: float) -> bool:
    """Whether every eigenvalue of symmetric matrices exceeds the bound, without finding them."""
    try:
        np.linalg.cholesky(matrix - bound * np.eye(matrix.shape[-1]))
    except np.linalg.LinAlgError:
        return False
    return True


def only_among(matrix: Floats, kept: Mask) -> Floats:
    """Symmetric matrices (r, k, k), with each unknown that is not `kept` (r, k) made independent.

    Its row and column become 0, apart from a diagonal entry as large as any. So solving a system
    leaves that unknown at 0 if its right side is 0, and the least eigenvalue is the kept part's.
    """
    if kept.all():
        return matrix
    largest = matrix.diagonal(0, 1, 2).max(axis=1)[:, None, None]
    return np.where(kept[:, None] & kept[..., None], matrix, largest * np.eye(kept.shape[1]))


def solve_definite(matrix: Floats, right: Floats | None) -> tuple[Floats, Floats]:
    """Solve r symmetric systems (r, k, k) for right sides (r, k, j), and give each ln det.

    None stands for the identity. A matrix that is not positive definite gets NaN. Neither method
    pivots, so the units of the unknowns do not matter.
    """
    count, size, _ = matrix.shape
    if size <= (_FEW_UNKNOWNS if count >= _MANY_SYSTEMS else 2):
        return _by_elimination(matrix, right)
    try:
        lower = np.linalg.cholesky(matrix)
        # NumPy has no triangular solver, but an upper triangle needs no exchange of rows.
        root = np.linalg.inv(lower.mT)
    except np.linalg.LinAlgError:  # LAPACK's error for one matrix must not lose the whole stack
        if count == 1:
            return np.full((matrix if right is None else right).shape, np.nan), np.full(1, np.nan)
        if size <= 2 * _FEW_UNKNOWNS:  # which still beats LAPACK one matrix at a time
            return _by_elimination(matrix, right)
        sides = [None] * count if right is None else right[:, None]
        each = map(solve_definite, matrix[:, None], sides)
        solution, log_determinant = map(np.concatenate, zip(*each, strict=True))
        return solution, log_determinant
    if not (finite := np.isfinite(matrix)).all():
        failed = ~finite.all(axis=(1, 2))
        root[failed] = lower[failed] = np.nan
    log_determinant = 2 * np.log(lower.diagonal(0, 1, 2)).sum(axis=1)
    return root @ (root.mT if right is None else root.mT @ right), log_determinant


def _by_elimination(matrix: Floats, right: Floats | None) -> tuple[Floats, Floats]:
    """Gauss-Jordan elimination, on the whole stack at once."""
    size = matrix.shape[-1]
    right = np.broadcast_to(np.eye(size), matrix.shape) if right is None else right
    work = np.concatenate([matrix, right], axis=-1)
    log_determinant = np.zeros(len(matrix))
    with np.errstate(invalid="ignore", over="ignore"):
        for i in range(size):
            pivot = np.where(work[:, i, i] > 0, work[:, i, i], np.nan)
            row = work[:, i] / pivot[:, None]
            work -= work[:, :, i, None] * row[:, None, :]
            work[:, i] = row
            log_determinant += np.log(pivot)
    return work[:, :, size:], log_determinant


def solve_vector(matrix: Floats, right: Floats) -> Floats:
    """`solve_definite` for one right side (r, k). Two unknowns, the usual case, are written out."""
    if right.shape[1] != 2:
        return solve_definite(matrix, right[..., None])[0][..., 0]
    first, cross, second = matrix[:, 0, 0], matrix[:, 0, 1], matrix[:, 1, 1]
    solution = np.empty_like(right)
    ratio = cross / first
    pivot = second - ratio * cross
    pivot[np.minimum(first, pivot) <= 0] = np.nan
    solution[:, 1] = (right[:, 1] - ratio * right[:, 0]) / pivot
    solution[:, 0] = right[:, 0] / first - ratio * solution[:, 1]
    return solution


def invert_definite(matrix: Floats) -> tuple[Floats, Floats]:
    """The inverse and ln det of each matrix in a stack; NaN unless positive definite."""
    return solve_definite(matrix, None)
