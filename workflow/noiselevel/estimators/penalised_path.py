"""Ridge and lasso fits to several unions of one data set's folds, as the penalty changes.

As in glmnet (Friedman, Hastie and Tibshirani, 2010), a fit minimises its rows' mean cross-entropy
plus penalty · Σ |slope · sd|^power / power, where sd is a term's standard deviation in those rows.
The method is proximal Newton (Lee, Sun and Saunders, 2014). Each fit keeps a quadratic expansion of
its loss from one penalty to the next, so a nearby penalty usually takes one pass over the points.
"""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Local
from noiselevel.numerics.points import Points

LASSO, RIDGE = 1, 2  # the powers
_ROUNDING = 1e-13  # the share of a sum over many points that may be rounding error
_CONSTANT = 1e-10  # a smaller variance, relative to the term's mean square, is rounding error
_MOST_STEPS = 200  # a generous bound
# These were timed on designs of 1 to 100 terms, and affect only speed.
_CACHED = 24_000  # logits that are evaluated at once
_SLOW = 0.05  # a Hessian is formed anew if a step leaves more than this share of the gain


class Path:
    """The fits to the folds that each row of `kept` marks. The terms should be of order 1."""

    def __init__(self, folds: Points, kept: Mask, power: int, start: Floats) -> None:
        self._folds, self._kept, self._power = folds, kept.astype(float), power
        sums = np.zeros((2, kept.shape[1], len(start)))
        for design, positives, negatives in folds.chunks():
            sums += (positives + negatives) @ np.array([design[0], design[0] ** 2]).mT
        size = (moments := self._kept @ sums)[0, :, :1]
        mean, square = moments / size
        varies = square - mean**2 > _CONSTANT * square
        self._scales = size * np.where(varies, square - mean**2, 1) ** (power / 2)
        self._scales[:, 0] = 0
        self.lines = np.tile(start, (len(kept), 1))
        self._anchors = self.lines.copy()  # the lines at which the losses were last expanded
        self._local = self._expand(np.arange(len(kept)), self.lines, np.ones(len(kept), bool))

    @np.errstate(over="ignore", invalid="ignore")  # a step that is far too long is rejected
    def move(self, penalty: float, fits: Index, tolerance: float) -> bool:
        """Move the `lines` of these fits to a penalty, and say whether all of them converged.

        A fit has converged once its last step was to gain fewer nats than the `tolerance`.
        """
        length, before = np.ones(len(fits)), np.full(len(fits), np.inf)
        for _ in range(_MOST_STEPS):
            value, gradient, hessian = (part[fits] for part in self._local)
            anchors, weights = self._anchors[fits], penalty * self._scales[fits]
            solve = _lasso_step if self._power == LASSO else _ridge_step
            self.lines[fits] = lines = solve(anchors, gradient, hessian, weights, self.lines[fits])
            step, cost = lines - anchors, self._cost(weights, anchors)
            gain = -np.vecdot(step, gradient + np.matvec(hessian, step) / 2)
            gain += cost - self._cost(weights, lines)
            if not (going := ~(gain < tolerance + _ROUNDING * cost)).any():
                return True
            trial = (anchors + length[:, None] * step)[going]
            is_slow = (gain > _SLOW * before)[going]
            fits, length, before = fits[going], length[going], gain[going]
            there = self._expand(fits, trial, is_slow)
            total = there.value + self._cost(weights[going], trial)
            fell = total <= (value + cost)[going] * (1 + _ROUNDING)
            for old, new in zip((self._anchors, *self._local), (trial, *there), strict=True):
                old[fits[fell]] = new[fell]
            length = np.where(fell, np.minimum(3 * length, 1), length / 4)
        return False

    def copy(self) -> "Path":
        return deepcopy(self, {id(self._folds): self._folds})  # the points are shared

    def logits(self, lines: Floats) -> Iterator[tuple[Points, Floats]]:
        """Yield a run of the folds' points at a time, with each line's logits there."""
        for chunk in self._folds.chunks(1 + _CACHED // len(lines)):
            yield chunk, lines @ chunk.design[0]

    def _cost(self, weights: Floats, lines: Floats) -> Floats:
        return np.vecdot(weights, np.abs(lines) ** self._power) / self._power

    def _expand(self, fits: Index, lines: Floats, anew: Mask) -> Local:
        """These fits' losses near the lines. A Hessian that is not formed `anew` is the last."""
        kept, (count, k) = self._kept[fits], lines.shape
        value, gradient, hessian = np.zeros(count), np.zeros((count, k)), np.zeros((count, k, k))
        for chunk, logit in self.logits(lines):
            terms = CROSS_ENTROPY.terms(logit, kept @ chunk.positives, kept @ chunk.negatives)
            value += terms.value
            gradient += terms.first @ chunk.design[0].T
            if anew.any():
                hessian[anew] += chunk.take(slice(1)).gram(terms.second[anew])
        # Collinear terms make a Hessian singular. This shortens steps, and moves no minimum.
        hessian += 10 * _ROUNDING * np.linalg.trace(hessian)[:, None, None] * np.eye(k)
        if not anew.all():
            hessian[~anew] = self._local.hessian[fits[~anew]]
        return Local(value, gradient, hessian)


def _ridge_step(
    anchors: Floats, gradient: Floats, hessian: Floats, weights: Floats, near: Floats
) -> Floats:
    system = hessian + weights[:, None] * np.eye(weights.shape[1])
    return anchors - np.linalg.solve(system, (gradient + weights * anchors)[..., None])[..., 0]


def _lasso_step(
    anchors: Floats, gradient: Floats, hessian: Floats, weights: Floats, near: Floats
) -> Floats:
    """Minimise each expansion plus Σ weight · |coefficient|, starting from the lines `near`.

    This is an active-set method (Osborne, Presnell and Turlach, 2000). With the signs fixed, the
    minimum solves a linear system. A term leaves when it reaches 0 on the way there, and terms
    enter on arrival if their gradients exceed their weights.
    """
    lines, signs, identity = near, np.sign(near), np.eye(near.shape[1])
    arrived = np.ones((len(near), 1), bool)
    for count in range(_MOST_STEPS + 4 * len(identity)):
        slope = gradient + np.matvec(hessian, lines - anchors)
        enters = arrived & (signs == 0) & (np.abs(slope) > weights * (1 + 1e-9))
        if count and arrived.all() and not enters.any():
            break
        signs = np.where(enters, -np.sign(slope), signs)
        free = (signs != 0) | (weights == 0)
        system = np.where(free[:, None] & free[..., None], hessian, identity)
        step = -np.linalg.solve(system, (free * (slope + weights * signs))[..., None])[..., 0]
        falls = signs * step * weights < 0
        room = np.divide(-lines, step, out=np.full_like(step, np.inf), where=falls)
        length = room.min(axis=1, keepdims=True, initial=1)
        stays, arrived = room > length, length == 1
        lines, signs = (lines + length * step) * stays, signs * stays
    return lines + 0.0  # without negative zeros
