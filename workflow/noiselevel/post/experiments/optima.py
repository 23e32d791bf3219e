"""Find the noise level, which is the least risk of any logistic line, without a noisy search.

The method `exact` minimises the population's risk, and `fixed_sample` that of one sample.
"""

import math
from dataclasses import asdict, dataclass

import numpy as np

from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.estimators.status import Status
from noiselevel.metrics.risk import log_sample_risk
from noiselevel.numerics.arrays import LN10, distinct, plain
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import QuadratureError
from noiselevel.populations.one_predictor.best_line import log_risk, search_best_line
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.nodes import Line
from noiselevel.post.experiments.monte_carlo import log10_noise
from noiselevel.study.scenario import Row


@dataclass(frozen=True)
class Optimum:
    """Where a search for the noise level ended, as a row of optima.csv."""

    status: str
    theta_opt: float = math.nan
    log10_lambda_opt: float = math.nan
    log10_noise_level: float = math.nan
    log10_noise_at_truth: float = math.nan
    log10_true_noise_at_opt: float = math.nan
    positives: int | None = None
    evaluations: int | None = None
    on_bound: bool = False

    def row(self) -> Row:
        row = asdict(self)
        return row | {
            name: plain(row[f"log10_{name}"])
            for name in ("lambda_opt", "noise_level", "noise_at_truth")
        }


def log10_true_noise(model: Model, loss: Loss, line: Line | None = None) -> float:
    """log10 of the exact noise of a line, or of the true risks; NaN if the quadrature fails."""
    try:
        return loss.noise_exponent * log_risk(model, loss, line) / LN10
    except QuadratureError:
        return math.nan


def exact_optimum(model: Model, loss: Loss) -> Optimum:
    """Search numerically for the logistic line with the least expected loss in the population."""
    at_truth = log10_true_noise(model, loss)
    status, line = search_best_line(model, loss)
    if line is None:
        return Optimum(status, log10_noise_at_truth=at_truth)
    level = log10_true_noise(model, loss, line)
    return Optimum(
        status, line.slope / model.sigma, model.log10_lambda(line), level, at_truth, level
    )


def sample_optimum(model: Model, sample: Points, loss: Loss) -> Optimum:
    """The logistic line with the least loss on one sample. If none attains it, only the infimum."""
    fits = ESTIMATORS[loss.name].fit(sample)
    status, line = str(fits.status[0]), Line(*fits.beta[0])
    positives, negatives = int(sample.positives.sum()), int(sample.negatives.sum())
    theta = log10_lambda = level = true_noise = math.nan
    if status == Status.OK:
        theta, log10_lambda = line.slope / model.sigma, model.log10_lambda(line)
        level = log10_noise(model, sample, loss, line)
        true_noise = log10_true_noise(model, loss, line)
    elif status == Status.UNBOUNDED:
        level = loss.noise_exponent * math.log10(fits.infimum[0] / (positives + negatives))
    elif status != Status.NOT_CONVERGED:
        level = _log10_separated_noise(sample, loss)
    if not positives:
        log10_lambda = -math.inf
    at_truth = log10_noise(model, sample, loss)
    return Optimum(status, theta, log10_lambda, level, at_truth, true_noise, positives)


def _log10_separated_noise(sample: Points, loss: Loss) -> float:
    """log10 of the least noise under separation, where only ties at the boundary add loss."""
    x, positives, negatives = sample.x[0], sample.positives[0], sample.negatives[0]
    events, others = distinct(x[positives > 0]), distinct(x[negatives > 0])
    tied = np.isin(x, np.intersect1d(events, others, assume_unique=True))
    if not tied.any():
        return -math.inf
    weights = (np.array([[part[tied].sum()]]) for part in (positives, negatives))
    point = Points(np.ones((1, 1, 1)), *weights)
    best = descend(total_loss(loss), point, np.log(point.positives / point.negatives), loss).beta
    share = (positives + negatives)[tied].sum() / (positives + negatives).sum()
    return (
        loss.noise_exponent * float(log_sample_risk(point, best, loss)[0] + math.log(share)) / LN10
    )
