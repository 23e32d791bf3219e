"""Performance measures with Monte Carlo standard errors (Morris, White and Crowther 2019)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noiselevel.estimators.status import FIT_STATUSES, Status
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import ideal_value
from noiselevel.metrics.intervals import Estimate, median_interval, median_with_worst
from noiselevel.numerics.arrays import LN10, Z95, Floats, plain
from noiselevel.numerics.losses import LOSSES, Loss
from noiselevel.populations.one_predictor.best_line import log_se_theta, target_theta
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.population import Population
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.replicates import Columns, z_statistic
from noiselevel.study.population_values import asymptotic_se
from noiselevel.study.row_errors import RowErrors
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
    return _with_error(median_interval(values))


def _median_of_all(values: Floats, ideal: float) -> Measure:
    """The median over every sample. It is missing if half of them have no value."""
    if len(values) < 2 or np.isnan(values).mean() >= 0.5:
        return math.nan, math.nan
    return _with_error(median_with_worst(values, ideal))


def _with_error(median: Estimate) -> Measure:
    """A median and its standard error, which is read off the width of its 95% interval."""
    return median.value, (median.high - median.low) / (2 * Z95)


def _measured(measure: Callable[[Floats], Measure], values: Floats) -> Measure:
    """Apply a performance measure to two or more values, which may be huge, without overflow.

    They are measured in a larger unit, which is a power of 2 and so changes no digit.
    """
    if len(values) < 2:
        return math.nan, math.nan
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
    return _row(OnePredictor(model), target_theta(model, loss), plain(log_se / LN10), fits)


def population_performance(
    population: SizedRowPopulation, loss: Loss | None, fits: Columns, checks: NDArray[Any]
) -> Row:
    """One row of performance.csv, from an estimator's fits to samples of a user's population.

    Errors are measured from the true coefficient of the tested term. The `checks` of the first fits
    show how much error the population's rows add to each prediction measure.
    """
    coefficient = float(population.coefficients[1 + population.tested])
    target = coefficient if population.source.has_tested else math.nan
    se = asymptotic_se(population.source, population.n, loss)
    row = _row(population, target, se, fits, "risk_error")
    del row["auc_at_truth"]  # it is among the leading columns
    for name in (checks.dtype.names or ())[1:]:
        check = RowErrors.of(name, checks)
        if len(shifts := check.shifts[~np.isnan(check.shifts)]):
            for column, shift in ((name, shifts.mean()), (f"median_{name}", np.median(shifts))):
                mcse = f"{column}_mcse"
                row[mcse] = math.hypot(row[mcse], shift, float(check.of_all_rows))
    return row


def _row(
    population: Population, target: float, large_sample_se: float, fits: Columns, *further: str
) -> Row:
    """The performance measures of some fits, each with its Monte Carlo standard error.

    The measures of θ are over the samples in which it has an estimate, with errors from `target`.
    The prediction measures, with the `further` columns of `fits`, cover every sample with a model.
    """
    status, is_estimate = fits["status"], ~np.isnan(fits["theta_hat"])
    estimates, se = fits["theta_hat"][is_estimate], fits["se_theta"][is_estimate]
    error, has_se = estimates - target, ~np.isnan(se)
    measured = {
        "bias": (_mean, error),
        "empirical_se": (_deviation, estimates),
        "model_se": (_root_mean_square, se[has_se]),
        "rmse": (_root_mean_square, error),
        "coverage": (_share, np.heaviside(Z95 - z_statistic(fits, target)[is_estimate], 1)[has_se]),
        "median_bias": (_median, error),
        "median_absolute_error": (_median, np.abs(error)),
        "median_model_se": (_median, se[has_se]),
    }
    measures = {f"share_{name}": _share(status == name) for name in FIT_STATUSES}
    measures |= {name: _measured(*parts) for name, parts in measured.items()}
    for name in (*(f"excess_{name}" for name in LOSSES), *METRICS, *further):
        values, is_loss = fits[name], name not in METRICS
        # An infinite loss belongs in its mean, but a constant logit's slope is only a rank.
        measures[name] = _measured(
            _mean, values[~np.isnan(values) if is_loss else np.isfinite(values)]
        )
        ideal = 0 if is_loss else ideal_value(population, name)
        measures[f"median_{name}"] = _median_of_all(values, ideal)
    row: Row = {"replicates": len(status), "replicates_ok": int(np.sum(status == Status.OK))}
    for name, (value, mcse) in measures.items():
        row |= {name: value, f"{name}_mcse": mcse}
    varying = [name for name, metric in METRICS.items() if metric.ideal is None]
    return row | {
        "asymptotic_se": large_sample_se,
        "target": target,
        **{f"{name}_at_truth": ideal_value(population, name) for name in varying},
        "estimate_share": float(is_estimate.mean()),
        "model_share": float(np.mean(~np.isnan(fits["excess_squared_error"]))),
    }
