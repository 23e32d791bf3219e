"""The risk of a fitted line: on a sample, and above the truth's in the population."""

import numpy as np

from noiselevel.numerics.arrays import Floats
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import (
    REACH,
    mass_centre,
    normal_density,
    panels,
    spike_edges,
)

_LOGITS = np.array([-40.0, -24, -12, -6, -3, 0, 3, 6, 12, 24, 40])
_LAST_DENSITY = 38  # the normal density underflows beyond this


def log_sample_risk(points: Points, beta: Floats, loss: Loss, moment: int = 1) -> Floats:
    """ln of each sample's mean of loss^moment, which may be far below the least double."""
    logit = points.logit(beta)
    weight = np.concatenate([points.negatives, points.positives], axis=-1)
    log_loss = moment * loss.log_value(np.concatenate([logit, -logit], axis=-1))
    log_loss = np.where(weight > 0, log_loss, -np.inf)
    top = log_loss.max(axis=-1)
    return top + np.log(np.vecdot(weight, np.exp(log_loss - top[:, None])) / weight.sum(axis=-1))


def covering_edges(model: Model) -> Floats:
    """Edges of panels from the bulk of X to past the positives, finer around the crossing."""
    far = min(abs(mass_centre(model.slope, model.kappa, power=2)), _LAST_DENSITY)
    reach = max(far, 4) + REACH
    spike = spike_edges(np.array(model.slope), np.array(model.kappa), reach, _LOGITS)
    return np.unique(np.concatenate([np.linspace(-reach, reach, int(1.5 * reach)), spike]))


def excess_risks(model: Model, beta: Floats, losses: list[Loss]) -> list[Floats]:
    """For each loss, the true risk of each line (r, 2) less the risk of the truth."""
    shared = covering_edges(model)
    own = spike_edges(beta[:, 1], beta[:, 0], shared[-1], _LOGITS)
    edges = np.concatenate([np.broadcast_to(shared, (len(beta), len(shared))), own], axis=1)
    x, weight = panels(np.sort(edges), order=8)
    weight *= normal_density(x)
    truth, predicted = model.kappa + model.slope * x, beta[:, :1] + beta[:, 1:] * x
    return [np.vecdot(weight, loss.divergence(truth, predicted)) for loss in losses]
