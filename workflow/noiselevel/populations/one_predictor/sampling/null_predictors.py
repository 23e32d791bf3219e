"""Draw samples of any size with null predictors: further standard normals that have no effect.

`CompactSampler` draws X and Y. Each row that it keeps gets its own null predictors. The rows that
it counts at a node are *pooled* into antithetic pairs of points. The rows' mean in the null
predictors is drawn from its exact distribution, and the pairs match their second moments.
"""

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.populations.one_predictor.sampling.pooling import Layout
from noiselevel.populations.population import REAL, samples_at_a_time

_BAND = 64  # pairs that are whitened together; a judgement, as fewer would thin the tails
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fill the unit interval evenly


class NullSampler:
    """Draws samples whose design has ones, X and then the null predictors."""

    def __init__(self, layout: Layout, null_predictors: int) -> None:
        self._sampler, self.null_predictors = layout.sampler, null_predictors
        self.kind, self.chunk = layout.sampler.kind, _chunk(layout.width, null_predictors)

        pairs = layout.pairs.ravel()
        cell = np.repeat(np.arange(len(pairs)), pairs)
        self._label, self._node = np.divmod(cell, max(len(layout.sampler.nodes), 1))
        self._pairs = pairs[cell]  # at the same node, in the same class
        self._rank = np.arange(len(cell)) - (np.cumsum(pairs) - pairs)[cell]
        self._importance = layout.wanted.ravel()[cell] / self._pairs

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        """Draw `count` samples, which share only the directions in which their pairs are spread."""
        line = self._sampler.draw(rng, count)
        nodes, pairs = len(self._sampler.nodes), len(self._node)
        one, other = self._shared_out(line)
        pooled, is_positive = np.hstack([one, other]), np.tile(self._label, 2)
        positives = np.hstack([pooled * is_positive, line.positives[:, nodes:]])
        negatives = np.hstack([pooled * (1 - is_positive), line.negatives[:, nodes:]])

        design = np.empty((count, self.null_predictors + 2, positives.shape[1]))
        design[:, 0] = 1
        design[:, 1] = np.hstack([line.x[:, np.tile(self._node, 2)], line.x[:, nodes:]])
        # Each point starts as the mean of its rows. Their scatter about that mean is then restored
        # by moving the two points of a pair apart, in a way that keeps their joint mean.
        error = 1 / np.sqrt(np.maximum(positives + negatives, 1))
        both = np.maximum(one + other, 2)
        apart = np.sqrt(one * other * (both - 2) / both)
        moves = np.hstack([apart, -apart]) / np.maximum(pooled, 1)
        offsets = np.tile(self._offsets(rng), 2)
        for nulls, own_error, own_moves in zip(design[:, 2:], error, moves, strict=True):
            rng.standard_normal(out=nulls)
            nulls *= own_error
            nulls[:, : 2 * pairs] += offsets * own_moves
        return Points(design, positives, negatives)

    def _shared_out(self, line: Points) -> tuple[Floats, Floats]:
        """Split each node's rows among its pairs of points, as evenly as whole numbers allow.

        Returns the counts (samples, pairs) at the first and at the second point of each pair.
        """
        at_node = np.where(
            self._label, line.positives[:, self._node], line.negatives[:, self._node]
        )
        in_pair = (at_node.astype(np.int64) + self._rank) // self._pairs
        return (in_pair // 2).astype(float), (in_pair - in_pair // 2).astype(float)

    def _offsets(self, rng: np.random.Generator) -> Floats:
        """The direction (null predictors, pairs) along which each pair's points are moved apart.

        The directions are standard normal vectors, with unit covariance in each stretch of X.
        """
        offsets = np.empty((self.null_predictors, len(self._label)))
        for label in np.unique(self._label):
            own = self._label == label
            offsets[:, own] = _whitened(
                _even_normals(rng, self.null_predictors, int(own.sum())), self._importance[own]
            )
        return offsets


class RowSampler:
    """Draws every row, for an estimator that compact samples would mislead."""

    kind = REAL

    def __init__(self, model: Model, null_predictors: int) -> None:
        self._sampler = CompactSampler(model, model.n, keep=True)
        self.null_predictors, self.chunk = null_predictors, _chunk(model.n, null_predictors)

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        line = self._sampler.draw(rng, count)
        nulls = rng.standard_normal((count, self.null_predictors, self._sampler.size))
        return line._replace(design=np.concatenate([line.design, nulls], axis=1))


def _chunk(width: float, null_predictors: int) -> int:
    return samples_at_a_time(width * (null_predictors + 2))


def _even_normals(rng: np.random.Generator, dimension: int, count: int) -> Floats:
    """Normal vectors (dimension, count), in orthogonal blocks and with stratified lengths."""
    frames = np.linalg.qr(rng.standard_normal((-(-count // dimension), dimension, dimension)))[0]
    fineness = 16  # lengths drawn for each one used, so that those used are nearly quantiles
    lengths = np.sqrt(np.sort(rng.chisquare(dimension, fineness * count)))
    quantile = (rng.random() + _GOLDEN * np.arange(count)) % 1
    return np.hstack(list(frames))[:, :count] * lengths[(quantile * len(lengths)).astype(np.intp)]


def _whitened(vectors: Floats, importance: Floats) -> Floats:
    """The columns, transformed so that each band of neighbours has unit weighted covariance."""
    total = np.cumsum(importance)
    bands = int(total[-1] // max(_BAND, 4 * len(vectors)))
    if not bands:  # so few pairs are allocated only where no fit has influential rows
        return vectors
    ends = np.searchsorted(total, total[-1] * np.arange(1, bands) / bands)
    parts = []
    for band, weight in zip(np.split(vectors, ends, 1), np.split(importance, ends), strict=True):
        variances, axes = np.linalg.eigh((band * weight) @ band.T / weight.sum())
        parts.append((axes / np.sqrt(variances)) @ axes.T @ band)
    return np.hstack(parts)
