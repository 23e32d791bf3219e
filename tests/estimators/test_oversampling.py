"""Over-sampling and SMOTE, against imbalanced-learn."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import noiselevel
from noiselevel import fit
from noiselevel.errors import Refusal
from noiselevel.estimators.registry import smote
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.simulation.real_rows import sampler_for


def table(rows=400, seed=0):
    """Terms in different units, which decide the neighbours, and an indicator."""
    rng = np.random.default_rng(seed)
    z = np.column_stack([rng.normal(size=(rows, 2)), rng.random(rows) < 0.3])
    return z * [1, 30, 1] + [0, 500, 0], rng.random(rows) < expit(z @ [1, 0.5, 0.7] - 3)


def line(result):
    return np.r_[result.intercept, result.coef]


def peer_line(resampler, X, y):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
    model.fit(*resampler.fit_resample(X, y.astype(int)))
    return np.r_[model.intercept_, model.coef_[0]]


def assert_alike(ours, theirs):
    for own, other in zip(np.transpose(ours), np.transpose(theirs), strict=True):
        assert stats.ks_2samp(own, other).pvalue > 0.001
        assert np.std(own) == pytest.approx(np.std(other), rel=0.3)


@pytest.mark.parametrize(
    "entry, peer, options, swapped",
    [
        ("oversampled", RandomOverSampler, {}, False),
        (
            {"method": "oversampled", "ratio": 4},
            RandomOverSampler,
            {"sampling_strategy": 0.25},
            True,
        ),
        ("smote", SMOTE, {}, False),
        (
            {"method": "smote", "neighbours": 2, "ratio": 2},
            SMOTE,
            {"k_neighbors": 2, "sampling_strategy": 0.5},
            True,
        ),
    ],
)
def test_fits_to_one_table_vary_as_imbalanced_learns_do(entry, peer, options, swapped):
    X, y = table()
    y = y ^ swapped
    assert_alike(
        [line(fit(X, y, entry, seed=seed)) for seed in range(120)],
        [peer_line(peer(random_state=seed, **options), X, y) for seed in range(120)],
    )


@pytest.mark.slow
@pytest.mark.parametrize("name, peer", [("oversampled", RandomOverSampler), ("smote", SMOTE)])
def test_simulated_fits_match_imbalanced_learn_on_full_data(name, peer):
    model = {"n": 1500, "theta": 1, "lam": 30, "sigma": 1}
    ours = noiselevel.simulate_fits(**model, null_predictors=2, estimator=name, replicates=200)
    kappa, rng, theirs = (
        noiselevel.population(**model)["kappa"].item(),
        np.random.default_rng(0),
        [],
    )
    for seed in range(200):
        X = rng.normal(size=(1500, 3))
        y = rng.random(1500) < expit(X[:, 0] + kappa)
        theirs.append(peer_line(peer(random_state=seed), X, y)[:2])
    assert_alike(ours[["kappa_hat", "theta_hat"]].to_numpy(), theirs)
    assert ours["se_theta"].isna().all()


@pytest.mark.parametrize("nulls", [0, 3])
def test_among_1e15_rows_each_event_is_copied_equally_often_as_by_class_weights(nulls):
    model = {"n": 1e15, "theta": 1, "lam": 200, "sigma": 1, "null_predictors": nulls}
    copied, weighted = (
        noiselevel.simulate_fits(**model, estimator=name, replicates=50)
        for name in ("oversampled", "balanced")
    )
    assert set(copied["status"]) == {"ok"}
    for column in ("theta_hat", "kappa_hat"):
        assert list(copied[column]) == pytest.approx(list(weighted[column]), abs=1e-5)


@pytest.mark.parametrize("name", ["oversampled", "smote"])
def test_weights_are_frequencies(name):
    X, y = table()
    counts = np.random.default_rng(1).integers(1, 4, len(y))
    repeated = X.repeat(counts, axis=0), y.repeat(counts)
    assert_alike(
        [line(fit(X, y, name, counts, seed)) for seed in range(80)],
        [line(fit(*repeated, name, seed=seed)) for seed in range(80, 160)],
    )
    with pytest.raises(Refusal, match="weights must be whole numbers"):
        fit(X, y, name, counts / 2)


@pytest.mark.parametrize("name", ["oversampled", "smote"])
def test_classes_that_are_even_enough_are_left_alone(name):
    X, y = table()
    before = X.copy()
    assert line(fit(X, y, {"method": name, "ratio": 100})) == pytest.approx(line(fit(X, y)))
    assert (before == X).all()
    assert fit(X, np.zeros(len(y)), name).status == "one_class"


def test_smote_needs_more_events_than_neighbours():
    X, y = table()
    statuses = [
        fit(X, y, {"method": "smote", "neighbours": int(y.sum()) - spare}).status
        for spare in (0, 1)
    ]
    assert statuses == ["error", "ok"]


@pytest.mark.parametrize(
    "entry, message",
    [
        ({"method": "oversampled", "ratio": 0.5}, "1 over imbalanced-learn's sampling_strategy"),
        ({"method": "smote", "neighbours": 2.5}, "whole number from 1 to 100"),
        ({"method": "smote", "neighbours": 0}, "whole number from 1 to 100"),
    ],
)
def test_bad_parameters_are_refused(entry, message):
    with pytest.raises(Refusal, match=message):
        fit(*table(), entry)


def test_smote_is_refused_where_it_needs_too_many_rows():
    X, y = table()
    with pytest.raises(Refusal, match="its limit is 25,000,000"):
        fit(X, y, "smote", np.where(y, 1, 1e9))
    with pytest.raises(Refusal, match=r"nearest neighbours .* n = 1,000,000.* use `oversampled`"):
        noiselevel.simulate_fits(n=1e7, theta=1, lam=50, sigma=1, estimator="smote")
    with pytest.raises(Refusal, match="use `oversampled`"):
        noiselevel.sample_size(prevalence=1e-7, auc=0.8, calibration_slope=0.9, estimator="smote")


def test_smote_is_refused_where_a_tables_events_would_repeat():
    design = np.vstack([np.ones(20_000), np.random.default_rng(0).normal(size=20_000)])
    truth = np.array([-3, 0.1])
    population = RowPopulation(
        ("x",), truth, 0, Rows(design, np.full(20_000, 5e-5), truth @ design)
    )
    assert sampler_for(smote(), population.at(10_000)).kind == "real"  # 2.4% would
    with pytest.raises(Refusal, match="11% of the events would repeat a row"):
        sampler_for(smote(), population.at(50_000))


def test_measure_gives_their_coefficients_and_no_errors():
    X, y = table()
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    found = noiselevel.measure(frame, "y", estimators=["oversampled", "smote"]).coefficients
    for name, rows in found.groupby("estimator"):
        fits = np.array([line(fit(X, y, name, seed=seed)) for seed in range(30)])
        assert (np.abs(rows["estimate"] - fits.mean(axis=0)) < 4 * fits.std(axis=0)).all()
        assert rows[["se", "low", "p_value"]].isna().all(axis=None)
