"""Minimise an objective by a damped Newton method, from many starts or data sets at once.

Where the Hessian is not positive definite, the expected Hessian replaces it (Fisher scoring). A
backtracking line search accepts a step by Armijo's (1966) rule, and tries one length in each
iteration so that all searches advance together. See Nocedal and Wright (2006), chapter 3.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask, only_among, probabilities, solve_vector
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.points import Points, Stack

TIE = 1e-10  # two values with a smaller relative difference count as equal

# Convergence is judged on logits, so neither n nor a predictor's units matter. The last step is
# still taken, which about squares the error. All of these constants are judgements.
_TOLERANCE = 1e-7
_ROUNDING = 1e-13  # the share of a sum over many points that may be rounding error
_STILL_MOVING = 1e-3  # at a minimum, a step that gains only rounding error is far shorter
# A longer step, relative to 1 + |logit|, can leave a small group where the loss is flat.
_LONGEST_MOVE = 4.0
_SUFFICIENT = 0.01  # Armijo's constant: the share of the predicted decrease that is required
_TINY_DECREASE = 1e-7  # a smaller relative decrease has lost half of its digits
# Factors after an accepted and a rejected step. They are not reciprocal, so lengths cannot cycle.
_LENGTHEN, _SHORTEN = 3.0, 0.25
_EXPONENTIAL = 0.1  # on an exponential tail a step divides the slope by e, to within this share
_SHORTEST = 1e-20  # of a full step; anything shorter changes no coefficient
_RIDGE = 1e-12  # rounding alone can make the expected Hessian singular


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


class Searches(NamedTuple):
    """The state of the searches that have not yet ended."""

    number: Index  # among the starts
    sets: Index
    beta: Floats
    value: Floats
    gradient: Floats
    hessian: Floats
    length: Floats  # of the next step, as a multiple of the full one
    on_tail: Mask  # whether the last step found the objective to fall off exponentially


class Steps(NamedTuple):
    """The step that each search proposes, before the line search changes its length."""

    change: Floats
    definite: Mask  # whether the Hessian was positive definite, so that this is a Newton step
    decrement: Floats  # the squared Newton decrement: the decrease that the gradient predicts
    move: Floats  # the largest relative change in a logit


Objective = Callable[[Points, Floats], Local]
GiveUp = Callable[[Searches, Steps], Mask]


def total_loss(loss: Loss) -> Objective:
    def objective(points: Points, beta: Floats) -> Local:
        parts = []
        for chunk in points.chunks():
            value, first, second = loss.terms(chunk.logit(beta), chunk.positives, chunk.negatives)
            parts.append(Local(value, chunk.sum(first), chunk.gram(second)))
        return Local(*(sum(part[1:], part[0]) for part in zip(*parts, strict=True)))

    return objective


def expected_hessian(
    points: Points, beta: Floats, loss: Loss = CROSS_ENTROPY, dtype: type = float
) -> Floats:
    """The Hessian if outcomes followed the fit. For cross-entropy, the Fisher information."""
    total = np.zeros((*beta.shape, beta.shape[1]))
    for chunk in points.chunks():
        weight = chunk.positives + chunk.negatives
        q, not_q = probabilities(chunk.logit(beta))
        total += chunk.gram(loss.expected_second(weight, q * not_q).astype(dtype, copy=False))
    return total


def descend(
    objective: Objective,
    points: Points,
    start: Floats,
    loss: Loss = CROSS_ENTROPY,
    may_diverge: bool = False,
    max_steps: int = 300,
    *,
    sets: Index | None = None,
    free: Mask | None = None,
    give_up: GiveUp | None = None,
    tolerance: float = _TOLERANCE,
    leap: float = 1,
) -> Descent:
    """Find a local minimum from each start. Start i is on data set i, or else on `sets[i]`.

    Only the coefficients that are `free` (data sets, k) move, which by default are all of them.
    `loss` supplies the expected Hessian. A search has converged once a step moves no logit by more
    than the `tolerance`. It ends unconverged if `give_up` marks it or, with `may_diverge`, once its
    logits keep moving while its value does not. On an exponential tail, where a Newton step gains
    only a factor e, every other step is `leap` times as long.
    """
    stack, number = Stack(points), np.arange(len(start))
    sets = number if sets is None else sets
    free = None if free is None or free.all() else free

    def local(sets: Index, beta: Floats) -> Local:
        value, gradient, hessian = found = evaluate(objective, stack, sets, beta)
        if free is None:
            return found
        return Local(value, gradient * free[sets], only_among(hessian, free[sets]))

    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        here = local(sets, start)
        searches = Searches(
            number, sets, start, *here, np.ones(len(start)), np.zeros(len(start), bool)
        )
        result = Descent(start.copy(), here.value, here.hessian, np.zeros(len(start), bool))
        for steps_left in reversed(range(max_steps)):
            steps = _full_steps(stack, searches, loss, free)
            converged = steps.definite & (steps.move < tolerance)
            ended = converged | _stuck(searches, steps, may_diverge) | (steps_left == 0)
            if give_up is not None:
                ended |= give_up(searches, steps)
            if ended.any():
                _record(result, searches, steps, ended, converged)
                going = np.flatnonzero(~ended)
                searches = Searches._make(part.take(going, axis=0) for part in searches)
                steps = Steps._make(part.take(going, axis=0) for part in steps)
            if not len(searches.number):
                break
            searches = _advance(local, searches, steps, leap)
    return result


def evaluate(objective: Objective, stack: Stack, sets: Index, beta: Floats) -> Local:
    """The objective at each line, on that line's data set."""
    parts = [objective(block, beta[lines]) for lines, block in stack.blocks(sets)]
    return parts[0] if len(parts) == 1 else Local(*map(np.concatenate, zip(*parts, strict=True)))


def keep_better(best: Descent, found: Descent, sets: Index) -> None:
    """Update `best` where `found` is lower in these data sets. A converged search wins a tie."""
    held = np.nan_to_num(best.value[sets], nan=np.finfo(float).max)
    lead = np.where(found.converged & ~best.converged[sets], -TIE, TIE) * np.abs(held)
    better = found.value - held < -lead
    for old, new in zip(best, found, strict=True):
        old[sets[better]] = new[better]


def _full_steps(stack: Stack, searches: Searches, loss: Loss, free: Mask | None) -> Steps:
    downhill = -searches.gradient
    change = solve_vector(searches.hessian, downhill)
    definite = np.isfinite(change[:, 0])
    if not definite.all():
        others = np.flatnonzero(~definite)
        beta, blocks = searches.beta[others], stack.blocks(searches.sets[others])
        expected = np.concatenate([expected_hessian(block, beta[i], loss) for i, block in blocks])
        expected *= 1 + _RIDGE * np.eye(beta.shape[1])
        expected = expected if free is None else only_among(expected, free[searches.sets[others]])
        change[others] = solve_vector(expected, downhill[others])
    move = stack.largest_move(searches.sets, searches.beta, change)
    return Steps(change, definite, np.vecdot(downhill, change), move)


def _stuck(searches: Searches, steps: Steps, may_diverge: bool) -> Mask:
    stuck = ~np.isfinite(steps.decrement) | (searches.length < _SHORTEST)
    if may_diverge:
        flat = steps.decrement <= _ROUNDING * np.abs(searches.value)
        stuck |= flat & (steps.move > _STILL_MOVING)
    return stuck


def _record(
    result: Descent, searches: Searches, steps: Steps, ended: Mask, converged: Mask
) -> None:
    last = np.where(converged[:, None], searches.beta + steps.change, searches.beta)
    number = searches.number[ended]
    for kept, part in zip(result, (last, searches.value, searches.hessian, converged), strict=True):
        kept[number] = part[ended]


def _advance(
    local: Callable[[Index, Floats], Local], searches: Searches, steps: Steps, leap: float
) -> Searches:
    """One trial of the line search. A rejected step is shortened for the next iteration."""
    # A Newton step has the right length, but a scoring step may be far too short.
    length = np.where(steps.definite, np.minimum(searches.length, 1), searches.length)
    length[searches.on_tail & steps.definite] = leap
    damping = np.minimum(length, 1)
    taken = np.minimum(length, damping * _LONGEST_MOVE / steps.move)
    trial = searches.beta + taken[:, None] * steps.change
    there = local(searches.sets, trial)

    decrease = searches.value - there.value
    # Where rounding hides the decrease, the gradients at both ends estimate it (the approximate
    # Wolfe condition of Hager and Zhang 2005).
    fall = -np.vecdot(there.gradient, steps.change)
    trapezoid = taken * (steps.decrement + fall) / 2
    is_tiny = np.abs(decrease) <= _TINY_DECREASE * np.abs(searches.value)
    decrease = np.where(is_tiny, trapezoid, decrease)
    accepted = decrease >= _SUFFICIENT * taken * steps.decrement

    if len(rejected := np.flatnonzero(~accepted)):
        before = (searches.beta, searches.value, searches.gradient, searches.hessian)
        for new, old in zip((trial, *there), before, strict=True):
            new[rejected] = old[rejected]
    length = np.where(accepted, _LENGTHEN * length, _SHORTEN * damping)
    on_tail = accepted & (taken == 1) & (np.abs(np.e * fall / steps.decrement - 1) < _EXPONENTIAL)
    return Searches(searches.number, searches.sets, trial, *there, length, on_tail)
