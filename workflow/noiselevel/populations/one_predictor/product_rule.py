"""Product quadrature over X and V, for many fitted models at once, to about six digits.

A fitted logit is intercept + slope·X + null_norm·V. V is a standard normal, independent of X and Y,
that stands for the fitted combination of the null predictors, and null_norm is the Euclidean norm
of their coefficients. X gets Gauss-Legendre panels, and V usually the trapezoid rule.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, log_sum
from noiselevel.populations.distributions import NORMAL, Distribution
from noiselevel.populations.one_predictor.nodes import COARSE_TRANSITION, crossings

# These constants are judgements, aimed at six digits. The tests check five against a plain grid.
X_ORDER = 8  # nodes in a panel
_GENTLE = 3.5  # logits across a panel that 8 nodes integrate to about eight digits
_BLUR = 3.0  # V widens a line's transition once null_norm is about this large
_LOG_ERROR = -17.0  # of the trapezoid rule over V, before factors of about ten
_MARGIN = 5.3  # a normal holds 6e-8 beyond this
_LEAST_SIZE = 0.5  # up to this null_norm, V's own density sets the trapezoid rule's step
_SIZES_AN_OCTAVE = 4  # fits share a rule over V, and so use at most 19% more nodes than they need
_MOST_EVEN_SIZE = 16.0  # above this null_norm, panels around the crossing need fewer nodes
_CHUNK = 16_000  # nodes whose temporaries stay in the processor's cache


class ProductRule(NamedTuple):
    """Quadrature nodes over X and V, with the logits there, for the fits numbered `rows`.

    The other arrays broadcast to (fits, nodes over V, nodes over X).
    """

    rows: Index
    x: Floats
    v: Floats
    log_x_weight: Floats
    log_v_weight: Floats
    logit: Floats

    def mean(self, values: Floats) -> Floats:
        over_v = (np.exp(self.log_v_weight) * values).sum(axis=1)
        return np.vecdot(np.exp(self.log_x_weight[:, 0]), over_v)


def product_rules(
    distribution: Distribution, beta: Floats, null_norm: Floats, cuts: Floats, log_mass: float
) -> Iterator[ProductRule]:
    """Nodes for each fit, a few fits at a time. A fit's nodes do not depend on the others.

    Panels over X also end at `cuts`, and tails that hold under exp(log_mass) are left out.
    """
    sizes = _rounded_up(null_norm)
    for rows, x, log_x_weight in _over_x(distribution, beta, null_norm, cuts, log_mass):
        for size in sorted(set(sizes[rows].tolist())):
            places = np.flatnonzero(sizes[rows] == size)
            over_v = _trapezoid(min(size, _MOST_EVEN_SIZE), log_mass)
            together = max(1, _CHUNK // (x.shape[-1] * len(over_v[0])))
            for start in range(0, len(places), together):
                some = places[start : start + together]
                own = some if len(x) > 1 else slice(None)
                intercept, slope = beta[rows[some]].T[..., None, None]
                scale = null_norm[rows[some], None, None]
                logit = intercept + slope * x[own]
                v, log_v_weight = over_v
                if size > _MOST_EVEN_SIZE:
                    v, log_v_weight = _panels_over_v(logit, scale, log_mass)
                elif size > 0:
                    v = v * np.where(logit > 0, -1.0, 1.0)  # the long side faces the crossing
                logit = logit + scale * v
                yield ProductRule(rows[some], x[own], v, log_x_weight[own], log_v_weight, logit)


def _over_x(
    distribution: Distribution, beta: Floats, null_norm: Floats, cuts: Floats, log_mass: float
) -> Iterator[tuple[Index, Floats, Floats]]:
    """Yield groups of fits, each with its quadrature nodes over X and their log weights.

    Gentle lines share one rule. A steep line needs panels of its own around its logit of 0.
    """
    widest = np.diff(distribution.within(log_mass)[0]).max(initial=0)
    steep = np.abs(beta[:, 1]) * widest > _GENTLE
    if not steep.all():
        x, log_weight = distribution.nodes(cuts[None], log_mass, X_ORDER)
        yield np.flatnonzero(~steep), x[:, None], log_weight[:, None]
    if steep.any():
        intercept, slope = beta[steep].T / np.hypot(1, null_norm[steep] / _BLUR)
        own = crossings(slope, intercept, np.array(COARSE_TRANSITION))
        both = np.hstack([np.tile(cuts, (len(own), 1)), own])
        x, log_weight = distribution.nodes(both, log_mass, X_ORDER)
        yield np.flatnonzero(steep), x[:, None], log_weight[:, None]


def _rounded_up(null_norm: Floats) -> Floats:
    """Each null_norm, rounded up to a grid so that fits can share a rule over V."""
    octaves = np.log2(null_norm.clip(_LEAST_SIZE, 2 * _MOST_EVEN_SIZE))
    rounded = 2 ** (np.ceil(octaves * _SIZES_AN_OCTAVE) / _SIZES_AN_OCTAVE)
    return np.where(null_norm == 0, 0.0, rounded)


def _trapezoid(size: float, log_mass: float) -> tuple[Floats, Floats]:
    """Evenly spaced nodes over V, and their log weights, for a negative logit at V = 0.

    At step h the error is about exp(d²/2 - 2πd/h), for any d up to the logistic function's poles at
    π/size (Trefethen and Weideman 2014). A rare event's q² moves the mass to V = 2·size.
    """
    if size == 0:
        return np.zeros((1, 1)), np.zeros((1, 1))
    distance = min(math.pi / size, math.sqrt(-2 * _LOG_ERROR))
    step = 2 * math.pi * distance / (distance**2 / 2 - _LOG_ERROR)
    reach = min(2 * size + _MARGIN, math.sqrt(-2 * log_mass))
    v = step * np.arange(-math.ceil(_MARGIN / step), math.ceil(reach / step) + 1.0)[:, None]
    return v, -v * v / 2 - log_sum(-v * v / 2)


def _panels_over_v(logit: Floats, scale: Floats, log_mass: float) -> tuple[Floats, Floats]:
    """Nodes over V and their log weights, in panels around where logit + scale·V is 0."""
    cuts = crossings(scale[:, 0], logit[:, 0], np.array(COARSE_TRANSITION))
    v, log_weight = NORMAL.nodes(cuts.reshape(-1, len(COARSE_TRANSITION)), log_mass, X_ORDER)
    shape = (*cuts.shape[:2], -1)
    return v.reshape(shape).mT, log_weight.reshape(shape).mT
