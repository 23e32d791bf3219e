"""Ridge fits whose penalties are chosen by nested cross-validation.

Every term is scaled to a standard deviation of 1, as in glmnet. The inner folds of one training
fold are the other outer folds. So a fit that leaves out two folds serves the tuning of both, and
all such fits follow the path of penalties together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.ridge import ridge_loss
from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Searches, Steps, descend
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import Standardised

# Multiples of the information about one slope, from nearly flat to nearly maximum likelihood.
_PENALTIES = np.logspace(1.5, -6, 16)
_PATIENCE = 2  # weaker penalties that must all fail to gain before the search ends; a judgement
_TIE = 1e-3  # of the loss of the strongest penalty, within which the stronger of two is kept
_SETTLED = 1e-2  # nats left to gain, which is far less than any penalty changes


class _Best(NamedTuple):
    step: int  # along the path of penalties
    loss: float
    tie: float  # the least fall in the loss that counts
    penalty: float
    beta: Floats


def unit_variance(points: Points) -> Standardised:
    """One data set with each term centred, and scaled to a weighted standard deviation of 1."""
    share = (points.positives + points.negatives)[0]
    share = share / share.sum()
    design, to_units = points.design.copy(), np.eye(points.design.shape[1])
    for j, values in enumerate(design[0, 1:], 1):
        values -= (centre := values @ share)
        values /= (largest := np.abs(values).max() or 1)  # so that no square overflows
        values /= (spread := np.sqrt(np.square(values) @ share) or 1)
        to_units[[0, j], j] = np.array([-centre, 1]) / largest / spread
    return Standardised(points._replace(design=design), to_units)


def fit_ridge(points: Points, penalty: float, start: Floats) -> Floats:
    """The ridge coefficients (data sets, terms). They are unique, so `start` only saves time."""

    def settled(_: Searches, steps: Steps) -> Mask:
        return steps.decrement < _SETTLED

    return descend(ridge_loss(penalty), points, start, give_up=settled).beta


def tune_ridge(
    folds: Points, held_out: Sequence[int | None], information: float
) -> list[tuple[float, Floats]]:
    """Choose a ridge penalty for each held-out fold, by cross-validation over the other folds.

    Returns each penalty with coefficients near its fit. None in `held_out` holds out no fold.
    `folds` has one design, with each fold's weights as a data set. The penalties tried are
    multiples of `information`, the Fisher information about one slope.
    """
    count = len(folds.positives)
    pairs = {
        outer: [frozenset({outer, inner} - {None}) for inner in range(count) if inner != outer]
        for outer in held_out
    }
    lines: dict[frozenset[int | None], Floats] = {}
    moves = lines  # each fit's coefficients, and their change from the previous penalty
    best: dict[int | None, _Best] = {}
    for step, penalty in enumerate(_PENALTIES * information):
        searching = [
            outer for outer in held_out if not step or step - best[outer].step <= _PATIENCE
        ]
        if not searching:
            break
        left_out = list(dict.fromkeys(pair for outer in searching for pair in pairs[outer]))
        training = _without(folds, left_out)
        # Each start continues the last move, since the path is nearly straight in log(penalty).
        last = np.array([lines[pair] for pair in left_out]) if step else flat_line(training)
        move = np.array([moves[pair] for pair in left_out]) if step else 0
        fitted = fit_ridge(training, penalty, last + move)
        lines = dict(zip(left_out, fitted, strict=True))
        moves = dict(zip(left_out, fitted - last, strict=True))
        for outer in searching:
            own = np.array([lines[pair] for pair in pairs[outer]])
            inner = np.arange(count) != outer
            logit = own @ folds.design[0]
            loss = CROSS_ENTROPY.terms(logit, folds.positives[inner], folds.negatives[inner]).value
            tie = best[outer].tie if step else _TIE * loss.sum()
            if not step or loss.sum() < best[outer].loss - tie:
                best[outer] = _Best(step, loss.sum(), tie, penalty, own.mean(axis=0, keepdims=True))
    return [(best[outer].penalty, best[outer].beta) for outer in held_out]


def _without(folds: Points, left_out: list[frozenset[int | None]]) -> Points:
    """A data set for each set of folds that is left out."""
    kept = np.array([[fold not in out for fold in range(len(folds.positives))] for out in left_out])
    positives, negatives = kept @ folds.positives, kept @ folds.negatives
    # Two folds may hold all of a class. Half a case of it, spread evenly, keeps the fit finite.
    total = positives + negatives
    half = total / (2 * total.sum(axis=1, keepdims=True))
    positives, negatives = (
        np.where(weights.any(axis=1, keepdims=True), weights, half)
        for weights in (positives, negatives)
    )
    return Points.on_design(folds.design, positives, negatives)
