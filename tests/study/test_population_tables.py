"""The tables of a study of `populations`, against sums over the four kinds of row by hand."""

import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

import noiselevel
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import decision_values
from noiselevel.numerics.losses import CROSS_ENTROPY, SQUARED_ERROR
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.populations.weighted_rows.construction import from_risks
from noiselevel.populations.weighted_rows.rows import Rows
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.simulation.replicates import COEFFICIENTS, Replicates
from noiselevel.study.decision_table import DecisionTable, curve_thresholds
from noiselevel.study.population_values import asymptotic_se, population_values
from noiselevel.study.row_errors import CheckedJudge
from noiselevel.study.running_means import RunningMeans
from noiselevel.study.tables import read_tables

TERMS = ["null", "=smoker"]
DESIGN = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]], float)
SHARE = np.array([0.4, 0.4, 0.1, 0.1])
_SLOPES = np.log([3, 2])
_INTERCEPT = brentq(lambda a: SHARE @ expit(a + DESIGN[:, 1:] @ _SLOPES) - 0.1, -9, 0)
TRUTH = np.append(_INTERCEPT, _SLOPES)
RISK = expit(DESIGN @ TRUTH)
CLOSE = {"rel": 2e-3}  # the population's shares are those of quasi-random rows


@pytest.fixture(scope="module")
def folder(results_of):
    return results_of("two_populations") / "tables"


@pytest.fixture(scope="module")
def tables(folder):
    tables = read_tables(folder.glob("*.csv"))
    tables["replicates"] = pd.read_parquet(folder / "replicates.parquet")
    return {name: table[table.population == "NA"] for name, table in tables.items()}


@pytest.fixture(scope="module")
def fits(tables):
    fits = tables["replicates"].query("n == 100")
    assert list(fits.replicate) == list(range(300)) and (fits.status == "separated").any()
    return fits


@pytest.fixture(scope="module")
def risks(fits, folder):
    """The four risks of statsmodels' fit to each sample, where it stops if that is separated."""
    settings = json.loads((folder.parent / "provenance.json").read_text())["settings"]
    (entry,) = (entry for entry in settings["populations"] if entry["name"] == "NA")
    samples = noiselevel.simulate_samples(population=entry, n=100, replicates=300)
    with warnings.catch_warnings(action="ignore"):
        lines = [
            sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), freq_weights=w).fit().params
            for X, y, w in samples
        ]
    return expit(np.array(lines) @ DESIGN.T)


def assert_mean(row, name, values):
    values = pd.Series(values)
    assert (row[name], row[f"{name}_mcse"]) == pytest.approx((values.mean(), values.sem()), **CLOSE)


def test_the_population_has_its_noise_levels(tables):
    (row,) = tables["population"].to_dict("records")
    entropy = -SHARE @ (RISK * np.log(RISK) + (1 - RISK) * np.log1p(-RISK))
    assert (row["prevalence"], row["terms"], row["test"]) == (0.1, 2, "=smoker")
    assert row["intercept"] == pytest.approx(TRUTH[0], **CLOSE)
    assert row["noise_level_cross_entropy"] == pytest.approx(entropy, **CLOSE)
    assert row["noise_level_squared_error"] ** 2 == pytest.approx(
        SHARE @ (RISK * (1 - RISK)), **CLOSE
    )


def test_performance_is_of_the_tested_term(tables, fits, risks):
    small, large = tables["performance"].to_dict("records")
    assert_mean(small, "bias", fits["coefficient_=smoker"] - TRUTH[2])
    assert_mean(small, "risk_error", np.abs(risks - RISK) @ SHARE)
    information = DESIGN.T * SHARE * RISK * (1 - RISK) @ DESIGN * 1e9
    expected = np.linalg.inv(information)[2, 2] ** 0.5
    assert large["asymptotic_se"] == pytest.approx(expected, **CLOSE)
    assert large["empirical_se"] == pytest.approx(expected, abs=3 * large["empirical_se_mcse"])


def test_each_term_has_its_own_measures(tables, fits):
    rows = tables["terms"].query("n == 100").to_dict("records")
    for row, term, target in zip(rows, TERMS, TRUTH[1:], strict=True):
        estimate, se = fits[f"coefficient_{term}"], fits[f"se_{term}"]
        assert (row["term"], row["target"]) == (term, pytest.approx(target))
        assert_mean(row, "bias", estimate - target)
        assert row["rmse"] ** 2 == pytest.approx(((estimate - target) ** 2).mean())
        covers = (abs(estimate - target) < 1.959964 * se)[estimate.notna()]
        assert row["coverage"] == pytest.approx(covers.mean())
        assert row["estimate_share"] == len(covers) / 300 < 1
        assert row["estimate_share"] <= row["kept_share"] <= 1
        assert row["power"] == pytest.approx((abs(estimate) > 1.959964 * se).mean())
    overall = tables["performance"].iloc[0]
    for name in ("rmse_mcse", "coverage_mcse"):
        assert rows[1][name] == pytest.approx(overall[name])


@pytest.mark.parametrize("table", ["thresholds", "decision_curves"])
def test_decisions_are_means_over_the_fits(tables, risks, table):
    rows = tables[table].query("n == 100 and 0.05 < threshold < 0.35").to_dict("records")
    assert len(rows) >= 2 and 0 < rows[-1]["share_flagging"] < 1
    for row in rows:
        threshold = row["threshold"]
        flags, cost = risks >= threshold - 1e-12, threshold / (1 - threshold)
        true, false = flags @ (SHARE * RISK), flags @ (SHARE * (1 - RISK))
        some = flags.any(axis=1)
        assert_mean(row, "sensitivity", true / 0.1)
        assert_mean(row, "specificity", 1 - false / 0.9)
        assert_mean(row, "ppv", true[some] / (true + false)[some])
        assert row["share_flagging"] == pytest.approx(some.mean())
        gains = SHARE * (RISK - cost * (1 - RISK))
        benefits = [row[f"net_benefit{end}"] for end in ("", "_treat_all", "_at_truth")]
        expected = [(flags @ gains).mean(), gains.sum(), gains.clip(0).sum()]
        assert benefits == pytest.approx(expected, abs=2e-5)


def test_the_tables_name_the_kind_of_sample(tables):
    for name in ("performance", "terms", "thresholds", "decision_curves", "replicates"):
        kinds = tables[name][["n", "sample_kind"]].drop_duplicates().to_numpy().tolist()
        assert kinds == [[100, "real"], [1e9, "compact"]]


def test_a_table_of_an_earlier_release_rests_on_its_finite_fits(folder, tmp_path):
    now = pd.read_csv(folder / "performance.csv", keep_default_na=False)
    now.drop(columns=["estimate_share", "model_share"]).to_csv(tmp_path / "performance.csv")
    read = read_tables([tmp_path / "performance.csv"])["performance"]
    assert list(read["estimate_share"]) == list(read["model_share"]) == list(now["share_ok"])


def test_the_error_of_a_decision_covers_the_value_on_all_the_rows():
    """An unmeasured cause puts the high risks in a few rows, which a reduction can miss."""
    a, b, unmeasured = np.random.default_rng(0).normal(size=(3, 100_000))
    risk = expit(-6 + 0.5 * a + 0.3 * b + 2 * unmeasured)
    entry, frame = read_argument({"file": pd.DataFrame({"a": a, "b": b, "p": risk}), "risk": "p"})
    population = assume(entry, Path(), frame=frame).population(*entry.variants).at(100_000)
    thresholds = np.array([0.03, 0.08])
    judge = CheckedJudge(partial(decision_values, thresholds=thresholds), population, 0, 64)
    estimator = build_estimator("cross_entropy")
    fits = Replicates(population, 1, 0, 250).fit(estimator, judge, every_term=True)
    table = DecisionTable(population.source.rows, thresholds, slice(None), *judge.checks)
    table.add(fits)
    for row in table.rows():
        threshold = row["threshold"]
        flagged = (k + s * a + t * b >= logit(threshold) for k, s, t in fits[COEFFICIENTS])
        true, count = np.array([(risk @ flags, flags.sum()) for flags in flagged]).T
        expected = {
            "net_benefit": np.mean(true - (count - true) * threshold / (1 - threshold)) / len(a),
            "ppv": np.mean(true[count > 0] / count[count > 0]),
        }
        for name, value in expected.items():
            assert row[name] == pytest.approx(value, abs=3 * row[f"{name}_mcse"])
        assert row["ppv_mcse"] < 0.1 * row["ppv"]


def test_a_term_is_null_where_a_population_lacks_it(folder):
    fits = pd.read_parquet(folder / "replicates.parquet").query("status == 'ok'")
    assert (fits.coefficient_x1.notna() == (fits.population == "plain")).all()
    assert (fits.se_null.notna() == (fits.population == "NA")).all()


def test_a_spreadsheet_runs_no_name_as_a_formula(folder):
    for name in ("population.csv", "terms.csv"):
        text = (folder / name).read_text()
        assert ",'=smoker," in text and ",=" not in text


@pytest.mark.parametrize("prevalence", [1e-15, 1e-8, 0.002, 0.02, 0.5, 0.9, 1 - 1e-9])
def test_a_decision_curve_spans_the_prevalence_and_one_half(prevalence):
    grid = curve_thresholds(prevalence)
    assert 0 < grid[0] < prevalence < grid[-1] < 1 and 0.5 in grid[1:-1]
    assert 20 <= len(grid) <= 35 and (np.diff(grid) > 0).all()


def test_running_means_keep_their_digits_far_from_zero():
    values = 1e9 + np.random.default_rng(1).normal(size=(700, 3))
    values[:400, 1], values[1:, 2] = np.nan, np.nan
    means = RunningMeans(3)
    for batch in np.split(values, [0, 1, 300]):
        means.add(batch)
    expected = pd.DataFrame(values - 1e9).assign(**{"2": np.nan})[[0, 1, "2"]]
    np.testing.assert_allclose(means.mean - 1e9, expected.mean(), atol=1e-5)
    np.testing.assert_allclose(means.mcse, expected.sem(), rtol=1e-5)


def test_a_wrong_model_has_a_noise_level_above_the_truths():
    risk = np.array([0.01, 0.2, 0.3, 0.02])
    rows = Rows(DESIGN.T, SHARE, np.log(risk / (1 - risk)))
    population = from_risks(TERMS, rows, 0, Targets())
    values = population_values(population)

    def brier(line):
        return SHARE @ ((expit(DESIGN @ line) - risk) ** 2 + risk * (1 - risk))

    least = minimize(brier, [-2, 0, 0], method="Nelder-Mead", tol=1e-12).fun
    assert values["noise_level_squared_error"] ** 2 == pytest.approx(least)
    assert values["noise_level_cross_entropy"] > values["cross_entropy_at_truth"]
    fitted = expit(DESIGN @ population.coefficients)
    bread = np.linalg.inv(DESIGN.T * SHARE * fitted * (1 - fitted) @ DESIGN)
    meat = DESIGN.T * SHARE * ((fitted - risk) ** 2 + risk * (1 - risk)) @ DESIGN
    expected = (bread @ meat @ bread)[1, 1] ** 0.5 / 10
    assert asymptotic_se(population, 100, CROSS_ENTROPY) == pytest.approx(expected)
    assert np.isnan(asymptotic_se(population, 100, SQUARED_ERROR))
