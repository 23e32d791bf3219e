"""FLAC (Puhr and others 2017), which undoes Firth's bias of predictions towards 1/2."""

import numpy as np

from noiselevel.estimators.estimator import Solution
from noiselevel.estimators.firth import penalised_likelihood
from noiselevel.numerics.arrays import invert_definite
from noiselevel.numerics.losses import CROSS_ENTROPY
from noiselevel.numerics.newton import Descent, descend, total_loss
from noiselevel.numerics.points import Points


def solve_flac(points: Points) -> Solution:
    """Maximum likelihood with Firth's pseudo-observations added, and a covariate marking them."""
    found, inverse, _ = penalised_likelihood.solve(points)
    half = penalised_likelihood.pseudo_observations(points, found.beta, inverse)
    count, _, m = points.designs.shape
    is_pseudo = np.broadcast_to(np.repeat([0.0, 1.0], m), (count, 1, 2 * m))
    augmented = Points.on_design(
        np.concatenate([np.tile(points.designs, 2), is_pseudo], axis=1),
        np.hstack([points.positives, half]),
        np.hstack([points.negatives, half]),
    )
    start = np.column_stack([found.beta, np.zeros(len(half))])
    beta, value, hessian, converged = descend(total_loss(CROSS_ENTROPY), augmented, start)
    refit = Descent(beta[:, :-1], value, hessian[:, :-1, :-1], converged & found.converged)
    return Solution(refit, invert_definite(hessian)[0][:, :-1, :-1])
