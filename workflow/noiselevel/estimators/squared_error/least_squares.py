"""Find the logistic line of least squared error, by a search from many starts.

Squared error is not convex. Its infimum may belong to a step function, the limit of ever steeper
lines, and the fit is then unbounded. Positives must be the rarer class. Values within the search
omit the positives' total weight, as `SquaredError.terms` does.
"""

import numpy as np

from noiselevel.estimators import maximum_likelihood
from noiselevel.estimators.covariance import sandwich_by_class
from noiselevel.estimators.estimator import Cost, Needs, Solution
from noiselevel.estimators.minimiser import Minimiser
from noiselevel.estimators.multistart import Starts, multistart
from noiselevel.estimators.squared_error.starts import (
    perturbed,
    rare_event_grid,
    reclassified,
    rescaled,
    winsorised_fit,
)
from noiselevel.estimators.squared_error.step_functions import StepFunctions
from noiselevel.numerics.arrays import Floats, Mask, probabilities
from noiselevel.numerics.losses import SQUARED_ERROR
from noiselevel.numerics.newton import TIE, Descent, descend, keep_better, total_loss
from noiselevel.numerics.points import Points, Stack

# These constants are judgements. benchmarks/fits.py counts the global minima that are missed.
_MAX_STEPS = 150  # a search needs about 30 to diverge to a step function, at one logit each
_LEAP = 8  # such steps that are taken as one; even 12 changed none of 9,000 fits
_MARGIN = 4  # misclassified rows above the best fit, beyond which a candidate is ignored
_OUTLIER = 10.0  # on a predictor of order 1
_SATURATED = 15.0  # a logit whose prediction is in effect 0 or 1
_ELSEWHERE = 0.5  # a relative difference in logits that marks another minimum

# With several predictors, each round tries new starts around the best line so far.
_ROUND_BUDGET = 1e7  # random starts times the cost of a step: a few milliseconds
_RANDOM_STARTS = 32
_PATIENCE = 3  # rounds without a gain
_MAX_ROUNDS = 20


def solve(points: Points) -> Solution:
    mle = maximum_likelihood.solve(points).descent.beta
    search = _search_one_predictor if mle.shape[1] == 2 else _search_several
    # A start may not be finite, and a step has no curvature.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        found, unbounded = search(points, mle)
        covariance = sandwich_by_class(points, found.beta, SQUARED_ERROR).sum(axis=0)
    found.value[:] += points.positives.sum(axis=1)  # the constant that the search leaves out
    return Solution(found, covariance, unbounded)


LEAST_SQUARES = Minimiser(
    "squared_error", SQUARED_ERROR.label, solve, Cost(3, 200), SQUARED_ERROR, Needs.OUTERMOST_ROWS
)


def local_search(points: Points, start: Floats) -> Descent:
    """The local minimum reached from each data set's start, or the last line if it diverges."""
    return descend(total_loss(SQUARED_ERROR), points, start, SQUARED_ERROR, True, _MAX_STEPS)


def _searches(points: Points, starts: Starts, bar: Floats | None = None) -> tuple[Descent, Descent]:
    options = {"loss": SQUARED_ERROR, "may_diverge": True, "max_steps": _MAX_STEPS, "leap": _LEAP}
    return multistart(starts, total_loss(SQUARED_ERROR), points, bar, **options)


def _search_one_predictor(points: Points, mle: Floats) -> tuple[Descent, Mask]:
    """Each data set's best line, and whether a step function is at least as good.

    Where a step function is, the result holds the step's squared error and a line that is near it.
    """
    steps = StepFunctions(points)
    smoothed, values = steps.smoothed()
    level = np.fmin(total_loss(SQUARED_ERROR)(points, mle).value, steps.least)
    parts = [
        Starts.of(mle[:, None]),
        Starts.of(*rare_event_grid(points)),
        Starts.of(smoothed, values < (level + _MARGIN * steps.unit)[:, None]),
    ]
    if len(outlying := np.flatnonzero(np.abs(points.x).max(axis=1) > _OUTLIER)):
        parts.append(Starts(winsorised_fit(points.take(outlying)), outlying))
    best, _ = _searches(points, Starts.joined(parts), steps.least)
    is_step = steps.least <= best.value + TIE * np.abs(best.value)
    _resume(points, best, ~best.converged & ~is_step)
    best.value[is_step], best.beta[is_step] = steps.least[is_step], steps.best_lines(is_step)
    return best, is_step


def _search_several(points: Points, mle: Floats) -> tuple[Descent, Mask]:
    """The best search in each data set, and whether it diverged to a step function."""
    found = [_search_table(points.take(slice(i, i + 1)), mle[i]) for i in range(len(mle))]
    best = Descent(*map(np.concatenate, zip(*found, strict=True)))
    return best, ~best.converged & (np.abs(points.logit(best.beta)).max(axis=1) > _SATURATED)


def _search_table(points: Points, mle: Floats) -> Descent:
    """The lowest squared-error fit that is found for one data set with several predictors.

    Finding the best step function is NP-hard, so rounds of new starts go on only while they gain or
    competing minima turn up.
    """
    _, k, m = points.design.shape
    starts = Starts.of(_first_lines(points, mle)[None])
    best, _ = _searches(points, starts)

    step_cost = m * (k * k + 30)  # the loss itself costs about as much as 30 products
    count = int(min(_ROUND_BUDGET / step_cost, _RANDOM_STARTS))
    unit = np.min(points.positives, where=points.positives > 0, initial=np.inf)
    rng = np.random.default_rng(0)  # fixed, so that a table always gets the same fit
    idle, rivalled = 0, False
    # Diverging searches are slow, and a long table's were already compared on a subsample.
    for _ in range(0 if points.is_long and not best.converged[0] else _MAX_ROUNDS):
        beta, value = best.beta[0], best.value[0]
        lines = np.vstack([beta, reclassified(points, beta), perturbed(points, beta, count, rng)])
        if len(lines) == 1 and best.converged[0]:
            break
        lowest, found = _searches(points, Starts.of(lines[None]))
        keep_better(best, lowest, np.array([0]))
        idle = 0 if best.value[0] < value - 1e-6 * abs(value) else idle + 1
        rivalled = rivalled or _has_rival(points, found, best, _MARGIN * unit)
        if idle >= (_PATIENCE if rivalled and count else 1):
            break
    if not best.converged[0]:
        _resume(points, best, np.array([_is_identified(points, best.beta)]))
    return best


def _is_identified(points: Points, beta: Floats) -> bool:
    """Whether the points with unsaturated predictions determine every coefficient."""
    active = np.abs(points.logit(beta)) < _SATURATED / 2
    unsaturated = Points(points.design, points.positives * active, points.negatives * active)
    return bool(active.any()) and not unsaturated.null_space().size


def _resume(points: Points, best: Descent, wanted: Mask) -> None:
    """Resume searches that seemed to diverge when only an outlier's logit was moving."""
    if wanted.any():
        start = best.beta[wanted]
        found = descend(total_loss(SQUARED_ERROR), points.take(wanted), start, SQUARED_ERROR)
        keep_better(best, found, np.flatnonzero(wanted))


def _first_lines(points: Points, mle: Floats) -> Floats:
    robust = winsorised_fit(points)[0]
    if not points.is_long:
        return np.vstack([mle, rescaled(points, mle), robust, 3 * robust])
    # Search a subsample that favours the points with an observed or a predicted event.
    q = probabilities(points.logit(robust[None]))[0]
    part = points.thinned(points.positives + q * points.negatives)
    return np.vstack([mle, robust, _search_table(part, mle).beta])


def _has_rival(points: Points, found: Descent, best: Descent, margin: float) -> bool:
    """Whether some search ended nearly as low as the best one, but at a different line."""
    close = found.beta[found.value < best.value[0] + margin]
    lowest, sets = np.broadcast_to(best.beta, close.shape), np.zeros(len(close), np.intp)
    return bool((Stack(points).largest_move(sets, lowest, close - lowest) > _ELSEWHERE).any())
