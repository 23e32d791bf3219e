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

SIZES, SQUARES = 1, 2  # the powers of the lasso and of ridge
_ROUNDING = 1e-13  # the share of a sum over many points that may be rounding error
_CONSTANT = 1e-10  # a smaller variance, relative to the term's mean square, is rounding error
_MOST_STEPS = 200  # a generous bound
_FLAT = 0.05  # if a step meets less than this share of the curvature expected, it updates nothing
# These were timed on designs of 1 to 100 terms, and affect only speed.
_CACHED, _LONGEST_RUN = 24_000, 4096  # logits, and points, that are evaluated at once
_TERMS_A_PASS = 8  # a Hessian takes as long as one pass over the points for every so many terms


class Path:
    """The fits to the folds that each row of `kept` marks. The terms should be of order 1."""

    def __init__(self, folds: Points, kept: Mask, power: int, start: Floats) -> None:
        self._folds, self._kept, self._power = folds, kept.astype(float), power
        count, design = kept.shape[1], folds.design[0]
        sums = np.zeros((2, count, len(start)))
        for run, positives, negatives in folds.chunks(_LONGEST_RUN):
            sums += [(positives + negatives) @ terms.T for terms in (run[0], run[0] ** 2)]
        size = (moments := self._kept @ sums)[0, :, :1]
        mean, square = moments / size
        varies = square - mean**2 > _CONSTANT * square
        self._scales = size * np.where(varies, square - mean**2, 1) ** (power / 2)
        self._scales[:, 0] = 0
        self._extremes = np.maximum(design.max(axis=1), -design.min(axis=1)) ** 2
        self.lines = np.tile(start, (len(kept), 1))
        # The lines at which each loss was last expanded, and at which its Hessian was last formed.
        self._anchors, self._formed = self.lines.copy(), self.lines.copy()
        by_fold = self._expand(np.eye(count), np.tile(start, (count, 1)), with_hessian=True)
        self._local = Local(*(np.tensordot(self._kept, part, 1) for part in by_fold))

    @np.errstate(all="ignore")  # a step that is far too long is rejected
    def move(self, penalty: float, fits: Index, tolerance: float) -> bool:
        """Move the `lines` of these fits to a penalty, and say whether all of them converged.

        A fit has converged once it has fewer nats left to gain than the `tolerance`.
        """
        length, solve = np.ones(len(fits)), _lasso_step if self._power == SIZES else _ridge_step
        for count in range(1, _MOST_STEPS):
            value, gradient, hessian = (part[fits] for part in self._local)
            anchors, weights = self._anchors[fits], penalty * self._scales[fits]
            self.lines[fits] = lines = solve(anchors, gradient, hessian, weights, self.lines[fits])
            step, cost = lines - anchors, self._cost(weights, anchors)
            gain = -np.vecdot(step, gradient + np.matvec(hessian, step) / 2)
            gain += cost - self._cost(weights, lines)
            # A step leaves a share of its gain, which is the square of the Hessian's relative
            # error. That error is about the most that a logit has moved since it was formed.
            left = gain * np.minimum(np.square(lines - self._formed[fits]) @ self._extremes, 1)
            if not (going := ~(left < tolerance + _ROUNDING * cost)).any():
                return True
            fits, length = fits[going], length[going]
            trial = anchors[going] + (step := length[:, None] * step[going])
            # Hessians are formed anew whenever the passes have taken as long as that takes.
            anew = count % (1 + step.shape[1] // _TERMS_A_PASS) == 0
            there = self._expand(self._kept[fits], trial, anew)
            if not anew:
                there.hessian[:] = _secant(hessian[going], step, there.gradient - gradient[going])
            total = there.value + self._cost(weights[going], trial)
            fell = total <= (value + cost)[going] * (1 + _ROUNDING)
            for old, new in zip((self._anchors, *self._local), (trial, *there), strict=True):
                old[fits[fell]] = new[fell]
            self._formed[fits[fell & anew]] = trial[fell & anew]
            length = np.where(fell, np.minimum(3 * length, 1), length / 4)
        return False

    def copy(self) -> "Path":
        return deepcopy(self, {id(self._folds): self._folds})  # the points are shared

    def logits(self, lines: Floats) -> Iterator[tuple[Points, Floats]]:
        """Yield a run of the folds' points at a time, with each line's logits there."""
        size = min(1 + _CACHED // len(lines), _LONGEST_RUN)
        for first in range(0, self._folds.design.shape[-1], size):
            run = Points(*(part[..., first : first + size] for part in self._folds))
            yield run, lines @ run.design[0]

    def _cost(self, weights: Floats, lines: Floats) -> Floats:
        return np.vecdot(weights, np.abs(lines) ** self._power) / self._power

    def _expand(self, kept: Floats, lines: Floats, with_hessian: bool) -> Local:
        """The loss near each line, on the folds that its row of `kept` marks."""
        count, k = lines.shape
        value, gradient, hessian = np.zeros(count), np.zeros((count, k)), np.zeros((count, k, k))
        for (design, positives, negatives), logit in self.logits(lines):
            terms = CROSS_ENTROPY.terms(logit, kept @ positives, kept @ negatives)
            value += terms.value
            gradient += terms.first @ design[0].T
            for i in range(count if with_hessian else 0):
                root = design[0] * np.sqrt(terms.second[i])
                hessian[i] += root @ root.T
        # Collinear terms make a Hessian singular. This shortens steps, and moves no minimum.
        hessian += 10 * _ROUNDING * np.linalg.trace(hessian)[:, None, None] * np.eye(k)
        return Local(value, gradient, hessian)


def _secant(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update of each Hessian, from the `change` in the gradient over a step."""
    both = np.array([change, np.matvec(hessian, step)])
    met, expected = curvatures = np.vecdot(both, step)[..., None, None]
    added, removed = both[:, :, None] * both[..., None] / curvatures
    return np.where(met > _FLAT * expected, hessian + added - removed, hessian)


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
    arrived, is_free, bound = np.ones((len(near), 1), bool), weights == 0, weights * (1 + 1e-9)
    for count in range(_MOST_STEPS + 4 * len(identity)):
        slope = gradient + np.matvec(hessian, lines - anchors)
        if (enters := arrived & (signs == 0) & (np.abs(slope) > bound)).any():
            signs = np.where(enters, -np.sign(slope), signs)
        elif count and arrived.all():
            break
        active = np.logical_or(signs, is_free)
        system = np.where(active[:, None] & active[..., None], hessian, identity)
        step = -np.linalg.solve(system, (active * (slope + weights * signs))[..., None])[..., 0]
        room = np.where(signs * step * weights < 0, -lines / step, np.inf)
        length = room.min(axis=1, keepdims=True, initial=1)
        stays, arrived = room > length, length == 1
        lines, signs = (lines + length * step) * stays, signs * stays
    return lines + 0.0  # without negative zeros
