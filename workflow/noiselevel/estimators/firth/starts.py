"""Starting lines for the search for the global minimum of Firth's objective.

With one predictor, `profile_starts` scans the profile of cross-entropy over the slope, in both
directions. Cross-entropy is convex and the penalty is bounded, so only an interval of slopes can
beat a given line. With several predictors, `path_starts` and `leverage_starts` are heuristics.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.estimators.covariance import inverse_information
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.multistart import Starts, shifted
from noiselevel.numerics.arrays import Floats, Index, Mask, invert_definite, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Local, Searches, Steps, descend, evaluate, total_loss
from noiselevel.numerics.points import Points, Stack

# These constants are judgements. benchmarks/fits.py counts the global minima that are missed.
_NEAR = 5.0  # nats above the best value, from which a start may still end lowest
_GROWTH = 0.4  # the largest relative change of slope in one step of the scan
_MOST_EXCESS = 1.0  # nats above the tangent; a step that rises more is halved
_PROFILE_ERROR = 1.5  # nats by which the profile may miss a minimum of Firth's objective
_PERFECT_FIT = 0.05  # nats: with so little loss, a steeper line can only lose information
_MAX_STEPS = 200  # enough to cross 25 decades of slope


def path_starts(points: Points, value: Floats, count: int) -> Starts:
    """For each data set, up to `count` of Newton's iterates on the way to maximum likelihood.

    An iterate is kept only if Firth's objective there is below `value` + `_NEAR`. Outlying points
    lose their leverage one after another along this path, and each iterate's Hessian gives Firth's
    objective at no extra cost.
    """
    # While the last outlier dominates the Hessian, a step gains only about 1 / its distance².
    farthest = np.broadcast_to(np.abs(points.designs).max(axis=(1, 2)), len(value))
    visited = []

    def record(searches: Searches, steps: Steps) -> Mask:
        penalised = searches.value - invert_definite(searches.hessian)[1] / 2
        visited.append((searches.beta.copy(), searches.sets, penalised))
        gains_little = steps.decrement < 1e-3 / farthest[searches.sets] ** 2
        return (searches.value < _PERFECT_FIT) | gains_little

    descend(total_loss(CROSS_ENTROPY), points, flat_line(points), max_steps=100, give_up=record)
    lines, sets, values = map(np.concatenate, zip(*visited, strict=True))
    chosen = []
    for i, bar in enumerate(value + _NEAR):
        path = np.flatnonzero(sets == i)
        path = path[np.diff(lines[path], axis=0, prepend=np.nan).any(axis=1)]  # accepted steps
        along = np.nan_to_num(np.r_[np.inf, values[path], np.inf], nan=np.inf)
        minima = (along[1:-1] <= along[:-2]) & (along[1:-1] <= along[2:])
        path = path[np.lexsort((values[path], ~minima))]
        chosen += path[values[path] < bar][:count].tolist()
    return Starts(lines[chosen], sets[chosen])


def leverage_starts(points: Points, beta: Floats, count: int) -> Starts:
    """Starting lines that each change a data set's `beta` so that one point's logit becomes 0.

    Up to `count` of its lines are steeper than `beta`, and up to `count` are flatter.
    """
    covariance = inverse_information(points, beta)
    logit, variance = points.logit(beta), points.variances(covariance)
    q, not_q = probabilities(logit)
    # The penalty's reward for the point's information, less the move's cost to a quadratic loss.
    reward = np.log1p(variance / 4) - np.log1p(q * not_q * variance)
    gain = (reward - logit**2 / variance) / 2
    promising = (points.positives + points.negatives > 0) & (np.abs(logit) > 1) & (gain > -_NEAR)
    steeper = points.logit(np.vecmat(beta[:, 1:], covariance[:, 1:])) * logit < 0
    costs = np.where(promising & np.array([steeper, ~steeper]), -gain, np.inf)
    ranked = np.argsort(costs)[..., :count]
    side, sets, place = np.nonzero(np.isfinite(np.take_along_axis(costs, ranked, axis=2)))
    rows = ranked[side, sets, place]
    lines = shifted(points.design[sets, :, rows], beta[sets], covariance[sets], -logit[sets, rows])
    return Starts(lines, sets)


class _Profile(NamedTuple):
    """Cross-entropy as a function of the slope, minimised over the intercept."""

    beta: Floats
    value: Floats
    derivative: Floats
    curvature: Floats
    pivot: Floats  # the information-weighted mean of x, about which the line turns
    weight: Floats  # the information about the logit there

    @classmethod
    def near(cls, beta: Floats, local: Local) -> "_Profile":
        """The profile at each line's slope, by one Newton step of at most 1 in the intercept."""
        value, gradient, hessian = local
        weight = hessian[:, 0, 0]
        pivot = hessian[:, 0, 1] / weight
        shift = np.clip(-gradient[:, 0] / weight, -1, 1)
        return cls(
            np.column_stack([beta[:, 0] + shift, beta[:, 1]]),
            value + shift * gradient[:, 0] / 2,
            gradient[:, 1] - pivot * gradient[:, 0],
            hessian[:, 1, 1] - pivot * hessian[:, 0, 1],
            pivot,
            weight,
        )

    @property
    def penalised(self) -> Floats:
        return self.value - np.log(self.weight * self.curvature) / 2


def profile_starts(points: Points, beta: Floats, value: Floats) -> Starts:
    """Scan the slope of one predictor, and return the lines where Firth's objective is lowest.

    The scan runs both ways from `beta`, a local minimum at which the objective is `value`.
    """
    stack, span = Stack(points), np.ptp(points.x, axis=1)
    events = points.positives.sum(axis=1)
    # At a minimum the predictions sum to at most events + 1, and they exceed the weights q(1 - q).
    most_penalty = np.log((events + 1) * span / 2)
    least = value.copy()

    def profile_near(sets: Index, lines: Floats) -> _Profile:
        return _Profile.near(lines, evaluate(total_loss(CROSS_ENTROPY), stack, sets, lines))

    each = np.arange(len(beta))
    sets, direction = np.tile(each, 2), np.repeat([1.0, -1.0], len(beta))
    here, length = _Profile(*(part[sets] for part in profile_near(each, beta))), np.ones(len(sets))
    visited = []
    for _ in range(_MAX_STEPS):
        step = direction * length * _step_length(here, direction, span[sets])
        turn = np.column_stack([-here.pivot, np.ones(len(sets))])
        there = profile_near(sets, here.beta + step[:, None] * turn)
        rejected = ~(there.value - here.value <= here.derivative * step + _MOST_EXCESS)
        for new, old in zip(there, here, strict=True):
            new[rejected] = old[rejected]
        length = np.where(rejected, length / 2, np.minimum(2 * length, 1))
        objective = np.where(rejected, np.inf, there.penalised)
        visited.append((there.beta, sets, objective))

        too_high = there.value - most_penalty[sets] > least[sets]
        out_of_reach = (direction * there.derivative > 0) & too_high
        perfect = (direction * there.derivative < 0) & (there.value < _PERFECT_FIT)
        going = (there.curvature > 0) & ~out_of_reach & ~perfect
        if not going.any():
            break
        here = _Profile(*(part[going] for part in there))
        sets, direction, length = sets[going], direction[going], length[going]
    lines, sets, objective = map(np.concatenate, zip(*visited, strict=True))
    np.fmin.at(least, sets, objective)
    near = objective < least[sets] + _PROFILE_ERROR
    return Starts(lines[near], sets[near])


def _step_length(here: _Profile, direction: Floats, span: Floats) -> Floats:
    """The scan's next change of slope: a standard error or more, capped to limit logits' moves."""
    error = 1 / np.sqrt(here.curvature)
    half_way_down = -direction * here.derivative / here.curvature / 2
    one_logit = np.sqrt(here.weight) * error  # at a standard deviation from the pivot
    growth = np.maximum(_GROWTH * np.abs(here.beta[:, 1]), 2 / span)
    return np.minimum(np.maximum(error, half_way_down), np.minimum(one_logit, growth))
