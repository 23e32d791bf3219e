import numpy as np
import pytest
from predictors import METHODS, compact_samples, full_samples, outcomes, p_values, width
from scipy import stats

from noiselevel.errors import Refusal
from noiselevel.estimators import separation
from noiselevel.estimators.registry import ESTIMATORS, build_estimator
from noiselevel.numerics.points import Points
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.simulation.real_rows import sampler_for

RARE, STEEP, SEPARATED = Model(6000, 1, 100, 1), Model(3000, 1, 150, 5), Model(2500, 1, 100, 40)
FAST = ("cross_entropy", "balanced", "undersampled", "ridge")


@pytest.mark.parametrize(
    "model, methods, count",
    [
        pytest.param(RARE, FAST, 100, marks=pytest.mark.slow),
        (STEEP, FAST, 100),
        (SEPARATED, FAST[:1], 100),
        pytest.param(
            STEEP, [method for method in METHODS if method not in FAST], 15, marks=pytest.mark.slow
        ),
    ],
    ids=["rare", "steep", "often separated", "slower estimators"],
)
def test_fits_are_distributed_as_on_full_data(model, methods, count):
    assert width(model, 9) < 0.6 * model.n
    for method in methods:
        sampler_for(build_estimator(method), OnePredictor(model, 9))
        compact, full = (
            outcomes(model, method, draw(model, 9, count, np.random.default_rng(seed)))
            for seed, draw in enumerate((compact_samples, full_samples))
        )
        assert min(p_values(compact, full)) > 1e-3, method
    if model is SEPARATED:
        assert 0.2 < np.mean(full.status == "separated") < 0.8


@pytest.mark.parametrize("lam", [1e7, 3e11])
def test_many_events_give_the_null_coefficients_their_asymptotic_variance(lam):
    model = Model(1e12, 1, lam, 1)
    fits = outcomes(
        model, "cross_entropy", compact_samples(model, 9, 400, np.random.default_rng(1))
    )
    x = np.linspace(-10, 10, 2001)
    p = 1 / (1 + np.exp(-model.kappa - x))
    information = model.n * np.average(p * (1 - p), weights=np.exp(-x * x / 2))
    assert np.mean(fits.null_size**2) * information == pytest.approx(9, rel=0.08)
    assert abs(fits.slope.mean() - 1) < 4 * fits.slope.std() / 400**0.5


@pytest.mark.parametrize(
    "model, nulls",
    [
        (Model(2, 1, 1, 1), 3),
        (Model(1e15, 0, 100, 1), 1),
        (Model(1e6, 1, 100, 1), 50),
        (Model(1e9, -2, 1e9 - 60, 1), 4),
        (Model(1e15, 1, 5e14, 1e4), 2),
        (Model(1e6, 1, 10, 30, "lognormal"), 2),
        (Model(1e9, 1, 100, 1, "exact", DISTRIBUTIONS["t5"], LINKS["probit"]), 5),
        (Model(1e9, -1, 1e4, 3, "exact", DISTRIBUTIONS["exponential"], LINKS["cloglog"]), 5),
        (Model(1e9, 1, 100, 1, "exact", read_distribution(stats.bernoulli(0.3))), 5),
    ],
    ids=str,
)
def test_a_sample_has_n_rows_whose_null_predictors_are_standard_normal(model, nulls):
    sampler = OnePredictor(model, nulls).compact_sampler()
    assert 250 % sampler.chunk == 0
    design, positives, negatives = samples = sampler.draw(np.random.default_rng(2), sampler.chunk)
    weight = positives + negatives
    assert design.shape[:2] == (sampler.chunk, nulls + 2) and design.nbytes < 30e6
    assert (design[:, 0] == 1).all() and (weight.sum(axis=1) == model.n).all()
    assert (np.stack([positives, negatives]) % 1 == 0).all()
    totals = samples.sum(weight)[:, 2:] / model.n**0.5
    assert np.mean(totals**2) == pytest.approx(1, abs=4 * (2 / totals.size) ** 0.5)
    scatter = samples.gram(weight).mean(axis=0)[2:, 2:] / model.n
    assert scatter == pytest.approx(np.eye(nulls), abs=0.2)


def test_no_null_predictor_leaves_the_samples_as_they_were():
    new, old = (
        sampler.draw(np.random.default_rng(3), 5)
        for sampler in (OnePredictor(RARE, 0).compact_sampler(), CompactSampler(RARE, RARE.n))
    )
    assert all(map(np.array_equal, new, old))


def test_fewer_events_get_more_points_then_all_rows_and_then_a_refusal():
    assert width(Model(1e6, 1, 7, 1), 9) > 3 * width(Model(1e6, 1, 100, 1), 9)
    assert width(Model(1e5, 1, 2, 1), 9) == 1e5
    sampler_for(build_estimator("cross_entropy"), OnePredictor(Model(1e5, 1, 2, 1), 9))
    sampler_for(build_estimator("cross_entropy"), OnePredictor(Model(1e6, 1, 2, 1), 0))
    for name in ("cross_entropy", "balanced", {"function": print, "real_rows": False}):
        with pytest.raises(Refusal, match=r"Too few events .* Raise lambda"):
            sampler_for(build_estimator(name), OnePredictor(Model(1e6, 1, 2, 1), 9))


def test_squared_error_is_refused_where_outlying_events_would_decide_it():
    for model in (Model(1e6, 1, 100, 1), Model(1e9, 1, 1e6, 1)):
        sampler_for(build_estimator("cross_entropy"), OnePredictor(model, 9))
        with pytest.raises(Refusal, match="outermost rows"):
            sampler_for(build_estimator("squared_error"), OnePredictor(model, 9))
    sampler_for(build_estimator("squared_error"), OnePredictor(Model(1e9, 1, 3e8, 1), 9))
    sampler_for(build_estimator("squared_error"), OnePredictor(Model(5000, 1, 20, 1), 9))


def small_tables(tied):
    rng = np.random.default_rng(4)
    design = rng.standard_normal((60, 4, 16))
    design = design.round() if tied else design
    design[:, 0] = 1
    y = rng.logistic(size=(60, 16)) < 2 * design[:, 1]
    return Points(design, 1.0 * y, 1.0 * ~y)


@pytest.mark.parametrize("tied", [False, True])
def test_a_trial_fit_gives_the_linear_programmes_answer(tied):
    tables = small_tables(tied)
    alone = [ESTIMATORS["cross_entropy"].fit(tables.take(slice(i, i + 1))) for i in range(60)]
    together = ESTIMATORS["cross_entropy"].fit(tables)
    assert list(together.status) == [fit.status[0] for fit in alone]
    assert 10 < np.sum(together.status == "separated") < 50
    np.testing.assert_allclose(together.beta, [fit.beta[0] for fit in alone], atol=1e-8)


def test_tables_without_ties_need_no_linear_programme(monkeypatch):
    monkeypatch.delattr(separation, "separating_direction")
    tables = small_tables(tied=False)
    directions = separation.separating_directions(tables, separation.trial_fit(tables))
    assert 0 < directions.any(axis=1).mean() < 1
