"""Transform a table's columns so that fits are well conditioned, and transform the fits back.

`standardise` centres and scales each column. `decorrelate` then replaces each nearly collinear
column by its residual on the earlier ones, since Newton's method loses twice as many digits as the
columns share. Other columns are not mixed, because that would spread one outlier over all of them
and turn an indicator's exact zeros into rounding error.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask, eigenvalues_exceed, scaled_rows
from noiselevel.numerics.points import Points

# All are judgements. The first two are the norm of a column's residual, relative to its own.
_NEARLY_COLLINEAR = 1e-2
_COLLINEAR = 1e-10  # only outlying rows distinguish such a column, and they do so clearly
_INVOLVED = 1e-5  # a smaller entry of a unit vector in the null space is rounding error
_ROWS = 10_000  # enough to estimate a regression that need not be exact
_MEDIAN_ROWS = 300  # enough for a centre and a scale, which only have to be roughly right
_ROUNDS = 5  # of Tyler's iteration; each shrinks an outlier's influence by about rows / columns
_FAR = 10.0  # a row is an outlier at this many times the median distance

# A normal column's standard deviation over its median deviation. Scaled so, it is as large as the
# intercept's column.
_NORMAL_DEVIATIONS = 1.4826


class Standardised(NamedTuple):
    points: Points
    to_units: Floats  # (k, k): turns coefficients on the points into the predictors' own units

    def with_columns(self, kept: Mask) -> "Standardised":
        """The table with only the `kept` columns. It must not have been through `decorrelate`."""
        if kept.all():
            return self
        points = self.points._replace(design=self.points.design[:, kept])
        return Standardised(points, self.to_units[np.ix_(kept, kept)])


class CollinearError(ValueError):
    def __init__(self, columns: list[int]) -> None:
        self.columns = columns
        super().__init__(
            f"column {columns[0]} of X is constant; the intercept is added for you"
            if len(columns) == 1
            else f"columns {columns} of X are collinear"
        )


def standard_errors(covariance: Floats, to_units: Floats) -> Floats:
    """The standard errors of the coefficients in the predictors' own units."""
    rows, size = scaled_rows(to_units)
    return size * np.sqrt(np.maximum(np.vecdot(rows @ covariance, rows), 0))


def standardise(X: Floats, y: Floats, weights: Floats) -> Standardised:
    """Centre and scale X by `rescale`. Constant or collinear columns raise a CollinearError."""
    table = rescale(X, y, weights)
    if (null := table.points.null_space()[1:]).size:
        raise CollinearError(np.flatnonzero(np.linalg.norm(null, axis=1) > _INVOLVED).tolist())
    return table


def independent_columns(points: Points, order: Index | None = None) -> Mask:
    """Mark each column that those before it in `order` do not imply. By default, R's glm agrees."""
    kept = np.ones(points.design.shape[1], bool)
    null = points.null_space()
    for j in (np.arange(len(kept)) if order is None else order)[:0:-1]:
        if np.linalg.norm(null[kept[:j].sum()]) > _INVOLVED:  # it has rows for the kept columns
            # Nearly collinear columns blur the null space, so check that it shrinks without this.
            others = kept & (np.arange(len(kept)) != j)
            if (left := points.with_terms(others).null_space()).shape[1] < null.shape[1]:
                kept, null = others, left
    return kept


def rescale(X: Floats, y: Floats, weights: Floats) -> Standardised:
    """Rows (m, predictors) as points, centred by medians and scaled by median deviations."""
    rows, predictors = X.shape
    design = np.empty((1, predictors + 1, rows))
    design[0, 0] = 1
    for start in range(0, rows, 4096):  # a transpose in one piece misses the cache
        design[0, 1:, start : start + 4096] = X[start : start + 4096].T
    columns = design[0, 1:]
    spaced = np.sort(columns[:, :: 1 + rows // _MEDIAN_ROWS])
    centres = _medians(spaced, np.zeros(predictors, np.intp))
    columns -= centres[:, None]
    scales = _median_distances(spaced - centres[:, None])
    for j in np.flatnonzero(scales == 0):  # the spaced rows missed every other value
        others = columns[j][columns[j] != 0]
        scales[j] = np.median(np.abs(others)) if len(others) else 1
    scales *= _NORMAL_DEVIATIONS
    columns /= scales[:, None]
    to_units = np.diag(np.append(1, 1 / scales))
    to_units[0, 1:] = -centres / scales
    return Standardised(Points(design, (weights * y)[None], (weights * (1 - y))[None]), to_units)


def unit_variance(points: Points) -> Standardised:
    """One data set with each term centred, and scaled to a weighted standard deviation of 1."""
    share = (points.positives + points.negatives)[0]
    share = share / share.sum()
    design, to_units = points.design.copy(), np.eye(points.design.shape[1])
    for j, values in enumerate(design[0, 1:], 1):
        low, high = values.min(), values.max()
        values -= (centre := min(max(values @ share, low), high))  # a constant becomes exactly 0
        values /= (largest := high - low or 1)  # so that no square overflows
        values /= (spread := np.sqrt(np.square(values) @ share) or 1)
        to_units[[0, j], j] = np.array([-centre, 1]) / largest / spread
    return Standardised(points._replace(design=design), to_units)


def _medians(ordered: Floats, skipped: Index) -> Floats:
    """The median of each sorted row, without its first `skipped` values. It beats `np.median`."""
    each, ends = np.arange(len(ordered)), skipped + ordered.shape[1] - 1
    return (ordered[each, ends // 2] + ordered[each, (ends + 1) // 2]) / 2


def _median_distances(values: Floats) -> Floats:
    """The median size of each row's values other than 0, or 0 if it has none."""
    sizes = np.sort(np.abs(values))
    return _medians(sizes, (sizes[:, :-1] == 0).sum(axis=1))


def decorrelate(table: Standardised) -> Standardised:
    """The table with each nearly collinear column replaced by its residual."""
    design = table.points.design[0]
    if len(design) <= 2:
        return table
    rows = np.ascontiguousarray(design[:, :: 1 + design.shape[1] // _ROWS])
    low, high = rows.min(axis=1, keepdims=True), rows.max(axis=1, keepdims=True)
    indicators = ((rows == low) | (rows == high)).all(axis=1)
    # The first pass takes all rows as unit vectors, so that none dominates.
    mixing = _gram_schmidt(rows / _lengths(rows), indicators)
    mixing = _gram_schmidt(_without_outliers(mixing @ rows), indicators) @ mixing
    changed = (mixing != np.eye(len(design))).any(axis=1)
    if not changed.any():
        return table
    mixed = design.copy()
    mixed[changed] = mixing[changed] @ design
    return Standardised(table.points._replace(design=mixed[None]), table.to_units @ mixing.T)


def _without_outliers(design: Floats) -> Floats:
    """The points that are not outliers by Tyler's (1987) robust estimate of scatter.

    One mistyped value would otherwise hide that all of the other rows are nearly collinear.
    """
    k, m = design.shape
    whitened, distance = design, _lengths(design)
    for rounds_left in range(_ROUNDS, 0, -1):
        directions = whitened / distance
        # The ridge keeps a direction that these rows do not span from growing without limit.
        shape = directions @ directions.T * (k / m) + 1e-10 * np.eye(k)
        # No round changes a ratio of two distances by more than the one before it could. So this
        # bound shows, usually in the second round, that no point will become an outlier.
        least, most = np.linalg.eigvalsh(shape)[[0, -1]]
        middle = np.sort(distance)[(m - 1) // 2]
        if distance.max() * (most / least) ** (rounds_left / 2) <= _FAR * middle:
            return design
        whitened = np.linalg.inv(np.linalg.cholesky(shape)) @ whitened
        distance = _lengths(whitened)
    return design[:, distance <= _FAR * np.median(distance)]


def _lengths(design: Floats) -> Floats:
    """The length of each point, without the temporary array that `np.linalg.norm` makes."""
    lengths: Floats = np.sqrt(np.einsum("km,km->m", design, design))
    return lengths


def _gram_schmidt(design: Floats, fixed: Mask) -> Floats:
    """The matrix that turns nearly collinear columns, unless `fixed`, into their residuals."""
    k, m = design.shape
    gram = design @ design.T
    mixing, sizes = np.eye(k), np.sqrt(gram.diagonal())
    if sizes.all() and eigenvalues_exceed(gram / sizes / sizes[:, None], _NEARLY_COLLINEAR**2):
        return mixing  # the usual, quick case
    basis, maps = np.empty((0, m)), np.empty((0, k))  # basis = maps @ design, orthonormal
    for j in np.argsort(~fixed, kind="stable"):
        residual, mapping = design[j], mixing[j]
        for _ in range(2):  # the second pass removes the rounding error of the first
            shares = basis @ residual
            residual, mapping = residual - shares @ basis, mapping - shares @ maps
        added = np.linalg.norm(residual)
        if added <= _COLLINEAR * sizes[j]:
            continue
        basis, maps = np.vstack([basis, residual / added]), np.vstack([maps, mapping / added])
        if added < _NEARLY_COLLINEAR * sizes[j] and not fixed[j]:
            # Columns with a negligible coefficient are left out, as they would only add outliers.
            involved = np.abs(mapping) * sizes > added
            mixing[j] = mapping * involved * sizes[j] / added
    return mixing
