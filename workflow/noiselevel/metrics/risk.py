"""The empirical risk, or mean loss, of a fitted model on a sample, in logarithms."""

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.points import Points


def log_sample_risk(points: Points, beta: Floats, loss: Loss) -> Floats:
    """ln of each sample's mean loss under a line."""
    return log_mean_loss(points, points.logit(beta), loss)


def log_mean_loss(points: Points, logit: Floats, loss: Loss, moment: int = 1) -> Floats:
    """ln of each sample's mean of loss^moment, which may be far below the least double."""
    weight = np.concatenate([points.negatives, points.positives], axis=-1)
    weight, both = np.broadcast_arrays(weight, np.concatenate([logit, -logit], axis=-1))
    # Most points have only one outcome, so the rest are skipped. Each sample is then a run.
    present = np.flatnonzero(weight > 0)
    runs = np.searchsorted(present, weight.shape[1] * np.arange(len(weight) + 1))
    log_loss = moment * loss.log_value(both.take(present))
    top = np.maximum.reduceat(log_loss, runs[:-1])
    terms = weight.take(present) * np.exp(log_loss - top.repeat(np.diff(runs)))
    return top + np.log(np.add.reduceat(terms, runs[:-1]) / weight.sum(axis=-1))
