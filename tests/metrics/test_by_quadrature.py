"""The true AUC, calibration and excess risks of fitted models, with and without null predictors."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from peers import PEER_DISTRIBUTIONS
from scipy import integrate, optimize, stats
from scipy.special import expit, log_expit, ndtr
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import noiselevel
from noiselevel.estimators.models import Lines
from noiselevel.metrics.by_quadrature.lookup import TABULATED, _interpolants, look_up
from noiselevel.metrics.definitions import METRICS
from noiselevel.metrics.evaluation import excess_risks, metric_values
from noiselevel.numerics.chebyshev import Interpolant
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor

LOSSES = [CROSS_ENTROPY, SQUARED_ERROR]
THREE = [name for name in TABULATED if name != "average_precision"]  # which has its own tests
ROOT_3 = math.sqrt(3)
EDGES = {  # of the panels of a plain grid over X
    "normal": np.linspace(-9, 12, 85),
    "uniform": np.linspace(-ROOT_3, ROOT_3, 80),
    "laplace": np.arange(-18, 30, 0.5),
    "exponential": np.arange(-1, 40, 0.5),
    "t5": np.sinh(np.linspace(-7, 7, 141)),
}
CHANCES = {
    "logit": expit,
    "probit": ndtr,
    "cloglog": lambda eta: -np.expm1(-np.exp(eta.clip(max=9))),
}


def model_of(distribution, link, n, lam, slope):
    return Model(n, slope, lam, 1, "exact", read_distribution(distribution), LINKS[link])


def excess_of(model, beta, size):
    found = excess_risks(OnePredictor(model, 1), Lines(np.column_stack([beta, size])))
    return np.array([found[f"excess_{loss.name}"] for loss in LOSSES])


def measures_of(model, intercept, slope, size):
    """The three measures and the two excess risks of one fit."""
    beta, size = np.array([[intercept, slope]], float), np.array([size], float)
    found = look_up(model, beta, size)
    return [found[name][0] for name in THREE] + [*excess_of(model, beta, size)[:, 0]]


def on_a_grid(model, x, weight, intercept, slope, size):
    """The same from their definitions on a plain grid, but the slope as its score function."""
    p = CHANCES[model.link.name](model.kappa + model.slope * x)
    rate = weight @ p
    beats = ndtr(slope * (x[:, None] - x) / (size * math.sqrt(2)))
    auc = (weight * p) @ beats @ (weight * (1 - p)) / (rate * (1 - rate))

    v = np.linspace(-8, 10, 73 + int(30 * size))[:, None]
    weight = weight * stats.norm.pdf(v) / stats.norm.pdf(v).sum()
    logit = intercept + slope * x + size * v

    def offset(z):
        return optimize.brentq(lambda a: np.log(np.vdot(weight, expit(a + z)) / rate), -500, 500)

    def score(b):
        return np.vdot(weight, logit * (p - expit(offset(b * logit) + b * logit))) / rate

    def entropy(log_q, log_not_q):
        return -np.sum(weight * (p * log_q + (1 - p) * log_not_q))

    inner = p.clip(1e-300, 1 - 1e-16)
    at_truth = entropy(np.log(inner), np.log1p(-inner))
    kl = entropy(log_expit(logit), log_expit(-logit)) - at_truth
    return auc, offset(logit), score, kl, np.vdot(weight, (p - expit(logit)) ** 2)


def grid_of(distribution):
    if not isinstance(distribution, str):
        x = np.arange(40.0)
        return x, distribution.pmf(x)
    peer, edges = PEER_DISTRIBUTIONS[distribution], EDGES[distribution]
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = np.diff(edges)[:, None] / 2
    x = (edges[:-1, None] + half * (1 + nodes)).ravel()
    return x, (half * weights).ravel() * peer.pdf(x)


@pytest.mark.parametrize(
    ("distribution", "link", "n", "lam", "true_slope", "shift", "slope", "size"),
    [
        ("normal", "logit", 500, 100, 1.76, 0.1, 2.0, 0.5),
        ("normal", "logit", 10**15, 10, 2.0, 30.0, 1.5, 1.0),  # as class weights shift it
        ("normal", "probit", 10**6, 50, 0.5, -8.0, 2.5, 2.5),
        ("uniform", "logit", 10**12, 10, 8.0, 0.0, 6.0, 0.3),
        ("uniform", "cloglog", 100, 90, -1.0, 0.5, 0.7, 1.5),  # the wrong sign, and common events
        ("laplace", "logit", 10**5, 20, 1.0, 0.0, 0.01, 1.0),
        ("exponential", "cloglog", 10**4, 30, -2.0, 0.0, -3.0, 1.0),
        ("t5", "logit", 10**4, 50, 1.0, 1.0, 0.8, 0.6),
        (stats.poisson(2), "probit", 10**4, 50, 0.5, -2.0, 1.0, 0.2),
        (stats.bernoulli(0.1), "logit", 10**9, 50, 2.0, 0.0, 30.0, 40.0),
    ],
)
def test_five_digits_against_a_plain_grid(
    distribution, link, n, lam, true_slope, shift, slope, size
):
    model = model_of(distribution, link, n, lam, true_slope)
    fit = (model.kappa + shift, slope, size)
    auc, intercept, score, *excess = on_a_grid(model, *grid_of(distribution), *fit)
    found = measures_of(model, *fit)
    assert found[:2] == pytest.approx([auc, intercept], abs=1e-5)
    # The score falls through zero at the best slope.
    margin = 2e-5 * abs(found[2])
    assert score(found[2] - margin) > 0 > score(found[2] + margin)
    assert found[3:] == pytest.approx(excess, rel=2e-5, abs=0)


@pytest.mark.parametrize("nulls", [[], [0.3, -0.4, 0.2]])
def test_a_large_test_set_agrees(nulls):
    rng, rows = np.random.default_rng(1), 200_000
    model = model_of("exponential", "probit", 1000, 200, 0.8)
    x = rng.exponential(size=rows) - 1
    p = ndtr(model.kappa + model.slope * x)
    y = rng.random(rows) < p
    logit = -0.5 + 1.1 * x + rng.standard_normal((rows, len(nulls))) @ nulls
    auc, intercept, slope, kl, squared = measures_of(model, -0.5, 1.1, np.linalg.norm(nulls))

    shifted = sm.Logit(y, np.ones(rows), offset=logit).fit(disp=False)
    scaled = sm.Logit(y, sm.add_constant(logit)).fit(disp=False)
    assert intercept == pytest.approx(shifted.params[0], abs=4 * shifted.bse[0])
    assert slope == pytest.approx(scaled.params[1], abs=4 * scaled.bse[1])
    # These tolerances are about four standard errors too.
    assert auc == pytest.approx(roc_auc_score(y, logit), abs=0.005)
    assert kl == pytest.approx(log_loss(y, expit(logit)) - log_loss(y, p), abs=0.004)
    brier = brier_score_loss(y, expit(logit)) - brier_score_loss(y, p)
    assert squared == pytest.approx(brier, abs=0.0015)


def test_the_published_population_has_an_auc_of_085():
    model = Model(1000, 1.7603, 200, 1)
    auc, *rest = measures_of(model, *model.truth, 0)
    assert auc == pytest.approx(0.85, abs=1e-5)
    assert rest == pytest.approx([0, 1, 0, 0], abs=1e-6)


@pytest.mark.parametrize("calibration", ["exact", "lognormal"])
@pytest.mark.parametrize(("slope", "size"), [(0.7, 0), (-0.5, 0), (1.2, 0.05), (0.4, 1.1)])
def test_very_rare_events_have_closed_forms(calibration, slope, size):
    """When expit is exp, the positives' X is a normal moved by the true slope."""
    model, length = Model(10**15, 0.9, 3, 1, calibration), math.hypot(slope, size)
    expected = [
        ndtr(0.9 * slope / length / math.sqrt(2)),
        model.kappa + (0.9**2 - length**2) / 2 + 2,
        0.9 * slope / length**2,
    ]
    assert measures_of(model, -2, slope, size)[:3] == pytest.approx(expected, abs=5e-6)


@pytest.mark.parametrize("name", ["normal", "t5", "exponential"])
def test_steep_lines_put_their_crossing_at_the_quantile_of_the_rate(name):
    model, peer = model_of(name, "logit", 10**12, 10, 1), PEER_DISTRIBUTIONS[name]
    for slope, quantile in [(1e6, peer.isf(1e-11)), (-1e15, peer.ppf(1e-11))]:
        assert -measures_of(model, 0, slope, 0)[1] / slope == pytest.approx(quantile, rel=1e-6)


@pytest.mark.parametrize("noise", [1e-3, 0.02, 3])
def test_auc_with_a_step_as_the_truth(noise):
    """The two classes are uniform side by side, so their difference is triangular."""
    model = model_of("uniform", "logit", 100, 50, 1e4)
    gap = stats.triang(0.5, scale=2 * ROOT_3)
    reach = min(10 * noise, 2 * ROOT_3)
    lost = integrate.quad(lambda d: gap.pdf(d) * ndtr(-d / noise / math.sqrt(2)), 0, reach)[0]
    assert measures_of(model, 0, 1, noise)[0] == pytest.approx(1 - lost, abs=3e-6)


def test_a_trace_of_noise_changes_nothing_where_positives_crowd_an_edge():
    """They lie 1/s from the edge on average, which leaves that much room for negatives."""
    model = model_of("uniform", "logit", 10**15, 1, 1e4)
    for size in (0, 1e-9):
        auc, _, slope, *_ = measures_of(model, 0, 1, size)
        assert auc == pytest.approx(1 - 1e-4 / (2 * ROOT_3), abs=3e-6)
        assert slope == pytest.approx(1e4, rel=2e-5)


def test_a_fit_that_is_almost_all_noise_keeps_its_slopes_digits():
    slope = measures_of(Model(10**15, 0.9, 3, 1), 0, -1e-9, 1)[2]
    assert slope == pytest.approx(-0.9e-9, rel=1e-5, abs=0)


def test_ties_count_half():
    model = model_of(stats.bernoulli(0.3), "logit", 1000, 100, 1.5)
    exposed = 0.3 * expit(model.kappa + 1.5)
    expected = (1 + exposed / 0.1 - (0.3 - exposed) / 0.9) / 2
    assert measures_of(model, 0, 2, 0)[0] == pytest.approx(expected, abs=1e-10)
    assert measures_of(model, 0, -2, 0)[0] == pytest.approx(1 - expected, abs=1e-10)


def test_fits_and_truths_that_ignore_x():
    model, log_odds = model_of("laplace", "logit", 1000, 100, 1), math.log(1 / 9)
    constant = pytest.approx([0.5, log_odds - 3, math.inf], abs=1e-6)
    assert measures_of(model, 3, 0, 0)[:3] == constant
    assert measures_of(model, 3, 0, 1)[:3:2] == [0.5, 0]
    assert measures_of(model_of("t5", "probit", 1000, 100, 0), 3, 2, 1)[:3:2] == [0.5, 0]


def test_what_cannot_be_earned_is_nan():
    model = Model(1000, 1, 10, 1)
    for fit in [(math.nan, 1, 0), (0, math.inf, 0), (0, 1, math.nan)]:
        assert np.isnan(measures_of(model, *fit)).all()
    # Any intercept from about -180 to -20 predicts this rate to nine digits.
    assert math.isnan(
        measures_of(model_of(stats.bernoulli(0.2), "logit", 100, 20, 1), 0, 200, 0)[1]
    )
    assert math.isnan(measures_of(Model(100, 1, 50, 1), 0, 1e12, 0)[1])  # 0, among logits of 1e12
    vanished = Model(10**12, 1, 10, 1000, "lognormal")
    assert measures_of(vanished, 0, 500, 0)[:3] == pytest.approx([1, math.nan, 2], nan_ok=True)
    assert np.isnan(measures_of(vanished, 0, 500, 1)[:3]).all()
    assert look_up(model, np.empty((0, 2)), np.empty(0))["auc"].shape == (0,)


def test_a_small_excess_risk_keeps_its_digits():
    """Near the truth the divergence is E[w]·null_size²/2, and E[w] is the rate if that is tiny."""
    model = Model(10**15, 1, 10**6, 1)
    assert measures_of(model, *model.truth, 1e-4)[3] == pytest.approx(5e-18, rel=1e-5, abs=0)


@pytest.mark.parametrize("name", ["normal", "exponential"])
def test_a_fit_does_not_depend_on_its_block(name):
    model, rng = model_of(name, "logit", 10**6, 20, 1), np.random.default_rng(2)
    beta = np.column_stack([rng.normal(-10, 3, 24), 1 + rng.standard_cauchy(24)])
    size = rng.lognormal(0, 1.5, 24) * (rng.random(24) < 0.7)
    found = look_up(model, beta, size)
    together = np.vstack([*map(found.get, THREE), excess_of(model, beta, size)]).T
    _interpolants.cache_clear()
    alone = [measures_of(model, *beta[i], size[i]) for i in reversed(range(24))][::-1]
    np.testing.assert_allclose(alone, together, rtol=1e-10, equal_nan=False)


def test_interpolation_halves_its_panels_at_a_kink_and_keeps_nan():
    def function(x):
        return np.where(x < 2, np.abs(x - 0.3), np.nan)

    at = np.array([-0.5, 0.29, 0.3, 0.3001, 1.7, 2.5])
    np.testing.assert_allclose(Interpolant(function, 1, 1e-9)(at), function(at), atol=1e-9)


def test_one_predictor_needs_no_scipy():
    code = (
        "import sys, numpy as np\n"
        "from noiselevel.populations.one_predictor.model import Model\n"
        "from noiselevel.metrics.by_quadrature.lookup import look_up\n"
        "look_up(Model(1000, 1, 10, 1), np.ones((2, 2)), np.zeros(2))\n"
        "assert 'scipy' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", code], check=True, cwd=Path(noiselevel.__file__).parents[1]
    )


@pytest.mark.parametrize(
    "model",
    [
        model_of("normal", "logit", 10**12, 10, 1),
        model_of("t5", "probit", 10**4, 50, 0.5),
        model_of("uniform", "logit", 1000, 700, -2),
    ],
    ids=str,
)
def test_the_definitions_agree_with_what_is_looked_up(model):
    population = OnePredictor(model, 2)
    fitted = Lines(population.coefficients + np.random.default_rng(1).normal(0, 0.3, (4, 4)))
    looked_up = metric_values(population, fitted)
    stacks = population.predictions(fitted)
    each = (pair for models, stack in stacks for pair in zip(models, stack.each(), strict=True))
    for number, predictions in each:
        for name, metric in METRICS.items():
            # A rank on nodes takes each for an atom, which costs it a few digits.
            tolerance = {"auc": 1e-3, "average_precision": 2e-3}.get(name, 1e-5)
            assert metric.compute(predictions) == pytest.approx(
                looked_up[name][number], abs=tolerance
            )
