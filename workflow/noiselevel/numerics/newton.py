"""Damped Newton descent on a stack of data sets at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask, probabilities, solve_definite
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.points import Points

# Convergence is judged on logits, so neither n nor a predictor's units matter. The last
# step is still taken, which about squares this error.
_TOLERANCE = 1e-7
_ROUNDING = 1e-13
TIE = 1e-10  # two values within this share of each other are the same minimum
# A longer step, relative to 1 + |logit|, can strand a small group where the loss is flat.
_LONGEST_MOVE = 4.0


class Local(NamedTuple):
    """An objective near a point: value (r), gradient (r, k) and Hessian (r, k, k)."""

    value: Floats
    gradient: Floats
    hessian: Floats


class Descent(NamedTuple):
    beta: Floats
    value: Floats
    hessian: Floats
    converged: Mask


Objective = Callable[[Points, Floats], Local]


def total_loss(loss: Loss) -> Objective:
    def objective(points: Points, beta: Floats) -> Local:
        parts = []
        for chunk in points.chunks():
            value, first, second = loss.terms(chunk.logit(beta), chunk.positives, chunk.negatives)
            parts.append((value, chunk.sum(first), chunk.gram(second)))
        return Local(*(sum(part[1:], part[0]) for part in zip(*parts, strict=True)))

    return objective


def expected_hessian(points: Points, beta: Floats, loss: Loss = CROSS_ENTROPY) -> Floats:
    """The Hessian if outcomes followed the fit. For cross-entropy, the Fisher information."""
    total = np.zeros((*beta.shape, beta.shape[1]))
    for chunk in points.chunks():
        weight = chunk.positives + chunk.negatives
        q, not_q = probabilities(chunk.logit(beta))
        total += chunk.gram(loss.expected_second(weight, q * not_q))
    return total


def descend(
    objective: Objective,
    points: Points,
    start: Floats,
    loss: Loss = CROSS_ENTROPY,
    may_diverge: bool = False,
    max_steps: int = 300,
) -> Descent:
    """Find a local minimum for each data set.

    The expected Hessian of `loss` stands in for one that is not positive definite. With
    `may_diverge`, a search stops unconverged once its logits move but its value does not.
    """
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        beta = start.copy()
        here = objective(points, beta)
        result = Descent(
            start.copy(), here.value.copy(), here.hessian.copy(), np.zeros(len(beta), bool)
        )
        active = np.arange(len(beta))
        length = np.ones(len(beta))
        for _ in range(max_steps):
            step, definite = _direction(here, points, beta, loss)
            decrement = -np.vecdot(here.gradient, step)
            flat = decrement <= _ROUNDING * np.abs(here.value)
            move = _largest_move(points, beta, step)
            converged = definite & (move < _TOLERANCE)
            stuck = (
                ~np.isfinite(decrement) | (length < 1e-20) | (may_diverge & flat & (move > 1e-3))
            )

            result.beta[active] = np.where(converged[:, None], beta + step, beta)
            result.value[active], result.hessian[active] = here.value, here.hessian
            result.converged[active] = converged
            going = ~(converged | stuck)
            if not going.any():
                break
            points, here = points.take(going), Local(*(part[going] for part in here))
            active, beta, step, length, definite, decrement, move = (
                part[going] for part in (active, beta, step, length, definite, decrement, move)
            )

            length = np.where(definite, np.minimum(length, 1), length)
            taken = np.minimum(length, np.minimum(length, 1) * _LONGEST_MOVE / move)
            trial = beta + taken[:, None] * step
            there = objective(points, trial)
            fall = here.value - there.value
            # Rounding can hide a tiny fall in the values, but not in the gradients at both
            # ends (Hager and Zhang 2005).
            trapezoid = -taken * np.vecdot(here.gradient + there.gradient, step) / 2
            fall = np.where(np.abs(fall) <= 1e-7 * np.abs(here.value), trapezoid, fall)
            better = fall >= 0.01 * taken * decrement
            for old, new in zip((beta, *here), (trial, *there), strict=True):
                old[better] = new[better]
            length = np.where(better, 3 * length, np.minimum(length, 1) / 4)
    return result


def keep_better(best: Descent, found: Descent, sets: Index) -> None:
    """Put into `best` what a search in these data sets has improved. A tie goes to convergence."""
    held = np.nan_to_num(best.value[sets], nan=np.finfo(float).max)
    lead = np.where(found.converged & ~best.converged[sets], -TIE, TIE) * np.abs(held)
    better = found.value - held < -lead
    for old, new in zip(best, found, strict=True):
        old[sets[better]] = new[better]


def _direction(here: Local, points: Points, beta: Floats, loss: Loss) -> tuple[Floats, Mask]:
    downhill = -here.gradient[..., None]
    step, log_determinant = solve_definite(here.hessian, downhill)
    definite = np.isfinite(log_determinant)
    if not definite.all():
        stand_in = expected_hessian(points.take(~definite), beta[~definite], loss)
        stand_in *= 1 + 1e-12 * np.eye(beta.shape[1])  # rounding alone can make it singular
        step[~definite] = solve_definite(stand_in, downhill[~definite])[0]
    return step[..., 0], definite


def _largest_move(points: Points, beta: Floats, step: Floats) -> Floats:
    moves = [
        np.max(np.abs(chunk.logit(step)) / (1 + np.abs(chunk.logit(beta))), axis=-1)
        for chunk in points.chunks()
    ]
    return np.max(moves, axis=0)
