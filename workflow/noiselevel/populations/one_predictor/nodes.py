"""Adaptive quadrature nodes for expectations over X that involve the true and fitted lines.

Such an integrand varies on two scales: the density's, and a transition of width 1/|slope| where a
line's log odds cross zero. The distribution's own panels resolve the first, and panels that double
in width away from the crossing resolve the second. Both are then refined on the integrands.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Mask, distinct, log_sum
from noiselevel.numerics.quadrature import NOTHING, ORDER, LogIntegrands, QuadratureError, refine
from noiselevel.populations.distributions import NEGLIGIBLE, Distribution
from noiselevel.populations.links import LOGIT, Link, inverse

# Log odds at which panels end. They include -ln 2, where squared error turns concave, so that
# this region sums exactly. The coarse ones serve fixed rules; by 40 a probability is 0 or 1.
TRANSITION = tuple(sorted([0.0, *(s * math.log(2) * 2.0**k for k in range(17) for s in (-1, 1))]))
COARSE_TRANSITION = (-40.0, -24.0, -12.0, -6.0, -3.0, 0.0, 3.0, 6.0, 12.0, 24.0, 40.0)
_LOG_NEGLIGIBLE = -50.0  # ln of a share; it leaves room for a factor x² that an integrand omits


class Line(NamedTuple):
    kappa: float
    slope: float


class Nodes(NamedTuple):
    """Quadrature nodes over X, which lie at X = centre + offset.

    E[f] = exp(log_scale) · Σ exp(log_weight) · f. The centre and the scale are kept separate so
    that no digits are lost at X = 5000.
    """

    centre: float
    offset: Floats
    log_scale: float
    log_weight: Floats
    log_chances: Floats  # (2, ...): ln(1 - p) and ln p
    edges: Floats  # of the panels that hold the first nodes; the atoms come after those

    def at(self, line: Line) -> Floats:
        return (line.kappa + line.slope * self.centre) + line.slope * self.offset

    def log_mean(self, log_values: Floats) -> float:
        """ln E[exp(log_values)]."""
        return self.log_scale + log_sum(self.log_weight + log_values)


# ln of each function of X, with no sign changes, whose expectation must be accurate.
Integrands = Callable[[Nodes], Sequence[Floats]]


def crossings(slope: Floats | float, kappa: Floats | float, values: Floats) -> Floats:
    """The x (..., len(values)) at which each line takes the given values."""
    slope, kappa = np.asarray(slope)[..., None], np.asarray(kappa)[..., None]
    with np.errstate(over="ignore"):
        return (values - kappa) / np.where(slope == 0, 1e-300, slope)


def log_chances(log_odds: Floats) -> Floats:
    """ln(1 - p) and ln p, stacked."""
    shared = np.log1p(np.exp(-np.abs(log_odds)))
    return np.stack([np.minimum(-log_odds, 0), np.minimum(log_odds, 0)]) - shared


def find_centre(distribution: Distribution, link: Link, truth: Line) -> float:
    """Roughly where the information, the density times p(1 - p), has most of its mass."""
    return _most_informative(distribution, link, truth, _first_edges(distribution, link, truth, []))


def _most_informative(distribution: Distribution, link: Link, truth: Line, edges: Floats) -> float:
    middle = (edges[1:] + edges[:-1]) / 2
    x = np.append(middle, distribution.atoms)
    log_mass = np.append(
        distribution.log_density(middle) + np.log(np.diff(edges)), distribution.log_masses
    )
    log_odds = link.log_odds(truth.kappa + truth.slope * x)
    return float(x[np.argmax(log_mass - np.abs(log_odds))])


def adaptive_nodes(
    distribution: Distribution,
    link: Link,
    truth: Line,
    integrands: Integrands,
    lines: Sequence[Line] = (),
) -> Nodes:
    """Nodes on which each of the integrands is within tolerance, or a QuadratureError."""
    edges = _first_edges(distribution, link, truth, lines)
    centre = _most_informative(distribution, link, truth, edges)

    def place(offset: Floats, log_scale: float, log_weight: Floats) -> Nodes:
        eta = (truth.kappa + truth.slope * centre) + truth.slope * offset
        return Nodes(centre, offset, log_scale, log_weight, log_chances(link.log_odds(eta)), edges)

    def in_panels(left: Floats, shift: Floats) -> Nodes:
        offset = (left - centre) + shift
        return place(offset, *distribution.log_density_about(centre, left + shift, offset))

    def log_terms(nodes: Nodes) -> Floats:
        return np.array([nodes.log_weight + values for values in integrands(nodes)])

    def log_integrands(left: Floats, shift: Floats) -> Floats:
        return log_terms(in_panels(left, shift))

    # Under a steep line one value of a discrete X outweighs the rest, but θ needs a second.
    if not distribution.is_discrete:
        edges = _trimmed(edges, log_integrands)
    if len(edges):
        edges = refine(edges, log_integrands, rule=distribution.rule)
    left, (shift, weight) = edges[:-1, None], distribution.rule.gauss(np.diff(edges), ORDER)
    dense = in_panels(left, shift)
    nodes = place(
        np.append(dense.offset, distribution.atoms - centre),
        dense.log_scale,
        np.append(dense.log_weight + np.log(weight), distribution.log_masses - dense.log_scale),
    )
    x = np.append(left + shift, distribution.atoms)
    if (outer := (x <= distribution.far_tails[0]) | (x >= distribution.far_tails[1])).any():
        _check_tails(outer, log_terms(nodes))
    return nodes


def _first_edges(
    distribution: Distribution, link: Link, truth: Line, lines: Sequence[Line]
) -> Floats:
    own = distribution.edges
    if not len(own):
        return own
    cuts = [crossings(truth.slope, truth.kappa, inverse(link, TRANSITION))]
    cuts += [crossings(line.slope, line.kappa, inverse(LOGIT, TRANSITION)) for line in lines]
    return distinct(distribution.rule.snap(np.concatenate([own, *cuts]).clip(own[0], own[-1])))


def _trimmed(edges: Floats, log_integrands: LogIntegrands) -> Floats:
    """The edges without the negligible outer panels, as judged at their ends and middles."""
    width = np.diff(edges)[:, None]
    logs = log_integrands(edges[:-1, None], width * (0, 0.5, 1)).max(axis=-1) + np.log(width.T)
    negligible = (logs < logs.max(axis=1, keepdims=True) + _LOG_NEGLIGIBLE).all(axis=0)
    first, last = np.flatnonzero(~negligible)[[0, -1]]
    return edges[first : last + 2]


def _check_tails(outer: Mask, log_terms: Floats) -> None:
    terms = np.exp(log_terms - log_terms.max(axis=1, keepdims=True).clip(min=NOTHING))
    if (terms[:, outer].sum(axis=1) > NEGLIGIBLE * terms.sum(axis=1)).any():
        raise QuadratureError(
            "an expectation is infinite, or lies further out in the tail of X than the "
            "quadrature reaches"
        )
