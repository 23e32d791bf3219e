"""Two normal classes, as in Carriero and others (Statistics in Medicine, 2025)."""

import numpy as np

PREDICTORS, CORRELATED, CORRELATION = 8, 6, 0.2
SHIFT, VARIANCE = 0.6043, 0.7  # of the events, where the others have mean 0 and variance 1


def draw(n, rng, share):
    """n rows, of which `share` are events on average, and each row's true risk by Bayes' rule."""
    covariance = np.eye(PREDICTORS)
    covariance[:CORRELATED, :CORRELATED] += CORRELATION * (1 - np.eye(CORRELATED))
    root = np.linalg.cholesky(covariance)
    # In the coordinates z, each class's predictors are independent.
    centre = np.linalg.solve(root, np.full(PREDICTORS, SHIFT))
    z, is_event = rng.standard_normal((n, PREDICTORS)), rng.random(n) < share
    z[is_event] = centre + np.sqrt(VARIANCE) * z[is_event]
    as_other, as_event = np.vecdot(z, z), np.vecdot(z - centre, z - centre) / VARIANCE
    log_ratio = (as_other - as_event - PREDICTORS * np.log(VARIANCE)) / 2
    odds = share / (1 - share) * np.exp(log_ratio)
    return z @ root.T, odds / (1 + odds)
