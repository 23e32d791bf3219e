"""Adaptive Gauss-Legendre quadrature, in logarithms so that tiny integrals do not underflow.

The range is cut into intervals, called panels. A panel is halved until a Gauss-Lobatto rule of the
same degree agrees with its Gauss-Legendre rule.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from noiselevel.errors import Refusal
from noiselevel.numerics.arrays import Floats, distinct

ORDER = 16  # nodes in a panel; a convention
TOLERANCE = 1e-11  # a panel's share of error in the whole; a tenth of what the tests allow
NOTHING = -1e300  # stands for ln 0 where -inf would give NaN
_MOST_PANELS = 5000  # a judgement, which bounds the time spent on an integral that fails
_MOST_HALVINGS = 60  # by then a panel is narrower than a double can tell

# (left, shift) -> ln of k integrands at x = left + shift, with shape (k, *shift.shape).
# The two parts stay apart so that an integrand can keep digits that x itself has lost.
LogIntegrands = Callable[[Floats, Floats], Floats]


class QuadratureError(Refusal):
    """An integral that is infinite, or that could not be brought within tolerance."""


@cache
def _gauss(order: int) -> tuple[Floats, Floats]:
    """The Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = legendre.leggauss(order)
    return (1 + nodes) / 2, weights / 2


@cache
def _lobatto(order: int) -> tuple[Floats, Floats]:
    """The Gauss-Lobatto rule on [0, 1]. It has nodes at both ends, so it detects a kink there."""
    polynomial = legendre.Legendre.basis(order)
    nodes = np.concatenate([[-1], polynomial.deriv().roots().real, [1]])
    return (1 + nodes) / 2, 1 / (order * (order + 1) * polynomial(nodes) ** 2)


@cache
def _below(order: int) -> Floats:
    """Entry (i, j) is the share of node j's interpolating polynomial that lies below node i."""
    nodes, weights = legendre.leggauss(order)
    polynomials = np.linalg.inv(legendre.legvander(nodes, order - 1))
    return legendre.legvander(nodes, order) @ legendre.legint(polynomials, lbnd=-1) / weights


class Rule:
    """The quadrature rule for a continuous X. The subclass `Sums` is the rule for a count."""

    step = 0.0  # between the values that X can take

    def snap(self, edges: Floats) -> Floats:
        """The edges, moved to where a panel may end without passing a value of X."""
        return edges

    def nearest(self, x: Floats) -> Floats:
        """The nearest values that X can take."""
        return x

    def gauss(self, width: Floats, order: int, with_ends: bool = False) -> tuple[Floats, Floats]:
        """The nodes' shifts from each panel's left edge, and their weights (..., order).

        `with_ends` gives the Gauss-Lobatto rule of the same degree, which has one node more.
        """
        nodes, weights = _lobatto(order) if with_ends else _gauss(order)
        return width[..., None] * nodes, width[..., None] * weights

    def panels(self, edges: Floats, order: int) -> tuple[Floats, Floats]:
        """Nodes and weights between sorted edges, along the last axis."""
        shift, weight = self.gauss(np.diff(edges), order)
        shape = (*edges.shape[:-1], -1)
        return (edges[..., :-1, None] + shift).reshape(shape), weight.reshape(shape)

    def onto_values(self, x: Floats, weight: Floats, order: int) -> tuple[Floats, Floats]:
        """Move the nodes onto values that X can take, and adjust the weights to match.

        This serves a function that is smooth only from one value of X to the next. For a continuous
        X, nothing changes.
        """
        return x, weight

    def within_panels(self, width: Floats, first: Floats, second: Floats) -> float:
        """What to add to P(A > B), for independent A and B, if nodes were treated as point masses.

        `first` and `second` (panels, order) are the densities of A and B times Gauss's weights.
        """
        order = first.shape[-1]
        as_atoms = np.tri(order) - np.eye(order) / 2
        return float(np.vdot(first @ (_below(order) - as_atoms), second))


INTEGRALS = Rule()


def refine(
    edges: Floats,
    log_integrands: LogIntegrands,
    order: int = ORDER,
    tolerance: float = TOLERANCE,
    log_wholes: Floats | float = NOTHING,
    rule: Rule = INTEGRALS,
) -> Floats:
    """The edges, with panels halved until each integrand is within tolerance on every one.

    If the edges cover only part of each integral, `log_wholes` gives the whole.
    """
    left, right, added = edges[:-1], edges[1:], [edges]
    settled: Floats | float = -np.inf  # ln of each integral over the finished panels
    for _ in range(_MOST_HALVINGS):
        log_value, log_error = _estimate(left, right, log_integrands, order, rule)
        total = np.logaddexp(settled, np.logaddexp.reduce(log_value, axis=1))
        total = np.maximum(total, log_wholes)
        # A logarithm as large as 1e7 carries more rounding error than the tolerance.
        allowed = total + np.log(tolerance + 1e-15 * np.abs(total))
        rough = (log_error > allowed[:, None]).any(axis=0)
        if not rough.any():
            return distinct(np.concatenate(added))
        settled = np.logaddexp(settled, np.logaddexp.reduce(log_value[:, ~rough], axis=1))
        left, right = left[rough], right[rough]
        middle = rule.snap((left + right) / 2)
        added.append(middle)
        if sum(map(len, added)) > _MOST_PANELS:
            break
        left, right = np.concatenate([left, middle]), np.concatenate([middle, right])
    raise QuadratureError(f"the integral does not settle to {tolerance:g} near x = {left[0]:.6g}")


def _estimate(
    left: Floats, right: Floats, log_integrands: LogIntegrands, order: int, rule: Rule
) -> tuple[Floats, Floats]:
    """ln of each integrand's integral over each panel, and ln of the two rules' disagreement."""
    shifts, weights = rule.gauss(right - left, order)
    check_shifts, check_weights = rule.gauss(right - left, order, with_ends=True)
    logs = log_integrands(left[:, None], np.hstack([shifts, check_shifts]))
    top = logs.max(axis=-1)
    if not (top < np.inf).all():
        place = left[np.argmin((top < np.inf).all(axis=0))]
        raise QuadratureError(f"the integrand is infinite or undefined near x = {place:.6g}")
    top = top.clip(min=NOTHING)
    scaled = np.exp(logs - top[..., None])
    value = np.vecdot(scaled[..., :order], weights)
    check = np.vecdot(scaled[..., order:], check_weights)
    with np.errstate(divide="ignore"):
        return top + np.log(value), top + np.log(np.abs(value - check))
