"""Likelihood-ratio tests of single coefficients, for a whole stack of fits at once.

A profile-likelihood interval holds just the values that this test does not reject, so a simulation
needs no limits. For Firth's fit the likelihood is penalised, as in `profile_likelihood`.
"""

from functools import partial

import numpy as np

from noiselevel.estimators.estimator import Fits
from noiselevel.estimators.firth.penalised_likelihood import penalised_loss
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import (
    Objective,
    Searches,
    Steps,
    descend,
    evaluate,
    total_loss,
)
from noiselevel.numerics.points import Points, Stack

_SETTLED = 1e-4  # Newton's decrement over 1 + the rise, at which the statistic has four digits


def likelihood_ratios(
    points: Points, fits: Fits, kept: Mask, values: Floats, penalised: bool
) -> Floats:
    """The χ² statistics (r, j, k) that test each coefficient at each of its `values` (j, k).

    `kept` (r, k) marks the terms that were fitted. A statistic is NaN if its value is, or if the
    coefficient has no estimate.
    """
    loss = partial(penalised_loss, may_be_exact=False) if penalised else total_loss(CROSS_ENTROPY)
    statistics = np.full((len(kept), *values.shape), np.nan)
    has_estimate = fits.estimated.any(axis=1)
    for terms in np.unique(kept[has_estimate], axis=0):
        sets = np.flatnonzero(has_estimate & (kept == terms).all(axis=1))
        part, lines = points.take(sets).with_terms(terms), fits.line[sets][:, terms]
        least = evaluate(loss, Stack(part), np.arange(len(sets)), lines).value
        for row, term in np.argwhere(np.isfinite(values) & terms):
            if len(own := np.flatnonzero(fits.estimated[sets, term])):
                value, place = values[row, term], terms[:term].sum()
                along = fits.covariance[sets, term][:, terms]
                nearest = lines + along * ((value - lines[:, place]) / along[:, place])[:, None]
                rise = _rise(loss, part, own, least, place, value, nearest)
                statistics[sets[own], row, term] = 2 * np.maximum(rise, 0)
    return statistics


def _rise(
    loss: Objective,
    points: Points,
    sets: Index,
    least: Floats,
    place: int,
    value: float,
    start: Floats,
) -> Floats:
    """How far each data set's least loss rises if the coefficient at `place` has this value."""
    free = np.broadcast_to(np.arange(start.shape[1]) != place, start.shape)
    is_open, lowest = np.isin(np.arange(len(least)), sets), np.full(len(least), np.nan)

    def is_settled(searches: Searches, steps: Steps) -> Mask:
        settled = steps.decrement < _SETTLED * (1 + searches.value - least[searches.sets])
        is_open[searches.sets[settled]] = False
        return settled

    # Far from the fit the first start can be too steep to descend from, and a flat line is safer.
    for lines in (start, flat_line(points)):
        if len(todo := np.flatnonzero(is_open)):
            held = np.where(free, lines, value)[todo]
            found = descend(loss, points, held, sets=todo, free=free, give_up=is_settled)
            lowest[todo] = np.fmin(lowest[todo], found.value)
    return (lowest - least)[sets]
