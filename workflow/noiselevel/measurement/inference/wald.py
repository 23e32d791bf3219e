"""Wald's intervals and tests, which under groups allow for the covariance being estimated."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from noiselevel.data.cases import Cases
from noiselevel.estimators.profile_likelihood import Inference
from noiselevel.measurement.inference.fits import Fitted
from noiselevel.numerics.arrays import Floats, Index, probabilities
from noiselevel.numerics.points import Points

# Both are judgements. A sandwich sees about 1 - 1/g of the variance of a level that lies in g
# groups, so this asks for three.
_LEAST_SEEN = 0.6
_SINGULAR = 1e-8  # a design effect that is only rounding error


@np.errstate(divide="ignore", invalid="ignore")
def each(cases: Cases, estimate: Floats, se: Floats) -> Inference:
    """Each coefficient's interval and test, by Student's t under groups."""
    ratio = np.abs(estimate / se)
    p_value = chdtrc(1, ratio**2) if cases.group is None else 2 * stdtr(cases.units() - 1, -ratio)
    return Inference(estimate - cases.quantile * se, estimate + cases.quantile * se, p_value)


def jointly(
    cases: Cases, fitted: Fitted, covariance: Floats, hypotheses: Sequence[Floats]
) -> Floats:
    """For each matrix of contrasts, the p-value of the test that all of them are zero."""
    return np.array([_joint_test(cases, fitted, covariance, rows) for rows in hypotheses])


def _joint_test(cases: Cases, fitted: Fitted, covariance: Floats, contrasts: Floats) -> float:
    """The p-value of Wald's test that all the contrasts are zero, or NaN if none can be tested.

    Under groups this is the adjusted F test of Korn and Graubard (1990). A singular sandwich claims
    to know some contrast exactly. Such contrasts are left untested.
    """
    basis = np.linalg.qr((contrasts / np.abs(contrasts).max(axis=1, keepdims=True)).T)[0].T
    sizes, directions = np.linalg.eigh(basis @ fitted.fits.covariance[0] @ basis.T)
    if not sizes[0] > 0:
        return np.nan
    basis = (directions / np.sqrt(sizes)).T @ basis  # the model's covariance is now the identity
    design_effects, directions = np.linalg.eigh(basis @ covariance @ basis.T)
    basis = directions.T @ basis
    known = design_effects > _SINGULAR
    if cases.group is not None:
        known &= _share_seen(cases.group, fitted.points, fitted.beta, basis) >= _LEAST_SEEN
    if not (terms := known.sum()):
        return np.nan
    statistic = np.sum((basis[known] @ fitted.beta) ** 2 / design_effects[known])
    if cases.group is None:
        return float(chdtrc(terms, statistic))
    free = cases.units() - terms
    return float(fdtrc(terms, free, statistic / terms * free / (cases.units() - 1)))


def _share_seen(group: Index, points: Points, beta: Floats, contrasts: Floats) -> Floats:
    """The share of each contrast's variance that a sandwich would find, if the model were right.

    The fit absorbs the rest, since it shrinks the total residual of a group with high leverage.
    """
    from scipy.sparse import csr_array  # slow to import, and most tables never need it

    design, (q, not_q) = points.design[0], probabilities(points.logit(beta[None])[0])
    weight = (points.positives + points.negatives)[0] * q * not_q
    inverse = np.linalg.pinv(points.gram(weight[None])[0], hermitian=True)
    absorbed = []
    for direction in contrasts @ inverse:
        influence = csr_array((weight * (direction @ design), (group, np.arange(len(group)))))
        sums = influence @ design.T
        absorbed.append(np.vdot(sums @ inverse, sums))
    return 1 - np.array(absorbed) / np.vecdot(contrasts @ inverse, contrasts)
