"""Fits that have several minima, against brute force. benchmarks/fits.py tries far more."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.special import expit

import hard_fits
from noiselevel import fit
from noiselevel.estimators.firth import penalised_likelihood
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler

each_kind = pytest.mark.parametrize("kind", hard_fits.KINDS)
SKEWED = [-37.13, -5.56, -2.68, -2.52, -2.12, -1.75, -1.39, -0.76, -0.3, -0.27, -0.09, 0.31]
SKEWED += [0.32, 0.5, 0.51, 0.8, 0.83, 0.97, 1.1, 1.3, 1.31, 1.82, 1.91]


def logits(found, X):
    return found.intercept + X @ found.coef


def sum_of_squares(found, X, y):
    return np.sum((y - expit(logits(found, X))) ** 2)


@pytest.mark.parametrize(
    "x, events, slope",
    [(SKEWED, 2, 4.84), ([-2.32, -2.13, -0.06, 0.22, 0.43, 0.61, 0.83, 0.83, 0.91], 3, 7.65)],
)
def test_firth_passes_over_a_flatter_minimum(x, events, slope):
    found = fit(x, np.arange(len(x)) >= len(x) - events, "firth")
    assert found.coef[0] == pytest.approx(slope, abs=0.005)  # from BFGS


@each_kind
def test_no_grid_beats_firth_with_one_predictor(kind):
    for seed in range(20):
        X, y = hard_fits.small_sample(kind, seed)
        sample = X[:, 0], 1.0 * y, 1.0 - y
        ours = hard_fits.firth_objective(logits(fit(X, y, "firth"), X), *sample)
        assert ours < hard_fits.dense_grid(hard_fits.firth_objective, *sample) + 1e-7


@pytest.mark.parametrize(
    "estimator, distribution, n, theta, lam",
    [
        ("firth", "t5", 10**12, 3, 3),
        ("firth", "laplace", 10**6, 30, 5),
        ("squared_error", "exponential", 10**6, -1, 4),
    ],
)
def test_no_grid_beats_a_stack_of_compact_samples(estimator, distribution, n, theta, lam):
    model = Model(n, theta, lam, 1, distribution=DISTRIBUTIONS[distribution])
    samples = CompactSampler(model, n).draw(np.random.default_rng(0), 12)
    samples.x[:] -= model.centre
    fits = ESTIMATORS[estimator].fit(samples)
    objective = hard_fits.firth_objective if estimator == "firth" else hard_fits.squared_objective
    assert (fits.status == "ok").sum() > 6
    for i in np.flatnonzero(fits.status == "ok"):
        sample = samples.x[i], samples.positives[i], samples.negatives[i]
        least = hard_fits.dense_grid(objective, *sample)
        assert objective(samples.logit(fits.beta)[i], *sample) < least + 1e-7 * abs(least)


@pytest.mark.parametrize("negatives", [1e3, 1.2345e9, 1.2345e14])
def test_a_step_through_an_atom_keeps_its_digits(negatives):
    # The positive at 2 makes the classes overlap, but no line gains by leaning towards it.
    weights = [3, negatives, 5 * negatives, 1, 5 * negatives]
    assert fit([0, 0, 1, 2, 2], [1, 0, 0, 1, 0], "squared_error", weights).status == "unbounded"


@pytest.mark.parametrize(
    "kind, seed", [("skewed", 0), ("heavy-tailed", 7), ("separated", 27), ("outlier", 12)]
)
def test_random_starts_do_not_beat_firth_with_several_predictors(kind, seed):
    """In each of these, the minimum nearest to a flat line is not the least."""
    X, y = hard_fits.small_sample(kind, seed, predictors=2 + seed % 4)
    ours = hard_fits.firth_value(X, y, logits(fit(X, y, "firth"), X))
    assert ours < hard_fits.firth_from_starts(X, y, 20) + 1e-7


@each_kind
def test_random_starts_do_not_beat_squared_error_with_several_predictors(kind):
    tables = [hard_fits.hard_table(kind, seed) for seed in range(5)]
    fits = [(fit(X, y, "squared_error"), X, y) for X, y in tables]
    assert "ok" in [found.status for found, _, _ in fits]
    for found, X, y in fits:
        assert found.status != "not_converged"
        if found.status == "ok":
            assert sum_of_squares(found, X, y) < hard_fits.squared_error_from_starts(X, y) + 1e-7


@pytest.mark.parametrize("rows, predictors", [(1500, 1), (1500, 3), (130_000, 2)])
@pytest.mark.parametrize("outlier", [1e3, 1e8])
def test_squared_error_ignores_one_outlying_row(rows, predictors, outlier):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, predictors))
    y = rng.random(rows) < expit(-4 + 1.5 * X[:, 0])
    X[np.argmin(y), 0] = outlier * rows / 1500
    Z = np.column_stack([np.ones(rows), X])
    peer = least_squares(lambda b: expit(Z @ b) - y, [-4, 1.5] + [0] * (predictors - 1))
    assert sum_of_squares(fit(X, y, "squared_error"), X, y) == pytest.approx(2 * peer.cost)


@pytest.mark.parametrize("seed, row", [(12, [160, -2e7]), (50, [-160, 1e9])])
def test_a_far_row_that_costs_almost_nothing_is_not_taken_for_a_step(seed, row):
    """A tiny second slope wins that row, whose logit then moves while the value hardly does."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 2))
    y = rng.random(1000) < expit(-1 + X[:, 0])
    found = fit(np.vstack([X, row]), np.r_[y, True], "squared_error")
    assert found.coef == pytest.approx([fit(X[:, 0], y, "squared_error").coef[0], 0], abs=1e-4)


@pytest.mark.parametrize("count", [1, 2, 10])
def test_mistyped_rows_do_not_flatten_firth_in_a_long_table(count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 10))
    y = rng.random(len(X)) < expit(X[:, 0] - 4)
    rows = np.flatnonzero(~y)[:count]
    without_rows = fit(np.delete(X, rows, axis=0), np.delete(y, rows), "firth")
    X[rows, 0] = -1e5
    assert fit(X, y, "firth").coef == pytest.approx(without_rows.coef, abs=1e-6)


@pytest.mark.parametrize("coded_rows, is_searched", [(0, False), (3, True)])
def test_firth_searches_past_a_repeated_outlier_but_not_a_rare_level(
    coded_rows, is_searched, monkeypatch
):
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.normal(size=400), np.arange(400) < 8])
    y = (rng.random(400) < expit(X[:, 0] - 1.5)) & (X[:, 1] == 0)
    X[np.flatnonzero(~y)[20 : 20 + coded_rows], 0] = -999
    search = Mock(wraps=penalised_likelihood.multistart)
    monkeypatch.setattr(penalised_likelihood, "multistart", search)
    ours = hard_fits.firth_value(X, y, logits(fit(X, y, "firth"), X))
    assert search.called == is_searched
    assert ours <= hard_fits.firth_from_starts(X, y, count=8) + 1e-6


@pytest.mark.parametrize("events_a_term", [1, 10])
@pytest.mark.parametrize(
    ("rows", "terms", "error"),
    [(200, 5, 1e-10), (1000, 10, 1e-5), (400, 30, 1e-5), (3000, 40, 1e-5)],
)
def test_firths_fit_solves_the_modified_score_equations(rows, terms, error, events_a_term):
    """The sizes have a cheap, a costly and an unaffordable exact Hessian."""
    rng = np.random.default_rng(rows)
    X = rng.standard_normal((rows, terms))
    X[:, ::2] = X[:, ::2] > 1.5
    rate = min(events_a_term * terms / rows, 0.3)
    y = rng.random(rows) < expit(np.log(rate) + X.sum(axis=1) / np.sqrt(terms))

    design, p = np.column_stack([np.ones(rows), X]), expit(logits(fit(X, y, "firth"), X))
    covariance = np.linalg.inv(design.T * (p * (1 - p)) @ design)
    leverage = p * (1 - p) * np.sum(design @ covariance * design, axis=1)
    step = covariance @ design.T @ (y - p + leverage * (0.5 - p))
    assert np.abs(step / np.sqrt(covariance.diagonal())).max() < error
