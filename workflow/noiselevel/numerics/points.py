"""Weighted points with outcomes: the one form of a population, a sample and a table.

Throughout the package, r counts data sets, k coefficients and m points. A *line* is a vector of k
coefficients with the intercept first, however many predictors there are.

Data sets that differ only in their weights can *share* one design, which is then a read-only view
(`Points.on_design`). Sums over their points become matrix products over the whole stack.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask, eigenvalues_exceed, systematic_sample

SINGULAR = 1e-13  # an eigenvalue below this share of the largest is rounding error
_CHUNK = 8192  # points whose temporaries stay in the processor's cache
_THINNED = 30_000  # points in a subsample that only supplies a starting value; a judgement

# Points evaluated at once. Larger temporaries leave the cache, and the allocator returns them to
# the system after each use, which cost a third of a fit's time.
_BLOCK = 15_000
# These were timed on designs of 3 to 50 terms, and affect only speed.
_SHARING = 64  # lines on a shared design that are evaluated at once
_RUN = 3  # successive lines on one data set, from which they are evaluated on it together
_PRODUCTS = 50_000  # products of two terms that are held at once
_MOST_PAIRED = 40  # terms, beyond which each data set's own Gram matrix is quicker than products
WIDE = 16  # terms, beyond which a Gram matrix takes most of a Newton step's time


class Points(NamedTuple):
    """A stack of r data sets of m points each. A point without weight is padding."""

    design: Floats  # (r, k, m): a row of ones, then the predictors
    positives: Floats  # (r, m): the weight of Y = 1 at each point
    negatives: Floats  # (r, m): the weight of Y = 0

    @classmethod
    def on_line(cls, x: Floats, positives: Floats, negatives: Floats) -> Self:
        """Points with the single predictor x, of shape (r, m)."""
        return cls(np.stack([np.ones_like(x), x], axis=1), positives, negatives)

    @classmethod
    def on_design(cls, design: Floats, positives: Floats, negatives: Floats) -> Self:
        """Points with a design for each data set (r, k, m), or with one to share (1, k, m)."""
        if len(design) != len(positives):
            design = np.broadcast_to(design, (len(positives), *design.shape[1:]))
        return cls(design, positives, negatives)

    @property
    def is_shared(self) -> bool:
        """Whether several data sets have one design."""
        return len(self.design) > 1 and not self.design.strides[0]

    @property
    def designs(self) -> Floats:
        """The designs (r, k, m), or just (1, k, m) if shared. `on_design` accepts either shape."""
        return self.design[:1] if self.is_shared else self.design

    @property
    def x(self) -> Floats:
        """The first predictor."""
        return self.design[:, 1]

    def take(self, sets: Index | Mask | slice) -> "Points":
        """Some of the data sets. A mask that keeps them all copies nothing."""
        if isinstance(sets, np.ndarray) and sets.dtype == bool and sets.all():
            return self
        design = self.designs if self.is_shared else self.design[sets]
        return Points.on_design(design, self.positives[sets], self.negatives[sets])

    @property
    def has_both_classes(self) -> Mask:
        return (self.positives.sum(axis=1) > 0) & (self.negatives.sum(axis=1) > 0)

    def only(self, kept: Mask) -> "Points":
        """The same points, with no weight on those that are not `kept` (r, m)."""
        return Points(self.design, self.positives * kept, self.negatives * kept)

    def with_terms(self, kept: Mask) -> "Points":
        """The same points, with only the `kept` (k,) rows of the design."""
        if kept.all():
            return self
        return Points.on_design(self.designs[:, kept], self.positives, self.negatives)

    def rescaled(self, centres: Floats, factors: Floats) -> "Points":
        """The same points with each predictor x replaced by (x - centre) · factor."""
        design = self.designs - np.append(0, centres)[:, None]
        design *= np.append(1, factors)[:, None]
        return Points.on_design(design, self.positives, self.negatives)

    def swapped(self) -> "Points":
        """The same points with the two classes exchanged."""
        return Points(self.design, self.negatives, self.positives)

    @property
    def is_long(self) -> bool:
        """Whether this is one data set, so long that fitting a subsample first saves time."""
        return len(self.design) == 1 and self.design.shape[-1] > 4 * _THINNED

    def thinned(self, importance: Floats, size: int = _THINNED) -> "Points":
        """A systematic sample of one data set, with inverse-probability weights.

        Half of the `size` points are allocated equally, and half in proportion to `importance`.
        """
        chance = np.minimum(size / 2 * (importance[0] / importance.sum() + 1 / importance.size), 1)
        kept = systematic_sample(chance)
        design, positives, negatives = (part.take(kept, axis=-1) for part in self)
        return Points(design, positives / chance[kept], negatives / chance[kept])

    def chunks(self, size: int = _CHUNK) -> Iterator["Points"]:
        """Yield the points in runs of at most `size`, each run covering every data set."""
        if self.is_shared and self.design.shape[1] <= _MOST_PAIRED:
            size = min(size, _BLOCK // min(len(self.design), _SHARING))
        if self.design.shape[-1] <= size:
            yield self
            return
        for start in range(0, self.design.shape[-1], size):
            yield Points(*(part[..., start : start + size] for part in self))

    def logit(self, beta: Floats) -> Floats:
        """(r, m) logits for coefficients (r, k), intercept first."""
        designs = self.designs
        return beta @ designs[0] if len(designs) == 1 else np.vecmat(beta, designs)

    def sum(self, weight: Floats) -> Floats:
        """For each data set, Σ weight · z over its points, with z a column of the design."""
        designs = self.designs
        return weight @ designs[0].T if len(designs) == 1 else np.matvec(designs, weight)

    def variances(self, covariance: Floats) -> Floats:
        """z'Σz: the variance of each logit (r, m), given the coefficients' covariance.

        A point without weight may get 0.
        """
        if self.is_shared and self.design.shape[1] > _MOST_PAIRED:
            design, found = np.ascontiguousarray(self.design[0]), np.zeros(self.positives.shape)
            for row, own, weight in zip(
                found, covariance, self.positives + self.negatives, strict=True
            ):
                z = design.take(present := np.flatnonzero(weight != 0), axis=1)
                row[present] = np.einsum("km,km->m", own @ z, z)
            return found
        if self._gains_from_products(len(covariance)):
            first, second, _ = _pairs(covariance.shape[1])
            weights = covariance[:, first, second] + covariance[:, second, first] * (
                first != second
            )
            return np.hstack([weights @ products[0] for _, products in self._products()])
        parts = (np.einsum("rkm,rkm->rm", covariance @ c.design, c.design) for c in self.chunks())
        return np.concatenate(list(parts), axis=1)

    def cosines(self) -> tuple[Floats, Floats]:
        """The cosines (r, k, k) between the terms over the points with weight, and their norms.

        Points count as unit vectors, so that no outlier hides the rest.
        """
        sets, k, _ = self.design.shape
        gram = np.zeros((sets, k, k))
        for chunk in self.chunks():
            present = chunk.positives + chunk.negatives > 0
            gram += chunk.gram(present / np.einsum("rkm,rkm->rm", chunk.designs, chunk.designs))
        norm = np.sqrt(gram.diagonal(0, 1, 2))
        norm[norm == 0] = 1
        return gram / norm[:, None] / norm[..., None], norm

    def null_space(self) -> Floats:
        """Orthonormal columns: directions in which one data set's weighted points do not vary."""
        (cosines,), (norm,) = self.cosines()
        if eigenvalues_exceed(cosines, SINGULAR * len(norm)):  # the largest is at most their count
            return np.empty((len(norm), 0))
        eigenvalues, eigenvectors = np.linalg.eigh(cosines)
        null = eigenvectors[:, eigenvalues <= SINGULAR * eigenvalues[-1]]
        return np.linalg.qr(null / norm[:, None])[0].astype(float)

    def gram(self, weight: Floats) -> Floats:
        """The weighted Gram matrix Σ weight · zz', to at least the weights' precision."""
        if self._gains_from_products(len(weight)):
            sums = [weight[:, span] @ products[0].T for span, products in self._products()]
            return sum(sums[1:], sums[0]).take(_pairs(self.design.shape[1])[2], axis=1)
        if self.design.shape[1] > WIDE and weight.min(initial=0) >= 0:
            designs = self.designs
            if self.is_shared:  # so that its points are quick to gather
                designs = np.ascontiguousarray(designs, weight.dtype)
            _, k, m = designs.shape
            grams = map(_gram_of_one, np.broadcast_to(designs, (len(weight), k, m)), weight)
            return np.array(list(grams)).reshape(-1, k, k)  # even if there are none
        if self.design.shape[1] != 2:
            return (self.design * weight[:, None, :]) @ self.design.mT
        gram = np.empty((len(weight), 2, 2))  # twice as fast as a stack of tiny matrix products
        gram[:, 0], gram[:, 1] = self.sum(weight), self.sum(weight * self.x)
        gram[:, 1, 0] = gram[:, 0, 1]
        return gram

    def third_moments(self, weight: Floats) -> Floats:
        """Σ weight · zᵢzⱼzₗ, of shape (r, k, k, k)."""
        (_, k, m), parts = self.design.shape, []
        first, _, number = _pairs(k)
        if k == 2:
            return np.stack([self.gram(weight), self.gram(weight * self.x)], axis=1)
        # Lines on one design share its products. Otherwise each has its own, so fewer fit a block.
        has_one_design = len(self.designs) == 1
        for lines in blocks(len(weight), m if has_one_design else m * len(first) // 3):
            part = self if has_one_design else self.take(lines)
            weighted = part.designs * weight[lines, None]
            stacked = weighted.reshape(len(part.designs), -1, m)
            sums = [stacked[..., span] @ products.mT for span, products in part._products()]
            parts.append(sum(sums[1:], sums[0]).reshape(len(weighted), k, -1))
        return np.concatenate(parts).take(number, axis=2)

    def _gains_from_products(self, lines: int) -> bool:
        """Whether multiplying out every pair of terms first is faster, for this many lines."""
        k = self.design.shape[1]
        return len(self.designs) == 1 and 2 < k <= min(2 * lines - 4, _MOST_PAIRED)

    def _products(self) -> Iterator[tuple[slice, Floats]]:
        """The products of every two terms of each design, for a span of points at a time."""
        first, second, _ = _pairs(self.design.shape[1])
        size = max(_PRODUCTS // len(first), 32)
        for start in range(0, self.design.shape[-1], size):
            span = slice(start, start + size)
            part = np.ascontiguousarray(self.designs[..., span])
            products = part.take(first, axis=1)
            products *= part.take(second, axis=1)
            yield span, products


def _gram_of_one(design: Floats, weight: Floats) -> Floats:
    """Σ weight · zz' for weights that are not negative. A sample leaves many of them at 0."""
    if 4 * np.count_nonzero(weight) < 3 * len(weight):
        present = np.flatnonzero(weight != 0)
        root = design.take(present, axis=1).astype(weight.dtype, copy=False)
        root *= np.sqrt(weight[present])
    else:
        root = np.multiply(design, np.sqrt(weight), dtype=weight.dtype)
    return root @ root.T  # BLAS then computes only one triangle


@cache
def _pairs(k: int) -> tuple[Index, Index, Index]:
    """The two terms of each unordered pair, and for any two terms the number of their pair."""
    first, second = np.triu_indices(k)
    number = np.empty((k, k), np.intp)
    number[first, second] = number[second, first] = np.arange(len(first))
    return first, second, number


def blocks(count: int, width: int) -> Iterator[slice]:
    """Divide `count` lines, each with `width` points, into runs that are evaluated at once."""
    size = max(1, _BLOCK // width)
    return (slice(first, first + size) for first in range(0, count, size))


class Stack:
    """Evaluates many lines on a stack of data sets. `sets` gives the data set of each line."""

    def __init__(self, points: Points) -> None:
        self.points = points

    def blocks(self, sets: Index) -> Iterator[tuple[slice, Points]]:
        """Yield a slice of the lines at a time, with the data set of each of those lines.

        A lone data set is yielded as it is, and left to broadcast.
        """
        count, k, width = self.points.design.shape
        if self.points.is_shared:  # its chunks are short instead, or else its lines are fewer
            width = min(width, _BLOCK // (_SHARING if k <= _MOST_PAIRED else _SHARING // 4))
        elif k > WIDE // 2 and count > 1:
            # If runs of lines have the same data set, it is quicker to share it than to copy it.
            edges = np.flatnonzero(np.diff(sets, prepend=-1, append=-1)).tolist()
            if _RUN * len(edges) < len(sets):
                for start, stop in pairwise(edges):
                    yield slice(start, stop), self.points.take(slice(sets[start], sets[start] + 1))
                return
        in_order = count > 1 and np.array_equal(sets, np.arange(count))  # a slice spares a copy
        for lines in blocks(max(len(sets), 1), width):
            chosen = lines if in_order else sets[lines]
            yield lines, self.points if count == 1 else self.points.take(chosen)

    def largest_move(self, sets: Index, beta: Floats, step: Floats) -> Floats:
        """The most that a step changes any logit, relative to 1 + |logit|."""
        if beta.shape[1] == 2:
            return self._largest_move_on_line(sets, beta, step)
        moves, points = np.zeros(len(sets)), self.points
        # The weights play no part, so one design serves every line as it is.
        if points.is_shared:
            unread = np.broadcast_to(0.0, (len(sets), points.design.shape[-1]))
            points = Points.on_design(points.designs, unread, unread)
            sets = np.arange(len(sets))
        for lines, block in Stack(points).blocks(sets):
            for chunk in block.chunks():
                move, size = chunk.logit(step[lines]), chunk.logit(beta[lines])
                np.abs(size, out=size)
                size += 1
                move /= size
                moves[lines] = np.maximum(moves[lines], np.abs(move, out=move).max(axis=1))
        return moves

    def _largest_move_on_line(self, sets: Index, beta: Floats, step: Floats) -> Floats:
        """`largest_move` for one predictor, where it lies at an end of x's range or at logit 0."""
        x = self._ends.take(sets, axis=1)
        x[2] = np.fmin(np.fmax(-beta[:, 0] / beta[:, 1], x[0]), x[1])
        moves = np.abs(step[:, 0] + step[:, 1] * x) / (1 + np.abs(beta[:, 0] + beta[:, 1] * x))
        return moves.max(axis=0)

    @cached_property
    def _ends(self) -> Floats:
        """Each data set's least and greatest x, and a third row for the caller to overwrite."""
        low, high = self.points.x.min(axis=1), self.points.x.max(axis=1)
        return np.array([low, high, high])
