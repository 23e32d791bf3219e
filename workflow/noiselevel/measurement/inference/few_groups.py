"""Correct cluster-robust standard errors for few groups, after Bell and McCaffrey (2002).

A fit pulls each group's total residual towards 0, and more so if the group has high leverage. So
the sandwich estimate of a variance is too small on average. It is also noisy, if a few groups
supply most of it. Both effects are computed for each contrast, as if the fitted model were true.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from noiselevel.data.cases import Cases
from noiselevel.measurement.inference.fits import Fitted
from noiselevel.numerics.arrays import Floats, Index, probabilities, scaled_rows

# These are judgements.
_LEAST_SHARE = 0.1  # a sandwich finds almost none of the variance of a level that lies in one group
_GROUPS_A_TERM = 20  # that are examined; ignoring the others changes a share by at most 1/20
_ROUNDING = 1e-8  # a smaller trace is rounding error
_BATCH = 5_000_000  # numbers in one temporary array


class FewGroups:
    """The correction for one fit. Without groups it leaves the standard errors as they are."""

    def __init__(self, cases: Cases, fitted: Fitted) -> None:
        self._cases, self._fitted = cases, fitted

    def corrected(self, contrasts: Floats, se: Floats) -> tuple[Floats, Floats]:
        """Each contrast's corrected standard error or NaN, and the degrees of freedom of its t."""
        cases, share, free = self._cases, np.ones(len(se)), np.full(len(se), np.inf)
        if cases.group is not None and (known := np.isfinite(se)).any():
            share[known], free[known] = self._residuals.share_and_freedom(contrasts[known])
            # This replaces the G/(G − 1) of `covariance_of_sum`, which is right only for a mean.
            share = np.where(share >= _LEAST_SHARE, share / (1 - 1 / cases.units()), np.nan)
        return se / np.sqrt(share), np.clip(free, 1, cases.degrees_of_freedom)

    @cached_property
    def _residuals(self) -> "_GroupResiduals":
        assert self._cases.group is not None
        return _GroupResiduals(self._cases.group, self._fitted)


class _GroupResiduals:
    """The covariance of the groups' total residuals, each row weighted by its effect on a contrast.

    The sandwich is the sum of those totals' squares, so this covariance gives its distribution.
    """

    def __init__(self, group: Index, fitted: Fitted) -> None:
        points, self._design = fitted.points, fitted.points.design[0]
        q, not_q = probabilities(points.logit(fitted.fits.line)[0])
        weight = (points.positives + points.negatives)[0] * q * not_q
        self._inverse = np.linalg.pinv(points.gram(weight[None])[0], hermitian=True)
        self._members = csr_array((weight, (group, np.arange(len(group)))))
        leverage = self._members @ points.variances(self._inverse[None])[0]
        self._examined = np.argsort(-leverage)[: _GROUPS_A_TERM * len(self._design)]
        examined = self._members[self._examined]
        rows = np.split(examined.indices, examined.indptr[1:-1])
        self._weighted = [(own, self._design[:, own] * weight[own]) for own in rows]

    def share_and_freedom(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """The sandwich's mean over the true variance, and Satterthwaite's degrees of freedom."""
        directions, (k, m) = scaled_rows(contrasts)[0] @ self._inverse, self._design.shape
        batches = 1 + len(directions) * max(m, len(self._examined) * k) // _BATCH
        batched = np.array_split(directions, min(batches, len(directions)))
        share, square = np.hstack([self._traces(batch) for batch in batched])
        return share, share**2 / np.maximum(square, _ROUNDING)

    def _traces(self, directions: Floats) -> Floats:
        """The traces of each covariance and of its square, in units of the contrast's variance."""
        influence, inverse = self._design.T @ directions.T, self._inverse
        parts = (self._members @ influence**2).T
        # For each contrast, the covariance is diag(parts) - sums @ inverse @ sums.T.
        sums = np.stack([(z @ influence[own]).T for own, z in self._weighted], 1)
        absorbed, overlap = np.vecdot(sums @ inverse, sums), inverse @ sums.mT @ sums
        square = np.vecdot(parts, parts) - 2 * np.vecdot(parts[:, self._examined], absorbed)
        square += np.einsum("jab,jba->j", overlap, overlap)
        total = parts.sum(axis=1)
        return np.array([1 - absorbed.sum(axis=1) / total, square / total**2])
