"""The imbalance corrections and users' own estimators, through the Python interface."""

from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import noiselevel
from noiselevel import fit
from noiselevel.estimators.registry import METHODS
from noiselevel.numerics.losses import FocalLoss
from noiselevel.populations.one_predictor.best_line import best_line
from noiselevel.populations.one_predictor.model import Model
from oracles import full_sample

DATA = Path(__file__).parents[1] / "reference"
CELL = {"n": 1e12, "theta": 1, "lam": 300, "sigma": 1}
FIVE = {"method": "undersampled", "ratio": 5}


def table(rows=500, seed=0):
    """Predictors in awkward units, since a penalty depends on them."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, 3))
    return z * [1, 0.05, 30] + [0, 2, 500], rng.random(rows) < expit(z @ [1, 0.5, 0] - 2.5)


def beta(result):
    return np.r_[result.intercept, result.coef]


@pytest.mark.parametrize(
    "estimator, options",
    [
        ("balanced", {"C": np.inf, "class_weight": "balanced"}),
        ("ridge", {"C": 1}),
        ({"name": "l2", "method": "ridge", "penalty": 20}, {"C": 0.05}),
    ],
)
def test_against_scikit_learn(estimator, options):
    (X, y), weights = table(), np.random.default_rng(1).integers(1, 4, 500)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12, **options)
    peer.fit(X.repeat(weights, 0), y.repeat(weights))
    assert beta(fit(X, y, estimator, weights)) == pytest.approx(
        np.r_[peer.intercept_, peer.coef_[0]], abs=1e-7
    )


@pytest.mark.parametrize("row", pd.read_csv(DATA / "logistf.csv").to_dict("records"), ids=str)
def test_against_logistf(row):
    rows = pd.read_csv(DATA / "small_table.csv")
    found = fit(rows[["x1", "x2", "x3"]], rows[row["outcome"]], row["estimator"])
    assert beta(found) == pytest.approx([row[k] for k in ("intercept", "x1", "x2", "x3")], abs=1e-6)


@pytest.mark.parametrize("row", pd.read_csv(DATA / "logistf.csv").to_dict("records"), ids=str)
def test_standard_errors_differ_from_logistfs_as_documented(row):
    rows = pd.read_csv(DATA / "small_table.csv")
    X, y = rows[["x1", "x2", "x3"]], rows[row["outcome"]]
    found, design = fit(X, y, row["estimator"]), sm.add_constant(X.to_numpy())
    ours = np.r_[found.intercept_se, found.se]
    theirs = [row[f"se_{term}"] for term in ("intercept", *X)]

    def covariance(weights):
        return np.linalg.inv(design.T * weights @ design)

    if row["estimator"] == "flac":
        assert ours == pytest.approx(theirs, rel=1e-6)
    else:
        risk = expit(design @ beta(fit(X, y, "firth")))
        plain = risk * (1 - risk)
        leverage = plain * np.sum(design @ covariance(plain) * design, axis=1)
        weights = {"firth": plain * (1 + leverage), "flic": expit(design @ beta(found))}
        assert ours**2 == pytest.approx(np.diag(covariance(plain)), rel=1e-6)
        assert np.square(theirs) == pytest.approx(
            np.diag(covariance(weights[row["estimator"]])), rel=1e-5
        )


@pytest.mark.parametrize("n, slope", [(1e3, 0.367481), (1e6, 0.345474), (1e12, 0.333652)])
def test_focal_losss_best_slope(n, slope):
    assert best_line(Model(n, 1, 10, 1), FocalLoss(2)).slope == pytest.approx(slope, abs=1e-6)


@pytest.mark.parametrize("gamma", [0, 0.5, 2, 5])
def test_focal_loss_against_its_formula(gamma):
    logits, loss = np.array([-60.0, -3, 0, 2, 30]), FocalLoss(gamma)
    with mp.workdps(60):
        value, first, second = (
            [
                mp.diff(lambda t: mp.log1p(mp.exp(t)) / (1 + mp.exp(-t)) ** gamma, z, n)
                for z in logits
            ]
            for n in range(3)
        )
    assert np.exp(loss.log_value(logits)) / np.array(value, float) == pytest.approx(1)
    assert np.exp(loss.log_first(logits)) / np.array(first, float) == pytest.approx(1)
    assert loss.curvature(logits) == pytest.approx(np.divide(second, first).astype(float))

    X, y = table()
    signed = sm.add_constant(stats.zscore(X)) * np.where(y, -1, 1)[:, None]
    peer = minimize(lambda b: expit(signed @ b) ** gamma @ np.logaddexp(0, signed @ b), np.zeros(4))
    found = fit(stats.zscore(X), y, {"method": "focal", "gamma": gamma})
    assert beta(found) == pytest.approx(peer.x, abs=1e-4)


def test_under_sampling_is_seeded_and_its_correction_restores_the_rate():
    X, y = table(4000)
    first, again, other = (fit(X, y, "undersampled", seed=seed) for seed in (1, 1, 2))
    assert list(beta(first)) == list(beta(again)) != list(beta(other))
    corrected = fit(X, y, {"method": "undersampled", "correct_intercept": True}, seed=1)
    assert corrected.intercept - first.intercept == pytest.approx(np.log(y.sum() / (~y).sum()))
    everything = fit(X, y, {"method": "undersampled", "ratio": 1000})
    assert beta(everything) == pytest.approx(beta(fit(X, y)))


@pytest.mark.parametrize("estimator", ["flic", "flac", "balanced", FIVE, "focal"], ids=str)
def test_standard_errors_are_valid(estimator):
    fits = noiselevel.simulate_fits(**CELL | {"lam": 2000}, estimator=estimator, replicates=500)
    assert (fits["status"] == "ok").all()
    assert fits["se_theta"].mean() == pytest.approx(fits["theta_hat"].std(), rel=0.1)


def test_ridge_has_no_standard_error_and_penalises_theta_itself():
    model = CELL | {"sigma": 0.1, "lam": 100, "replicates": 2}
    fits = noiselevel.simulate_fits(**model, estimator="ridge")
    assert fits["se_theta"].isna().all()
    for theta, (X, y, weights) in zip(
        fits["theta_hat"], noiselevel.simulate_samples(**model), strict=True
    ):
        assert fit(X, y, "ridge", weights).coef[0] == pytest.approx(theta)


@pytest.mark.parametrize(
    "model", [Model(1500, 1, 15, 1), Model(1500, 1, 8, 12)], ids=["rare", "often separated"]
)
@pytest.mark.parametrize("estimator", ["flac", "balanced", FIVE, "ridge", "focal"], ids=str)
def test_fits_are_distributed_as_on_full_data(estimator, model):
    rng = np.random.default_rng(3)
    samples = (full_sample(model, rng) for _ in range(150))
    full = [fit(model.sigma * x, y, estimator, seed=i) for i, (x, y) in enumerate(samples)]
    cell = {"n": model.n, "theta": 1, "lam": model.lam, "sigma": model.sigma}
    compact = noiselevel.simulate_fits(**cell, estimator=estimator, replicates=750)
    slopes = [found.coef[0] for found in full if found.status == "ok"]
    assert stats.ks_2samp(slopes, compact["theta_hat"].dropna()).pvalue > 1e-3
    ok = [len(slopes), compact["theta_hat"].count()]
    assert stats.fisher_exact([ok, [150 - ok[0], 750 - ok[1]]]).pvalue > 1e-3


def test_the_published_calibration_of_maximum_likelihood():
    """From Pavlou's samplesizedev: 10 predictors, a prevalence of 0.2 and a true AUC of 0.85."""
    model = {"n": 309, "theta": 1.7603, "lam": 61.8, "sigma": 1, "null_predictors": 9}
    fits = noiselevel.simulate_fits(**model, replicates=1500, prediction=True)
    assert fits["calibration_slope"].median() == pytest.approx(0.831, abs=0.015)
    assert fits["calibration_slope"].between(0.85, 1.15).mean() == pytest.approx(0.43, abs=0.05)
    assert fits["auc"].mean() == pytest.approx(0.836, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("nulls", [0, 3])
def test_a_function_sees_the_samples_that_every_estimator_sees(nulls):
    model, seen = CELL | {"sigma": 2, "replicates": 7, "null_predictors": nulls}, []

    def mine(X, y, weights, rng):
        seen.append((X, y, weights))
        found = fit(X, y, weights=weights)
        return found.intercept, found.coef, found.se

    own, built_in = (
        noiselevel.simulate_fits(**model, estimator=e) for e in (mine, "cross_entropy")
    )
    pd.testing.assert_frame_equal(own, built_in, rtol=1e-6)
    samples = list(noiselevel.simulate_samples(**model))
    assert [(X.shape[1], weights.sum()) for X, _, weights in samples] == [(1 + nulls, 1e12)] * 7
    seen.clear()  # of the trial samples that decide whether the function needs real rows
    noiselevel.simulate_fits(**model, estimator={"function": mine, "real_rows": False})
    for given, yielded in zip(seen[:7], samples, strict=True):
        assert all(map(np.array_equal, given, yielded))


@pytest.mark.parametrize(
    "result, status, message",
    [
        (lambda: 1 / 0, "error", "raised ZeroDivisionError: division by zero"),
        (lambda: 3.0, "error", "must return (intercept, coef)"),
        (lambda: (0, [1, 2]), "error", "their lengths were [1, 2]"),
        (lambda: (0, np.nan), "not_converged", ""),
        (lambda: (np.array([-9.0]), np.array([[1.0]])), "ok", ""),  # scikit-learn's shapes
    ],
)
def test_what_a_function_returns_becomes_a_status(result, status, message, caplog):
    fits = noiselevel.simulate_fits(**CELL, estimator=lambda *_: result(), replicates=3)
    assert list(fits["status"]) == [status] * 3
    assert fits["se_theta"].isna().all()
    assert len(caplog.records) == bool(message)
    assert message in caplog.text


@pytest.mark.parametrize("name", METHODS)
def test_every_method_handles_a_sample_of_one_class(name):
    fits = noiselevel.simulate_fits(
        n=1000, theta=1, lam=0.7, sigma=1, estimator=name, replicates=50
    )
    assert list(fits["status"] == "one_class") == list(fits["positives"] == 0)


@pytest.mark.parametrize(
    "estimator, cause",
    [
        ("adasyn", "choose from cross_entropy, .* ridge"),
        ({"method": "ridge", "C": 1}, "ridge has no parameter 'C'; it takes penalty"),
        ({"method": "ridge", "penalty": 0}, "penalty is 0; it must be positive"),
        ({"method": "focal", "gamma": "2"}, "it must be a number"),
        ({"method": "undersampled", "correct_intercept": "no"}, "it must be true or false"),
        ({"file": "absent.py"}, "absent.py cannot be loaded"),
    ],
)
def test_a_bad_entry_is_named(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        fit(*table(), estimator)
