"""Samples of any size, in a bounded number of weighted points.

Where a class is sparse (its two tails, or all of it if it is rare) its points are kept one by
one. Where it is dense they are counted in narrow bins. The counts are one multinomial draw
with the model's own probabilities, so they carry the full sample's noise. A bin's node is the
x at which p equals the bin's positive rate: the model then holds exactly at the nodes, and
binning biases no estimator, however small its standard error.
"""

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask, probabilities, softplus
from noiselevel.numerics.model import Model
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import normal_density, panels, spike_edges

WHOLE = 200  # a sample up to this size is drawn whole
_TAIL = 16  # expected points kept in each tail of a class
_SPARSE = 64  # a class expected to be no larger is kept whole
_REACH = 13.0  # 1e15 draws pass it once in 1e23 samples
_ORDER = 4


class Sampler:
    """Draws samples of `size` pairs from a model. `detail` multiplies the number of bins."""

    def __init__(self, model: Model, size: int, detail: int = 1) -> None:
        self.model, self.size = model, size
        # A fine grid of slices, which the bins group and the kept points are drawn from.
        self._edges = _slice_edges(model, detail)
        x, weight = panels(self._edges, _ORDER)
        weight *= normal_density(x)
        logit = model.kappa + model.slope * x
        # Negatives, then positives.
        mass = _by_slice(weight * np.exp(-softplus(np.array([logit, -logit]))))
        self._dense = _dense_slices(size * mass)

        starts = _bin_starts(model, self._edges, self._dense, detail)
        binned = self._dense[:, starts].any(axis=0)
        self._bin_of_slice = (np.cumsum(binned) - 1)[
            np.searchsorted(starts, np.arange(mass.shape[1]), side="right") - 1
        ]
        bin_mass = np.add.reduceat(mass, starts, axis=1)[:, binned]
        moment = np.add.reduceat(_by_slice(weight * x), starts)[binned]
        self._nodes = _nodes(model, bin_mass, moment)

        kept = np.where(self._dense, 0, mass)
        self._kept_cumulative = np.concatenate([[0], np.cumsum(kept)])
        counted = np.where(self._dense[:, starts[binned]], bin_mass, 0)
        self._chances = np.append(counted, kept.sum())

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        """`count` independent samples."""
        if self.size <= WHOLE:
            x = rng.standard_normal((count, self.size))
            y = rng.random(x.shape) < probabilities(self.model.kappa + self.model.slope * x)[0]
            return Points.on_line(x, y.astype(float), (~y).astype(float))
        # NumPy draws categories in turn from what is left, so the small ones must come first.
        order = np.argsort(self._chances, kind="stable")
        order = order[self._chances[order] > 0]
        counts = np.zeros((count, len(self._chances)))
        chances = self._chances[order]
        counts[:, order] = rng.multinomial(self.size, chances / chances.sum(), size=count)

        kept = counts[:, -1].astype(np.intp)
        cumulative = self._kept_cumulative
        target = rng.random(kept.sum()) * cumulative[-1]
        place = np.searchsorted(cumulative, target, side="right") - 1
        within = (target - cumulative[place]) / (cumulative[place + 1] - cumulative[place])
        y, piece = np.divmod(place, len(self._edges) - 1)
        x = self._edges[piece] + within * (self._edges[piece + 1] - self._edges[piece])
        return self._assemble(counts[:, :-1].reshape(count, 2, -1), kept, x, y == 1)

    def compress(self, x: Floats, y: Mask) -> Points:
        """What `draw` would have returned for this whole sample, to measure what is lost."""
        piece = np.searchsorted(self._edges, x) - 1
        label = y.astype(np.intp)
        dense = self._dense[label, piece] & (self.size > WHOLE)
        counts = np.zeros((1, 2, len(self._nodes)))
        np.add.at(counts[0], (label[dense], self._bin_of_slice[piece[dense]]), 1)
        return self._assemble(counts, np.array([np.sum(~dense)]), x[~dense], y[~dense])

    def _assemble(self, counts: Floats, kept: Index, x: Floats, y: Mask) -> Points:
        """Put each sample's bins first, then its `kept` points, then padding."""
        bins = len(self._nodes)
        all_x, positives, negatives = np.zeros((3, len(kept), bins + kept.max()))
        filled = np.arange(kept.max()) < kept[:, None]
        for part, at_bins, at_points in (
            (all_x, self._nodes, x),
            (positives, counts[:, 1], y),
            (negatives, counts[:, 0], ~y),
        ):
            part[:, :bins] = at_bins
            part[:, bins:][filled] = at_points
        return Points.on_line(all_x, positives, negatives)


def _by_slice(values: Floats) -> Floats:
    return values.reshape(*values.shape[:-1], -1, _ORDER).sum(axis=-1)


def _slice_edges(model: Model, detail: int) -> Floats:
    even = np.linspace(-_REACH, _REACH, 1300 * detail + 1)
    if abs(model.slope) <= 1:
        return even
    logits = np.sinh(np.linspace(-12, 12, 1200 * detail + 1))
    spike = spike_edges(np.array(model.slope), np.array(model.kappa), _REACH, logits)
    return np.unique(np.concatenate([even, spike]))


def _dense_slices(expected: Floats) -> Mask:
    """For each class, the slices that are counted rather than kept."""
    below = np.cumsum(expected, axis=1) - expected
    above = np.cumsum(expected[:, ::-1], axis=1)[:, ::-1] - expected
    return (np.minimum(below, above) >= _TAIL) & (expected.sum(axis=1, keepdims=True) > _SPARSE)


def _bin_starts(model: Model, edges: Floats, dense: Mask, detail: int) -> Index:
    """The first slice of each bin. Bins are narrow where some fit is sensitive to x."""
    x = (edges[1:] + edges[:-1]) / 2
    width = np.diff(edges) * dense.any(axis=0)
    if not width.any():
        return np.zeros(1, np.intp)
    logit = model.kappa + model.slope * x
    log_w = -softplus(logit) - softplus(-logit)
    # Any slope may be fitted, and a steep one crosses zero near where the truth does.
    share = 40 * width / width.sum() + 4 * width * abs(model.slope) / np.hypot(1, logit)
    # The scores of cross-entropy and squared error have variance under φw and φw³. The cube
    # root of a density is the spacing that rounds it with the least squared error.
    bins = 64 if dense.any(axis=1).all() else 16
    for power in (1, 3):
        log_density = np.where(width > 0, power * log_w - x * x / 2, -np.inf)
        root = np.exp((log_density - log_density.max()) / 3) * width
        share += bins * root / root.sum()
    label = np.vstack([np.floor(detail * np.cumsum(share)), dense])
    return np.flatnonzero(np.diff(label, prepend=-1).any(axis=0))


def _nodes(model: Model, bin_mass: Floats, moment: Floats) -> Floats:
    """Where p equals each bin's positive rate; the bin's mean where rounding hides that."""
    mean = moment / bin_mass.sum(axis=0)
    if abs(model.slope) < 1e-4:
        return mean
    with np.errstate(divide="ignore"):
        matched = (np.log(bin_mass[1]) - np.log(bin_mass[0]) - model.kappa) / model.slope
    # Far out on a steep slope a bin holds one class only, and its rate says nothing of x.
    pure = np.abs(model.kappa + model.slope * mean) > 40 + abs(model.log_odds)
    return np.where(pure | ~np.isfinite(matched), mean, matched)
