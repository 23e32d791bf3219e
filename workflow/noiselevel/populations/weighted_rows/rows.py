"""Weighted rows with true risks, and how much each row matters to a fit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, probabilities
from noiselevel.numerics.points import Points

# To every row, the rarer class, information, leverage and leverage after rebalancing. These are
# judgements, and benchmarks/weighted_rows.py compares the samples that they give with full data.
_ALLOCATION = (0.15, 0.1, 0.15, 0.35, 0.25)
_CHUNK = 8192  # rows at a time, so that a long table is never copied whole


@dataclass(frozen=True, eq=False)
class Rows:
    design: Floats  # (k + 1, m): a row of ones, then the terms in their own units
    share: Floats  # (m,): of the population, so they sum to 1
    logit: Floats  # (m,): the true log odds

    def __len__(self) -> int:
        return len(self.share)

    def take(self, rows: Index | slice) -> "Rows":
        return Rows(self.design[:, rows], self.share[rows], self.logit[rows])

    def shifted(self, shift: float) -> "Rows":
        return replace(self, logit=self.logit + shift)

    @cached_property
    def outcomes(self) -> tuple[Floats, Floats]:
        """The share of the population that is an event in each row, and that is a non-event."""
        p, not_p = probabilities(self.logit)
        return self.share * p, self.share * not_p

    @property
    def points(self) -> Points:
        positives, negatives = self.outcomes
        return Points(self.design[None], positives[None], negatives[None])

    @property
    def prevalence(self) -> float:
        return float(self.outcomes[0].sum())

    @cached_property
    def log_odds(self) -> float:
        return math.log(self.outcomes[0].sum() / self.outcomes[1].sum())

    @cached_property
    def information(self) -> Floats:
        """p(1 - p): what one case in each row tells maximum likelihood."""
        p, not_p = probabilities(self.logit)
        return p * not_p

    @cached_property
    def rebalanced_information(self) -> Floats:
        """What one case in each row tells a fit in which the two classes are equally weighted."""
        as_event, as_non_event = probabilities(self.logit - self.log_odds)
        p, not_p = probabilities(self.logit)
        mass = p / self.outcomes[0].sum() + not_p / self.outcomes[1].sum()
        return mass * as_event * as_non_event

    def moments(self, weight: Floats) -> tuple[Floats, Floats]:
        """Each term's mean and standard deviation, with the rows' shares times this weight."""
        mass = self.share * weight / (self.share @ weight)
        mean = self.design[1:] @ mass
        squares = [
            np.square(x - centre) @ mass for x, centre in zip(self.design[1:], mean, strict=True)
        ]
        return mean, np.sqrt(squares)

    @cached_property
    def importance(self) -> Floats:
        """How much to over-sample each row, relative to its share. The weighted mean is 1.

        Every row counts for something. The rest goes by information and by leverage, which finds
        the rare indicators and the long tails, and by the risk itself, which the metrics need.
        """
        rarer = probabilities(self.logit)[int(self.log_odds > 0)]
        informations = self.information, self.rebalanced_information
        parts = [np.ones(len(self)), rarer, self.information, *map(self._leverage, informations)]
        return sum(
            weight * part / (self.share @ part)
            for weight, part in zip(_ALLOCATION, parts, strict=True)
        )  # type: ignore[return-value]

    def _leverage(self, information: Floats) -> Floats:
        centre, spread = self.moments(information)
        scale = np.where(spread > 0, spread, 1)
        mass = self.share * information / (self.share @ information)
        chunks = [slice(start, start + _CHUNK) for start in range(0, len(self), _CHUNK)]

        def standard(rows: slice) -> Floats:
            return (self.design[1:, rows] - centre[:, None]) / scale[:, None]

        correlation = sum((z := standard(rows)) * mass[rows] @ z.T for rows in chunks)
        inverse = np.linalg.pinv(correlation, hermitian=True)
        distances = [np.sum((z := standard(rows)) * (inverse @ z), axis=0) for rows in chunks]
        return information * (1 + np.concatenate(distances))

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """A design and its true log odds, drawn with replacement."""
        uniform, chosen = rng.random(size), np.empty(size, np.intp)
        order = np.argsort(uniform)  # values in order are found several times as fast
        chosen[order] = np.searchsorted(self._cumulative[:-1], uniform[order], side="right")
        return self.design[:, chosen], self.logit[chosen]

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.share)
