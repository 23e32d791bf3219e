"""`population`, `simulate_fits` and `simulate_samples`: a study's parts, for use in a notebook."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from noiselevel.errors import Refusal
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.registry import as_entry, build_estimator
from noiselevel.estimators.user_function import Sample, as_rows
from noiselevel.limits import MAX_N, MAX_NULL_PREDICTORS
from noiselevel.metrics.evaluation import metric_values, risk_errors
from noiselevel.parsing.numbers import one_number, whole_number
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.population_entries.formulas import seen_through
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.links import named_link
from noiselevel.populations.one_predictor.exact_values import population_values
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.weighted_rows.population import SizedRowPopulation
from noiselevel.simulation.real_rows import sampler_for
from noiselevel.simulation.replicates import Judge, Replicates, by_term

_MAX_REPLICATES = 10**7


def population(
    *,
    n: ArrayLike,
    theta: ArrayLike,
    lam: ArrayLike,
    sigma: ArrayLike,
    calibration: ArrayLike = "exact",
    distribution: object = "normal",
    link: ArrayLike = "logit",
) -> pd.DataFrame:
    """Compute a one-predictor model's exact values, such as its noise level, without sampling.

    The arguments broadcast as in NumPy, and each element of the result gives a row, with the last
    axis varying fastest.

    Parameters
    ----------
    n : array_like
        The sample size, which need not be whole.
    theta : array_like
        The effect θ.
    lam : array_like
        The number of events λ that is asked for at that `n`.
    sigma : array_like
        The predictor's scale σ, so that the slope is θσ.
    calibration : {"exact", "lognormal"} or array_like, default "exact"
        The rule that sets the intercept from `lam`.
    distribution : str, frozen SciPy distribution or array_like, default "normal"
        The predictor's distribution, such as ``"t5"``, ``"binary:0.1"`` or ``"gamma:a=2"``.
    link : str or array_like, default "logit"
        The true link, such as ``"probit"``.

    Returns
    -------
    pandas.DataFrame
        The columns of a study's population.csv, less ``scaling``.

    Examples
    --------
    >>> import noiselevel
    >>> values = noiselevel.population(n=[1e3, 1e6, 1e12], theta=1, lam=10, sigma=1)
    >>> values["kappa"].round(1).tolist()
    [-5.1, -12.0, -25.8]
    """
    arrays = [np.asarray(value, dtype=float) for value in (n, theta, lam, sigma)]
    distributions = np.vectorize(read_distribution, [object])(np.asarray(distribution, object))
    links = np.vectorize(named_link, [object])(np.asarray(link, object))
    broadcast = np.broadcast_arrays(*arrays, calibration, distributions, links)
    columns = (part.ravel().tolist() for part in broadcast)
    models = [Model(*values) for values in zip(*columns, strict=True)]
    return pd.DataFrame([model.columns | population_values(model) for model in models])


def simulate_fits(
    *,
    n: float,
    theta: float | None = None,
    lam: float | None = None,
    sigma: float | None = None,
    population: object = None,
    calibration: str = "exact",
    estimator: object = "cross_entropy",
    replicates: float = 1000,
    seed: int = 20150312,
    distribution: object = "normal",
    link: str = "logit",
    null_predictors: int = 0,
    prediction: bool = False,
) -> pd.DataFrame:
    """Draw many samples from a known truth and fit each, to see how an estimator behaves.

    With most estimators, the time that this takes does not depend on `n`.

    Parameters
    ----------
    n : int
        The rows in each sample, up to 1e15.
    theta, lam, sigma : float, optional
        The effect θ, the expected number of events λ, and the scale σ of the one predictor. All
        three are needed, unless there is a `population`.
    population : dict, callable, str or path, optional
        An entry of the ``populations`` setting, your function ``draw(n, rng)`` that gives
        predictors and true risks, or the path of a stated population or of that function's file.
        The entry needs no ``name``, its ``file`` may be a DataFrame, and it lists one value of
        each factor. It takes the place of `theta`, `lam`, `sigma`, `calibration`,
        `distribution`, `link` and `null_predictors`.
    calibration : {"exact", "lognormal"}, default "exact"
        The rule that sets the intercept from `lam`.
    estimator : str, dict, callable or classifier, default "cross_entropy"
        As for `fit`. With a `population`, also a classifier, or an entry with a ``model`` or a
        ``formula``.
    replicates : int, default 1000
        The number of samples, up to 1e7.
    seed : int, default 20150312
        The same model and seed give the same samples as the workflow draws.
    distribution : str or frozen SciPy distribution, default "normal"
        The predictor's distribution, such as ``"t5"``, ``"binary:0.1"`` or ``"gamma:a=2"``.
    link : str, default "logit"
        The true link, such as ``"probit"``.
    null_predictors : int, default 0
        How many more predictors to add, which have no effect.
    prediction : bool, default False
        Whether to add each fitted model's true ``auc``, ``average_precision``,
        ``calibration_intercept``, ``calibration_slope`` and ``brier``, and with a `population` its
        ``risk_error``.

    Returns
    -------
    pandas.DataFrame
        A row for each sample, with ``replicate``, ``status``, ``positives``, ``theta_hat``,
        ``se_theta`` and the intercept ``kappa_hat``, and the ``sample_kind``. A `population` adds
        ``coefficient_TERM`` and ``se_TERM`` for each term, and ``theta_hat`` is then the tested
        term's. A term that has no estimate in a sample has NaN. A separated sample still has
        prediction measures, and estimates of the slopes that stay finite. With
        ``intervals: profile``, ``lr_at_zero`` and ``lr_at_target`` are the likelihood-ratio
        statistics of θ at 0 and at its true value.

    Examples
    --------
    Ten events in a trillion rows estimate an effect of 1 with a standard deviation of about 0.3.

    >>> import noiselevel
    >>> fits = noiselevel.simulate_fits(n=1e12, theta=1, lam=10, sigma=1, replicates=200)
    >>> fits["theta_hat"].std().round(1).item()
    0.3
    """
    entry = as_entry(estimator)
    formula, method = entry.pop("formula", None), build_estimator(entry)
    model = _OnePredictor(theta, lam, sigma, calibration, distribution, link, null_predictors)
    samples = _replicates(n, population, model, seed, replicates)
    truth = samples.population
    if not isinstance(truth, SizedRowPopulation):
        if formula is not None:
            raise Refusal("an estimator's formula needs a population")
        judges: list[Judge] = [partial(metric_values, truth)] if prediction else []
        return pd.DataFrame(samples.fit(method, *judges))
    source = truth.source if formula is None else seen_through(truth.source, formula)
    samples = samples._replace(population=source.at(truth.n))
    measures = (metric_values, risk_errors) if prediction else ()
    judges = [partial(measure, samples.population) for measure in measures]
    return pd.DataFrame(
        by_term(samples.fit(method, *judges, every_term=True), source, source.terms)
    )


def simulate_samples(
    *,
    n: float,
    theta: float | None = None,
    lam: float | None = None,
    sigma: float | None = None,
    population: object = None,
    calibration: str = "exact",
    replicates: float = 1000,
    seed: int = 20150312,
    distribution: object = "normal",
    link: str = "logit",
    null_predictors: int = 0,
) -> Iterator[Sample]:
    """Draw the samples that `simulate_fits` would fit, as weighted rows.

    A few hundred or thousand rows stand for a whole sample. They suit only a method that sees the
    data through weighted sums. Pass any other to `simulate_fits`, which gives it real rows.

    Parameters
    ----------
    n : int
        The rows in each sample, up to 1e15.
    theta, lam, sigma : float, optional
        The effect θ, the expected number of events λ, and the scale σ of the one predictor. All
        three are needed, unless there is a `population`.
    population : dict, callable, str or path, optional
        An entry of the ``populations`` setting, your function ``draw(n, rng)`` that gives
        predictors and true risks, or the path of a stated population or of that function's file.
        The entry needs no ``name``, its ``file`` may be a DataFrame, and it lists one value of
        each factor. It takes the place of `theta`, `lam`, `sigma`, `calibration`,
        `distribution`, `link` and `null_predictors`.
    calibration : {"exact", "lognormal"}, default "exact"
        The rule that sets the intercept from `lam`.
    replicates : int, default 1000
        The number of samples, up to 1e7.
    seed : int, default 20150312
        The same model and seed give the same samples as the workflow draws.
    distribution : str or frozen SciPy distribution, default "normal"
        The predictor's distribution, such as ``"t5"``, ``"binary:0.1"`` or ``"gamma:a=2"``.
    link : str, default "logit"
        The true link, such as ``"probit"``.
    null_predictors : int, default 0
        How many more predictors to add, which have no effect.

    Yields
    ------
    X : numpy.ndarray
        The predictors (rows, columns). The first column is σ times the predictor. With a
        `population`, the columns are its terms in their own units.
    y : numpy.ndarray
        1 for an event and 0 for a non-event.
    weights : numpy.ndarray
        Frequencies, which sum to `n`.

    Examples
    --------
    >>> import noiselevel
    >>> X, y, weights = next(noiselevel.simulate_samples(n=1e12, theta=1, lam=10, sigma=1))
    >>> print(f"{weights.sum():.0e}", len(X) < 10_000)
    1e+12 True
    """
    model = _OnePredictor(theta, lam, sigma, calibration, distribution, link, null_predictors)
    samples = _replicates(n, population, model, seed, replicates)
    sampler = sampler_for(MAXIMUM_LIKELIHOOD, samples.population)
    scales = samples.population.scales

    # A generator of its own, so that bad arguments fail before the first sample is asked for.
    def rows() -> Iterator[Sample]:
        for _, points in samples.samples(sampler):
            in_own_units = points.rescaled(np.zeros_like(scales), scales)
            for index in range(len(points.design)):
                yield as_rows(in_own_units, index)

    return rows()


class _OnePredictor(NamedTuple):
    """The arguments that a `population` takes the place of, with their defaults."""

    theta: float | None = None
    lam: float | None = None
    sigma: float | None = None
    calibration: str = "exact"
    distribution: object = "normal"
    link: str = "logit"
    null_predictors: int = 0

    def at(self, n: int) -> OnePredictor:
        if missing := [name for name in ("theta", "lam", "sigma") if getattr(self, name) is None]:
            raise Refusal(f"{missing[0]} is missing; give theta, lam and sigma, or a population")
        theta, lam = one_number("theta", self.theta), one_number("lam", self.lam)
        sigma = one_number("sigma", self.sigma)
        distribution, link = read_distribution(self.distribution), named_link(self.link)
        model = Model(n, theta, lam, sigma, self.calibration, distribution, link)
        nulls = whole_number("null_predictors", self.null_predictors, 0, MAX_NULL_PREDICTORS)
        return OnePredictor(model, nulls)

    def refuse_any(self) -> None:
        for name, default in self._field_defaults.items():
            if not np.array_equal(getattr(self, name), default):
                raise Refusal(
                    f"population and {name} cannot be combined: a population has its own "
                    "predictors, effects and prevalence"
                )


def _replicates(
    n: float, population: object, model: _OnePredictor, seed: int, count: float
) -> Replicates:
    size, seed = whole_number("n", n, 2, MAX_N), whole_number("seed", seed, 0, math.inf)
    stop = whole_number("replicates", count, 1, _MAX_REPLICATES)
    if population is None:
        return Replicates(model.at(size), seed, 0, stop)
    model.refuse_any()
    entry, frame = read_argument(population)
    targets, *others = entry.variants
    if others:
        raise Refusal(
            f"population lists several values of prevalence or auc, which make {1 + len(others)} "
            "populations. Give one value of each, and call the function for each population"
        )
    truth = assume(entry, Path(), frame=frame).population(targets)
    return Replicates(truth.at(size), seed, 0, stop)
