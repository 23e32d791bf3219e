"""`intervals: profile`: the tests of a whole stack, against logistf, statsmodels and `fit`."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import rel_entr
from scipy.stats import chi2, poisson

import noiselevel
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import prediction_measures
from noiselevel.numerics.points import Points
from noiselevel.population_entries.building import assume
from noiselevel.population_entries.entry import PopulationEntry
from noiselevel.simulation.fitting import fit_stack
from noiselevel.simulation.replicates import Replicates
from noiselevel.study.performance import population_performance
from noiselevel.study.term_table import TermTable
from running import ROOT

REFERENCE = ROOT / "tests/reference"
SMALL = {"theta": 1, "lam": 6, "sigma": 1, "replicates": 30}


class Scaled:
    """Stands in for a population whose terms are drawn in other units than their own."""

    scales, centres = np.array([2, 0.1, 1]), np.array([0.3, 100, 0])


def ratios(name, X, y, hypotheses):
    design = np.c_[np.ones(len(y)), X / Scaled.scales].T[None]
    sample = Points(design, 1.0 * y[None], 1.0 - y[None])
    return fit_stack(build_estimator(name), Scaled, sample, None, hypotheses).ratios[0]


@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_firths_test_is_on_the_edge_at_logistfs_limits(outcome):
    rows = pd.read_csv(REFERENCE / "small_table.csv")
    limits = pd.read_csv(REFERENCE / "logistf_limits.csv").query("outcome == @outcome")
    X, y = rows[["x1", "x2", "x3"]].to_numpy(), rows[outcome].to_numpy()
    found = ratios("firth", X, y, limits[["low", "high"]].to_numpy()[1:].T)
    assert found == pytest.approx(chi2.isf(0.05, 1), abs=3e-3)


@pytest.mark.filterwarnings("ignore")  # statsmodels warns of the separation
def test_only_an_estimate_is_tested_beside_an_absent_or_a_separating_term():
    rows = pd.read_csv(REFERENCE / "small_table.csv")
    X, y = rows[["x1", "x2", "x3"]].to_numpy(copy=True), rows["separated"].to_numpy()
    X[:, 1] = 7
    deviances = [
        sm.GLM(y, np.c_[np.ones(len(y)), X[:, terms]], sm.families.Binomial(), offset)
        .fit()
        .deviance
        for terms, offset in (([0, 2], None), ([2], None), ([2], 0.5 * X[:, 0]))
    ]
    found = ratios("cross_entropy", X, y, np.array([[0.0] * 3, [0.5] * 3]))
    assert found[:, 0] == pytest.approx(np.subtract(deviances[1:], deviances[0]), rel=1e-3)
    assert np.isnan(found[:, 1:]).all()


@pytest.mark.parametrize("name", ["cross_entropy", "firth"])
@pytest.mark.parametrize(
    "model",
    [
        SMALL | {"n": 100},
        SMALL | {"n": 1e12, "sigma": 3, "null_predictors": 2},
        SMALL | {"n": 1000, "theta": -2, "distribution": "t5"},
    ],
)
def test_a_simulation_tests_as_fit_does(name, model):
    fits = noiselevel.simulate_fits(estimator=f"{name}:intervals=profile", **model)
    samples = noiselevel.simulate_samples(**model)
    for row, (X, y, weights) in zip(fits.itertuples(), samples, strict=True):
        if row.status == "ok":
            own = noiselevel.fit(X, y, name, weights).table().iloc[1]
            assert row.lr_at_zero == pytest.approx(chi2.isf(own.p_value, 1), rel=2e-3, abs=2e-3)
            assert (row.lr_at_target < 3.8415) == (own.low < model["theta"] < own.high)
    assert fits["lr_at_zero"].count() == fits["theta_hat"].count() > 20


def test_a_table_is_fitted_as_without_the_key():
    rows = pd.read_csv(REFERENCE / "small_table.csv").drop(columns="separated")
    for name in ("cross_entropy", "firth"):
        plain, keyed = (
            noiselevel.fit(rows, "rare", e) for e in (name, f"{name}:intervals=profile")
        )
        pd.testing.assert_frame_equal(plain.table(), keyed.table())


@pytest.mark.parametrize(
    "estimator, cause",
    [
        ("firth:intervals=score", "give profile, or leave it out"),
        ("flac:intervals=profile", "Leave it out for FLAC"),
        ("firth:intervals=profile,resample=smote", "with no `resample`"),
    ],
)
def test_only_a_likelihood_is_profiled(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        build_estimator(estimator)


def exact_shares(n, prevalence, odds_ratio):
    """Firth's power and coverage for a rare event in two equal groups, over every pair of counts.

    With Poisson counts the penalised likelihood is the binomial one, with 1/2 added to each count.
    """
    counts = np.array(np.meshgrid(range(60), range(60))).reshape(2, -1)[:, 1:]
    shares = np.array([[1], [odds_ratio]]) / (1 + odds_ratio)
    chance, added = poisson.pmf(counts, n * prevalence * shares).prod(axis=0), counts + 0.5
    at_zero, at_target = (
        2 * rel_entr(added, added.sum(axis=0) * null).sum(axis=0) for null in (0.5, shares)
    )
    return chance @ (at_zero > 3.8415), chance @ (at_target < 3.8415)


@pytest.mark.slow
def test_the_tables_have_the_exact_power_and_coverage():
    exposure = {"name": "x", "distribution": "binary:0.5", "odds_ratio": 8}
    entry = PopulationEntry(name="rare", prevalence=0.001, predictors=[exposure])
    source = assume(entry, ROOT).population(entry.variants[0])
    population, profiled = source.at(9000), build_estimator("firth:intervals=profile")
    judge = partial(prediction_measures, population)
    fits = Replicates(population, 0, 0, 500).fit(profiled, judge, every_term=True)
    table = TermTable(source)
    table.add(fits)
    (row,), (power, coverage) = table.rows(), exact_shares(9000, 0.001, 8)
    assert row["power"] == pytest.approx(power, abs=3 * row["power_mcse"])
    assert row["coverage"] == pytest.approx(coverage, abs=3 * row["coverage_mcse"])
    assert (
        population_performance(population, None, fits, np.empty(0))["coverage"] == row["coverage"]
    )
    assert np.mean(fits["theta_hat"] > 1.96 * fits["se_theta"]) < power - 0.08


@pytest.mark.slow
def test_size_finds_the_rows_for_the_exact_power():
    size = noiselevel.sample_size(
        prevalence=0.001,
        odds_ratio=8,
        distribution="binary:0.5",
        power=0.7,
        estimator="firth:intervals=profile",
    )
    assert exact_shares(size.n, 0.001, 8)[0] == pytest.approx(0.7, abs=0.03)
    assert "two-sided likelihood-ratio test" in str(size)
