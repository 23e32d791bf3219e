"""Whether a hyperplane splits the classes, ties allowed (Albert and Anderson 1984)."""

import numpy as np

from noiselevel.numerics.arrays import Floats, Mask
from noiselevel.numerics.points import Points

MARGIN = 1e-9  # a smaller cosine between a point and a direction counts as a tie
_ROWS_A_ROUND = 200


def separated(points: Points) -> Mask:
    """For each data set, whether maximum likelihood has no finite solution."""
    sets, k, _ = points.design.shape
    if k == 1:
        return np.zeros(sets, bool)
    if k > 2:
        found = (separating_direction(points.take(slice(i, i + 1))) for i in range(sets))
        return np.array([direction is not None for direction in found], bool)
    (low_0, high_0), (low_1, high_1) = (
        (
            np.min(points.x, axis=1, where=present, initial=np.inf),
            np.max(points.x, axis=1, where=present, initial=-np.inf),
        )
        for present in (points.negatives > 0, points.positives > 0)
    )
    return (high_0 <= low_1) | (high_1 <= low_0)


def overlapping(points: Points) -> Points:
    """One data set, less the weight of every point that some hyperplane classifies perfectly."""
    length = np.linalg.norm(points.design, axis=1)
    while (direction := separating_direction(points)) is not None:
        tied = np.abs(points.logit(direction[None])) <= 100 * MARGIN * length
        points = Points(points.design, points.positives * tied, points.negatives * tied)
    return points


def separating_direction(points: Points) -> Floats | None:
    """Coefficients that put no point of one data set on the wrong side, and some on the right.

    A linear programme, which takes on only the constraints that it finds violated, so that a
    long table costs a few passes.
    """
    from scipy.optimize import linprog  # slow to import, and one predictor never needs it

    design = points.design[0]
    scale = 1 / np.sqrt(np.einsum("km,km->m", design, design))
    positive, negative = points.positives[0] > 0, points.negatives[0] > 0
    gain = design @ (scale * (1.0 * positive - negative))
    constraints = np.empty((0, len(design)))
    taken = np.zeros(len(scale), bool)
    while True:
        direction: Floats = linprog(
            -gain / (np.abs(gain).max() or 1),
            A_ub=constraints,
            b_ub=np.zeros(len(constraints)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        ).x
        side = (direction @ design) * scale
        if np.max(np.abs(side), where=positive | negative, initial=0) <= 100 * MARGIN:
            return None
        violation = np.maximum(-side * positive, side * negative) * ~taken
        wrong = np.flatnonzero(violation > MARGIN)
        if not len(wrong):
            return direction
        # The worst, and a spread of the rest: the worst alone are often copies of one row.
        ranked = wrong[np.argsort(-violation[wrong])]
        rows = np.union1d(ranked[:_ROWS_A_ROUND], ranked[:: 1 + len(ranked) // _ROWS_A_ROUND])
        taken[rows] = True
        new = (design[:, rows] * scale[rows]).T
        constraints = np.vstack([constraints, -new[positive[rows]], new[negative[rows]]])
