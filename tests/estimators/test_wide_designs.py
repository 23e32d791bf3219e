"""Fits with so many terms that their start is found without Hessians."""

import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from noiselevel.estimators import separation
from noiselevel.estimators.maximum_likelihood import likelihood_start
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
from noiselevel.estimators.redundant_terms import dependence
from noiselevel.estimators.separation import weighted_only
from noiselevel.numerics.points import Points
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.samplers import CountSampler

TERMS, ROWS = 20, 1000


def sample(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_t(1.5 if kind == "heavy tails" else 30, (TERMS, ROWS))
    if kind == "rare levels":
        X[::4] = rng.random((TERMS // 4, ROWS)) < 0.02
    slope, intercept = {"steep": (3, -1), "few events": (0.2, -4.3)}.get(kind, (0.2, -1))
    y = 1.0 * (rng.random(ROWS) < expit(intercept + slope * X.sum(axis=0)))
    if kind == "separated":
        X[0] = (y == 0) & (np.arange(ROWS) < 9)
    return np.vstack([np.ones(ROWS), X]), y


def stacked(*kinds):
    design, y = map(np.array, zip(*map(sample, kinds), strict=True))
    return Points(design, y, 1 - y)


@pytest.mark.parametrize("kind", ["plain", "rare levels", "steep", "few events", "heavy tails"])
@pytest.mark.parametrize("unit", [1, 1e-25, 1e25])
def test_a_fit_matches_statsmodels_in_any_units_and_beside_a_separated_sample(kind, unit):
    design, y = sample(kind)
    with np.errstate(over="ignore"):
        expected = sm.Logit(y, design.T).fit(disp=0, tol=1e-12)
    units = np.r_[1, unit, np.ones(TERMS - 1)]
    fits = MAXIMUM_LIKELIHOOD.fit(stacked(kind, "separated").rescaled(np.zeros(TERMS), units[1:]))
    assert fits.status.tolist() == ["ok", "separated"]
    assert fits.line[0] * units == pytest.approx(expected.params, rel=1e-8)
    assert fits.errors[0] * units == pytest.approx(expected.bse, rel=1e-5)


def test_the_start_is_the_fit_unless_there_is_none():
    points = stacked("plain", "separated", "few events")
    start = likelihood_start(points)
    assert np.isfinite(start).all()
    assert start[::2] == pytest.approx(MAXIMUM_LIKELIHOOD.fit(points).line[::2], abs=1e-5)


def test_samples_of_many_rows_share_them_and_have_the_right_counts():
    count, n = 40_000, 5000
    design = np.vstack([np.ones(count), np.tile(np.linspace(-1, 1, count), (TERMS, 1))])
    rows = Rows(design, np.full(count, 1 / count), np.where(design[1] > 0.5, 0.0, -50))
    sampler = CountSampler(rows, n, np.ones(TERMS), "compact")
    points = sampler.draw(np.random.default_rng(0), sampler.chunk)
    assert points.is_shared and ((points.positives + points.negatives).sum(axis=1) == n).all()
    assert points.x[points.positives > 0].min() > 0.5
    assert points.positives.sum(axis=1).mean() == pytest.approx(n / 8, rel=0.03)


def samples_with_rare_levels(seed, levels, nearly_collinear=False):
    """Counts on one design. Levels are absent or of one class by chance, the reference too."""
    rng = np.random.default_rng(seed)
    level, X = np.arange(600) % 100, rng.normal(size=(3, 600))
    level = np.where(level < levels, level, levels)
    if nearly_collinear:
        X[2] = X[1] + 1e-4 * X[2]
    design = np.vstack([np.ones(600), X, level == np.arange(1, levels + 1)[:, None]])
    design[1:] -= design[1:].mean(axis=1, keepdims=True)
    cases = rng.poisson(np.where(level < 2, 0.3, 1.5), (12, 600))
    events = rng.binomial(cases, expit(X[0] - 0.5))
    return Points.on_design(design[None], 1.0 * events, 1.0 * (cases - events))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("levels", [4, 20, 45])
def test_a_stack_whose_samples_keep_different_terms_is_fitted_as_each_is_alone(seed, levels):
    points = samples_with_rare_levels(seed, levels)
    kept = dependence(points).kept
    together = MAXIMUM_LIKELIHOOD.fit_kept(points, kept)
    assert not kept.all() and "separated" in together.status
    for i, terms in enumerate(kept):
        own = weighted_only(points.take(slice(i, i + 1)))
        assert terms.sum() == np.linalg.matrix_rank(own.design[0])
        alone = MAXIMUM_LIKELIHOOD.fit(own.with_terms(terms)).widened(terms)
        assert together.status[i] == alone.status[0]
        assert together.beta[i] == pytest.approx(alone.beta[0], abs=1e-7, nan_ok=True)
        assert together.errors[i] == pytest.approx(alone.errors[0], rel=1e-4, nan_ok=True)
        assert not together.line[i, ~terms].any()
        # The finite estimates are those at which statsmodels' descent settles.
        counts = np.column_stack([own.positives[0], own.negatives[0]])
        with warnings.catch_warnings(action="ignore"):
            peer = sm.GLM(counts, own.design[0, terms].T, sm.families.Binomial()).fit(tol=1e-10)
        assert together.beta[i, 1:4] == pytest.approx(peer.params[1:4], abs=1e-5)


def test_nearly_collinear_terms_need_no_linear_programme(monkeypatch):
    points = samples_with_rare_levels(0, 2, nearly_collinear=True)
    points = Points(points.design, points.positives + 0.1, points.negatives + 0.1)
    monkeypatch.setattr(separation, "separating_direction", None)
    assert (MAXIMUM_LIKELIHOOD.fit(points).status == "ok").all()
