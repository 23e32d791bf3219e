"""Fits with so many terms that their start is found without Hessians."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from noiselevel.estimators.maximum_likelihood import likelihood_start
from noiselevel.estimators.minimiser import MAXIMUM_LIKELIHOOD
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
    assert start[::2] == pytest.approx(MAXIMUM_LIKELIHOOD.fit(points).line[::2], abs=1e-7)


def test_a_sample_of_many_rows_keeps_only_those_with_cases():
    count, n = 40_000, 5000
    design = np.vstack([np.ones(count), np.tile(np.linspace(-1, 1, count), (TERMS, 1))])
    rows = Rows(design, np.full(count, 1 / count), np.where(design[1] > 0.5, 0.0, -50))
    sampler = CountSampler(rows, n, np.ones(TERMS), "compact")
    points = sampler.draw(np.random.default_rng(0), sampler.chunk)
    cases = points.positives + points.negatives
    assert cases.sum() == n and cases.min() == 1
    assert points.x[points.positives > 0].min() > 0.5
    assert points.positives.sum() == pytest.approx(n / 8, rel=0.15)
