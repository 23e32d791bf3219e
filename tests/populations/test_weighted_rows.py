"""Populations of weighted rows, beside SciPy's quantiles, exact quadrature and full data."""

import numpy as np
import pytest
import statsmodels.api as sm
import weighted_rows as cases
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import noiselevel
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.registry import build_estimator
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.distributions import DISTRIBUTIONS, NORMAL
from noiselevel.populations.weighted_rows import storage
from noiselevel.populations.weighted_rows.construction import from_risks
from noiselevel.populations.weighted_rows.copula import Copula, category, marginal
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Targets, intercept_for
from noiselevel.simulation.replicates import Replicates


@pytest.fixture(scope="module")
def clinic():
    return cases.clinic()


def information(rows):
    return (rows.design * rows.share * rows.information) @ rows.design.T


@pytest.mark.parametrize(
    "frozen",
    [stats.lognorm(0.5), stats.gamma(0.5), stats.t(3), stats.beta(2, 5), stats.poisson(3)],
    ids=lambda frozen: frozen.dist.name,
)
def test_a_marginal_is_its_distributions_quantile(frozen):
    latent = np.linspace(-6.05, 6.05, 120)
    expected = np.where(
        latent < 0, frozen.ppf(stats.norm.cdf(latent)), frozen.isf(stats.norm.sf(latent))
    )
    found = marginal(read_distribution(frozen)).terms(latent)[0]
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_a_count_with_very_many_values_stays_whole():
    latent = np.linspace(-3, 3, 50)
    found = marginal(read_distribution(stats.geom(0.001))).terms(latent)[0]
    assert not (found % 1).any()
    assert found == pytest.approx(stats.geom(0.001).ppf(stats.norm.cdf(latent)), abs=1.01)


def test_levels_run_upwards_from_correlated_normals():
    copula = Copula.correlated([category([0.5, 0.3, 0.2]), cases.binary(0.1)], 0.6)
    _, middle, top, flag = copula.design(np.random.default_rng(0).normal(size=(2, 400_000)))
    both = stats.multivariate_normal.cdf(stats.norm.ppf([0.2, 0.1]), cov=[[1, 0.6], [0.6, 1]])
    found = [middle.mean(), top.mean(), flag.mean(), (top * flag).mean()]
    assert found == pytest.approx([0.3, 0.2, 0.1, both], abs=0.002)


@pytest.mark.parametrize(
    "correlation, cause",
    [
        (-0.5, "strictly between -0.5 and 1"),
        (np.eye(2), "a row and a column for each of 3"),
        (np.triu(np.ones((3, 3))), "symmetric"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "not positive definite"),
    ],
)
def test_an_impossible_correlation_is_refused(correlation, cause):
    with pytest.raises(Refusal, match=cause):
        Copula.correlated([marginal(NORMAL)] * 3, correlation)


@pytest.mark.parametrize("prevalence", [0.3, 1e-4, 1e-11, 1 - 1e-6])
@pytest.mark.parametrize(
    "name, theta", [("normal", 1), ("normal", -3), ("t5", 1), ("exponential", 2), ("uniform", 5)]
)
def test_one_predictor_matches_exact_quadrature(name, theta, prevalence):
    found = cases.stated([marginal(DISTRIBUTIONS[name])], [np.exp(theta)], Targets(prevalence))
    exact = noiselevel.population(
        n=1e13, theta=theta, lam=1e13 * prevalence, sigma=1, distribution=name
    ).iloc[0]
    assert found.coefficients[0] == pytest.approx(exact["kappa"], rel=1e-3, abs=1e-3)
    se = np.sqrt(np.linalg.inv(1e13 * information(found.coarse))[1, 1])
    assert se == pytest.approx(exact["se_theta"], rel=0.02)
    noise = found.mean_losses(found.rows.logit)["squared_error"] ** 0.5
    assert noise == pytest.approx(exact["noise_at_truth"], rel=0.01)


def test_the_clinics_intercept_and_auc_are_those_of_full_data(clinic):
    assert (clinic.coefficients[0], clinic.auc) == pytest.approx((-5.0855, 0.7427), abs=5e-4)


def test_an_auc_scales_all_effects_alike(clinic):
    steep = cases.clinic(0.1, 0.9)
    _, logit = steep.stated.draw(np.random.default_rng(0), 300_000)
    y = np.random.default_rng(1).random(len(logit)) < expit(logit)
    assert (y.mean(), roc_auc_score(y, logit)) == pytest.approx((0.1, 0.9), abs=0.002)
    factor = steep.coefficients[1] / clinic.coefficients[1]
    assert steep.coefficients[1:] == pytest.approx(factor * clinic.coefficients[1:])


def test_an_auc_beyond_the_ties_is_refused():
    # Every event has the indicator, as do 1 in 19 of the others, and those ties count half.
    with pytest.raises(Refusal, match=f"no multiple .* above {1 - 1 / 38:.4f}"):
        cases.stated([cases.binary(0.1)], [2], Targets(0.05, 0.99))


@pytest.mark.parametrize("seed", range(20))
def test_the_intercept_gives_the_prevalence(seed):
    rng = np.random.default_rng(seed)
    score, share = rng.standard_cauchy(50).clip(-100, 100), rng.dirichlet(np.ones(50))
    prevalence = expit(rng.uniform(-30, 10))
    assert share @ expit(score + intercept_for(score, share, prevalence)) == pytest.approx(
        prevalence, rel=1e-9, abs=0
    )


def test_a_reduction_keeps_the_prevalence_and_the_information(clinic):
    assert len(clinic.coarse) <= 2048
    assert clinic.coarse.prevalence == pytest.approx(0.02, rel=1e-4)
    assert information(clinic.coarse) == pytest.approx(information(clinic.rows), 1e-3, 1e-7)


def test_a_wrong_model_keeps_its_best_fit_at_any_n():
    x = np.random.default_rng(0).normal(size=(2, 20_000))
    design, logit = np.vstack([np.ones(20_000), x]), x[0] + 0.4 * x[1] ** 2 - 5
    population = from_risks("ab", Rows(design, np.full(20_000, 5e-5), logit), 1, Targets())
    peer = sm.GLM(expit(logit), design.T, sm.families.Binomial()).fit(tol=1e-12)
    assert population.coefficients == pytest.approx(peer.params)
    fits = Replicates(population.at(10**14), 0, 0, 250).fit(build_estimator("cross_entropy"))
    spread = fits["theta_hat"].std()
    assert abs(fits["theta_hat"].mean() - peer.params[2]) < 0.25 * spread

    q = peer.fittedvalues
    bread = np.linalg.inv((design * q * (1 - q)) @ design.T)
    meat = (design * (expit(logit) * (1 - 2 * q) + q**2)) @ design.T
    assert spread == pytest.approx(np.sqrt((bread @ meat @ bread)[2, 2] * 2e-10), rel=0.15)


def test_an_effect_can_be_set_alone_in_a_table_of_risks():
    x = np.random.default_rng(0).normal(size=(2, 2000))
    rows = Rows(np.vstack([np.ones(2000), x]), np.full(2000, 5e-4), x[0] + 0.3 * x[1] ** 2 - 3)
    found = from_risks("ab", rows, 1, Targets(0.01, effect=0.7))
    assert (found.coefficients[2], found.prevalence) == pytest.approx((0.7, 0.01))


@pytest.mark.parametrize("n", [300, 10**15])
def test_a_sample_has_n_rows_and_a_saved_population_gives_the_same(clinic, n, tmp_path):
    storage.save(clinic, tmp_path / "saved")
    first, second = (
        sized.compact_sampler().draw(sized.stream(0), 2)
        for sized in (clinic.at(n), storage.load(tmp_path / "saved").at(n))
    )
    assert all(map(np.array_equal, first, second))
    assert (first.positives + first.negatives).sum(axis=1).tolist() == [n, n]


@pytest.mark.slow
def test_too_few_events_get_real_rows_or_a_refusal():
    assert cases.clinic(2e-5).at(10**5).compact_sampler().kind == "real"
    assert "too few for its terms" in cases.clinic(2e-9).at(10**9).why_unfit_for(
        Needs.WEIGHTED_SUMS
    )
    rare = cases.clinic(1e-7).at(10**9)
    assert rare.why_unfit_for(Needs.WEIGHTED_SUMS) is None
    assert "turns on single rows" in rare.why_unfit_for(Needs.OUTERMOST_ROWS)


def test_the_share_of_events_that_repeat_a_row_is_as_predicted():
    population = cases.pilot(3000).at(1000)
    design, events, _ = population.row_sampler().draw(np.random.default_rng(0), 500)
    repeated = 0
    for x, y in zip(design[:, 1], events, strict=True):
        counts = np.unique(x[y > 0], return_counts=True)[1]
        repeated += counts[counts > 1].sum()
    assert population.repeated_events() == pytest.approx(repeated / events.sum(), rel=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case, estimator",
    [
        ("small pilot", "cross_entropy"),
        *(
            pytest.param(case, "cross_entropy", marks=pytest.mark.slow)
            for case in ("steep", "heavy tail")
        ),
        pytest.param("rare indicators", "undersampled", marks=pytest.mark.slow),
    ],
)
def test_compact_samples_cannot_be_told_from_full_data(case, estimator):
    assert cases.compare(case, estimator, cases.REPLICATES[estimator])[-1] < 3.5
