"""A user's function gets real rows exactly when compact samples would mislead it."""

import re

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.special import expit

import noiselevel
from noiselevel.errors import Refusal
from running import ROOT


def weighted(X, y, weights, rng):
    """Maximum likelihood by Newton's method, which sees the data only through weighted sums."""
    design = np.column_stack([np.ones(len(X)), X])
    beta = np.zeros(design.shape[1])
    beta[0] = np.log(weights @ y / (weights @ (1 - y)))
    for _ in range(30):
        risk = expit(design @ beta)
        covariance = np.linalg.inv((design.T * (weights * risk * (1 - risk))) @ design)
        step = covariance @ (design.T @ (weights * (y - risk)))
        beta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return beta[0], beta[1:], np.sqrt(covariance.diagonal())[1:]


def forgetful(X, y, weights, rng):
    return weighted(X, y, np.ones(len(y)), rng)


def capped(X, y, weights, rng):
    """It is right on any sample that is small enough to draw whole."""
    return weighted(X, y, weights.clip(max=1e6), rng)


def resampled_rows(X, y, weights, rng):
    """A bootstrap that takes each weighted row for one case."""
    return weighted(X, y, weights * rng.poisson(1, len(y)), rng)


def smote(X, y, weights, rng):
    """It respects the weights, by repeating each event before it looks for neighbours."""
    events = np.repeat(X[y == 1], weights[y == 1].astype(int), axis=0)
    neighbours = KDTree(events).query(events, 6)[1][:, 1:]
    first = rng.integers(len(events), size=2000)
    second = neighbours[first, rng.integers(5, size=2000)]
    made = events[first] + rng.random((2000, 1)) * (events[second] - events[first])
    each = (weights @ (1 - y) - len(events)) / 2000
    ones = np.ones(2000)
    return weighted(np.r_[X, made], np.r_[y, ones], np.r_[weights, each * ones], rng)[:2]


def undersampled(X, y, weights, rng):
    """Random, but a function of the weights alone."""
    kept = weights.copy()
    kept[y == 0] = rng.multinomial(5 * int(weights @ y), weights[y == 0] / (weights @ (1 - y)))
    return weighted(X, y, kept, rng)


def simulate(estimator, **model):
    given = {"theta": 1, "lam": 20, "sigma": 1, "replicates": 60} | model
    return noiselevel.simulate_fits(estimator=estimator, **given)


def test_a_forgotten_weight_gives_maximum_likelihood_on_real_rows():
    fits = simulate(forgetful, n=1e4)
    assert fits["theta_hat"].median() == pytest.approx(1, abs=0.12)
    assert fits["kappa_hat"].median() == pytest.approx(np.log(20 / 1e4) - 0.5, abs=0.2)


@pytest.mark.parametrize("function, lam", [(forgetful, 20), (capped, 20), (resampled_rows, 2000)])
def test_a_function_that_needs_real_rows_is_refused_where_they_are_too_many(function, lam):
    with pytest.raises(Refusal, match=r"ignores `weights` or depends on single rows.*1,000,000"):
        simulate(function, n=1e12, lam=lam)


@pytest.mark.slow
@pytest.mark.parametrize("nulls", [0, 3])
def test_weighted_sums_still_run_at_any_n_on_everyones_samples(nulls):
    own, built_in = (
        simulate(estimator, n=1e12, lam=50, null_predictors=nulls)["theta_hat"]
        for estimator in (weighted, "cross_entropy")
    )
    assert own.to_numpy() == pytest.approx(built_in.to_numpy(), rel=1e-6)


def test_a_function_that_thins_only_a_long_table_gets_real_rows():
    def thinning(X, y, weights, rng):
        kept = slice(None, None, 10 if len(y) > 50_000 else 1)
        return weighted(X[kept], y[kept], weights[kept], rng)

    found, on_real_rows = (
        simulate(entry, n=60_000, lam=600, replicates=5)["theta_hat"].tolist()
        for entry in (thinning, {"function": thinning, "real_rows": True})
    )
    assert found == on_real_rows


@pytest.mark.slow
def test_a_random_function_of_the_weights_still_runs_at_any_n():
    assert simulate(undersampled, n=1e12, lam=50)["theta_hat"].mean() == pytest.approx(1, abs=0.12)


@pytest.mark.slow
def test_smote_matches_full_data():
    model = {"n": 20_000, "lam": 2000, "theta": 1.1, "null_predictors": 5}
    kappa = noiselevel.population(n=20_000, theta=1.1, lam=2000, sigma=1)["kappa"].item()
    rng, full = np.random.default_rng(3), []
    for _ in range(60):
        X = rng.standard_normal((20_000, 6))
        y = (rng.random(20_000) < expit(kappa + 1.1 * X[:, 0])) * 1
        full.append(smote(X, y, np.ones(len(y)), rng)[1][0])
    error = np.std(full) * np.sqrt(2 / 60)
    found = simulate(smote, **model)["theta_hat"].mean()
    compact = simulate({"function": smote, "real_rows": False}, **model)["theta_hat"].mean()
    assert abs(found - np.mean(full)) < 3.5 * error < abs(compact - np.mean(full))


def test_an_entry_can_ask_for_real_rows_which_come_in_random_order():
    seen = []

    def watching(X, y, weights, rng):
        seen.append((set(weights), len(y), np.flatnonzero(y).mean() / len(y)))
        return weighted(X, y, weights, rng)

    simulate({"function": watching, "real_rows": True}, n=5000, lam=500, replicates=3)
    assert {(*weights, rows) for weights, rows, _ in seen} == {(1, 5000)}
    assert np.mean([place for *_, place in seen]) == pytest.approx(0.5, abs=0.02)


@pytest.mark.slow
def test_size_draws_real_rows_or_says_why_it_cannot():
    asked = {"odds_ratio": 1.5, "se": 0.2, "progress": False}
    own = noiselevel.sample_size(prevalence=0.01, estimator=forgetful, **asked)
    assert own.n == pytest.approx(noiselevel.sample_size(prevalence=0.01, **asked).n, rel=0.05)
    assert "every row was drawn" in " ".join(own.summary.split())
    with pytest.raises(Refusal, match=r"forgetful cannot be simulated.*ignores `weights`"):
        noiselevel.sample_size(prevalence=1e-7, estimator=forgetful, **asked)


@pytest.mark.slow
def test_the_documented_example_is_ridge_at_any_n(tmp_path):
    page = (ROOT / "docs/estimators.md").read_text()
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    own, ridge = (
        simulate(estimator, n=1e12, lam=10, replicates=20)["theta_hat"].to_numpy()
        for estimator in ({"file": tmp_path / "mine.py"}, {"method": "ridge", "penalty": 10})
    )
    assert own == pytest.approx(ridge, abs=1e-3)


def test_the_trial_watches_the_standard_error_of_the_tested_term():
    def careless_about_the_second(X, y, weights, rng):
        intercept, slopes, se = weighted(X, y, weights, rng)
        return intercept, slopes, np.array([se[0], 1 / np.sqrt(len(X))])

    population = {"prevalence": 1e-6, "predictors": [{"name": "a"}, {"name": "b"}], "test": "b"}
    with pytest.raises(Refusal, match="needs real rows"):
        noiselevel.simulate_fits(
            n=10**8, population=population, estimator=careless_about_the_second, replicates=2
        )
