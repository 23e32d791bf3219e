"""Allocate the points of a sample with null predictors to the parts of X with high influence.

A row's contribution to the likelihood's score is proportional to the fitted probability of the
other class. Class weights and under-sampling shift the fitted line, and a penalty flattens it, so
different estimators depend on different parts of X. We therefore take a family of shifted and
flattened *reference lines*. Each part of X gets points in proportion to its largest share of any
reference line's total absolute score, as in importance sampling.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, probabilities
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler, slices_of

# These constants are judgements. benchmarks/predictors.py compares the samples with full data.
_SHIFT_STEP = 2.0  # log odds between reference lines: about the width of the logistic curve
_NULL_SHIFT = 6.0  # log odds by which the fitted null coefficients may raise a row's influence
_FLATTENINGS = 0.6 ** np.arange(1.0, 21.0)  # factors on the slope; the last takes 1e4 below 1
_KEEP = 0.5  # points for each row, from which pooling would save little and all rows are kept
TINY = 1e-100  # added to a count that may be 0, before dividing by it


class Rows(NamedTuple):
    """The rows of both classes, grouped by their place along X. Each field is (2, places)."""

    expected: Floats  # the expected number of rows
    other_logit: Floats  # the true log odds of the other class

    @classmethod
    def at(cls, model: Model, x: Floats, mass: Floats) -> "Rows":
        return cls(model.n * mass, np.outer([1, -1], model.true_log_odds(x)))

    @property
    def balancing_shift(self) -> Floats:
        """For each class, what giving the classes equal weight adds to `other_logit`, as (2, 1)."""
        log_total = np.log(self.expected.sum(axis=1, keepdims=True) + TINY)
        return log_total - log_total[::-1]


class Layout:
    """The plan of a compact sample: which rows are kept singly, and the `pairs` at each node.

    `density` is the number of points that each reference line would get in a class by itself.
    """

    def __init__(self, model: Model, density: float) -> None:
        self.density = density
        slices = slices_of(model, model.n)
        self.rows = Rows.at(model, (slices.low + slices.high) / 2, slices.mass)
        influence = _Influence(self.rows)
        keep = density * influence(self.rows.other_logit) >= _KEEP
        self.sampler = CompactSampler(model, model.n, keep)
        self.pooled = Rows.at(model, self.sampler.nodes, self.sampler.counted)
        self.wanted = density * influence(self.pooled.other_logit) * self.pooled.expected / 2
        self.pairs: Index = np.ceil(self.wanted).astype(np.intp)
        self.pairs[(self.pooled.expected > 0) & (self.pairs == 0)] = 1

    @property
    def per_point(self) -> Floats:
        """(2, nodes): the rows that one point is expected to stand for."""
        return self.pooled.expected / np.maximum(2 * self.pairs, 1)

    @property
    def width(self) -> float:
        """The expected number of points in a sample."""
        return float(2 * self.pairs.sum() + self.sampler.size - self.pooled.expected.sum())


class _Influence:
    """One row's largest share of its class's total absolute score, over the reference lines."""

    def __init__(self, rows: Rows) -> None:
        flatter = _flatter_shifts(rows)
        self._lines = []
        for label, balance in enumerate(rows.balancing_shift[:, 0]):
            highest = max(balance, 0) + _NULL_SHIFT
            steps = np.arange(min(balance, 0), highest + _SHIFT_STEP, _SHIFT_STEP)
            # The last line is flat, so it gives every row of the class the same influence.
            scale = np.concatenate([np.ones_like(steps), _FLATTENINGS, [0]])[:, None]
            shift = np.concatenate([steps, flatter[label], [0]])[:, None]
            total = expit(scale * rows.other_logit[label] + shift) @ rows.expected[label]
            self._lines.append((scale, shift, total[:, None] + TINY))

    def __call__(self, other_logit: Floats) -> Floats:
        shares = (
            expit(scale * own + shift) / total
            for own, (scale, shift, total) in zip(other_logit, self._lines, strict=True)
        )
        return np.array([share.max(axis=0) for share in shares])


def _flatter_shifts(rows: Rows) -> Floats:
    """(2, flattenings): the intercepts at which flatter lines predict about the true rate."""
    totals = rows.expected.sum(axis=1) + TINY
    common = int(totals.argmax())
    lines = np.outer(_FLATTENINGS, rows.other_logit[common])
    shift = np.zeros(len(lines))
    for _ in range(6):  # a step is exact where events are rare, and otherwise halves the error
        predicted = expit(lines + shift[:, None]) @ rows.expected.sum(axis=0)
        shift += np.log(totals.min() / (predicted + TINY))
    return np.outer([-1, 1] if common else [1, -1], shift)


def expit(log_odds: Floats) -> Floats:
    return probabilities(log_odds)[0]
