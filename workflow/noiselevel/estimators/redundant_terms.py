"""Find each term that is absent from its sample, constant in it or implied by others.

As in R's `glm`, a term is left out if the terms before it imply it. It has no estimate, and adds
nothing to the predictions.
"""

from typing import NamedTuple

import numpy as np

from noiselevel.numerics.arrays import Floats, Mask, eigenvalues_exceed, only_among, solve_definite
from noiselevel.numerics.points import SINGULAR, Points

_INVOLVED = 1e-7  # a smaller standardised coefficient in a linear dependence is rounding error
_GLANCE = 8  # points a term, which show most samples to have full rank; it affects only speed


class Dependence(NamedTuple):
    """How each data set's terms depend on each other. Both masks are (r, k)."""

    kept: Mask  # not implied by the terms before it
    determined: Mask  # in no linear dependence, so its coefficient is the same whichever are kept


def dependence(points: Points, among: Mask | None = None) -> Dependence:
    """Find the linear dependences of the terms, or of some `among` them, at the points with weight.

    The terms should be centred. A few points usually show that there is no dependence, and only
    otherwise are all of them used. On a shared design the few include the points farthest from the
    centre, which are those of any rare levels.
    """
    sets, k, m = points.design.shape
    among = np.ones((sets, k), bool) if among is None else among
    rows = np.arange(0, m, max(m // (few := _GLANCE * k), 1))
    if points.is_shared and m > few:
        lengths = np.einsum("km,km->m", points.design[0], points.design[0])
        rows = np.append(rows, np.argpartition(lengths, -few)[-few:])
    glance = Points.on_design(*(part.take(rows, axis=-1) for part in (points.designs, *points[1:])))
    kept, determined = among.copy(), among.copy()
    if (unsure := np.any(_implied(only_among(glance.cosines()[0], among)), axis=1)).any():
        cosines = only_among(points.take(unsure).cosines()[0], among[unsure])
        implied = _implied(cosines) & among[unsure]
        kept[unsure] = own = among[unsure] & ~implied
        # Each column has the coefficients with which the kept terms imply a term.
        shares = solve_definite(only_among(cosines, own), cosines * own[..., None])[0]
        determined[unsure] = own & ~np.any((np.abs(shares) > _INVOLVED) & implied[:, None], axis=2)
    return Dependence(kept, determined)


def _implied(cosines: Floats) -> Mask:
    """Mark each term that those before it imply.

    With a slight ridge, Cholesky's method passes over an implied term. A row of its inverse factor
    combines a term with the earlier ones into a residual of size 1, and so is very long if the
    ridge is all that is left.
    """
    ridge = SINGULAR * (k := cosines.shape[1])
    if eigenvalues_exceed(cosines, ridge):
        return np.zeros(cosines.shape[:2], bool)
    inverse = np.linalg.inv(np.linalg.cholesky(cosines + ridge * np.eye(k)))
    return 2 * ridge * np.vecdot(inverse, inverse) > 1
