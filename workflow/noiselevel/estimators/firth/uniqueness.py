"""Whether a minimum of Firth's objective is so likely the least that further starts are needless.

A second minimum needs points that outweigh all the others in some direction, and so can gain or
lose their leverage. These checks look for such points. They are not proofs, and benchmarks/fits.py
counts the global minima that are missed.
"""

import numpy as np

from noiselevel.numerics.arrays import Floats, Mask, invert_definite, probabilities
from noiselevel.numerics.points import Points

# The standard errors by which a logit may move even if the penalty gains nothing, and the multiple
# of the information that the bound on the penalty's curvature may reach. The bound is loose, so
# tame fits get the second pair: in trials, each that had a lower minimum was over 2.6.
_STRICT, _LENIENT = (3.0, 1.0), (0.5, 2.0)
# Along one point's logit, the loss has the curvature 1 / variance, and that point's share of the
# penalty has at most 1/8. So a smaller variance leaves their sum convex.
_TAME_VARIANCE = 8.0
# Outliers that hold a slope flat predict at most half an event between them, so their logit has a
# variance of 2 or more. They also supply nearly all of the information about that slope.
_UNCERTAIN_VARIANCE, _NEARLY_ALL = 1.0, 0.9


def is_only_minimum(points: Points, beta: Floats, inverse: Floats, is_costly: bool) -> Mask:
    """For each data set, whether the minimum `beta` of Firth's objective seems to be the only one.

    `inverse` is the inverse information at `beta`. If a further search `is_costly`, a data set also
    passes whenever no outlier dominates its fit.
    """
    logit, variance = points.logit(beta), points.variances(inverse)
    present = points.positives + points.negatives > 0
    is_tame = np.max(variance, axis=1, where=present, initial=0) < _TAME_VARIANCE
    is_only = np.zeros(len(beta), bool)
    if is_costly:
        is_only |= is_tame & ~_rests_on_outliers(points, logit, variance, inverse)
    if not is_only.all():
        is_only |= _convex_nearby(points, logit, variance, inverse, *_STRICT)
    if (is_tame & ~is_only).any():
        is_only |= is_tame & _convex_without_indicators(points, logit, inverse)
    return is_only


def _has_several_values(points: Points) -> Mask:
    """Mark each term that is neither the intercept nor an indicator."""
    designs = points.designs
    low, high = designs.min(axis=2, keepdims=True), designs.max(axis=2, keepdims=True)
    return np.any((designs > low) & (designs < high), axis=(0, 2))


def _rests_on_outliers(points: Points, logit: Floats, variance: Floats, inverse: Floats) -> Mask:
    """Whether points with uncertain logits supply nearly all the information about some slope."""
    is_uncertain = variance > _UNCERTAIN_VARIANCE
    if not len(rows := np.flatnonzero(is_uncertain.any(axis=0))):
        return np.zeros(len(logit), bool)
    q, not_q = probabilities(logit[:, rows])
    weight = (points.positives[:, rows] + points.negatives[:, rows]) * is_uncertain[:, rows]
    supplied = np.matvec(np.square(points.designs[..., rows]), weight * q * not_q)
    rests = supplied > _NEARLY_ALL * invert_definite(inverse)[0].diagonal(0, 1, 2)
    if rests.any():
        rests &= _has_several_values(points)
    return np.any(rests, axis=1)


def _convex_without_indicators(points: Points, logit: Floats, inverse: Floats) -> Mask:
    """Apply `_convex_nearby` leniently, and without the indicators, since a rare level fails it.

    No other rows inform a level's coefficient, so its rows keep their leverage wherever they move.
    """
    kept = _has_several_values(points)
    kept[0] = True
    others = points.with_terms(kept)
    if not kept.all():
        inverse = invert_definite(invert_definite(inverse)[0][:, kept][:, :, kept])[0]
    return _convex_nearby(others, logit, others.variances(inverse), inverse, *_LENIENT)


def _convex_nearby(
    points: Points, logit: Floats, variance: Floats, inverse: Floats, plausible: float, most: float
) -> Mask:
    """Whether the penalty's curvature is too small to make a second minimum at a plausible line.

    That curvature is at most half of Σ leverage · zz', which is compared with the information. Each
    point gets the leverage that it would have at the plausible logit nearest to 0.
    """
    curvature, start = np.zeros_like(inverse), 0
    for chunk in points.chunks():
        span = slice(start, start := start + chunk.design.shape[-1])
        spread = variance[:, span]
        # A move of t standard errors costs t²/2, and gains at most ln(1 + variance)/2 in penalty.
        reach = np.sqrt(spread * (plausible**2 + np.log1p(spread)))
        q, not_q = probabilities(np.maximum(np.abs(logit[:, span]) - reach, 0))
        leverage = (chunk.positives + chunk.negatives) * q * not_q * spread
        curvature += chunk.gram(np.minimum(leverage, 1)) / 2
    return np.isfinite(invert_definite(most * inverse - inverse @ curvature @ inverse)[1])
