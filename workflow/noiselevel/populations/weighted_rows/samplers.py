"""Draw samples of weighted rows: compactly, as counts at shared rows, or one row at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, probabilities
from noiselevel.numerics.points import WIDE, Points
from noiselevel.populations.population import REAL, samples_at_a_time
from noiselevel.populations.weighted_rows.copula import Copula
from noiselevel.populations.weighted_rows.rows import Rows

_FEW_A_ROW = 10  # cases, at which both ways to draw counts took as long


class CountSampler:
    """Counts the events and non-events at each row, at a cost that does not depend on n."""

    def __init__(self, rows: Rows, n: int, scales: Floats, kind: str) -> None:
        self.kind = kind
        self._design, self._n = np.divide(rows.design, np.append(1, scales)[:, None], order="C"), n
        self._shares = [mass / mass.sum() for mass in rows.outcomes]
        self._rarer = int(rows.log_odds > 0)
        self._rate = rows.outcomes[self._rarer].sum()
        # Samples share a wide design throughout their fits, and hold only weights and matrices.
        k, m = self._design.shape
        self.chunk = samples_at_a_time(m + 4 * k * k if k > WIDE else k * m)

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        # The rarer class is counted first, since a rate near 1 would lose its digits.
        rarer = rng.binomial(self._n, self._rate, count)
        sizes = (self._n - rarer, rarer) if self._rarer else (rarer, self._n - rarer)
        positives, negatives = (
            _multinomial(rng, *each) for each in zip(sizes, self._shares, strict=True)
        )
        return Points.on_design(self._design[None], positives, negatives)


def _multinomial(rng: np.random.Generator, sizes: Index, shares: Floats) -> Floats:
    """Draw a row of multinomial counts for each size, with these shares as the chances.

    A small number of cases is placed one by one, which is quicker.
    """
    counts, edges = np.empty((len(sizes), len(shares))), np.r_[0, np.cumsum(shares)[:-1], 1]
    for row, size in zip(counts, sizes.tolist(), strict=True):
        if size >= _FEW_A_ROW * len(shares):
            row[:] = rng.multinomial(size, shares)
        elif len(cases := np.sort(rng.random(size))) > len(shares):  # the fewer are looked up
            row[:] = np.diff(np.searchsorted(cases, edges))
        else:
            row[:] = np.bincount(np.searchsorted(edges[1:-1], cases, "right"), minlength=len(row))
    return counts


class Source(Protocol):
    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """The design of some independent rows, and their log odds."""


@dataclass(eq=False)
class WithEffects:
    """A copula whose rows have the log odds of some formula terms."""

    copula: Copula
    effects: dict[str, float]  # the odds ratio of each term
    added: Callable[[Floats], Floats] = field(init=False)  # see population_entries/formulas.py

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        design = self.copula.draw(rng, size)[0]
        return design, self.added(design)


@dataclass(frozen=True, eq=False)
class StatedRows:
    """New random rows. Their true log odds are a line plus a multiple of the source's."""

    source: Source
    coefficients: Floats
    replicas: tuple[Rows, ...]  # small, independent sets of weighted rows, which show their error
    factor: float = 1.0

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        design, logit = self.source.draw(rng, size)
        return design, self.coefficients @ design + self.factor * logit

    def shifted(self, shift: float) -> "StatedRows":
        coefficients = np.append(self.coefficients[0] + shift, self.coefficients[1:])
        replicas = tuple(rows.shifted(shift) for rows in self.replicas)
        return replace(self, coefficients=coefficients, replicas=replicas)


class RowSampler:
    """Draws every row. A table's rows are drawn with replacement."""

    kind = REAL

    def __init__(self, source: Source, n: int, scales: Floats, drawn_terms: int) -> None:
        self._source, self._n, self._scales = source, n, np.append(1, scales)[:, None]
        self.chunk = samples_at_a_time(n * (1 + drawn_terms))

    def draw(self, rng: np.random.Generator, count: int) -> Points:
        design, logit = self._source.draw(rng, count * self._n)
        design /= self._scales
        events = (rng.random(len(logit)) < probabilities(logit)[0]).astype(float).reshape(count, -1)
        stacked = design.reshape(-1, count, self._n).swapaxes(0, 1)
        return Points(np.ascontiguousarray(stacked), events, 1 - events)
