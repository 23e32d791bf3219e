"""Cross-validation: predict each held-out case from a fit that has not seen it.

The fit is maximum likelihood where that can be trusted in every fold, and otherwise `ridge_cv`,
which is tuned inside each training fold.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noiselevel.data.cases import Cases, totals
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.penalised_path import SQUARES
from noiselevel.estimators.subsampling import thinning
from noiselevel.estimators.tuning import FOLDS, fit_penalised, tune
from noiselevel.measurement.inference.scoring import Score, losses_of, score
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.losses import CROSS_ENTROPY, Loss
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.standardise import unit_variance

FEWEST_APART = 3  # groups with each class, or its cases on each side of a time; a judgement
_MOST_SHUFFLED = 10**6  # cases, beyond which chance alone evens out the folds


class Folds(NamedTuple):
    """The cross-validation folds. A piece is the part of a row's cases that lies in one fold."""

    row: Index  # of each piece
    fold: Index  # of each piece
    pieces: Cases

    @property
    def judged(self) -> Index:
        """The numbers of the folds that have pieces to be predicted."""
        return np.flatnonzero(np.bincount(self.fold[self.pieces.judged]))

    def training(self, design: Floats, number: int) -> Points:
        """The points outside one fold."""
        return self._points(design, self.fold != number)

    def stacked(self, design: Floats, thin: Callable[[Points], Points] = lambda x: x) -> Points:
        """A data set for each fold, of its points on which the other folds' models are trained."""
        parts = [thin(self._points(design, self.fold == i)) for i in range(self.fold.max() + 1)]
        designs, *weights = zip(*parts, strict=True)
        return Points.on_design(designs[0], *map(np.concatenate, weights))

    def _points(self, design: Floats, chosen: Mask) -> Points:
        mass, y = self.pieces.mass * chosen, self.pieces.y
        if self.pieces.later is not None:  # pieces that are held out by time are never fitted
            mass *= ~self.pieces.later
        rows = design.shape[-1]
        return Points(design, *(totals(self.row, mass * c, rows)[None] for c in (y, ~y)))


def why_no_folds(cases: Cases) -> str | None:
    """The reason why no rows can be held out, or None if some can."""
    cases, later = cases.cautious, cases.later
    for name, rows in (("events", cases.y), ("non-events", ~cases.y)):
        if cases.count[rows].sum() < FOLDS:  # so that every fold has one
            return f"there are too few {name} to cross-validate: it takes {FOLDS}"
        sides = {"": rows} if later is None else {" earlier": rows & ~later, " later": rows & later}
        for side, part in sides.items():
            if cases.units(part) < FEWEST_APART:
                what = name if cases.group is None else f"groups with {name}"
                where = f" among the{side} rows" if side else ""
                return f"there are too few {what}{where} to hold any out: it takes {FEWEST_APART}"
    return None


def assign_folds(cases: Cases) -> Folds:
    """Stratified folds, from a fixed seed. They give a verdict only if `why_no_folds` agrees."""
    rng = np.random.default_rng(0)
    rows = np.arange(len(cases.y))
    if (group := cases.cautious.group) is not None:
        return Folds(rows, _assign_groups(cases, group, rng), cases)
    # The later rows are one more fold, and the earlier rows' folds then serve only to tune a fit.
    later = np.zeros(len(rows), bool) if cases.later is None else cases.later
    parts = [_assign_cases(rows[c & ~later], cases.count, rng) for c in (cases.y, ~cases.y)]
    parts.append((rows[later], np.full(later.sum(), FOLDS), cases.count[later]))
    row, fold, count = map(np.concatenate, zip(*parts, strict=True))
    return Folds(row, fold, replace(cases.take(row), count=count))


def _assign_cases(
    rows: Index, count: Floats, rng: np.random.Generator
) -> tuple[Index, Index, Floats]:
    """Spread one class's cases evenly over the folds. Returns each piece's row, fold and count."""
    counts = count[rows].astype(np.int64)
    if counts.sum() <= max(_MOST_SHUFFLED, 2 * len(rows)):
        each = np.repeat(rows, counts)
        pieces, sizes = np.unique(
            each * FOLDS + rng.permutation(len(each)) % FOLDS, return_counts=True
        )
        return pieces // FOLDS, pieces % FOLDS, sizes.astype(float)
    sizes_by_fold = rng.multinomial(counts, np.full(FOLDS, 1 / FOLDS))
    place, fold = np.nonzero(sizes_by_fold)
    return rows[place], fold, sizes_by_fold[place, fold].astype(float)


def _assign_groups(cases: Cases, group: Index, rng: np.random.Generator) -> Index:
    """Give groups to the folds in turn, sorted by class so that no fold gets all of one class."""
    training = cases.count if cases.later is None else cases.count * ~cases.later
    rarer, commoner = (np.bincount(group, training * rows) for rows in (cases.rarer, ~cases.rarer))
    kind = np.select([rarer + commoner == 0, commoner == 0, rarer > 0], [3, 0, 1], 2)
    order = np.lexsort((rng.permutation(len(kind)), -rarer, kind))
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % FOLDS
    return fold[group]


Progress = Callable[[str], None]

RIDGE = "ridge"
_TUNING_POINTS = 100  # for each term; ten times as many moved Adult's gain by 0.001 points
_MOST_STEPS = 40  # a fold usually takes five from the whole table's fit, and more after an outlier
_SETTLED = 1e-4  # of a logit's move in the last step, which leaves an error of about its square


class HeldOut(NamedTuple):
    """The held-out cases and their predictions. A piece is those of a row's cases in one fold."""

    estimator: str
    cases: Cases
    row: Index  # of each piece
    logit: Floats  # of each piece
    base_logit: float
    in_sample: Floats  # each row's logit under the same estimator's fit to the whole table
    line: Floats  # that fit's coefficients, for the points that were given

    def score(self, loss: Loss) -> Score:
        logits = self.logit, self.in_sample[self.row]
        held, fitted = (losses_of(self.cases, logit, loss) for logit in logits)
        return score(self.cases, self.logit, self.base_logit, loss, self.cases.mean(held - fitted))


def no_progress(stage: str) -> None:
    """A `Progress` that shows nothing."""


def validate_likelihood(
    points: Points, folds: Folds, start: Floats, progress: Progress = no_progress
) -> HeldOut | None:
    """Cross-validate maximum likelihood. Returns None if any fit has no finite, unique estimate."""
    objective = total_loss(CROSS_ENTROPY)

    def fit(training: Points, near: Floats) -> Floats | None:
        found = descend(objective, training, near, max_steps=_MOST_STEPS, tolerance=_SETTLED)
        return found.beta if found.converged[0] and not training.null_space().size else None

    if (whole := fit(points, start[None])) is None:
        return None
    lines = []
    for count, number in enumerate(folds.judged, 1):
        progress(f"Validating maximum likelihood, fold {count} of {len(folds.judged)}")
        # The loss is convex, so a start that has seen the held-out rows only saves time.
        if (line := fit(folds.training(points.design, number), whole)) is None:
            return None
        lines.append(line)
    return _held_out(CROSS_ENTROPY.name, points, folds, lines, whole)


def validate_ridge(points: Points, folds: Folds, progress: Progress = no_progress) -> HeldOut:
    """The predictions of a ridge fit whose penalty is tuned inside each training fold."""
    progress("Tuning a ridge fit")
    points, to_given = unit_variance(points)
    thin = thinning(points, flat_line(points)[0], _TUNING_POINTS)
    choices = tune(folds.stacked(points.design, thin), SQUARES, [*folds.judged.tolist(), None])
    lines = []
    for count, (number, choice) in enumerate(zip(folds.judged, choices[:-1], strict=True), 1):
        progress(f"Validating a tuned ridge, fold {count} of {len(folds.judged)}")
        lines.append(fit_penalised(folds.training(points.design, number), SQUARES, choice).line)
    whole = fit_penalised(points, SQUARES, choices[-1]).line
    held_out = _held_out(RIDGE, points, folds, lines, whole)
    return held_out._replace(line=to_given @ held_out.line)


def _held_out(
    estimator: str, points: Points, folds: Folds, lines: list[Floats], whole: Floats
) -> HeldOut:
    pieces = folds.pieces
    row, fold = folds.row[pieces.judged], folds.fold[pieces.judged]
    logit = np.empty(len(row))
    for number, line in zip(folds.judged, lines, strict=True):
        logit[fold == number] = points.logit(line)[0, row[fold == number]]
    cases = pieces.take(pieces.judged)
    return HeldOut(
        estimator, cases, row, logit, pieces.base_logit, points.logit(whole)[0], whole[0]
    )
