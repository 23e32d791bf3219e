"""The line that predicts for a separated sample, whose descent never reaches a minimum.

The descent runs off along a direction that classifies some points perfectly, while the line settles
on the fit to the other points. R's `glm` stops when the deviance changes by under 1e-8 of itself,
or after 25 steps, which are too few to reach a very low event rate. Here the line stops where the
perfectly classified points have a loss of 1e-8 for each case of the rarer class. That is near where
`glm` stops, and it depends on neither the event rate, the terms' units nor the weights' scale.
"""

import numpy as np

from noiselevel.estimators.estimator import Estimator, Fits
from noiselevel.estimators.maximum_likelihood import discriminant
from noiselevel.estimators.redundant_terms import dependence
from noiselevel.estimators.separation import MARGIN, loss_of_one_error
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Searches, Steps, descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.roots import rising_roots

LAST_LOSS = 1e-8


def fit_separated(estimator: Estimator, points: Points, kept: Mask, directions: Floats) -> Fits:
    """Fit data sets that these `directions` separate, by an estimator that then has no minimum.

    The points on the separating hyperplane are fitted alone. The coefficients that they determine
    are finite limits, and count as estimates.
    """
    side = np.where(points.positives > 0, 1.0, -1.0)
    moves = side * points.logit(directions) * (points.positives + points.negatives > 0)
    is_apart = moves > 100 * MARGIN * moves.max(axis=1, keepdims=True)
    rest, last_loss = points.only(~is_apart), _last_loss(points)
    kept, determined = dependence(rest, kept)
    fits = estimator.fit_kept(rest, kept)

    # If the rest are of one class, the intercept alone classifies them perfectly too.
    alone = fits.status == Status.ONE_CLASS
    events, others = (np.maximum(own.sum(axis=1) / last_loss, 1)[alone] for own in rest[1:])
    fits.line[alone] = 0
    fits.line[alone, 0] = np.log(events / others)

    weight = (points.positives + points.negatives) * is_apart / last_loss[:, None]
    margins = side * points.logit(np.nan_to_num(fits.line))
    fits.line[:] += _distances(weight, margins, moves)[:, None] * directions
    fits.estimated[:] &= determined
    fits.status[:], fits.infimum[:] = Status.SEPARATED, np.nan
    return fits


def newton_directions(points: Points, kept: Mask, directions: Floats) -> Floats:
    """The direction that Newton's method takes under complete separation, or else the given one.

    Many lines then split the classes, and they predict differently. The start comes from the data
    set alone, so that the line gains nothing from the others in its stack.
    """
    enough = np.minimum(_last_loss(points), loss_of_one_error(points) / 2)

    def has_arrived(searches: Searches, _: Steps) -> Mask:
        return searches.value < enough[searches.sets]

    objective, start = total_loss(CROSS_ENTROPY), discriminant(points, kept)
    found = descend(objective, points, start, may_diverge=True, free=kept, give_up=has_arrived)
    return np.where((found.value < enough)[:, None], found.beta, directions)


def _last_loss(points: Points) -> Floats:
    return LAST_LOSS * np.minimum(points.positives.sum(axis=1), points.negatives.sum(axis=1))


@np.errstate(divide="ignore", invalid="ignore")  # at the points without weight
def _distances(weight: Floats, margins: Floats, moves: Floats) -> Floats:
    """For each data set, the least t ≥ 0 at which Σ weight · exp(-margin - t · move) is at most 1.

    That exponential is the cross-entropy of a point that is classified so well.
    """
    log_losses = np.log(weight) - margins

    def shortfall(sets: Index, distance: Floats) -> tuple[Floats, Floats]:
        logs = log_losses[sets] - distance[:, None] * moves[sets]
        top = logs.max(axis=1)
        losses = np.exp(logs - top[:, None])
        total = losses.sum(axis=1)
        return -top - np.log(total), np.vecdot(losses, moves[sets]) / total

    # The sum is at least its largest part, and at most that part times the number of points.
    low, high = (
        np.max((log_losses + np.log(parts)) / moves, axis=1, where=weight > 0, initial=0)
        for parts in (1, weight.shape[1])
    )
    return rising_roots(shortfall, low, high)
