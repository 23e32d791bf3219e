"""Estimate the variance that pooling rows into pairs of points adds to an estimator's score.

A score can be expanded in Hermite polynomials of the null predictors. The pairs
reproduce its terms up to degree 2, and the remainder has the Monte Carlo error of that many random
points. The remainder grows quickly with the norm of the fitted null coefficients, and so with the
number of predictors for each effective event. The result is an estimate, not a bound.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e

from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.populations.one_predictor.sampling.pooling import TINY, Layout, Rows, expit

# Strata of samples, by the norm of their null coefficients. The rare large norms cause the error.
_STRATA = np.append(np.geomspace(1, 4e-4, 20), 0)
_SIZE_DRAWS = 50_000  # 20 in the last stratum
_CAP = 20.0  # on one sample's relative error, so that one bad sample in 1,000 counts as 2%
# The median sample's error also biases slopes upwards, so it is multiplied by a factor. Measured
# against denser samples, these hold the bias to a twentieth of a standard deviation. The second is
# for fewer than one effective event for two predictors, which is close to separation.
_BIAS_FACTOR, _BIAS_FACTOR_IF_FEW = 10.0, 50.0
_NORMAL_ORDER = 40  # Gauss-Hermite nodes, enough for a tilt of 4 standard deviations


def _squared_error_score(log_odds: Floats) -> Floats:
    q, not_q = probabilities(log_odds)
    return q * q * not_q


class Score(NamedTuple):
    """An estimator's score (estimating function), as far as the pooling error depends on it."""

    size: Callable[[Floats], Floats]  # of a row's contribution, given the other class's log odds
    balancing: float = 0  # how far the fit shifts towards equal classes, from 0 to 1


LIKELIHOOD = (Score(expit),)
SQUARED = (Score(_squared_error_score), *LIKELIHOOD)
# Where the classes barely overlap, a balanced fit stops at the last event that the sample holds,
# which is short of the whole shift.
REBALANCED = tuple(Score(expit, fifths / 5) for fifths in range(6))


def effective_events(rows: Rows, score: Score) -> float:
    """The effective number of events: 1 / the large-sample variance of a null coefficient."""
    shift, weight = _reweighting(rows, score)
    other_logit = rows.other_logit + shift
    size = weight * score.size(other_logit)
    # Under a correct model, a score's mean derivative is its covariance with the likelihood's.
    bread = np.sum(rows.expected * size * expit(other_logit))
    return float(bread**2 / (np.sum(rows.expected * size**2) + TINY))


def pooling_error(
    layout: Layout, scores: Iterable[Score], null_predictors: int, cap: float = _CAP
) -> float:
    """The most variance that pooling adds to any of the scores, as a share of the score's own.

    `cap` limits that share in each sample, before the samples are averaged.
    """
    return max(_added_variance(layout, score, null_predictors, cap) for score in scores)


def _added_variance(layout: Layout, score: Score, null_predictors: int, cap: float) -> float:
    """The variance that pooling adds to a score, as a share of its own, averaged over samples."""
    shift, weight = _reweighting(layout.rows, score)
    u, mass = hermite_e.hermegauss(_NORMAL_ORDER)
    mass /= mass.sum()
    matched = np.column_stack([np.ones_like(u), u, (u * u - 1) / math.sqrt(2)])
    rows = _binned(layout.rows, shift)
    repeats = layout.pooled.expected * np.maximum(layout.per_point - 1, 0) * weight**2
    events, shares = effective_events(layout.rows, score), []
    for norm in _null_norms(events, null_predictors):
        tilt = norm * u - norm**2 / 2  # which leaves the mean odds as they were
        pooled = score.size((layout.pooled.other_logit + shift)[..., None] + tilt)
        remainder = np.square(pooled - (pooled * mass) @ matched @ matched.T) @ mass
        own = np.square(score.size(rows.other_logit[..., None] + tilt)) @ mass
        variance = np.sum(rows.expected * weight**2 * own) + TINY
        shares.append(np.sum(repeats * remainder) / variance)
    mean = np.minimum(shares, cap) @ -np.diff(_STRATA)
    median = shares[np.argmax(_STRATA[1:] < 0.5)]
    times = _BIAS_FACTOR_IF_FEW if events < null_predictors / 2 else _BIAS_FACTOR
    return float(max(mean, times * median))


def _reweighting(rows: Rows, score: Score) -> tuple[Floats, Floats]:
    """Each class's shift of the log odds and weight for a row, (2, 1), under rebalancing."""
    shift = rows.balancing_shift * score.balancing
    return shift, np.exp(-np.maximum(shift, 0))


def _binned(rows: Rows, shift: Floats) -> Rows:
    """The rows in bins one unit of shifted log odds wide, which is fine enough for an error."""
    centres = np.arange(-60.0, 61.0)  # further out, a score is constant or negligible
    bins = np.rint(rows.other_logit + shift).clip(centres[0], centres[-1]) - centres[0]
    count = [
        np.bincount(own.astype(np.intp), weights, len(centres))
        for own, weights in zip(bins, rows.expected, strict=True)
    ]
    return Rows(np.array(count), np.array([centres, centres]))


def _null_norms(events: float, null_predictors: int) -> Floats:
    """The median norm of the fitted null coefficients, in each of the `_STRATA` of samples."""
    rng = np.random.default_rng(0)  # fixed, so that a model always gets the same layout
    seen = rng.poisson(events, _SIZE_DRAWS)
    squares = rng.chisquare(null_predictors, _SIZE_DRAWS) / np.maximum(seen, 1)
    return np.sqrt(np.quantile(squares, 1 - (_STRATA[:-1] + _STRATA[1:]) / 2))
