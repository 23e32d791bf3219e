"""The table of coefficients, with standard errors, intervals and tests that suit the design.

Likelihood fits to a simple random sample get profile-likelihood intervals and likelihood-ratio
tests. Other fits get Wald's, from the sandwich covariance (Binder, 1983) unless the sample is
simple. A fit with no valid covariance gets none.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri, fdtrc, stdtr, stdtrit

from noiselevel.data.cases import Cases
from noiselevel.data.design import Design
from noiselevel.data.preparation.rare_levels import FEWEST_IN_POPULATION
from noiselevel.data.terms import Term
from noiselevel.estimators.firth.penalised_likelihood import pseudo_observations
from noiselevel.estimators.profile_likelihood import Inference, ProfileLikelihood
from noiselevel.estimators.registry import ESTIMATORS, maximises_likelihood
from noiselevel.estimators.separation import estimable
from noiselevel.estimators.status import Status
from noiselevel.measurement.inference.few_groups import FewGroups
from noiselevel.measurement.inference.fits import Fitted, diverging, minimises_loss
from noiselevel.numerics.arrays import Floats, Mask, invert_definite, probabilities, scaled_rows
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import standard_errors

_SINGULAR = 1e-8  # a design effect that is only rounding error; a judgement


@np.errstate(divide="ignore", invalid="ignore")
def _wald(estimate: Floats, se: Floats, free: Floats) -> Inference:
    reach = stdtrit(free, 0.975) * se
    return Inference(estimate - reach, estimate + reach, 2 * stdtr(free, -np.abs(estimate / se)))


def _joint_test(
    cases: Cases, fitted: Fitted, few_groups: FewGroups, covariance: Floats, contrasts: Floats
) -> float:
    """The p-value of Wald's test that all the contrasts are zero, or NaN if none can be tested.

    Under groups this is the adjusted F test of Korn and Graubard (1990). A singular sandwich claims
    to know some contrast exactly. Such contrasts are left untested.
    """
    basis = np.linalg.qr(scaled_rows(contrasts)[0].T)[0].T
    sizes, directions = np.linalg.eigh(basis @ fitted.fits.covariance[0] @ basis.T)
    if not sizes[0] > 0:
        return np.nan
    basis = (directions / np.sqrt(sizes)).T @ basis  # the model's covariance is now the identity
    design_effects, directions = np.linalg.eigh(basis @ covariance @ basis.T)
    basis = directions.T @ basis
    se = np.sqrt(np.where(design_effects > _SINGULAR, design_effects, np.nan))
    p_values = _wald(basis @ fitted.beta, *few_groups.corrected(basis, se)).p_value
    if not (terms := len(p_values := p_values[np.isfinite(p_values)])):
        return np.nan
    # The contrasts are uncorrelated, but differ in their degrees of freedom. So each p-value is
    # turned back into a z, or into a t with G − 1 degrees of freedom, before the squares are added.
    if cases.group is None:
        return float(chdtrc(terms, chdtri(1, p_values).sum()))
    groups = cases.units()
    tails = np.maximum(p_values / 2, 1e-300)  # SciPy 1.15 has no quantile at 0
    statistic = np.sum(stdtrit(groups - 1, tails) ** 2)
    return float(fdtrc(terms, groups - terms, statistic / terms * (groups - terms) / (groups - 1)))


def sandwich(design: Design, fitted: Fitted, rows: Mask | bool = True) -> Floats:
    """A fit's design-based covariance, or the part of it that the given rows contribute."""
    fits, kept, cases = fitted.fits, estimable(fitted.points), design.cases
    loss = fitted.method.loss or CROSS_ENTROPY
    points, beta = fitted.points.with_terms(kept), fits.line[:, kept]
    logit, y = points.logit(beta), cases.y[None].astype(float)
    counted = rows & (points.positives + points.negatives > 0)
    meat = cases.covariance_of_sum(points.design[0] * (loss.terms(logit, y, 1 - y).first * counted))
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
    few_groups = FewGroups(design.cases, fitted)
    se, free = few_groups.corrected(design.to_units, errors_of(design, fitted, covariance))
    low, high, p_value = _wald(estimate, se, free)

    tested = [rows for rows in _variables_of_several(design) if not infinite[rows].any()]
    joint = np.full(len(tested), np.nan)
    if status == Status.OK and maximises_likelihood(fitted.method) and design.cases.is_simple:
        kept = estimable(fitted.points)
        points, contrasts = fitted.points.with_terms(kept), design.to_units[:, kept]
        profile = ProfileLikelihood(points, fitted.beta[kept], penalised=_is_firth(fitted))
        low[~infinite], high[~infinite], p_value[~infinite] = profile.each(contrasts[~infinite])
        joint = profile.jointly([contrasts[rows] for rows in tested])
    elif np.isfinite(covariance).all():
        hypotheses = (design.to_units[rows] for rows in tested)
        joint[:] = [
            _joint_test(design.cases, fitted, few_groups, covariance, rows) for rows in hypotheses
        ]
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
