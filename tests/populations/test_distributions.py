"""Other distributions and links: the exact values, and then the samples."""

import math
from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from peers import PEER_DISTRIBUTIONS, PEER_LINKS, general_sample
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit

import noiselevel
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.estimators.status import FIT_STATUSES
from noiselevel.numerics.losses import LOSSES
from noiselevel.numerics.points import Points
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.distributions import DISTRIBUTIONS
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.best_line import search_best_line
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.compact import CompactSampler
from noiselevel.post.experiments.best_slope import best_slope
from noiselevel.post.experiments.optima import exact_optimum

REFERENCE = pd.read_csv(
    Path(__file__).parents[1] / "reference/general.csv", float_precision="round_trip"
)
EXPOSURE = stats.bernoulli(0.1)


def model_of(distribution, link, n, theta, lam, sigma):
    return Model(n, theta, lam, sigma, "exact", read_distribution(distribution), LINKS[link])


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def test_reference_values_from_the_table_and_from_the_search():
    cells = REFERENCE.iloc[:, :6].rename(columns={"lambda": "lam"})
    cells["distribution"] = [EXPOSURE if d == "binary10" else d for d in cells["distribution"]]
    found, names = noiselevel.population(**cells), REFERENCE.columns[6:]
    assert found[names].to_numpy() == close(REFERENCE[names].to_numpy())
    for cell, row in zip(cells.to_dict("records"), REFERENCE.to_dict("records"), strict=True):
        for name, loss in LOSSES.items():
            optimum = exact_optimum(model_of(**cell), loss)
            assert optimum.theta_opt == close(row[f"theta_opt_{name}"], 1e-7), cell
            assert optimum.log10_noise_level == close(row[f"log10_noise_level_{name}"]), cell


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_built_in_distribution_is_scipys_with_mean_0_and_variance_1(name):
    own, peer = DISTRIBUTIONS[name], PEER_DISTRIBUTIONS[name]
    x = peer.ppf(np.linspace(1e-6, 1 - 1e-6, 9))
    own.check()
    assert own.log_density(x) == close(peer.logpdf(x), 1e-13)
    assert (own.support, peer.stats()) == (close(peer.support()), close((0, 1)))
    assert own.symmetric == (peer.stats("s") == 0)


def _poisson(k):
    return mp.exp(-3) * mp.mpf(3) ** k / mp.factorial(k)


# A frozen distribution, its density or masses written for mpmath, and its kinks or its atoms.
FAMILIES = {
    "singular": (stats.gamma(0.5), lambda x: mp.exp(-x) / mp.sqrt(mp.pi * x), [0, mp.inf]),
    "skewed": (stats.lognorm(0.5), lambda x: mp.npdf(mp.log(x), 0, 0.5) / x, [0, 1, mp.inf]),
    "heavy": (stats.pareto(3), lambda x: 3 / x**4, [1, mp.inf]),
    "kinked": (
        stats.triang(0.25, -1, 4),
        lambda x: min((x + 1) / 2, (3 - x) / 6),
        [-1, 0, 3],
    ),
    "discrete": (stats.poisson(3), _poisson, range(80)),
}
MP_LINKS = {
    "logit": lambda eta: (1 / (1 + mp.exp(-eta)), 1 / (1 + mp.exp(eta))),
    "probit": lambda eta: (mp.ncdf(eta), mp.ncdf(-eta)) if abs(eta) < 1e3 else (eta > 0, eta < 0),
    "cloglog": lambda eta: (-mp.expm1(-mp.exp(min(eta, 9))), mp.exp(-mp.exp(min(eta, 9)))),
}


@pytest.mark.parametrize(
    "family, link, n, theta",
    [
        ("singular", "logit", 1e6, 1.5),
        ("singular", "cloglog", 1e9, -2),
        ("skewed", "probit", 1e4, 1),
        ("skewed", "logit", 1e12, -30),
        ("heavy", "logit", 1e9, 1),
        ("heavy", "probit", 1e3, -1),
        ("kinked", "logit", 1e3, -2),
        ("discrete", "logit", 1e12, 2),
        ("discrete", "probit", 1e3, -0.7),
    ],
)
def test_other_families_against_mpmath(family, link, n, theta):
    frozen, density, cuts = FAMILIES[family]
    model = model_of(frozen, link, n, theta, 10, 1)
    row = noiselevel.population(
        n=n, theta=theta, lam=10, sigma=1, distribution=frozen, link=link
    ).iloc[0]
    kappa, slope = search_best_line(model, LOSSES["cross_entropy"]).line
    transition = [(z - row["kappa"]) / theta for z in (-60, -20, -6, 0, 6, 20)]
    transition += [cuts[0] + 2.0**k / abs(theta) for k in range(-2, 6)]
    edges = sorted({*cuts, *(x for x in transition if cuts[0] < x < cuts[-1])})
    values = {}

    def mean(f):
        def integrand(x):
            if x not in values:
                q = MP_LINKS["logit"](kappa + slope * x)
                values[x] = density(x), *MP_LINKS[link](row["kappa"] + theta * x), *q
            return n * values[x][0] * f(x, *values[x][1:])

        if family == "discrete":
            return mp.fsum(map(integrand, cuts)) / n
        return mp.quad(integrand, edges, maxdegree=5) / n

    def matrix(f):
        m = [mean(lambda x, *chances, j=j: f(*chances) * x**j) for j in range(3)]
        return mp.matrix([m[:2], m[1:]])

    with mp.workdps(26):
        bread = matrix(lambda p, not_p, q, not_q: q * not_q) ** -1
        meat = matrix(lambda p, not_p, q, not_q: p * not_q**2 + not_p * q**2)
        score = [
            mean(lambda x, p, not_p, q, not_q, j=j: (p * not_q - not_p * q) * x**j) for j in (0, 1)
        ]
        expected = {
            "log10_expected_positives": n * mean(lambda x, p, *_: p),
            "log10_noise_at_truth": mp.sqrt(mean(lambda x, p, not_p, *_: p * not_p)),
            "log10_noise_level_cross_entropy": mean(
                lambda x, p, not_p, q, not_q: -p * mp.log(q) - not_p * mp.log(not_q)
            ),
            "log10_se_theta": mp.sqrt((bread * meat * bread)[1, 1] / n),
        }
        newton_step = float((bread * mp.matrix(score))[1])
        assert dict(row[list(expected)]) == close(
            {k: float(mp.log10(v)) for k, v in expected.items()}
        )
    assert row["expected_positives"] == close(10)
    assert row["theta_opt_cross_entropy"] == close(slope + newton_step, 1e-7)


def test_a_steep_line_on_two_atoms_keeps_its_digits():
    row = noiselevel.population(n=1e6, theta=1, lam=10, sigma=500, distribution=EXPOSURE).iloc[0]
    # Two atoms make the model saturated: the variance is the sum of 1/(n w) over both.
    assert row["log10_se_theta"] == close(
        (-math.log(0.9e6) - row["kappa"]) / 2 / math.log(10) - math.log10(500)
    )
    assert row["squared_error_efficiency"] == close(1)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"distribution": "gamma"}, "choose from normal"),
        ({"distribution": stats.gamma}, "frozen SciPy distribution"),
        ({"distribution": stats.t(0.9)}, "risk of a line can be infinite"),
        ({"distribution": stats.t(2), "theta": 0}, "cannot be integrated: an expectation is inf"),
        ({"distribution": stats.zipf(3), "theta": 0}, "an expectation is infinite"),
        ({"distribution": EXPOSURE, "sigma": 200}, "does not determine κ"),
        ({"link": "cauchit"}, "choose from logit"),
        ({"link": "probit", "calibration": "lognormal"}, "normal X under the logit link only"),
    ],
)
def test_what_cannot_be_computed_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        noiselevel.population(**{"n": 100, "theta": 1, "lam": 10, "sigma": 1} | changes)


@pytest.mark.parametrize(
    "frozen, theta, ratio",
    [(stats.gamma(2), 0.5, 0.29), (stats.gamma(2), 1, 4.95), (stats.norm(), 4, 1.52)],
)
def test_whether_slow_rescaling_helps_depends_on_theta_as_well_as_the_tail(frozen, theta, ratio):
    x = np.linspace(frozen.ppf(1e-30), frozen.isf(1e-40), 200_001)
    mass, sigmas = frozen.pdf(x) * (x[1] - x[0]), [1, math.log(1e12) ** 0.25]

    def on_a_grid(sigma):
        kappa = brentq(lambda k: 1e12 * mass @ expit(k + theta * sigma * x) - 10, -200, 0)
        weight = 1e12 * mass * expit(kappa + theta * sigma * x) * expit(-kappa - theta * sigma * x)
        return (weight.sum() * np.cov(sigma * x, aweights=weight, ddof=0)) ** -0.5

    found = noiselevel.population(n=1e12, theta=theta, lam=10, sigma=sigmas, distribution=frozen)
    unscaled, slow = found["se_theta"]
    assert [unscaled, slow] == pytest.approx(list(map(on_a_grid, sigmas)), rel=1e-6)
    assert round(slow / unscaled, 2) == ratio  # as docs/findings.md quotes it


def test_a_bounded_predictor_has_no_best_slope():
    assert math.isnan(best_slope(model_of("uniform", "logit", 1e12, 1, 10, 1))["best_s"])


def test_a_frozen_distribution_is_named_by_its_parameters_however_they_are_given():
    cell = {"n": 1e6, "theta": 1, "lam": 10, "sigma": 1, "replicates": 5}
    a, b, c = (
        noiselevel.simulate_fits(**cell, distribution=frozen)
        for frozen in (stats.gamma(2, 0, 0.5), stats.gamma(scale=0.5, a=2.0), stats.gamma(2))
    )
    assert a.equals(b)
    assert not a["positives"].equals(c["positives"])


SAMPLED = [
    *((name, "logit", 700, 1, 8, 2) for name in PEER_DISTRIBUTIONS if name != "normal"),
    ("normal", "probit", 700, 1, 8, 1),
    ("exponential", "cloglog", 700, -1, 150, 1),
    ("uniform", "probit", 700, 1, 8, 30),
    ("binary", "logit", 700, 1, 8, 1),
    ("count", "cloglog", 700, -1, 100, 1),
]
DISCRETE = {"binary": EXPOSURE, "count": stats.poisson(3)}


@pytest.mark.slow
@pytest.mark.parametrize("cell", SAMPLED, ids=str)
def test_fits_are_distributed_as_on_full_data(cell):
    peer = (PEER_DISTRIBUTIONS | DISCRETE)[cell[0]]
    model, rng = model_of(DISCRETE.get(cell[0], cell[0]), *cell[1:]), np.random.default_rng(1)
    x, y = general_sample(model, peer, PEER_LINKS[cell[1]], rng, 300)
    full, compact = (
        Points.on_line(x, 1.0 * y, 1.0 * ~y),
        CompactSampler(model, model.n).draw(rng, 600),
    )
    for estimator in ESTIMATORS.values():
        fits = [estimator.fit(points) for points in (full, compact)]
        slopes = [fit.beta[fit.status == "ok", 1].round(6) for fit in fits]
        assert stats.ks_2samp(*slopes, method="asymp").pvalue > 1e-3
        for status in FIT_STATUSES:
            counts = [[np.sum(fit.status == status), np.sum(fit.status != status)] for fit in fits]
            assert stats.fisher_exact(counts).pvalue > 1e-3


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_at_n_1e15_the_fit_is_unbiased_and_as_variable_as_theory_says(distribution, link):
    cell = {"n": 1e15, "theta": 1, "lam": 1e10, "sigma": 1}
    cell |= {"distribution": distribution, "link": link}
    theory = noiselevel.population(**cell).iloc[0]
    fits = noiselevel.simulate_fits(**cell, replicates=1000)
    error = fits["theta_hat"] - theory["theta_opt_cross_entropy"]
    assert (fits["status"] == "ok").all()
    assert abs(error.mean()) < 4 * theory["se_theta"] / math.sqrt(1000)
    assert error.std() == pytest.approx(theory["se_theta"], rel=0.08)
    if link == "logit":
        assert (error.abs() < 1.96 * fits["se_theta"]).mean() == pytest.approx(0.95, abs=0.025)


@pytest.mark.slow
def test_any_model_gives_values_an_optimum_and_few_points():
    rng = np.random.default_rng(2)
    for _ in range(60):
        n = round(10 ** rng.uniform(0.5, 15))
        few = 10 ** rng.uniform(-0.3, min(np.log10(n / 2), rng.choice([2, 15])))
        model = model_of(
            rng.choice(list(DISTRIBUTIONS)),
            rng.choice(list(LINKS)),
            n,
            rng.choice([-1, 1]),
            rng.choice([few, few, n - few]),
            10 ** rng.uniform(-2, 4),
        )
        for loss in LOSSES.values():
            found = exact_optimum(model, loss)
            assert found.status == "ok", model
            assert found.log10_noise_level > found.log10_noise_at_truth - 1e-9, model
        samples = CompactSampler(model, n).draw(rng, 10)
        samples.x[:] -= model.centre
        assert samples.x.shape[1] < 500, model
        for name, estimator in ESTIMATORS.items():
            assert "not_converged" not in estimator.fit(samples).status, (model, name)
