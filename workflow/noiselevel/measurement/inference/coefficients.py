"""The table of coefficients, with standard errors, intervals and tests that suit the design.

Likelihood fits to a simple random sample get profile-likelihood intervals and likelihood-ratio
tests. Other fits get Wald's, from the sandwich covariance (Binder, 1983) unless the sample is
simple. A fit with no valid covariance gets none.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtr

from noiselevel.data.cases import Cases
from noiselevel.data.design import Design
from noiselevel.data.preparation.rare_levels import FEWEST_IN_POPULATION
from noiselevel.data.terms import Term
from noiselevel.estimators.firth.penalised_likelihood import pseudo_observations
from noiselevel.estimators.profile_likelihood import Inference, ProfileLikelihood
from noiselevel.estimators.registry import ESTIMATORS, maximises_likelihood
from noiselevel.estimators.separation import estimable
from noiselevel.estimators.status import Status
from noiselevel.measurement.inference.fits import Fitted, diverging, minimises_loss
from noiselevel.numerics.arrays import Floats, Index, Mask, invert_definite, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import standard_errors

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


def sandwich(design: Design, fitted: Fitted, rows: Mask | bool = True) -> Floats:
    """A fit's design-based covariance, or the part of it that the given rows contribute."""
    fits, kept, cases = fitted.fits, estimable(fitted.points), design.cases
    loss = fitted.method.loss or CROSS_ENTROPY
    points, beta = fitted.points.with_terms(kept), fits.line[:, kept]
    logit, y = points.logit(beta), cases.y[None].astype(float)
    counted = rows & (points.positives + points.negatives > 0)
    meat = cases.covariance_of_sum(points.design[0] * (loss.terms(logit, y, 1 - y).first * counted))
    if cases.group is not None:  # with the G/(G − 1) in `meat`, this is statsmodels' factor
        size = cases.count.sum()
        meat *= (size - 1) / max(size - kept.sum(), 1)
    if _is_firth(fitted):  # or else a level with no events would seem to have no variance
        half = pseudo_observations(fitted.points, fits.line, fits.covariance)
        q, not_q = probabilities(logit)
        as_event, as_non_event = (np.any(rows & side) for side in (cases.y, ~cases.y))
        meat += points.gram(half * (as_event * not_q**2 + as_non_event * q**2))[0]
        points = Points(points.design, points.positives + half, points.negatives + half)
    widen = np.eye(len(kept))[kept]
    with np.errstate(over="ignore", invalid="ignore"):
        bread = invert_definite(total_loss(loss)(points, beta).hessian)[0][0] @ widen
        return bread.T @ meat @ bread


def _is_firth(fitted: Fitted) -> bool:
    return fitted.method == ESTIMATORS["firth"]


def covariance_of(design: Design, fitted: Fitted) -> Floats:
    """The covariance of a fit's coefficients under the sampling design, or NaN if none is known."""
    if design.cases.is_simple or fitted.fits.status[0] != Status.OK:
        return fitted.fits.covariance[0]
    if minimises_loss(fitted.method) or _is_firth(fitted):
        return sandwich(design, fitted)
    return np.full_like(fitted.fits.covariance[0], np.nan)


def errors_of(design: Design, fitted: Fitted, covariance: Floats) -> Floats:
    """The standard error of each term's coefficient, or NaN if it is infinite or has none."""
    if fitted.method.in_own_units:
        return np.sqrt(covariance.diagonal())
    both = (covariance, fitted.fits.covariance[0])
    errors, modelled = (standard_errors(matrix, design.to_units) for matrix in both)
    # A sandwich finds no variance in a term that rests on the few rows which it fits exactly.
    return np.where(
        _infinite(design, fitted) | (errors < _SINGULAR**0.5 * modelled), np.nan, errors
    )


def _infinite(design: Design, fitted: Fitted) -> Mask:
    if fitted.separated:
        return diverging(design, fitted.points)
    return np.zeros(len(design.terms), bool)


def coefficient_table(design: Design, fitted: Fitted) -> pd.DataFrame:
    status, infinite = fitted.fits.status[0], _infinite(design, fitted)
    estimate = fitted.beta if fitted.method.in_own_units else design.to_units @ fitted.beta
    estimate = np.where(infinite, np.nan, estimate)
    covariance = covariance_of(design, fitted)
    se = errors_of(design, fitted, covariance)
    low, high, p_value = each(design.cases, estimate, se)

    tested = [rows for rows in _variables_of_several(design) if not infinite[rows].any()]
    joint = np.full(len(tested), np.nan)
    if status == Status.OK and maximises_likelihood(fitted.method) and design.cases.is_simple:
        kept = estimable(fitted.points)
        points, contrasts = fitted.points.with_terms(kept), design.to_units[:, kept]
        profile = ProfileLikelihood(points, fitted.beta[kept], penalised=_is_firth(fitted))
        low[~infinite], high[~infinite], p_value[~infinite] = profile.each(contrasts[~infinite])
        joint = profile.jointly([contrasts[rows] for rows in tested])
    elif np.isfinite(covariance).all():
        hypotheses = [design.to_units[rows] for rows in tested]
        joint = jointly(design.cases, fitted, covariance, hypotheses)
    joint_p_value = np.full(len(se), np.nan)
    for rows, value in zip(tested, joint, strict=True):
        joint_p_value[rows] = value
    cases, events = zip(*(_counts(design, x) for x in design.by_term.design[0]), strict=True)
    return pd.DataFrame(
        {
            "estimator": fitted.estimator,
            "term": [term.name for term in design.terms],
            "estimate": estimate,
            "se": se,
            "status": np.where(infinite, Status.SEPARATED, status),
            "low": low,
            "high": high,
            "p_value": p_value,
            "variable": [term.variable for term in design.terms],
            "joint_p_value": joint_p_value,
            "rows": pd.array(cases, "Int64"),
            "events": pd.array(events, "Int64"),
        }
    )


def _counts(design: Design, x: Floats) -> tuple[int, int] | tuple[None, None]:
    """The cases and events at the higher of a term's two values, or None if it has more."""
    count = design.cases.count * (has := x == x.max())
    if x[~has].size and np.ptp(x[~has]):
        return None, None
    return round(count.sum()), round(count @ design.cases.y)


def _variables_of_several(design: Design) -> list[list[int]]:
    """The positions of the terms of each variable that has several."""
    positions = defaultdict(list)
    for position, term in enumerate(design.terms[1:], 1):
        positions[term.variable].append(position)
    return [rows for rows in positions.values() if len(rows) > 1]


def evidence(table: pd.DataFrame) -> "pd.Series[float]":
    """Each term's p-value, or its category's if greater, as in Fisher's protected comparisons.

    By itself, one of many small levels can have a low p-value by chance.
    """
    joint = table["joint_p_value"].where(table["term"] != table["variable"])  # a number is no level
    return table["p_value"].clip(lower=joint)


def are_too_few(table: pd.DataFrame) -> Mask:
    """Mark the levels of a few rows with one outcome, whose estimates a penalty alone decides."""
    rows, events = (table[name].to_numpy(float, na_value=np.nan) for name in ("rows", "events"))
    return (rows < FEWEST_IN_POPULATION) & (events % rows == 0)


def strongest(table: pd.DataFrame, terms: Sequence[Term], most: int) -> list[int]:
    """The positions of one estimator's `most` slopes with the most evidence, in that order.

    Without p-values, they are the largest. A curve's basis has no slope to be read, and nor has a
    level with too few rows.
    """
    size = table["estimate"].abs()  # p-values that underflow are ordered by Wald's statistic
    order = np.lexsort((-size, -size / table["se"], table["p_value"], evidence(table)))
    few = are_too_few(table)
    return [int(j) for j in order if j and not (terms[j].is_basis or few[j])][:most]
