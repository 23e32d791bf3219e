"""A fitted model's calibration curve: the mean true risk of those who get each predicted risk.

The cases are grouped by their predicted logit, in bins of one width. The curve at a bin's middle is
that middle, plus the log of the bin's true odds over its predicted odds. So the curve of the true
risks is exactly the diagonal, wherever in a bin its cases lie.
"""

import math

import numpy as np

from noiselevel.estimators.models import Models
from noiselevel.numerics.arrays import Floats, probabilities
from noiselevel.populations.population import Population

CURVE = "calibration_curve"
# These are judgements. A narrower or emptier bin would turn on a few of the rows that are judged.
_WIDTH, _REACH = 0.5, 8  # of a bin in logits, and the bins on either side of a centre
_LEAST_SHARE = 0.01  # of the events or of the non-events


def _bins(prevalence: float) -> Floats:
    """The bins' middles in widths: around the prevalence, and around a rebalanced model's 0.5."""
    around = np.arange(-_REACH, _REACH + 1.0)
    return np.union1d(around, around + round(math.log(prevalence / (1 - prevalence)) / _WIDTH))


def curve_risks(prevalence: float) -> Floats:
    """The predicted risks at which a curve is given."""
    return probabilities(_WIDTH * _bins(prevalence))[0]


def calibration_curves(
    population: Population, models: Models, prevalence: float
) -> dict[str, Floats]:
    """The true risks (models, curve_risks), which are NaN where a model hardly predicts that."""
    bins = _bins(prevalence)
    curves, width = np.full((len(models.exist), len(bins)), np.nan), int(np.ptp(bins)) + 3
    for some, stack in population.predictions(models):
        # One further bin at each end takes the logits that lie beyond the others.
        place = np.clip(np.rint(stack.logit / _WIDTH) - bins[0] + 1, 0, width - 1).astype(np.intp)
        place = (place + width * np.arange(len(some))[:, None]).ravel()
        predicted = (stack.weight * risk for risk in probabilities(stack.logit))
        sums = np.array(
            [
                np.bincount(place, part.ravel(), width * len(some)).reshape(-1, width)
                for part in np.broadcast_arrays(stack.positives, stack.negatives, *predicted)
            ]
        )
        is_filled = (sums[:2] >= _LEAST_SHARE * sums[:2].sum(axis=2, keepdims=True)).any(axis=0)
        wanted = (bins - bins[0] + 1).astype(np.intp)
        with np.errstate(divide="ignore", invalid="ignore"):
            events, others, expected, unexpected = np.log(np.where(is_filled, sums, np.nan))
            shift = (events - others - expected + unexpected)[:, wanted]
            curves[some] = probabilities(_WIDTH * bins + shift)[0]
    return {CURVE: curves}
