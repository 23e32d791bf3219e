"""Monte Carlo samples of `draws` pairs, and the noise measured on them."""

import math

import numpy as np

from noiselevel.numerics.arrays import LN10, plain
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.points import Points
from noiselevel.numerics.risk import log_sample_risk
from noiselevel.numerics.sampling import Sampler
from noiselevel.study import Row

# Binning biases a risk, unlike a fit. These few samples can afford bins that make it negligible.
_DETAIL = 16


def risk_sampler(model: Model, draws: int) -> Sampler:
    return Sampler(model, draws, _DETAIL)


def log10_noise(sample: Points, kappa: float, slope: float, loss: Loss) -> float:
    """The noise of one line on one sample."""
    return float(loss.power * log_sample_risk(sample, np.array([[kappa, slope]]), loss)[0] / LN10)


def noise_at_truth(model: Model, sample: Points, loss: Loss) -> Row:
    """The estimate from one sample, with its delta-method standard error."""
    truth = np.array([[model.kappa, model.slope]])
    first, second = (log_sample_risk(sample, truth, loss, moment)[0] for moment in (1, 2))
    draws = sample.positives.sum() + sample.negatives.sum()
    relative_se = loss.power * math.sqrt(max(math.expm1(second - 2 * first), 0) / (draws - 1))
    log10 = log10_noise(sample, model.kappa, model.slope, loss)
    return {
        "positives": int(sample.positives.sum()),
        "log10_noise_at_truth": log10,
        "log10_noise_at_truth_se": relative_se / LN10,
        "noise_at_truth": plain(log10),
        "noise_at_truth_se": plain(log10) * relative_se,
    }
