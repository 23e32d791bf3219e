"""Reduce many weighted rows to a few that a fit cannot tell from them.

The few are a systematic sample along the true logit, with chances in proportion to importance.
Their weights are then raked (Deville and Särndal, 1992) until the sums that decide a fit are those
of all the rows: the distribution of the risks, the score, the information and the AUC.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, probabilities, softplus, systematic_sample
from noiselevel.populations.weighted_rows.rows import Rows

Features = Callable[[Index], Floats]  # from the positions of m rows to their values (features, m)

# These are judgements. benchmarks/weighted_rows.py compares the samples with full data.
_ROWS_A_FEATURE = 4  # with fewer rows than this allows, only the information's diagonal is raked
_MOST_PRODUCTS = 6 * 10**6  # of two terms in all the rows, which bounds the time and the memory
_MOST_VALUES = 2 * 10**6  # rows times terms; so many rows give each term's sums well as they are
_BANDS = 64  # of the true logit, within each of which the share of events is kept
_NEARLY_IMPLIED = 1e-4  # of a feature's variance; to rake what is left would distort a few weights
_LEAST_KEPT = 0.6  # of the effective rows; if raking leaves fewer, the rows are doubled
_MOST_STEPS = 80  # of Newton's method, in one raking
_CHUNK = 512  # rows at a time, so that their features stay in the processor's cache


def reduced(rows: Rows, coefficients: Floats, size: int) -> Rows:
    """A reweighted subset of about `size` rows that gives the same fits as all the rows.

    The size is doubled until raking succeeds, and all rows are returned once they are at most twice
    the size. `coefficients` are the best logistic fit to all the rows.
    """
    while 2 * size < len(rows):
        chosen, weight = systematic_rows(rows, size)
        features = _features(rows, coefficients, size)
        chunks = np.array_split(np.arange(len(rows)), 1 + len(rows) // _CHUNK)
        totals = np.sum([features(chunk) @ rows.share[chunk] for chunk in chunks], axis=0)
        importance = rows.importance[chosen]
        values, mass = features(chosen) / importance, weight * importance
        # A second, slight raking makes the score exact, as it must be when n is huge.
        for these in (slice(None), slice(len(rows.design) + 2)):
            if (factors := _raked(values[these], mass, totals[these])) is None:
                break
            mass = mass * factors
        else:
            share = mass / importance
            return replace(rows.take(chosen), share=share / share.sum())
        size *= 2
    return rows


def systematic_rows(rows: Rows, size: int, start: float = 0.5) -> tuple[Index, Floats]:
    """Sample about `size` rows systematically, and return their positions and weights.

    A weight is the row's share divided by its chance of being chosen.
    """
    # Ties are shuffled, since every kth point of a Sobol sequence covers only part of the space.
    order = np.lexsort([np.random.default_rng(0).permutation(len(rows)), rows.logit])
    mass = (rows.share * rows.importance)[order]
    chance = np.minimum(size * mass / mass.sum(), 1)
    kept = systematic_sample(chance, start)
    return order[kept], rows.share[order[kept]] / chance[kept]


def _features(rows: Rows, coefficients: Floats, size: int) -> Features:
    """The functions of a row whose population totals the raking must keep.

    They begin with the score of each coefficient, a constant and the rarer class's risk.
    """
    centre, spread = rows.moments(rows.information)
    count, scale = len(rows.design), np.where(spread > 0, spread, 1)
    is_full = count * (count + 1) <= min(size / _ROWS_A_FEATURE, _MOST_PRODUCTS / size)
    first, second = np.triu_indices(count)
    if not is_full:
        first, second = (pair[(first == 0) | (first == second)] for pair in (first, second))
    p, not_p = probabilities(rows.logit)
    rarer = not_p if rows.log_odds > 0 else p
    # The second form keeps its digits where risks are near 1.
    q, not_q = probabilities(coefficients @ rows.design)
    residual = not_q - not_p if rows.log_odds > 0 else p - q
    residual[np.abs(residual) < 1e-9 * rarer] = 0  # rounding error, where the model is right
    entropy = p * softplus(-rows.logit) + not_p * softplus(rows.logit)
    alone = np.array([np.ones(len(rows)), rarer, rows.information, entropy, *_placements(rows)])
    # Overlapping bands fix the distribution of the risks, on which every decision depends.
    order = np.argsort(rows.logit, kind="stable")
    passed = np.cumsum((rows.share * rows.importance)[order])
    band = _BANDS * np.interp(rows.logit, rows.logit[order], passed)

    def features(chosen: Index) -> Floats:
        z = rows.design[:, chosen]
        z[1:] = (z[1:] - centre[:, None]) / scale[:, None]
        near = np.maximum(1 - np.abs(band[chosen] - np.arange(_BANDS + 1)[:, None]), 0)
        always = [z * residual[chosen], alone[:, chosen], near * rarer[chosen]]
        if size * count > _MOST_VALUES:
            return np.vstack(always)
        products = z[first] * z[second]
        if not is_full:
            products = np.vstack([products, z * (rows.logit[chosen] - rows.log_odds)])
        informations = rows.information[chosen], rows.rebalanced_information[chosen]
        by_term = [z, z * rarer[chosen]]
        return np.vstack([*always, *by_term, *(products * w for w in informations)])

    return features


def _placements(rows: Rows) -> list[Floats]:
    """Each row's part in the AUC, as an event and as a non-event (DeLong and others, 1988)."""
    rank = np.unique(rows.logit, return_inverse=True)[1]
    events, others = (np.bincount(rank, mass) / mass.sum() for mass in rows.outcomes)
    p, not_p = probabilities(rows.logit)
    events_above = np.cumsum(events[::-1])[::-1] - events / 2
    return [p * (np.cumsum(others) - others / 2)[rank], not_p * events_above[rank]]


def _raked(values: Floats, mass: Floats, totals: Floats) -> Floats | None:
    """Raking factors near 1 for which `values @ (mass * factors)` equals the totals.

    The result is None if there are no such factors, or if they would leave too few effective rows.
    """
    norm = np.sqrt(np.square(values) @ mass)
    if (totals[norm == 0] != 0).any():  # the sample has missed a rare level
        return None
    used = norm > 0
    values, totals = values[used] / norm[used, None], totals[used] / norm[used]
    # Features that others imply, as an indicator implies its square, are dropped by whitening.
    variances, axes = np.linalg.eigh((values * mass) @ values.T)
    whitening = (axes / np.sqrt(np.abs(variances) + 1e-300))[:, variances > _NEARLY_IMPLIED].T
    values, totals = whitening @ values, whitening @ totals
    log_factors = np.zeros(len(mass))
    inverse, before = np.eye(len(values)), np.inf  # whitening has made the first Hessian this
    for _ in range(_MOST_STEPS):
        raked = mass * np.exp(log_factors)
        if raked.sum() ** 2 < _LEAST_KEPT**2 * mass.sum() * (raked @ np.exp(log_factors)):
            return None
        shortfall = totals - values @ raked
        if (size := np.abs(shortfall).max()) < 1e-11:
            return np.exp(log_factors)
        if size > before / 2:  # a Hessian is dear, so it serves for as long as it gains quickly
            inverse = np.linalg.pinv((values * raked) @ values.T, hermitian=True)
        step, before = inverse @ shortfall @ values, size
        log_factors += step / max(1, step.max())
    return None
