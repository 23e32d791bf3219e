"""Assign cases to the folds of a stratified cross-validation, keeping each group in one fold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noiselevel.data.cases import Cases, totals
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.numerics.points import Points

FOLDS = 10  # by convention; also the fewest cases of a class, so that every fold has one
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

    def fitted(self, design: Floats, number: int) -> Points:
        """The points inside one fold, on which the other folds' models are trained."""
        return self._points(design, self.fold == number)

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
        if cases.count[rows].sum() < FOLDS:
            return f"there are too few {name} to cross-validate: it takes {FOLDS}"
        sides = {"": rows} if later is None else {" earlier": rows & ~later, " later": rows & later}
        for side, part in sides.items():
            if cases.units(part) < FEWEST_APART:
                what = name if cases.group is None else f"groups with {name}"
                where = f" among the{side} rows" if side else ""
                return f"there are too few {what}{where} to hold any out: it takes {FEWEST_APART}"
    return None


def assign_folds(cases: Cases) -> Folds:
    """Stratified folds, from a fixed seed. `why_no_folds` must have found no obstacle."""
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
