"""Find the numeric predictors that would gain clearly more as a curve or a category than as a line.

Each one's restricted cubic spline, and its indicators if it holds a few whole numbers, are screened
by Rao's score test. The most significant are then cross-validated. The knots are Harrell's (2015),
and the other constants are judgements.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from noiselevel.data.column import Column, is_category, whole_values
from noiselevel.data.design import Design
from noiselevel.measurement.inference.assessment import EVENTS_A_TERM, Assessment
from noiselevel.measurement.inference.cross_validation import (
    Folds,
    validate_likelihood,
    validate_ridge,
)
from noiselevel.measurement.inference.significance import flat_and_least
from noiselevel.metrics.intervals import Estimate
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.points import Points

_KNOTS = [0.05, 0.35, 0.65, 0.95]  # quantiles: the usual four of a restricted cubic spline
_FEW_VALUES = 50  # whole numbers, up to which a column may be a code
_LEVEL = 0.01  # for all candidates together, by Bonferroni's correction
_TRIED = 3  # the clearest candidates, since each costs a cross-validation
# A form is reported if it raises the gain by both this difference and this share of the gain.
_POINTS, _PART = 0.01, 0.1


class BetterForm(NamedTuple):
    column: str
    form: str  # "curve" or "category"
    gain: Estimate  # of the model with the column in that form


def find_better_forms(columns: list[Column], main: Assessment) -> list[BetterForm]:
    """The columns that predict clearly better in another form, the best first."""
    if main.folds is None or main.held_out is None:
        return []
    design, test = main.design, _ScoreTest(main.design, main.held_out.in_sample)
    numeric = {str(column.name): column for column in columns if not is_category(column)}
    p_values = {}
    for place, term in enumerate(design.terms[1:], 1):
        for form in _forms(numeric[term.name]) if term.name in numeric else ():
            p_values[place, form] = test.p_value(_BASES[form](design.by_term.design[0, place]))
    clearest: dict[int, str] = {}  # a column's first form here is its most significant
    for place, form in sorted(p_values, key=p_values.__getitem__):
        if p_values[place, form] < _LEVEL / len(p_values):
            clearest.setdefault(place, form)

    needed, found = max(main.gain.value + max(_POINTS, _PART * main.gain.value), 0), []
    for place, form in list(clearest.items())[:_TRIED]:
        basis = _BASES[form](design.by_term.design[0, place])
        if main.likelihood and design.cases.later is None:
            flat, least = flat_and_least(_widened(design.points, basis), main.likelihood)
            if 1 - least / flat < needed:  # held-out rows would gain still less
                continue
        gain = _gain_with(main, main.folds, basis)
        if gain.value > needed:
            found.append(BetterForm(design.terms[place].name, form, gain))
    return sorted(found, key=lambda better: -better.gain.value)


def _forms(column: Column) -> list[str]:
    if not (count := whole_values(column, _FEW_VALUES)):
        return ["curve"]
    # A spline through so few values is no smoother than their indicators.
    return ["category"] if count <= len(_KNOTS) else ["curve", "category"]


def _indicators(x: Floats) -> Floats:
    """The indicators that, added to a linear term in x, give each value of x its own effect.

    There is a row for each distinct value but the lowest two, and a column for each element of x.
    """
    return (np.unique(x)[2:, None] == x).astype(float)


def _spline(x: Floats) -> Floats:
    """The nonlinear basis functions of a restricted cubic spline in x, as up to two rows."""
    sample = x[:: 1 + len(x) // 100_000]
    knots = np.unique(np.quantile(sample, _KNOTS, method="nearest"))
    if len(knots) < len(_KNOTS):  # most rows share a value
        knots = np.unique(np.quantile(np.unique(sample), _KNOTS, method="nearest"))
    if len(knots) < 3:
        return np.empty((0, len(x)))
    x, knots = (x - knots[0]) / np.ptp(knots), (knots - knots[0]) / np.ptp(knots)

    def rise(knot: float) -> Floats:
        inside = np.clip(x, knot, 1) - knot
        return inside * inside * inside / (1 - knot) + 3 * (1 - knot) * np.maximum(x - 1, 0)

    return np.array([rise(knot) - rise(knots[-2]) for knot in knots[:-2]])


_BASES = {"curve": _spline, "category": _indicators}


class _ScoreTest:
    """The score test for adding terms to a fit. Neyman's (1959) form allows a shrunk fit."""

    def __init__(self, design: Design, logit: Floats) -> None:
        q, not_q = probabilities(logit)
        self.terms, self.cases = design.points.design[0], design.cases.cautious
        self.information = self.cases.mass * q * not_q
        self.residual = np.where(self.cases.y, not_q, -q)
        gram = design.points.gram(self.information[None])[0]
        scale = np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
        self.inverse = np.linalg.pinv(gram / scale, hermitian=True) / scale

    def p_value(self, basis: Floats) -> float:
        cases, information = self.cases, self.information
        before = np.square(basis) @ information
        basis = basis - (basis * information) @ self.terms.T @ self.inverse @ self.terms
        basis = basis[np.square(basis) @ information > 1e-10 * before]  # the model has the others
        if not len(basis):
            return 1.0
        total = basis @ (cases.mass * self.residual)
        covariances = [(basis * information) @ basis.T]
        if not cases.is_simple:
            covariances.append(cases.covariance_of_sum(basis * self.residual))
        statistic = min(total @ np.linalg.lstsq(matrix, total)[0] for matrix in covariances)
        return float(chdtrc(len(basis), statistic))


def _widened(points: Points, basis: Floats) -> Points:
    return points._replace(design=np.concatenate([points.design, basis[None]], axis=1))


def _gain_with(main: Assessment, folds: Folds, basis: Floats) -> Estimate:
    design, held_out = main.design, None
    has_events = design.events >= EVENTS_A_TERM * (len(design.terms) - 1 + len(basis))
    if main.likelihood and has_events and not main.is_shrunk:
        start = np.r_[main.likelihood.beta, np.zeros(len(basis))]
        held_out = validate_likelihood(_widened(design.points, basis), folds, start)
    held_out = held_out or validate_ridge(_widened(design.with_redundant, basis), folds)
    return held_out.score(CROSS_ENTROPY).gain
