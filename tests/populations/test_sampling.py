import numpy as np
import pandas as pd
import pytest
from peers import compress
from scipy import stats

import noiselevel
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.estimators.status import FIT_STATUSES
from noiselevel.numerics.points import Points
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from oracles import full_sample

CELLS = {
    "rare": Model(1000, 1, 5, 1),
    "common": Model(600, 1, 300, 1),
    "steep": Model(1000, 1, 10, 20),
    "negative": Model(1000, -2, 40, 1),
    "steep and common": Model(600, -1, 400, 100),
    "under one positive": Model(1000, 1, 0.7, 2),
}


def whole(samples):
    x, y = map(np.array, zip(*samples, strict=True))
    return Points.on_line(x, 1.0 * y, 1.0 * ~y)


@pytest.mark.slow
@pytest.mark.parametrize("model", CELLS.values(), ids=CELLS)
def test_fits_are_distributed_as_on_full_data(model):
    rng = np.random.default_rng(6)
    full = whole(full_sample(model, rng) for _ in range(400))
    for name, estimator in ESTIMATORS.items():
        plain = estimator.fit(full)
        fast = noiselevel.simulate_fits(**vars_of(model), estimator=name, replicates=1000, seed=1)
        slopes = plain.beta[plain.status == "ok", 1] / model.sigma
        assert stats.ks_2samp(slopes, fast["theta_hat"].dropna()).pvalue > 1e-3
        for status in FIT_STATUSES:
            counts = [
                [np.sum(s == status), np.sum(s != status)] for s in (plain.status, fast["status"])
            ]
            assert stats.fisher_exact(counts).pvalue > 1e-3


def vars_of(model):
    return {"n": model.n, "theta": model.theta, "lam": model.lam, "sigma": model.sigma}


@pytest.mark.parametrize("model", [*CELLS.values(), Model(20_000, 1, 10, 2)], ids=[*CELLS, "large"])
def test_compressing_a_sample_barely_moves_its_fit(model):
    rng, sampler = np.random.default_rng(7), CompactSampler(model, model.n)
    samples = [full_sample(model, rng) for _ in range(12)]
    for estimator in ESTIMATORS.values():
        plain = estimator.fit(whole(samples))
        small = [estimator.fit(compress(sampler, *sample)) for sample in samples]
        assert [fit.status[0] for fit in small] == list(plain.status)
        moves = ([fit.beta[0, 1] for fit in small] - plain.beta[:, 1]) ** 2 / plain.covariance[
            :, 1, 1
        ]
        assert np.sqrt(np.nanmean(moves)) < 0.05


@pytest.mark.parametrize(
    "n, lam", [(1e15, 0.3), (1e15, 100), (1e12, 1e6), (1e15, 5e14), (1e9, 1e9 - 4)]
)
@pytest.mark.parametrize("slope", [0, -2, 1e4])
def test_counts_are_binomial_and_the_points_are_few(n, lam, slope):
    model = Model(n, slope, lam, 1)
    samples = CompactSampler(model, model.n).draw(np.random.default_rng(8), 3000)
    positives, variance = samples.positives.sum(axis=1), lam * (1 - lam / n)
    assert (positives + samples.negatives.sum(axis=1) == n).all()
    assert abs(np.mean(positives - lam)) < 4 * np.sqrt(variance / 3000)
    assert np.var(positives - lam) == pytest.approx(variance, rel=0.15)
    assert samples.x.shape[1] < 500


@pytest.mark.parametrize(
    "n, lam, sigma", [(1e5, 1e4, 1), (1e4, 5e3, 1), (1e15, 5e14, 1), (1e15, 1e9, 1e4)]
)
def test_many_positives_give_the_asymptotic_errors_without_bias(n, lam, sigma):
    model = {"n": n, "theta": 1, "lam": lam, "sigma": sigma}
    theory = noiselevel.population(**model).iloc[0]
    for estimator, efficiency in (
        ("cross_entropy", 1),
        ("squared_error", theory["squared_error_efficiency"]),
    ):
        fits = noiselevel.simulate_fits(**model, estimator=estimator, replicates=1000)
        se = theory["se_theta"] / np.sqrt(efficiency)
        assert (fits["status"] == "ok").all()
        assert abs(fits["theta_hat"].mean() - 1) < 4 * se / np.sqrt(1000)
        assert fits["theta_hat"].std() == pytest.approx(se, rel=0.08)
        assert fits["se_theta"].mean() == pytest.approx(se, rel=0.01)


def test_every_fit_converges_across_the_allowed_range():
    rng = np.random.default_rng(9)
    for _ in range(40):
        n = round(10 ** rng.uniform(0.4, 15))
        few = 10 ** rng.uniform(-0.3, min(np.log10(n / 2), rng.choice([2, 15])))
        model = Model(n, rng.choice([-1, 1]), rng.choice([few, n - few]), 10 ** rng.uniform(-2, 4))
        samples = CompactSampler(model, n).draw(rng, 20)
        for name, estimator in ESTIMATORS.items():
            assert "not_converged" not in estimator.fit(samples).status, (model, name)


def test_more_replicates_extend_the_same_ones():
    model = {"n": 1e6, "theta": 1, "lam": 10, "sigma": 1}
    few, many = (noiselevel.simulate_fits(**model, replicates=r, seed=3) for r in (260, 600))
    pd.testing.assert_frame_equal(few, many[:260], check_exact=True)
    assert many["theta_hat"].is_unique
    assert not noiselevel.simulate_fits(**model, replicates=260, seed=4).equals(few)
