"""Ridge and the lasso, with the penalty that has the least cross-entropy in cross-validation.

A fold takes a share of each point's cases, so a compact sample is cross-validated as its rows would
be. The penalties tried are the powers of `_RATIO`. The search starts at a large-sample guess, and
goes each way until the loss stops falling, so its length does not grow with n.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noiselevel.estimators.estimator import Cost, Estimator, Fits, Needs
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.penalised_path import SIZES, Path
from noiselevel.estimators.separation import weighted_only
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance

FOLDS = 10  # by convention
_RATIO = 1.5  # the grid then adds about 2% to the spread of the calibration slope
_REACH = 23  # penalties each way from the guess, which is glmnet's factor of 10,000
_PATIENCE = 3  # penalties that must all fail to gain before the search ends; a judgement
# A fall in the held-out loss prolongs the search if it is over glmnet's share, or so many nats.
_TIE, _WIDEST_TIE = 1e-5, 0.1
# Nats left to gain in a fold's fit, at which 1 choice in 20 moved along a flat curve, and at last.
_SETTLED, _EXACT = 1e-2, 1e-10
_SUREST = np.log(1e5)  # logits; glmnet's bound, which keeps one outlier from choosing the penalty
_FEW_A_POINT = 20  # cases, up to which dealing them one by one is quicker than a multinomial draw
_ONLY = np.zeros(1, np.intp)


class Choice(NamedTuple):
    penalty: float  # on glmnet's scale
    start: Floats  # a line near its fit


class Penalised(NamedTuple):
    line: Floats  # (1, k)
    converged: bool


@dataclass(frozen=True)
class Tuned(Estimator):
    name: str
    label: str
    power: int  # of the coefficients in the penalty
    is_balanced: bool = False  # whether each class is given half of the weight
    needs, cost, in_own_units = Needs.WEIGHTED_SUMS, Cost(60, 20), True

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        fits, rng = Fits.blank(points), np.random.default_rng(rng)
        for index in np.flatnonzero(points.has_both_classes)[:, None]:
            design, *classes = weighted_only(points.take(index))
            weights = np.vstack(classes)
            cases = np.maximum(np.round(weights), weights > 0)  # a weight is at least one case
            each = weights / np.maximum(cases, 1)
            each /= weights.sum(axis=1, keepdims=True) if self.is_balanced else 1
            each *= _to_nats(each, cases)
            folds = (_deal(counts, rng) * size for counts, size in zip(cases, each, strict=True))
            fits.put(index, self.fit_on_folds(Points(design, *(each * cases)[:, None]), *folds))
        return fits

    def fit_on_folds(self, points: Points, positives: Floats, negatives: Floats) -> Fits:
        """Fit one data set, given each fold's weights (folds, m). A biased fit has no errors."""
        points, to_units = unit_variance(points)
        fits = Fits.blank(points)
        line, converged = flat_line(points), True
        # With all of a class in one fold no slope can be validated, so none is kept.
        if min(np.count_nonzero(weights.any(axis=1)) for weights in (positives, negatives)) > 1:
            folds = Points.on_design(points.design, positives, negatives)
            line, converged = fit_penalised(points, self.power, *tune(folds, self.power, [None]))
        fits.line[0], fits.estimated[0] = to_units @ line[0], converged
        fits.status[0] = Status.OK if converged else Status.NOT_CONVERGED
        return fits


def _to_nats(weights: Floats, cases: Floats) -> float:
    """The factor for the cases' weights (2, m) at which a score's variance is its information."""
    totals, squares = np.vecdot(cases, weights), np.vecdot(cases, weights**2)
    return float(totals.prod() * totals.sum() / (squares @ totals[::-1] ** 2))


def _deal(cases: Floats, rng: np.random.Generator) -> Index:
    """Spread each point's cases of one class over the folds, and return the counts (folds, m)."""
    whole, m = cases.astype(np.int64), len(cases)
    if (total := whole.sum()) > _FEW_A_POINT * m:
        return rng.multinomial(whole, np.full(FOLDS, 1 / FOLDS)).T.copy()
    places = rng.permutation(total) % FOLDS * m + np.repeat(np.arange(m), whole)
    return np.bincount(places, minlength=FOLDS * m).reshape(FOLDS, m)


def fit_penalised(points: Points, power: int, choice: Choice) -> Penalised:
    """Fit one data set with the chosen penalty. Its terms should be of order 1."""
    path = Path(points, np.ones((1, 1), bool), power, choice.start)
    converged = path.move(choice.penalty, _ONLY, _EXACT)
    return Penalised(path.lines, converged)


def tune(folds: Points, power: int, held_out: Sequence[int | None]) -> list[Choice]:
    """Choose a penalty for each held-out fold, by cross-validation over the other folds.

    `folds` has one design, from `unit_variance`, with each fold's weights as a data set. None holds
    out no fold. A fit that leaves out two folds serves the tuning of both.
    """
    numbers = np.arange(len(folds.positives))
    inner = np.array([numbers != outer for outer in held_out])
    unions = (inner[:, None] & (numbers != numbers[:, None]))[inner]
    kept, which = np.unique(unions, axis=0, return_inverse=True)
    outer, fold = np.nonzero(inner)  # the fit `which` predicts this fold for this tuning

    whole = Points(folds.design[:1], *(weights.sum(axis=0)[None] for weights in folds[1:]))
    flat, guess = flat_line(whole)[0], _guess(whole, power)
    start = Path(whole, np.ones((1, 1), bool), power, flat)
    start.move(_RATIO**guess, _ONLY, 1)
    path = Path(folds, kept, power, start.lines[0])

    least, last_gain = np.full(len(inner), np.inf), np.zeros(len(inner))
    choices = [Choice(_RATIO**guess, flat)] * len(inner)
    for sign, steps in ((-1, range(_REACH + 1)), (1, range(1, _REACH + 1))):
        walk = path.copy()
        for step in steps:
            if not (searching := step - sign * last_gain <= _PATIENCE).any():
                break
            fits, penalty = np.unique(which[searching[outer]]), _RATIO ** (guess + sign * step)
            walk.move(penalty, fits, _SETTLED)
            if not step:
                path = walk.copy()
            by_fold = _fold_losses(walk, fits, flat[0], len(numbers))
            losses = np.bincount(outer, by_fold[which, fold])
            last_gain[searching & (losses < least - np.minimum(_TIE * losses, _WIDEST_TIE))] = (
                sign * step
            )
            for i in np.flatnonzero(searching & (losses < least)):
                least[i] = losses[i]
                choices[i] = Choice(penalty, walk.lines[which[outer == i]].mean(axis=0))
    return choices


def _guess(points: Points, power: int) -> int:
    """The power of `_RATIO` that is about the best penalty for many rows of independent terms.

    For the lasso that is a score's standard error, and for ridge it is James and Stein's shrinkage.
    """
    events, non_events = points.positives.sum(), points.negatives.sum()
    size = events + non_events
    information = events * non_events / size
    scores = points.sum(points.positives * non_events - points.negatives * events) / size
    shrinkage = 1 / (1 + np.mean(scores**2) / information)
    total = np.sqrt(information) if power == SIZES else shrinkage * information
    return round(np.log(total / size) / np.log(_RATIO))


def _fold_losses(path: Path, fits: Index, base: float, count: int) -> Floats:
    """The cross-entropy (lines, folds) of these fits. `base` is the logit of the event rate."""
    losses = np.zeros((len(path.lines), count))
    for chunk, logit in path.logits(path.lines[fits]):
        np.clip(logit, min(base, 0) - _SUREST, max(base, 0) + _SUREST, out=logit)
        wrong = np.log1p(np.exp(logit))
        losses[fits] += wrong @ chunk.negatives.T + (wrong - logit) @ chunk.positives.T
    return losses
