"""Refuse a table in which a class was oversampled by SMOTE (Chawla and others, 2002) or the like.

SMOTE adds points on the lines between neighbouring rows of a class. Those lines link nearly all of
its rows, so no folds can keep the added rows apart from their sources.
"""

import numpy as np

from noiselevel.data.cases import different_rows
from noiselevel.data.limits import TableError
from noiselevel.numerics.arrays import Floats, Index, Mask
from noiselevel.parsing.option_names import option

_MOST_IMBALANCE = 50  # one class over the other, past which neither has been oversampled
_FEWEST_COLUMNS = 3  # in a plane, points line up by chance
_ANCHORS, _NEIGHBOURS = 40, 60  # the rows that are examined, and the neighbours of each
_SAMPLED = 5000  # rows, which show whether a column is continuous
_STRAIGHT = 1e-8  # 1 - cosine, which allows for values saved in single precision
_PARALLEL = 1e-3  # 1 - cosine, for about 2.5 degrees
_EVEN = 0.1  # of a step: the tolerance within which points count as evenly spaced
# A rule, such as a fee that is a share of the amount, puts many rows on a few lines.
_FEWEST_LINES = 8


def refuse_interpolation(columns: list[Floats], pattern: Index, y: Mask) -> None:
    if not 1 / _MOST_IMBALANCE <= y.sum() / (~y).sum() <= _MOST_IMBALANCE:
        return
    events, others = (different_rows(pattern, members) for members in (y, ~y))
    for name, rows, control in (("events", events, others), ("non-events", others, events)):
        sample = rows[:: 1 + len(rows) // _SAMPLED]
        usable = [column for column in columns if _is_continuous(column[sample])]
        if len(usable) < _FEWEST_COLUMNS or (found := _lines(usable, rows, 1)) < _FEWEST_LINES:
            continue
        # Lines in both classes have another cause, as in the balances of a loan year by year.
        crowding = float(np.clip(len(control) / len(rows), 1, _MOST_IMBALANCE))
        if 2 * _lines(usable, control, crowding) < found:
            raise TableError(
                f"many {name} lie on the straight line between two others, as after SMOTE or "
                "ADASYN. Held-out rows would then be made from the rows that were fitted, and even "
                "noise would seem to be learned. Use the table as it was before resampling. "
                f"If every row is a real case, give the {option('independent')} option"
            )


def _is_continuous(values: Floats) -> bool:
    """Whether some values have decimals and most are distinct, so that interpolation would show."""
    return bool((values % 1).any()) and 2 * len(np.unique(values)) > len(values)


def _lines(columns: list[Floats], rows: Index, crowding: float) -> int:
    """Count the directions in which some rows are collinear with two of their neighbours.

    `crowding` multiplies the number of neighbours, so that a denser class is searched as far.
    """
    count = min(round(_NEIGHBOURS * crowding), len(rows))
    X = np.column_stack([column[rows] for column in columns])
    X /= np.abs(X).max()  # so that no square overflows
    X -= X.mean(axis=0)
    spread, squares = X.std(axis=0), np.einsum("ij,ij->i", X, X)
    found: list[Floats] = []
    for anchor in X[:: 1 + (len(X) - 1) // _ANCHORS]:
        # Neighbours are taken in the file's units, as an oversampler takes them.
        nearest = np.argpartition(squares - X @ (2 * anchor), count - 1)[:count]
        offsets = (X[nearest] - anchor) / np.where(spread > 0, spread, 1)
        direction = _line_through(offsets)
        if direction is not None and all(abs(direction @ other) < 1 - _PARALLEL for other in found):
            found.append(direction)
    return len(found)


def _line_through(offsets: Floats) -> Floats | None:
    """A unit vector along which several offsets lie at uneven distances, or None if there is none.

    `offsets` are the differences (neighbours, columns) between one row and its neighbours.
    """
    moves = np.count_nonzero(np.square(offsets), axis=1)  # squared, as the lengths will be
    offsets = np.unique(offsets[moves >= _FEWEST_COLUMNS], axis=0)
    length = np.linalg.norm(offsets, axis=1)
    unit = offsets / length[:, None]
    cosine = np.abs(unit @ unit.T)
    for first in np.flatnonzero((cosine > 1 - _STRAIGHT).sum(axis=1) > 1):
        in_line, close = (cosine[first] > 1 - slack for slack in (_STRAIGHT, _PARALLEL))
        steps = length[in_line] / length[close].min()
        # A smooth curve has more rows close to the line than on it, and visits are evenly spaced.
        if 2 * in_line.sum() > close.sum() and np.abs(steps - steps.round()).max() > _EVEN:
            return unit[first]
    return None
