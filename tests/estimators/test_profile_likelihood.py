"""Profile intervals and tests beside direct minimisation, and their shortcuts for large tables."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

import hard_fits
from noiselevel import fit
from noiselevel.estimators import profile_likelihood
from noiselevel.estimators.firth import penalised_likelihood
from noiselevel.estimators.maximum_likelihood import flat_line
from noiselevel.estimators.profile_likelihood import ProfileLikelihood
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.numerics.newton import descend
from noiselevel.numerics.standardise import decorrelate, standardise


def inference(X, y, estimator):
    points, to_units = decorrelate(standardise(X, 1.0 * y, np.ones(len(y))))
    beta = ESTIMATORS[estimator].fit(points).beta[0]
    return np.array(ProfileLikelihood(points, beta, estimator == "firth").each(to_units))


def assert_nearly_exact(found, exact, share=0.02):
    assert (np.abs(found[:2] - exact[:2]) < share * (exact[1] - exact[0])).all()
    roots = np.sqrt(chi2.isf([found[2], exact[2]], 1)).clip(max=6)
    assert roots[0] == pytest.approx(roots[1], rel=0.04, abs=0.03)


def with_rare_levels(rows=800):
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(rows, 10)), rng.random((rows, 8)) < np.geomspace(0.01, 0.3, 8)])
    return X, rng.random(rows) < expit(-2.5 + X[:, 0])


@pytest.mark.parametrize("seed", [1005, 1017, 1021])
def test_limits_beyond_an_outliers_reach_are_where_the_deviance_rises(seed):
    X, y = hard_fits.small_sample("several outliers", seed, predictors=2)
    design, best = np.column_stack([np.ones(len(y)), X]), fit(X, y)
    beta = np.r_[best.intercept, best.coef]

    def loss(others, term, value):
        logit = design @ np.insert(others, term, value)
        return np.sum(np.logaddexp(0, logit) - y * logit)

    for (_, term), limit in np.ndenumerate(inference(X, y, "cross_entropy")[:2]):
        least = minimize(loss, np.delete(beta, term), (term, limit), "Nelder-Mead").fun
        rise = least - loss(beta[1:], 0, beta[0])
        assert 2 * rise == pytest.approx(chi2.ppf(0.95, 1), abs=2e-3)


@pytest.mark.parametrize("kind", ["skewed", "outlier", "several outliers"])
def test_firths_tests_agree_with_its_intervals_where_the_profile_has_branches(kind):
    for seed in (1003, 1004, 1006, 1029):
        X, y = hard_fits.small_sample(kind, seed, predictors=1 + seed % 4)
        low, high, p_value = inference(X, y, "firth")
        assert list(p_value < 0.05) == list(low * high > 0)


@pytest.mark.parametrize("estimator", ["cross_entropy", "firth"])
def test_a_long_tables_subsample_gives_nearly_the_exact_answers(estimator, monkeypatch):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(60_000, 2)), rng.random(60_000) < 0.03])
    y = rng.random(60_000) < expit(-7 + X[:, 0])
    quick = inference(X, y, estimator)
    monkeypatch.setattr(profile_likelihood, "thinning", lambda *_: lambda points: points)
    assert_nearly_exact(quick, inference(X, y, estimator), share=0.002)


def test_fixed_leverages_give_nearly_the_exact_answers(monkeypatch):
    exact = inference(*with_rare_levels(), "firth")
    monkeypatch.setattr(profile_likelihood, "_EXACT_PENALTY_BUDGET", 0)
    assert_nearly_exact(inference(*with_rare_levels(), "firth"), exact)


def test_firths_fit_to_separated_classes_needs_no_exact_hessian(monkeypatch):
    X, _ = with_rare_levels(300)
    y = X[:, 0] > 1
    exact = fit(X, y, "firth")
    monkeypatch.setattr(penalised_likelihood, "_EXACT_HESSIAN_BUDGET", 0)
    assert fit(X, y, "firth").coef == pytest.approx(exact.coef, abs=1e-4)


def test_a_profile_that_falls_below_a_local_minimum_still_reaches_its_limits():
    X, y = hard_fits.small_sample("outlier", 1001)
    points, to_units = standardise(X, 1.0 * y, np.ones(len(y)))
    local = descend(penalised_likelihood.penalised_loss, points, flat_line(points)).beta[0]
    assert local != pytest.approx(ESTIMATORS["firth"].fit(points).beta[0], rel=0.01)
    assert np.isfinite(ProfileLikelihood(points, local, penalised=True).each(to_units)).all()
