"""Count distributions with too many values to list, against sums over every value."""

import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, signal, stats
from scipy.special import expit, ndtr

import noiselevel
from noiselevel.metrics.by_quadrature.discrimination import auc_of_x
from noiselevel.metrics.by_quadrature.lookup import look_up
from noiselevel.numerics.sums import Sums
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from running import run

# A frozen distribution, and a range of whole numbers that holds all of it that matters.
WIDE = {
    "nbinom": (stats.nbinom(1, 0.005), 0, 40_000),
    "poisson": (stats.poisson(1e5), 93_000, 107_000),
    "geom": (stats.geom(0.01), 1, 20_000),
    "shifted": (stats.geom(0.01, loc=0.1), 1, 20_000),
    "million": (stats.geom(2e-5), 1, 2_500_000),
    "binom": (stats.binom(10**6, 0.3), 290_000, 310_000),
    "narrow": (stats.binom(10**6, 1e-5), 0, 200),
    "randint": (stats.randint(-3, 10**6), -3, 10**6),
    "skellam": (stats.skellam(3e4, 1e4), 16_000, 24_000),
    "kinked": (stats.dlaplace(0.005), -30_000, 30_000),
    "two-ended": (stats.betabinom(10**5, 0.5, 0.5), 0, 10**5 + 1),
    "yulesimon": (stats.yulesimon(5), 1, 10**5),
}


def every_value(name):
    frozen, first, stop = WIDE[name]
    k = np.arange(first, stop)
    mass = frozen.dist.pmf(k, *frozen.args)
    return k + frozen.kwds.get("loc", 0.0), mass / mass.sum()


def model_of(name, n, theta, lam):
    return Model(n, theta, lam, 1, distribution=read_distribution(WIDE[name][0]))


@pytest.mark.parametrize("length", [1, 2, 5, 6, 7, 8, 100, 100_000])
@pytest.mark.parametrize("with_ends", [False, True])
def test_a_rule_of_order_6_sums_degree_11_exactly(with_ends, length):
    shift, weight = Sums().gauss(np.array([float(length)]), 6, with_ends)
    for power in range(12):
        exact = sum(k**power for k in range(1, length + 1))
        assert np.vdot(weight, (shift + 0.5) ** power) == pytest.approx(exact, rel=1e-13)


@pytest.mark.parametrize(
    "name, theta",
    [
        *((name, -0.004) for name in WIDE),
        ("nbinom", 0.002),
        ("geom", 0.001),
        ("geom", 0),
        ("geom", -20),
        ("shifted", 3),
        ("poisson", 0.003),
        ("poisson", 40),
        ("million", 100),
        ("randint", 1e-6),
    ],
)
def test_population_values_are_the_sums_over_every_value(name, theta):
    x, mass = every_value(name)
    row = noiselevel.population(n=1e9, theta=theta, lam=10, sigma=1, distribution=WIDE[name][0])
    logit = row["kappa"][0] + theta * x
    positives, negatives = mass * expit(logit), mass * expit(-logit)
    weight = positives * expit(-logit)
    x = x - x[np.argmax(weight)]  # which keeps the digits of a mean that is almost one value
    information = 1e9 * weight @ (x - np.average(x, weights=weight)) ** 2
    beaten = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    assert 1e9 * positives.sum() == pytest.approx(10, rel=1e-8)
    assert row["se_theta"][0] == pytest.approx(information**-0.5, rel=1e-6 if theta > 99 else 1e-8)
    assert row["noise_at_truth"][0] == pytest.approx(math.sqrt(weight.sum()), rel=1e-6)
    auc = auc_of_x(model_of(name, 10**9, theta, 10))
    assert auc == pytest.approx(np.average(beaten, weights=positives), abs=1e-9)


def test_a_power_tail_is_followed_beyond_any_list_of_values():
    row = noiselevel.population(n=1e15, theta=1, lam=10, sigma=1, distribution=stats.zipf(2.5))
    kappa = row["kappa"][0]
    crossing = round(-kappa)  # about 1e9; p is 0 or 1 a hundred values from there
    with mp.workdps(30):
        near = range(crossing - 100, crossing + 100)
        rate = mp.fsum(mp.mpf(k) ** -2.5 / (1 + mp.exp(-kappa - k)) for k in near)
        rate = (rate + mp.zeta(2.5, near.stop)) / mp.zeta(2.5)
    assert float(1e15 * rate) == pytest.approx(10, rel=1e-11)


def test_a_billion_likely_values_behave_as_their_continuous_limit():
    counted, limit = (
        noiselevel.population(n=1e9, theta=3e-10, lam=10, sigma=1, distribution=frozen)
        for frozen in (stats.geom(1e-9), stats.expon(scale=1e9))
    )
    assert counted["log10_se_theta"][0] == pytest.approx(limit["log10_se_theta"][0], abs=1e-7)


@pytest.mark.parametrize(
    "frozen, cause",
    [
        (stats.zipf(2), "its mean is infinite"),
        (stats.yulesimon(0.5), "its mean is infinite"),
        (stats.zipf(2.05), "or lies further out in the tail"),
        (stats.randint(10**16, 10**16 + 10**6), "too large for a double"),
        (stats.rv_discrete(values=(range(8192), np.full(8192, 2.0**-13)))(), "lists 8,192 values"),
    ],
)
def test_a_refusal_gives_the_true_cause(frozen, cause):
    with pytest.raises(ValueError, match=cause):
        read_distribution(frozen)


@pytest.mark.parametrize("noise", [0.02, 0.7, 60])
def test_prediction_with_null_predictors_is_the_sum_over_every_value(noise):
    model, (x, mass) = model_of("geom", 10**4, -0.02, 100), every_value("geom")
    p = expit(model.kappa + model.slope * x)
    positives, negatives = mass * p / (mass @ p), mass * (1 - p) / (mass @ (1 - p))
    gaps = signal.correlation_lags(len(x), len(x))
    auc = signal.correlate(positives, negatives) @ ndtr(-gaps / (noise * math.sqrt(2)))
    v, weight = np.polynomial.hermite_e.hermegauss(40)
    logit = -3 - 0.03 * (x[:, None] + noise * v)
    shift = optimize.brentq(lambda a: mass @ expit(a + logit) @ weight / weight.sum() - 0.01, -9, 9)
    found = look_up(model, np.array([[-3, -0.03]]), np.array([0.03 * noise]))
    assert found["auc"][0] == pytest.approx(auc, abs=5e-6)
    assert found["calibration_intercept"][0] == pytest.approx(shift, abs=2e-5)


@pytest.mark.parametrize("name", ["shifted", "poisson", "yulesimon"])
def test_rows_that_are_kept_have_the_distribution_and_its_values(name):
    x, mass = every_value(name)
    points = CompactSampler(model_of(name, 50_000, 0.002, 100), 50_000, keep=True).draw(
        np.random.default_rng(0), 1
    )
    assert ((points.positives + points.negatives) == 1).all()
    assert np.isin(points.x, x).all()
    below = np.searchsorted(np.sort(points.x[0]), x, side="right") / 50_000
    assert np.abs(below - np.cumsum(mass)).max() < stats.kstwo(50_000).isf(1e-3)


@pytest.mark.parametrize(
    "name, theta, lam", [("geom", -1, 2), ("nbinom", 0.004, 8), ("poisson", 0.2, 8)]
)
def test_fits_are_distributed_as_on_full_data(name, theta, lam):
    cell = {"n": 3000, "theta": theta, "lam": lam, "sigma": 1, "distribution": WIDE[name][0]}
    kappa, rng = noiselevel.population(**cell)["kappa"][0], np.random.default_rng(3)
    full = pd.DataFrame(
        vars(noiselevel.fit(x, rng.random(len(x)) < expit(kappa + theta * x)))
        for x in WIDE[name][0].rvs((400, 3000), random_state=rng)
    )
    compact = noiselevel.simulate_fits(**cell, replicates=2000)
    slopes = np.concatenate(full["coef"].tolist()), compact["theta_hat"]
    assert stats.ks_2samp(*slopes, nan_policy="omit", method="asymp").pvalue > 1e-3
    counts = [[np.isnan(own).sum(), np.isfinite(own).sum()] for own in slopes]
    assert stats.fisher_exact(counts).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("nulls", [0, 3])
def test_a_million_values_give_small_samples_with_the_right_variance(nulls):
    x, mass = every_value("million")
    cell = {"n": 1e12, "theta": -2e-5, "lam": 1000, "sigma": 1, "distribution": WIDE["million"][0]}
    tilted = mass * np.exp(-2e-5 * x)  # positives are so rare that expit is exp
    se = (1000 * np.cov(x, aweights=tilted, ddof=0)) ** -0.5
    fits = noiselevel.simulate_fits(**cell, null_predictors=nulls, replicates=500)
    assert fits["theta_hat"].mean() == pytest.approx(-2e-5, abs=0.2 * se)
    assert fits["theta_hat"].std() == pytest.approx(se, rel=0.12)
    assert len(next(noiselevel.simulate_samples(**cell, null_predictors=nulls))[1]) < 2000


@pytest.mark.slow
def test_a_study_runs_on_a_wide_count(tmp_path):
    visits = {"name": "visits", "family": "geom", "parameters": {"p": 0.01}}
    settings = {"theta": 0.001, "distributions": [visits], "scalings": [{"name": "constant"}]}
    run(tmp_path, "results/tables/population.csv", sample_sizes=["1e15"], **settings)
    (se,) = pd.read_csv(tmp_path / "results/tables/population.csv")["se_theta"]
    # The positives' X is geometric too, with its ratio tilted by exp(θ).
    assert se == pytest.approx(1 / stats.geom(1 - 0.99 * math.exp(0.001)).std() / math.sqrt(10))


def test_a_wide_count_is_sized_as_large_sample_theory_says():
    x, mass = every_value("nbinom")
    asked = {"prevalence": 1e-4, "odds_ratio": math.exp(1e-4), "power": 0.8}
    found = noiselevel.sample_size(**asked, distribution=WIDE["nbinom"][0], progress=False)
    variance = np.cov(x, aweights=mass * np.exp(1e-4 * x), ddof=0)  # among the positives
    events = (stats.norm.ppf([0.975, 0.8]).sum() / 1e-4) ** 2 / variance
    assert found.n == pytest.approx(events / 1e-4, rel=0.06)
