"""Performance measures with Monte Carlo standard errors (Morris, White and Crowther 2019)."""

import math
from collections.abc import Callable

import numpy as np

from noiselevel.estimators.status import FIT_STATUSES, Status
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import ideal_value
from noiselevel.metrics.intervals import median_interval
from noiselevel.numerics.arrays import LN10, Z95, Floats, plain
from noiselevel.numerics.losses import LOSSES, Loss
from noiselevel.populations.links import LOGIT
from noiselevel.populations.one_predictor.best_line import best_line, log_se_theta
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.population import Population
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import Columns
from noiselevel.study.population_values import asymptotic_se
from noiselevel.study.scenario import Row

Measure = tuple[float, float]  # a value and its Monte Carlo standard error
_LARGEST_EXPONENT = 200  # of 2; the error of a mean square needs fourth powers to fit in a double


def _share(hits: Floats) -> Measure:
    share = float(np.mean(hits))
    return share, math.sqrt(share * (1 - share) / len(hits))


def _mean(values: Floats) -> Measure:
    return float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values))


def _root_mean_square(values: Floats) -> Measure:
    mean, error = _mean(values**2)
    return math.sqrt(mean), error / (2 * math.sqrt(mean)) if mean else 0.0


def _deviation(values: Floats) -> Measure:
    deviation = float(np.std(values, ddof=1))
    return deviation, deviation / math.sqrt(2 * (len(values) - 1))


def _median(values: Floats) -> Measure:
    """The median and its standard error, which is read off the width of its 95% interval."""
    median, low, high = median_interval(values, "linear")
    return median, (high - low) / (2 * Z95)


def _without_overflow(measure: Callable[[Floats], Measure], values: Floats) -> Measure:
    """Apply a performance measure to values that may be huge, without overflow.

    They are measured in a larger unit, which is a power of 2 and so changes no digit.
    """
    largest = np.max(np.abs(values), initial=0, where=np.isfinite(values))
    unit = 2.0 ** max(math.frexp(largest)[1] - _LARGEST_EXPONENT, 0)
    with np.errstate(invalid="ignore"):  # infinite values have no spread
        value, error = measure(values / unit)
    return value * unit, error * unit


def performance(model: Model, loss: Loss | None, fits: Columns) -> Row:
    """One row of performance.csv, from an estimator's fits to the replicates of one model.

    `loss` is the one whose large-sample limit and variance the estimator has, if there is one.
    """
    log_se = log_se_theta(model, loss) if loss else math.nan
    return _row(OnePredictor(model), _target(model, loss), plain(log_se / LN10), fits)


def population_performance(population: SizedRowPopulation, loss: Loss | None, fits: Columns) -> Row:
    """One row of performance.csv, from an estimator's fits to samples of a user's population.

    Errors are measured from the true coefficient of the tested term.
    """
    target = float(population.coefficients[1 + population.tested])
    se = asymptotic_se(population.source, population.n, loss)
    row = _row(population, target, se, fits, "risk_error")
    del row["auc_at_truth"]  # it is among the leading columns
    return row


def _row(
    population: Population, target: float, large_sample_se: float, fits: Columns, *further: str
) -> Row:
    """The performance measures of some fits, each with its Monte Carlo standard error.

    The statuses' shares are of all replicates, and every other measure is over the fits with the
    status ok. Errors are from `target`. `further` names more columns of `fits` to summarise.
    """
    ok = fits["status"] == Status.OK
    error, se = fits["theta_hat"][ok] - target, fits["se_theta"][ok]
    conditional = {
        "bias": (_mean, error),
        "empirical_se": (_deviation, fits["theta_hat"][ok]),
        "model_se": (_root_mean_square, se),
        "rmse": (_root_mean_square, error),
        "coverage": (_share, np.heaviside(Z95 * se - np.abs(error), 1)),
        "median_bias": (_median, error),
        "median_absolute_error": (_median, np.abs(error)),
        "median_model_se": (_median, se),
    }
    for name in (*(f"excess_{name}" for name in LOSSES), *METRICS, *further):
        conditional |= {name: (_mean, fits[name][ok]), f"median_{name}": (_median, fits[name][ok])}
    measures = {f"share_{status}": _share(fits["status"] == status) for status in FIT_STATUSES} | {
        name: _without_overflow(measure, values) if ok.sum() > 1 else (math.nan, math.nan)
        for name, (measure, values) in conditional.items()
    }
    row: Row = {"replicates": len(ok), "replicates_ok": int(ok.sum())}
    for name, (value, mcse) in measures.items():
        row |= {name: value, f"{name}_mcse": mcse}
    varying = [name for name, metric in METRICS.items() if metric.ideal is None]
    return row | {
        "asymptotic_se": large_sample_se,
        "target": target,
        **{f"{name}_at_truth": ideal_value(population, name) for name in varying},
    }


def _target(model: Model, loss: Loss | None) -> float:
    """The value that errors are measured from: θ under the logit link, else the estimator's limit.

    It is NaN if that large-sample limit is not known.
    """
    if model.link is LOGIT:
        return float(model.theta)
    line = best_line(model, loss) if loss else None
    return line.slope / model.sigma if line else math.nan
