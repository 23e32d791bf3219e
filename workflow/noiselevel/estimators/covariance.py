"""Covariance matrices of fitted coefficients: the inverse information, and the sandwich."""

import numpy as np

from noiselevel.numerics.arrays import Floats, invert_definite, probabilities
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.newton import expected_hessian, total_loss
from noiselevel.numerics.points import Points


def inverse_information(points: Points, beta: Floats) -> Floats:
    """The inverse (r, k, k) of the Fisher information of the logistic model at each line."""
    return invert_definite(expected_hessian(points, beta))[0]


def leverages(points: Points, beta: Floats, inverse: Floats) -> Floats:
    """The diagonal (r, m) of the hat matrix (Pregibon 1981), given the inverse information."""
    q, not_q = probabilities(points.logit(beta))
    return (points.positives + points.negatives) * q * not_q * points.variances(inverse)


def sandwich_by_class(points: Points, beta: Floats, loss: Loss) -> Floats:
    """The Huber-White covariance (Huber 1967; White 1982), split by class (2, r, k, k).

    The negatives' part comes first. Weights are frequencies.
    """
    meat = score_variance_by_class(points, beta, loss)
    with np.errstate(over="ignore", invalid="ignore"):  # a diverging fit has a singular Hessian
        bread = invert_definite(total_loss(loss)(points, beta).hessian)[0]
        return bread @ meat @ bread


def score_variance_by_class(
    points: Points, beta: Floats, loss: Loss, as_strata: bool = False
) -> Floats:
    """The variance (2, r, k, k) of each class's part of the loss's gradient: a sandwich's meat.

    With `as_strata`, each class has a fixed size, and the weights are sampling weights squared.
    """
    sets, k = beta.shape
    meat, score = np.zeros((2, sets, k, k)), np.zeros((2, sets, k))
    for chunk in points.chunks():
        logit = chunk.logit(beta)
        for y, weight in enumerate((chunk.negatives, chunk.positives)):
            first = loss.terms(logit, np.full_like(logit, y), np.full_like(logit, 1 - y)).first
            meat[y] += chunk.gram(weight * first * first)
            score[y] += chunk.sum(weight * first)
    if as_strata:
        counts = np.array([points.negatives.sum(axis=1), points.positives.sum(axis=1)])
        meat -= score[..., None] * score[..., None, :] / counts[..., None, None]
    return meat
