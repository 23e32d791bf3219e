"""Draw a sample of any size n as a bounded number of weighted points.

Where a class is sparse (in its two tails, or everywhere if it is rare) its rows are *kept* one by
one. Where it is dense they are *counted* at the nodes of a quadrature rule. The counts are one
multinomial draw with the model's own probabilities, so they have the full sample's variance.

The true probability holds exactly at the nodes, so counting does not bias a correct model's fit.
Any other fit inherits the rule's error, which is refined to a small share of a standard error.
"""

import math
from typing import NamedTuple

import numpy as np

from noiselevel.limits import BLOCK
from noiselevel.numerics.arrays import Floats, Index, Mask, distinct
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import refine
from noiselevel.populations.links import inverse
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import crossings, log_chances
from noiselevel.populations.population import COMPACT, REAL

# These constants are judgements. benchmarks/accuracy.py compares the samples with full data.
WHOLE = 200  # a sample up to this size is no larger than a compact one, so all of it is kept
_TAIL = 16  # expected points kept in each tail of a class; steps and separation depend on these
_SPARSE = 64  # a class expected to be no larger is kept whole
_LOG_UNSEEN = -46.0  # tails that one sample in 1e20 reaches are left out

_SLICES_A_PANEL = 50  # for the normal, slices 0.02 wide
# Log odds at which slices end: 0.02 apart near the crossing, and 2% apart out to 80,000.
_SLICE_LOG_ODDS = tuple(np.sinh(np.linspace(-12, 12, 1201)).tolist())
# Slices shrink towards an end of the support, so that the outermost points can be told apart.
_TOWARDS_END = 0.7 ** np.arange(10, 78)
_SLICE_ORDER = 4

_ORDER = 6  # nodes in a panel of counted points
_BIAS = 0.01  # a panel's error, in standard errors of a mean over the rarer class


class Slices(NamedTuple):
    """A fine partition of X in rising order. An atom is a slice of no width."""

    low: Floats
    high: Floats
    mass: Floats  # (2, slices): the chance of a negative there, and of a positive


class CompactSampler:
    """Draws samples of `size` rows from a model.

    `keep` (2, slices) marks further slices in which a class is kept row by row. The first points of
    every sample are the `nodes`, where each outcome has the probability `counted` (2, nodes).
    """

    chunk = BLOCK  # samples to ask for at a time

    def __init__(self, model: Model, size: int, keep: Mask | bool = False) -> None:
        self.size, self._rule = size, model.distribution.rule
        self.slices = slices_of(model, size)
        self.dense = _dense_slices(size * self.slices.mass) & (size > WHOLE)
        self.dense &= np.logical_not(keep)
        self.nodes, self.counted = _counted_nodes(model, size, self.slices, self.dense)
        self.kind = COMPACT if len(self.nodes) else REAL
        kept = np.where(self.dense, 0, self.slices.mass)
        self._kept_cumulative = np.concatenate([[0], np.cumsum(kept)])

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        """`count` independent samples."""
        cumulative = self._kept_cumulative
        chances = np.append(self.counted, cumulative[-1])
        # NumPy draws categories in turn from what is left, so the small ones must come first.
        order = np.argsort(chances, kind="stable")
        order = order[chances[order] > 0]
        counts = np.zeros((count, len(chances)))
        counts[:, order] = rng.multinomial(self.size, chances[order] / chances.sum(), size=count)

        kept = counts[:, -1].astype(np.intp)
        target = rng.random(kept.sum()) * cumulative[-1]
        place = np.searchsorted(cumulative, target, side="right") - 1
        within = (target - cumulative[place]) / (cumulative[place + 1] - cumulative[place])
        low, high, _ = self.slices
        y, piece = np.divmod(place, len(low))
        x = self._rule.nearest(low[piece] + within * (high[piece] - low[piece]))
        return self.assemble(counts[:, :-1].reshape(count, 2, -1), kept, x, y == 1)

    def assemble(self, counts: Floats, kept: Index, x: Floats, y: Mask) -> Points:
        """Build samples from the `counts` at the nodes and the single rows (x, y).

        `kept` is each sample's number of single rows. Nodes come first, then rows, then padding.
        """
        nodes = len(self.nodes)
        all_x, positives, negatives = np.zeros((3, len(kept), nodes + kept.max()))
        filled = np.arange(kept.max()) < kept[:, None]
        for part, at_nodes, at_points in (
            (all_x, self.nodes, x),
            (positives, counts[:, 1], y),
            (negatives, counts[:, 0], ~y),
        ):
            part[:, :nodes] = at_nodes
            part[:, nodes:][filled] = at_points
        return Points.on_line(all_x, positives, negatives)


def _log_masses(model: Model, x: Floats) -> Floats:
    """(2, ...): ln of the density of each outcome at x."""
    return model.distribution.log_density(x) + log_chances(model.true_log_odds(x))


def slices_of(model: Model, size: int) -> Slices:
    coarse, atoms, log_masses = model.distribution.within(_LOG_UNSEEN - math.log(size))
    edges = _slice_edges(model, coarse) if len(coarse) else coarse
    x, weight = model.distribution.rule.panels(edges, _SLICE_ORDER)
    in_slices = (weight * np.exp(_log_masses(model, x))).reshape(2, -1, _SLICE_ORDER).sum(axis=-1)
    at_atoms = np.exp(log_masses + log_chances(model.true_log_odds(atoms)))
    low, high = np.append(edges[:-1], atoms), np.append(edges[1:], atoms)
    order = np.argsort(low, kind="stable")
    return Slices(low[order], high[order], np.hstack([in_slices, at_atoms])[:, order])


def _slice_edges(model: Model, coarse: Floats) -> Floats:
    first, last = coarse[[0, -1]]
    edges = [
        np.linspace(coarse[:-1], coarse[1:], _SLICES_A_PANEL + 1).ravel(),
        crossings(model.slope, model.kappa, inverse(model.link, _SLICE_LOG_ODDS)),
    ]
    for end, inwards in zip(model.distribution.support, (1, -1), strict=True):
        if math.isfinite(end):
            edges.append(end + inwards * model.distribution.spread * _TOWARDS_END)
    return distinct(model.distribution.rule.snap(np.concatenate(edges).clip(first, last)))


def _dense_slices(expected: Floats) -> Mask:
    """A mask (2, slices) of the intervals of X where a class is drawn as counts, not row by row."""
    up_to = np.cumsum(expected, axis=1)
    down_to = np.cumsum(expected[:, ::-1], axis=1)[:, ::-1]
    return (np.minimum(up_to, down_to) > _TAIL) & (up_to[:, -1:] > _SPARSE)


def _counted_nodes(model: Model, size: int, slices: Slices, dense: Mask) -> tuple[Floats, Floats]:
    """The x at which points are counted, and the chance (2, nodes) of each outcome there."""
    is_atom = slices.low == slices.high
    x, chances = slices.low[is_atom], (slices.mass * dense)[:, is_atom]
    spread_out = dense & ~is_atom
    if spread_out.any():
        rarer = size * slices.mass.sum(axis=1).min()
        edges = _panel_edges(model, slices, spread_out, _BIAS / math.sqrt(1 + rarer))
        nodes, weight = model.distribution.rule.panels(edges, _ORDER)
        counted = spread_out[:, np.searchsorted(slices.low, nodes, side="right") - 1]
        at_nodes = weight * np.exp(_log_masses(model, nodes)) * counted
        # Each class keeps its exact total, so that the number of positives is binomial.
        exact = np.sum(slices.mass * spread_out, axis=1)
        at_nodes *= (exact / np.where(exact > 0, at_nodes.sum(axis=1), 1))[:, None]
        x, chances = np.append(x, nodes), np.hstack([chances, at_nodes])
    x, node = np.unique(x, return_inverse=True)  # a short run of integers repeats its values
    chances = np.array([np.bincount(node, own, len(x)) for own in chances], dtype=float)
    used = chances.sum(axis=0) > 0
    return x[used], chances[:, used]


def _panel_edges(model: Model, slices: Slices, dense: Mask, tolerance: float) -> Floats:
    """Panels over the dense slices, which also end wherever a class turns sparse."""
    run = np.flatnonzero(dense.any(axis=0))
    run = np.arange(run[0], run[-1] + 1)
    low, high, dense = slices.low[run], slices.high[run], dense[:, run]
    wanted = _wanted_nodes(model, low, high, dense)
    label = np.vstack([np.floor(np.cumsum(wanted) / _ORDER), dense])
    edges = np.append(low[np.diff(label, prepend=-1).any(axis=0)], high[-1])
    # A class's outermost counted integers get panels of their own, as they can decide separation.
    rule = model.distribution.rule
    for own in dense[dense.any(axis=1)]:
        inner = np.array([low[own][0] + rule.step, high[own][-1] - rule.step])
        edges = distinct(np.append(edges, rule.snap(inner)))

    def log_factors(x: Floats) -> Floats:
        """ln of 1 - p, p, w and w², where w = p(1 - p) and w² weight the two losses' scores."""
        log_not_p, log_p = log_chances(model.true_log_odds(x))
        return np.array([log_not_p, log_p, log_not_p + log_p, 2 * (log_not_p + log_p)])

    def log_integrands(left: Floats, shift: Floats) -> Floats:
        return model.distribution.log_density(left + shift) + log_factors(left + shift)

    wholes = np.exp(log_factors((slices.low + slices.high) / 2)) @ slices.mass.sum(axis=0)
    return refine(edges, log_integrands, _ORDER, tolerance, np.log(wholes + 1e-300), rule)


def _wanted_nodes(model: Model, low: Floats, high: Floats, dense: Mask) -> Floats:
    """The number of nodes to allocate to each slice, which is large where fits are sensitive."""
    counted = dense.any(axis=0)
    x, width = (low + high) / 2, (high - low) * counted
    # A fit may have any slope, so 40 nodes are spread evenly: half along x, and half along the
    # distribution's own panels, which a heavy tail would otherwise leave bare in the bulk.
    own = model.distribution.edges
    along_own = np.diff(np.interp([low, high], own, np.arange(len(own))), axis=0)[0] * counted
    wanted = 20 * width / width.sum() + 20 * along_own / along_own.sum()
    # A steep fit crosses zero near where the truth does: 4 nodes for each factor e from there.
    at_low, at_high = np.arcsinh(model.true_log_odds(np.array([low, high])))
    wanted += 4 * np.abs(at_high - at_low) * counted
    # The scores of cross-entropy and squared error have variance under φw and φw³, for the density
    # φ and w = p(1 - p). Spacing nodes by a cube root minimises the quantisation error (Panter and
    # Dite 1951). If positives are kept, they carry most of that variance, and fewer nodes suffice.
    nodes = 48 if dense.any(axis=1).all() else 16
    log_w = log_chances(model.true_log_odds(x)).sum(axis=0)
    log_density = np.where(counted, model.distribution.log_density(x), -np.inf)
    for exponent in (1, 3):
        log_variance = log_density + exponent * log_w
        root = np.exp((log_variance - log_variance.max()) / 3) * width
        wanted += nodes * root / root.sum()
    return wanted
