"""The noise level by the `exact` and `fixed_sample` methods."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from noiselevel.numerics.arrays import LN10, plain, softplus
from noiselevel.numerics.estimators import ESTIMATORS, fit_points
from noiselevel.numerics.losses import Loss
from noiselevel.numerics.model import Model
from noiselevel.numerics.moments import log_risk_at_truth
from noiselevel.numerics.newton import descend, total_loss
from noiselevel.numerics.points import Points
from noiselevel.numerics.quadrature import LOG_SQRT_2PI, panels
from noiselevel.numerics.risk import covering_edges, excess_risks
from noiselevel.study import Row
from noiselevel.study.monte_carlo import log10_noise

_LEAST_LOG_RATE = -600  # the two classes' weights must fit in a double together


@dataclass(frozen=True)
class Optimum:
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


def log10_true_noise(model: Model, kappa: float, slope: float, loss: Loss) -> float:
    """The exact noise of any line: the truth's risk plus the line's excess."""
    log_risk = log_risk_at_truth(model, loss)
    excess = excess_risks(model, np.array([[kappa, slope]]), [loss])[0][0]
    if excess > 0:
        log_risk = float(np.logaddexp(log_risk, math.log(excess)))
    elif log_risk < _LEAST_LOG_RATE:  # the excess may have underflowed and still be the larger
        return math.nan
    return loss.power * log_risk / LN10


def exact_optimum(model: Model, loss: Loss) -> Optimum:
    """Minimise the population's risk, from a flat line below the base rate."""
    at_truth = loss.power * log_risk_at_truth(model, loss) / LN10
    x, weight = panels(covering_edges(model), order=16)
    sign = -1 if model.kappa > 0 else 1  # make positives the rarer class
    logit = sign * (model.kappa + model.slope * x)
    log_mass = np.log(weight) - x * x / 2 - LOG_SQRT_2PI - softplus(np.array([-logit, logit]))
    log_rate = np.logaddexp.reduce(log_mass[0])
    if log_rate < _LEAST_LOG_RATE:
        return Optimum("underflow", log10_noise_at_truth=at_truth)

    positives, negatives = np.exp(log_mass - log_rate)[:, None]
    centre = float(positives[0] @ x)
    points = Points.on_line(x[None] - centre, positives, negatives)
    start = np.array([[log_rate - 1, 0.0]])
    found = descend(total_loss(loss), points, start, loss, max_steps=2000)
    if not found.converged[0]:
        return Optimum("not_converged", log10_noise_at_truth=at_truth)
    at_centre, slope = sign * found.beta[0]
    if max(abs(slope), model.sigma) < 1e-8:  # the slope's rounding error would show in slope/σ
        return Optimum("underflow", log10_noise_at_truth=at_truth)
    kappa = at_centre - slope * centre
    level = log10_true_noise(model, kappa, slope, loss)
    return Optimum(
        "ok", slope / model.sigma, model.log10_lambda(slope, kappa), level, at_truth, level
    )


def sample_optimum(model: Model, sample: Points, loss: Loss) -> Optimum:
    """The least risk on one sample. Where no line attains it, the level is the infimum."""
    fits = fit_points(sample, ESTIMATORS[loss.name])
    status, (kappa, slope) = str(fits.status[0]), fits.beta[0]
    positives, negatives = int(sample.positives.sum()), int(sample.negatives.sum())
    theta = log10_lambda = level = true_noise = math.nan
    if status == "ok":
        theta, log10_lambda = slope / model.sigma, model.log10_lambda(slope, kappa)
        level = log10_noise(sample, kappa, slope, loss)
        true_noise = log10_true_noise(model, kappa, slope, loss)
    elif status == "unbounded":
        level = loss.power * math.log10(fits.infimum[0] / (positives + negatives))
    elif status != "not_converged":
        level = -math.inf
    if not positives:
        log10_lambda = -math.inf
    at_truth = log10_noise(sample, model.kappa, model.slope, loss)
    return Optimum(status, theta, log10_lambda, level, at_truth, true_noise, positives)
