"""Gauss quadrature for sums over runs of consecutive integers.

The nodes are the zeros of the discrete Chebyshev (Gram) polynomials, found as eigenvalues of the
Jacobi matrix (Golub and Welsch 1969). With m nodes the rule sums a polynomial of degree 2m - 1
exactly, however long the run. A panel's edges lie halfway between integers.
"""

from dataclasses import dataclass

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.quadrature import Rule


@dataclass(frozen=True)
class Sums(Rule):
    """The quadrature rule for a count, which sums over the values `origin` + k for whole k."""

    origin: float = 0.0
    step = 1.0

    def snap(self, edges: Floats) -> Floats:
        return np.floor(edges - self.origin) + 0.5 + self.origin

    def nearest(self, x: Floats) -> Floats:
        return np.round(x - self.origin) + self.origin

    def gauss(self, width: Floats, order: int, with_ends: bool = False) -> tuple[Floats, Floats]:
        count = order + 1 if with_ends else order
        lengths, which = np.unique(np.round(width), return_inverse=True)  # each is solved once
        short = lengths <= count
        listed = _term_by_term(lengths[short, None], count)
        solved = _golub_welsch(lengths[~short, None], count, with_ends)
        shifts, weights = (np.vstack(both)[which] for both in zip(listed, solved, strict=True))
        return shifts, weights

    def panels(self, edges: Floats, order: int) -> tuple[Floats, Floats]:
        x, weight = super().panels(edges, order)
        # Equal values must be equal to the last bit, which a fractional origin would spoil.
        listed = np.repeat(np.round(np.diff(edges)) <= order, order, axis=-1)
        return np.where(listed, self.nearest(x), x), weight

    def onto_values(self, x: Floats, weight: Floats, order: int) -> tuple[Floats, Floats]:
        x, weight = x.reshape(-1, order), weight.reshape(-1, order).copy()
        values = self.nearest(x)
        moved = (values != x).any(axis=1)
        # Lagrange's basis through each panel's values: (panel, node, basis function, factor).
        old, new, own = x[moved], values[moved], np.eye(order, dtype=bool)
        gaps = np.where(own, 1, new[:, :, None] - new[:, None])[:, None]
        factors = np.where(own, 1, (old[:, :, None, None] - new[:, None, None]) / gaps)
        weight[moved] = np.einsum("pi,pij->pj", weight[moved], factors.prod(axis=-1))
        return values.ravel(), weight.ravel()

    def within_panels(self, width: Floats, first: Floats, second: Floats) -> float:
        order = first.shape[-1]
        length = np.round(width)[:, None]
        place = self.gauss(width, order)[0] / length - 0.5
        off_diagonal = _recurrence(length, order)
        # The orthonormal polynomials at the nodes. A run of N values has only N of them.
        rows = [np.zeros_like(place), np.ones_like(place)]
        before = np.zeros_like(length)
        for after in off_diagonal.T[..., None]:
            rows.append((place * rows[-1] - before * rows[-2]) / np.where(after > 0, after, np.inf))
            before = after
        f, g = (np.vecdot(np.array(rows[1:]), part) for part in (first, second))
        # A cumulative sum with ties as half is tridiagonal in these polynomials.
        crossed = (f[1:] * g[:-1] - f[:-1] * g[1:]) * off_diagonal.T / np.arange(1, order)[:, None]
        as_atoms = np.vdot(first, np.cumsum(second, axis=1) - second / 2)
        return float(f[0] @ g[0] / 2 + crossed.sum() - as_atoms)


def _recurrence(length: Floats, count: int) -> Floats:
    """The off-diagonal (runs, count - 1) of the Jacobi matrix, for runs scaled to a width of 1."""
    k = np.arange(1.0, count)
    return k / 2 * np.sqrt(np.maximum(1 - (k / length) ** 2, 0) / (4 * k * k - 1))


def _term_by_term(length: Floats, count: int) -> tuple[Floats, Floats]:
    """Nodes and weights that sum a run of at most `count` integers term by term.

    Nodes that fall on one value share its weight.
    """
    value = np.arange(count) * length // count
    sharing = (value[:, :, None] == value[:, None]).sum(axis=-1)
    return value + 0.5, np.minimum(length, 1) / sharing


def _golub_welsch(length: Floats, count: int, with_ends: bool) -> tuple[Floats, Floats]:
    off_diagonal, last = _recurrence(length, count), count - 1
    if with_ends:  # this last entry makes the run's first and last values eigenvalues
        square = (1 - 1 / length) * (1 - last / length) * last / (8 * last - 4)
        off_diagonal[:, -1:] = np.sqrt(square)
    jacobi = np.zeros((len(length), count, count))
    jacobi[:, np.arange(1, count), np.arange(last)] = off_diagonal
    nodes, vectors = np.linalg.eigh(jacobi)
    return length * (nodes + 0.5), length * vectors[:, 0] ** 2
