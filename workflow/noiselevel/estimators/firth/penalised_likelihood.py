"""Firth's (1993) fit, which minimises cross-entropy less half the information's log determinant.

The estimate is finite even under separation (Heinze and Schemper 2002). The penalty is not convex:
it rewards a prediction near 1/2 at any outlying point, so each choice of such points can have a
local minimum. Further starts are tried unless `uniqueness` finds that they are needless.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from noiselevel.estimators.covariance import inverse_information, leverages
from noiselevel.estimators.estimator import Solution
from noiselevel.estimators.firth.starts import leverage_starts, path_starts, profile_starts
from noiselevel.estimators.firth.uniqueness import is_only_minimum
from noiselevel.estimators.maximum_likelihood import discriminant, flat_line, previewed
from noiselevel.estimators.multistart import Starts, multistart
from noiselevel.numerics.arrays import Floats, invert_definite, probabilities
from noiselevel.numerics.losses import CROSS_ENTROPY, cross_entropy_terms
from noiselevel.numerics.newton import Descent, Local, descend, keep_better, total_loss
from noiselevel.numerics.points import Points, Stack
from noiselevel.numerics.quasi_newton import bfgs

# These constants are judgements. benchmarks/fits.py counts the global minima that are missed.
_CHEAP_HESSIAN = 1e6  # multiplications, at which it takes about as long as the rest of a step
_EXACT_HESSIAN_BUDGET = 2e7  # multiplications; only small separated samples need it
_APPROXIMATE_STEPS = 20  # enough unless there are about as many terms as events
_QUICK_STEPS = 8  # with the approximate Hessian, before the exact one takes over
_QUICK_TOLERANCE = 1e-5  # of those steps; it left errors below 1e-5 standard errors in trials
_SLIGHT = 0.1  # rows with less leverage change the Hessian by less than this share
_SEARCH_BUDGET = 3e7  # starts times the cost of a step: about 10 ms
_FEWEST_STARTS, _MOST_STARTS = 2, 40
_ROUNDS = 5  # each gives one more point high leverage, and a third round seldom gains


def solve(points: Points) -> Solution:
    best = _first_minimum(points)
    # A start may lie where the information underflows. Its value is then NaN, and it loses.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        inverse = inverse_information(points, best.beta)
        is_costly = _affordable_starts(points) < _FEWEST_STARTS
        is_settled = best.converged & is_only_minimum(points, best.beta, inverse, is_costly)
        unsure = np.flatnonzero(~is_settled)
        if best.beta.shape[1] > 2 and len(unsure):
            first = Descent._make(part[unsure] for part in best)
            keep_better(best, _search_several(points.take(~is_settled), first), unsure)
        elif best.beta.shape[1] == 2 and len(unsure):
            part, beta = points.take(unsure), best.beta[unsure]
            starts = [Starts.of(beta[:, None]), profile_starts(part, beta, best.value[unsure])]
            keep_better(best, multistart(Starts.joined(starts), penalised_loss, part)[0], unsure)
    if len(unsure):
        inverse[unsure] = inverse_information(points.take(~is_settled), best.beta[unsure])
    return Solution(best, inverse)


def solve_locally(points: Points) -> Solution:
    """The minimum from one start, which is far quicker to find if samples are separated."""
    best = _first_minimum(points)
    return Solution(best, inverse_information(points, best.beta))


def _first_minimum(points: Points) -> Descent:
    best = _minimum_from(points, discriminant)
    if len(failed := np.flatnonzero(~best.converged)):  # heavy tails can make the start too steep
        keep_better(best, _minimum_from(points.take(failed), flat_line), failed)
    return best


def _minimum_from(points: Points, start: Callable[[Points], Floats]) -> Descent:
    """A local minimum for each data set, by Newton's method.

    Unless the exact Hessian is cheap, the searches begin with the approximate one. Those that are
    slow to converge are then finished with the exact Hessian, or by BFGS if that is unaffordable.
    """
    lines = previewed(penalised_loss, points, start)
    if _hessian_cost(points) <= _CHEAP_HESSIAN:
        return descend(penalised_loss, points, lines)
    steps = _QUICK_STEPS if _has_exact_hessian(points) else _APPROXIMATE_STEPS
    approximate = partial(penalised_loss, may_be_exact=False)
    found = descend(approximate, points, lines, max_steps=steps, tolerance=_QUICK_TOLERANCE)
    if _has_exact_hessian(points) and len(slow := np.flatnonzero(~found.converged)):
        keep_better(found, descend(penalised_loss, points.take(slow), found.beta[slow]), slow)
    return _finished(points, found)


def _hessian_cost(points: Points) -> int:
    _, k, m = points.design.shape
    return min(m * k**3, m * m * k)


def _has_exact_hessian(points: Points) -> bool:
    return _hessian_cost(points) <= _EXACT_HESSIAN_BUDGET


def _most_steps(points: Points) -> int:
    return 300 if _has_exact_hessian(points) else _APPROXIMATE_STEPS


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _finished(points: Points, found: Descent) -> Descent:
    """Finish each search that the approximate Hessian has slowed, by learning the true one."""
    if not _has_exact_hessian(points):
        for i in np.flatnonzero(~found.converged):
            function = partial(penalised_gradient, points.take(slice(i, i + 1)))
            sizes, directions = np.linalg.eigh(np.nan_to_num(found.hessian[[i]]))
            basis = directions / np.sqrt(sizes)[:, None]
            beta, value, _ = bfgs(function, found.beta[[i]], basis, tolerance=0)
            if np.isfinite(value[0]) and np.isfinite(basis).all():
                found.beta[i], found.value[i], found.converged[i] = beta[0], value[0], True
    return found


def _affordable_starts(points: Points) -> float:
    _, k, m = points.design.shape
    return _SEARCH_BUDGET / (m * (k**3 + 200))  # the exponentials cost as much as 200 products


def _search_several(points: Points, best: Descent) -> Descent:
    """Improve on first minima with several predictors, until further starts find the same again."""
    count = int(np.clip(_affordable_starts(points), _FEWEST_STARTS, _MOST_STARTS))
    sets, each = np.arange(len(best.beta)), min(count // 2, best.beta.shape[1])
    further = [path_starts(points, best.value, count)]
    for _ in range(_ROUNDS):
        part, beta = points.take(sets), best.beta[sets]
        starts = Starts.joined(
            [Starts.of(beta[:, None]), *further, leverage_starts(part, beta, each)]
        )
        found = multistart(starts, penalised_loss, part, max_steps=_most_steps(points))[0]
        found = _finished(part, found)
        is_lower = ~(found.value > best.value[sets] - 1e-6)
        keep_better(best, found, sets)
        if not len(sets := sets[is_lower]):
            break
        further = []
    return best


def pseudo_observations(points: Points, beta: Floats, inverse: Floats) -> Floats:
    """The weight to add to both outcomes so that maximum likelihood gives Firth's fit."""
    return leverages(points, beta, inverse) / 2


def penalised_gradient(points: Points, lines: Floats) -> tuple[Floats, Floats]:
    """Firth's objective and its gradient, for many lines on one data set."""
    parts = []
    for some, _ in Stack(points).blocks(np.zeros(len(lines), np.intp)):
        value, gradient, fisher = total_loss(CROSS_ENTROPY)(points, lines[some])
        inverse, log_determinant = invert_definite(fisher)
        q, not_q = probabilities(points.logit(lines[some]))
        leverage = (points.positives + points.negatives) * q * not_q * points.variances(inverse)
        parts.append((value - log_determinant / 2, gradient - points.sum(leverage * (0.5 - q))))
    value, gradient = map(np.concatenate, zip(*parts, strict=True))
    return value, gradient


def penalised_loss(points: Points, beta: Floats, may_be_exact: bool = True) -> Local:
    """Firth's objective, with its gradient and its exact or approximate Hessian."""
    losses, weights, risks = zip(*(_likelihood(c, beta) for c in points.chunks()), strict=True)
    value, gradient, hessian = (sum(part[1:], part[0]) for part in zip(*losses, strict=True))
    inverse, log_determinant = invert_definite(hessian)
    exact, skews = may_be_exact and _has_exact_hessian(points), []
    for chunk, weight, q in zip(points.chunks(), weights, risks, strict=True):
        variance, w = chunk.variances(inverse), q * (1 - q)
        leverage = weight * variance
        gradient -= chunk.sum(leverage * (0.5 - q))
        if exact:
            hessian -= chunk.gram(leverage * (0.5 - 3 * w))
            skews.append(weight * (1 - 2 * q))
        elif len(rows := np.flatnonzero((w * variance > _SLIGHT).any(axis=0))):
            # As if these rows' leverages were fixed pseudo-observations.
            design = chunk.designs[..., rows]
            hessian += (design * (leverage * w)[:, None, rows]) @ design.mT
    if exact:
        hessian += _coupling(points, inverse, np.concatenate(skews, axis=1)) / 2
    return Local(value - log_determinant / 2, gradient, hessian)


def _likelihood(points: Points, beta: Floats) -> tuple[Local, Floats, Floats]:
    """Cross-entropy, with each point's weight in the information and its risk."""
    logit = points.logit(beta)
    q, not_q = probabilities(logit)
    value, residual, weight = cross_entropy_terms(logit, q, not_q, *points[1:])
    return Local(value, points.sum(residual), points.gram(weight)), weight, q


def _coupling(points: Points, inverse: Floats, skew: Floats) -> Floats:
    """tr(I⁻¹ ∂ᵢI I⁻¹ ∂ⱼI) for the information I, whose weights have the derivatives `skew`."""
    _, k, m = points.design.shape
    if m < k * k:  # a sum over pairs of points is then shorter than one over pairs of terms
        skewed = points.design * skew[:, None]
        return skewed @ np.square(points.design.mT @ inverse @ points.design) @ skewed.mT
    change = points.third_moments(skew)
    relative = inverse[:, None] @ change
    return relative.reshape(-1, k, k * k) @ relative.mT.reshape(-1, k, k * k).mT
