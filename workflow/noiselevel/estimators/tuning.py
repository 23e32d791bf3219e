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
from noiselevel.estimators.penalised_path import LASSO, Path
from noiselevel.estimators.status import Status
from noiselevel.numerics.arrays import Floats, Index
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance

FOLDS = 10  # by convention
_RATIO = 1.5  # the grid then adds about 2% to the spread of the calibration slope
_REACH = 23  # penalties each way from the guess, which is glmnet's factor of 10,000
_PATIENCE = 3  # penalties that must all fail to gain before the search ends; a judgement
_TIE = 1e-2  # nats; a smaller fall in the held-out loss does not prolong the search
_SETTLED, _EXACT = 1e-3, 1e-10  # nats left to gain, in a fold's fit and in the final one
_SUREST = np.log(1e5)  # logits; glmnet's bound, which keeps one outlier from choosing the penalty
_FEW_A_POINT = 20  # cases, up to which dealing them one by one is quicker than a multinomial draw
_ONLY = np.zeros(1, np.intp)


class Choice(NamedTuple):
    penalty: float  # on glmnet's scale
    start: Floats  # a line near its fit


@dataclass(frozen=True)
class Tuned(Estimator):
    name: str
    label: str
    power: int  # of the coefficients in the penalty
    needs, cost, in_own_units = Needs.WEIGHTED_SUMS, Cost(60, 20), True

    def fit(self, points: Points, rng: np.random.Generator | None = None) -> Fits:
        fits, rng = Fits.blank(points), np.random.default_rng(rng)
        for index in np.flatnonzero(points.has_both_classes)[:, None]:
            sample = points.take(index)
            present = np.flatnonzero(sample.positives + sample.negatives)
            sample = Points(*(part.take(present, axis=-1) for part in sample))
            fits.put(index, self.fit_on_folds(sample, *(_deal(w[0], rng) for w in sample[1:])))
        return fits

    def fit_on_folds(self, points: Points, positives: Floats, negatives: Floats) -> Fits:
        """Fit one data set, given each fold's weights (folds, m). A biased fit has no errors."""
        points, to_units = unit_variance(points)
        fits = Fits.blank(points)
        line, converged = flat_line(points)[0], True
        # With all of a class in one fold no slope can be validated, so none is kept.
        if min(np.count_nonzero(weights.any(axis=1)) for weights in (positives, negatives)) > 1:
            folds = Points.on_design(points.design, positives, negatives)
            line, converged = fit_penalised(points, self.power, *tune(folds, self.power, [None]))
        fits.line[0], fits.estimated[0] = to_units @ line, converged
        fits.status[0] = Status.OK if converged else Status.NOT_CONVERGED
        return fits


def _deal(weights: Floats, rng: np.random.Generator) -> Floats:
    """Each fold's weights of one class. A weight is the nearest whole number of cases, or one."""
    cases = np.maximum(np.round(weights), weights > 0).astype(np.int64)
    if (total := cases.sum()) <= _FEW_A_POINT * len(cases):
        point = np.repeat(np.arange(len(cases)), cases)
        place = rng.permutation(total) % FOLDS * len(cases) + point
        counts = np.bincount(place, minlength=FOLDS * len(cases)).reshape(FOLDS, -1)
    else:
        counts = rng.multinomial(cases, np.full(FOLDS, 1 / FOLDS)).T.copy()
    return counts * (weights / np.maximum(cases, 1))


def fit_penalised(points: Points, power: int, choice: Choice) -> tuple[Floats, bool]:
    """One data set's line, and whether it converged. Its terms should be of order 1."""
    path = Path(points, np.ones((1, 1), bool), power, choice.start)
    converged = path.move(choice.penalty, _ONLY, _EXACT)
    return path.lines[0], converged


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
            last_gain[searching & (losses < least - _TIE)] = sign * step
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
    total = np.sqrt(information) if power == LASSO else shrinkage * information
    return round(np.log(total / size) / np.log(_RATIO))


def _fold_losses(path: Path, fits: Index, base: float, count: int) -> Floats:
    """The cross-entropy (lines, folds) of these fits. `base` is the logit of the event rate."""
    losses = np.zeros((len(path.lines), count))
    for chunk, logit in path.logits(path.lines[fits]):
        np.clip(logit, min(base, 0) - _SUREST, max(base, 0) + _SUREST, out=logit)
        wrong = np.log1p(np.exp(logit))
        losses[fits] += wrong @ chunk.negatives.T + (wrong - logit) @ chunk.positives.T
    return losses
