"""95% profile-likelihood intervals and likelihood-ratio tests for one data set's fit.

A contrast's profile is the loss, minimised over the coefficients that give the contrast each value.
A limit is where the profile has risen by half of the χ² quantile (Venzon and Moolgavkar 1988), and
twice its rise at zero is the test's statistic. With Firth's penalty these are the intervals and
tests of Heinze and Schemper (2002), in which a restricted fit keeps the whole model's penalty.
Where the log likelihood is nearly quadratic, Wald's limits and test are used instead.

The searches of many contrasts advance together. They use coordinates in which the fit is the
origin and its covariance is the identity, so that a distance is a number of standard errors.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from noiselevel.estimators.firth.approximation import FixedLeverages
from noiselevel.estimators.firth.penalised_likelihood import penalised_gradient
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.subsampling import thinning
from noiselevel.numerics.arrays import Z95, Floats, probabilities, scaled_rows
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import expected_hessian
from noiselevel.numerics.points import Points
from noiselevel.numerics.quasi_newton import bfgs

# A bound on the standardised third derivative. About 1,000 events give this, and Wald's limits are
# then within 1% of the interval's width.
_NEARLY_QUADRATIC = 0.05
# The budgets bound k³ times the points, which is how the work of all k profiles grows.
_PRECISE_BUDGET = 1e7  # about a tenth of a second
_EXACT_PENALTY_BUDGET = 5e8  # about two seconds
_PRECISE, _ROUGH = 1e-9, 1e-3  # nats left to gain, within the first budget and beyond it
_RISE = Z95**2 / 2  # nats
_ROUNDS = 60  # a generous bound on the root finder's iterations
_ENTRIES = 10**6  # in the inverse Hessians of the searches that advance together
_CACHED = 30_000  # logits that are evaluated at once, so that temporaries stay in the cache


class Inference(NamedTuple):
    """A 95% interval for each contrast, and the p-value of the test that the contrast is zero."""

    low: Floats
    high: Floats
    p_value: Floats


class ProfileLikelihood:
    """Inference on contrasts of `beta`, which is maximum likelihood or, if `penalised`, Firth's."""

    def __init__(self, points: Points, beta: Floats, penalised: bool) -> None:
        self._points, self._beta, self._penalised = points, beta, penalised
        lower = np.linalg.cholesky(expected_hessian(points, beta[None])[0])
        self._root = np.linalg.inv(lower.T).T  # a place's line is beta + place @ root

    def each(self, contrasts: Floats) -> Inference:
        """The interval and the test of each row of `contrasts @ beta`."""
        axes, errors = self._axes(contrasts)
        estimate = contrasts @ self._beta
        reach, rise = np.outer([-Z95, Z95], np.ones(len(axes))), (estimate / errors) ** 2 / 2
        skewed = np.flatnonzero(~(self._skewness(axes) < _NEARLY_QUADRATIC))
        for block in self._blocks(len(skewed)):
            rows = skewed[block]
            reach[:, rows], rise[rows] = self._profile(contrasts[rows])
        low, high = estimate + reach * errors
        return Inference(low, high, chdtrc(1, 2 * rise))

    def jointly(self, hypotheses: Sequence[Floats]) -> Floats:
        """For each matrix of contrasts, the p-value of the test that all of them are zero."""
        rise = np.empty(len(hypotheses))
        for block in self._blocks(len(hypotheses)):
            rise[block] = self._least_at_zero(hypotheses[block])[1]
        return np.asarray(chdtrc([len(contrasts) for contrasts in hypotheses], 2 * rise))

    def _profile(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Each contrast's two 95% limits, and the rise of the loss if the contrast is held at 0.

        The limits are in standard errors from the estimate.
        """
        axes, errors = self._axes(contrasts)
        estimate = contrasts @ self._beta / errors
        inward = np.where(estimate > 0, -1, 1)[:, None] * axes  # towards zero
        both = np.vstack([inward, -inward])
        near, far = np.split(self._loss.limits(both, Z95 * both), 2)
        # Firth's profile can have several branches, so the test and the limit share what they find.
        along_limit = near * (np.abs(estimate) / np.vecdot(near, inward))[:, None]
        at_zero, rise = self._least_at_zero(list(contrasts[:, None]), along_limit)
        if (short := (rise < _RISE) & (np.vecdot(near, inward) < np.abs(estimate))).any():
            near[short] = self._loss.limits(inward[short], at_zero[short])
        variances = self._sampled_variances(axes)
        ends = np.vecdot(np.array([near, far]), axes) / np.sqrt(variances)
        return np.where(estimate > 0, ends, ends[::-1]), rise * variances

    @cached_property
    def _sample(self) -> Points:
        return thinning(self._points, self._beta)(self._points)

    @cached_property
    def _loss(self) -> "_Loss":
        return _Loss(self._sample, self._beta, self._root, self._penalised)

    @cached_property
    def _sampled_information(self) -> Floats:
        return self._root @ expected_hessian(self._sample, self._beta[None])[0] @ self._root.T

    def _sampled_variances(self, axes: Floats) -> Floats | float:
        """Each contrast's variance by the subsample, as a multiple of its variance by all rows.

        That ratio's distance from 1 is most of the error in a subsample's profile.
        """
        if self._sample is self._points:
            return 1.0
        return np.vecdot(np.linalg.solve(self._sampled_information, axes.T).T, axes)

    def _blocks(self, count: int) -> Iterator[slice]:
        size = 1 + _ENTRIES // self._root.size
        return (slice(first, first + size) for first in range(0, count, size))

    def _axes(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """The unit vector along which each contrast grows, and its standard error."""
        rows, size = scaled_rows(contrasts)
        axes = rows @ self._root.T
        errors = np.linalg.norm(axes, axis=1)
        return axes / errors[:, None], errors * size

    def _skewness(self, axes: Floats) -> Floats:
        """A bound on the third derivative of the log likelihood along each axis."""
        total = np.zeros(len(axes))
        for chunk in self._points.chunks():
            q, not_q = probabilities(chunk.logit(self._beta[None])[0])
            moves = np.abs(chunk.logit(axes @ self._root))
            total += (moves * moves * moves) @ ((chunk.positives + chunk.negatives)[0] * q * not_q)
        return total

    def _least_at_zero(
        self, hypotheses: Sequence[Floats], *starts: Floats
    ) -> tuple[Floats, Floats]:
        """Minimise the loss with each hypothesis's contrasts held at zero.

        Returns the minimisers, in the standardised coordinates, and the loss's rise above the fit.
        """
        bases = [np.linalg.qr(self._axes(contrasts)[0].T)[0] for contrasts in hypotheses]
        free = np.array([np.eye(len(basis)) - basis @ basis.T for basis in bases])
        # The line of zeros meets every hypothesis. The nearest place that meets one is usually the
        # best start, but far from the fit a flat line is safer.
        lines = np.array([self._beta * 0, flat_line(self._points)[0]])
        zero, flat = np.linalg.solve(self._root.T, (lines - self._beta).T).T
        allows_flat = np.array([[not contrasts[:, 0].any()] for contrasts in hypotheses])
        nearest, safe = zero - free @ zero, np.where(allows_flat, flat, zero)
        return self._loss.least(np.array([nearest, safe, *starts]), free)


class _Loss:
    """The rise of the loss above the fit, and its gradient, in the standardised coordinates.

    The tangent at the fit is subtracted, so that a subsample keeps the fit's minimum.
    """

    def __init__(self, points: Points, beta: Floats, root: Floats, penalised: bool) -> None:
        _, k, m = points.design.shape
        work = k**3 * (m + 4 * k)  # inverting the information costs as much as 4k points
        self._beta, self._root = beta, root
        self._tolerance = _PRECISE if work <= _PRECISE_BUDGET else _ROUGH
        is_exact = not penalised or work <= _EXACT_PENALTY_BUDGET
        self._fixed = None if is_exact else FixedLeverages(points, beta)
        self._points = self._fixed.augmented if self._fixed else points
        self._evaluate = penalised_gradient if penalised and is_exact else _cross_entropy
        self._least, self._tilt = self._evaluate(self._points, beta[None])

    def __call__(self, places: Floats) -> tuple[Floats, Floats]:
        moves = places @ self._root
        value, gradient = self._evaluate(self._points, self._beta + moves)
        return value - self._least - moves @ self._tilt[0], (gradient - self._tilt) @ self._root.T

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def least(self, starts: Floats, free: Floats) -> tuple[Floats, Floats]:
        """Each search's constrained minimiser and the loss there, from the best of its starts.

        `starts` (j, r, k) has j starts for each of r searches. `free` (r, k, k) projects onto the
        directions in which each search may move.
        """
        values = np.nan_to_num([self(places)[0] for places in starts], nan=np.inf)
        found = bfgs(self, starts[values.argmin(axis=0), range(len(free))], free, self._tolerance)
        return found.place, np.maximum(found.value - self._excess(found.place), 0)

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def limits(self, axes: Floats, start: Floats) -> Floats:
        """The coordinates of the 95% limit along each axis, where the profile is up by `_RISE`."""
        places = self._crossings(axes, start, np.full(len(axes), Z95))
        if self._fixed:  # over the short way that is left, the excess keeps its share of the loss
            share = np.minimum(self._excess(places) / _RISE, 0.75)
            places = self._crossings(axes, places, Z95 / np.sqrt(1 - share))
        return places

    def _excess(self, places: Floats) -> Floats:
        if self._fixed is None:
            return np.zeros(len(places))
        return self._fixed.excess(self._beta + places @ self._root)

    def _crossings(self, axes: Floats, start: Floats, target: Floats) -> Floats:
        """The coordinates at which each axis's profile has √(2 · loss) equal to its `target`.

        The method is Newton's, within a bracket. A search that does not end gets NaN.
        """
        result, place, number = np.full_like(start, np.nan), start, np.arange(len(start))
        inside, outside = np.zeros(len(start)), np.full(len(start), np.inf)
        for _ in range(_ROUNDS):
            free = np.eye(axes.shape[1]) - axes[:, :, None] * axes[:, None]
            found = bfgs(self, place, free, self._tolerance)
            distance, root = np.vecdot(place, axes), np.sqrt(2 * np.maximum(found.value, 0))
            inside = np.where(root < target, distance, inside)
            outside = np.where(root < target, outside, distance)
            slope = np.vecdot(found.gradient, found.place) / distance
            proposed = np.minimum(distance + (target - root) * root / slope, 4 * distance)
            is_newton = (root > 0) & (inside <= proposed) & (proposed <= outside)
            is_newton &= np.abs(proposed - distance) <= (outside - inside) / 2  # or it may cycle
            halfway = np.where(np.isinf(outside), 2 * distance, (inside + outside) / 2)
            place = found.place * (np.where(is_newton, proposed, halfway) / distance)[:, None]
            # Newton's last step squares the error. Between two of Firth's minima the search can
            # jump, and only the bracket closes.
            ended = is_newton & ((root - target) ** 2 < self._tolerance)
            ended |= outside - inside < self._tolerance * distance
            result[number[ended]] = place[ended]
            if ended.all():
                break
            state = (number, axes, place, target, inside, outside)
            number, axes, place, target, inside, outside = (part[~ended] for part in state)
        return result


def _cross_entropy(points: Points, lines: Floats) -> tuple[Floats, Floats]:
    """One data set's loss and gradient at many lines, by two matrix products."""
    value, gradient = np.zeros(len(lines)), np.zeros_like(lines)
    for chunk in points.chunks(1 + _CACHED // len(lines)):
        terms = CROSS_ENTROPY.terms(chunk.logit(lines), chunk.positives, chunk.negatives)
        value += terms.value
        gradient += terms.first @ chunk.design[0].T
    return value, gradient
