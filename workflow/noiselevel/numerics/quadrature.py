"""Gauss-Legendre panels for expectations over X ~ N(0, 1) of functions of a logit.

Such integrands have two scales: the normal density's, and a spike of width 1/|slope| where
the logit crosses zero. Even panels cover the first, and panels that double in
width away from the crossing cover the second.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
REACH = 9  # a unit normal holds 1e-19 of its mass beyond this
AROUND_PEAK = np.arange(-REACH - 1.0, REACH + 2, 2)
# Logits. They include -ln 2, where squared error turns concave, so that region sums exactly.
_DOUBLING = math.log(2) * 2.0 ** np.arange(17)
SPIKE = np.concatenate([-_DOUBLING[::-1], [0], _DOUBLING])
_legendre = cache(np.polynomial.legendre.leggauss)


class Nodes(NamedTuple):
    """E[f] = exp(log_scale) · Σ exp(log_weight) · f, at X = centre + offset.

    The centre and the scale stand apart so that no digits are lost at X = 5000.
    """

    centre: float
    offset: Floats
    logit: Floats
    log_weight: Floats
    log_scale: float


def panels(edges: Floats, order: int) -> tuple[Floats, Floats]:
    """Nodes and weights between sorted edges, along the last axis."""
    unit_nodes, unit_weights = _legendre(order)
    half = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + half * (1 + unit_nodes)
    shape = (*edges.shape[:-1], -1)
    return nodes.reshape(shape), (half * unit_weights).reshape(shape)


def normal_density(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x - LOG_SQRT_2PI)


def mass_centre(slope: float, kappa: float, power: float = 1) -> float:
    """Where φ·w^power peaks: at the crossing, or at ±power·slope if that is nearer to 0."""
    limit = power * abs(slope)
    return min(max(-kappa / slope, -limit), limit) if slope else 0.0


def log_nodes(slope: float, kappa: float, max_power: int) -> Nodes:
    """Nodes for φ·p^a·(1 - p)^b, for whole a and b up to max_power and slope ≥ 0."""
    centre = mass_centre(slope, kappa)
    at_centre = kappa + slope * centre
    peaks = {round(mass_centre(slope, kappa, a) - centre) for a in range(max_power + 1)}
    edges = np.concatenate([peak + AROUND_PEAK for peak in peaks])
    if slope > 1e-100:
        spike = (SPIKE - at_centre) / slope
        edges = np.concatenate([edges, spike[(spike > edges.min()) & (spike < edges.max())]])
    offset, weight = panels(np.unique(edges), order=16)
    return Nodes(
        centre=centre,
        offset=offset,
        logit=at_centre + slope * offset,
        log_weight=np.log(weight) - offset * (centre + offset / 2),
        log_scale=-0.5 * centre**2 - LOG_SQRT_2PI,
    )


def spike_edges(slope: Floats, kappa: Floats, reach: float, logits: Floats) -> Floats:
    """Where each line slope·x + kappa takes the given logits, held within ±reach."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        edges = (logits - kappa[..., None]) / slope[..., None]
    return np.clip(np.nan_to_num(edges), -reach, reach)
