"""`size --n`, against statsmodels on full data and against exact sums."""

import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import noiselevel
from noiselevel import sample_size
from noiselevel.errors import Refusal

Z = stats.norm.isf(0.025)
ODDS_RATIOS = {"age": 2, "exposed": 1.8, "height": 1}
PREDICTORS = [
    {"name": "age", "odds_ratio": 2},
    {"name": "exposed", "distribution": "binary:0.3", "odds_ratio": 1.8},
    {"name": "height"},
]


def stated(prevalence):
    return {"prevalence": prevalence, "correlation": 0.4, "predictors": PREDICTORS}


class FullData:
    """The `stated` population with none of noiselevel's code. Many rows stand for all of it."""

    def __init__(self, prevalence, **odds_ratios):
        self.rng = np.random.default_rng(3)
        self.X = self.rows(20_000)
        slopes = np.log(list((ODDS_RATIOS | odds_ratios).values()))
        score = self.X[:, 1:] @ slopes
        intercept = optimize.brentq(lambda k: expit(k + score).mean() - prevalence, -20, 20)
        self.beta, self.p = np.append(intercept, slopes), expit(intercept + score)

    def rows(self, n):
        latent = self.rng.multivariate_normal(np.zeros(3), 0.4 + 0.6 * np.eye(3), n)
        latent[:, 1] = latent[:, 1] > stats.norm.isf(0.3)
        return sm.add_constant(latent)

    def draw(self, n):
        X = self.rows(n)
        return X, self.rng.random(n) < expit(X @ self.beta)

    def log_loss(self, q):
        return -np.mean(self.p * np.log(q) + (1 - self.p) * np.log1p(-q))

    def auc(self, q):
        order = np.argsort(q)
        events, others = self.p[order], 1 - self.p[order]
        return events @ (np.cumsum(others) - others / 2) / events.sum() / others.sum()


def fit(X, y):
    return sm.Logit(y, X, check_rank=False).fit(disp=0)


def by_quantity(table):
    return table.set_index("quantity")


def assert_same_mean(row, column, values):
    own_error = (row[f"{column}_high"] - row[f"{column}_low"]) / (2 * Z)
    assert row[column] == pytest.approx(
        np.mean(values), abs=3.5 * math.hypot(own_error, stats.sem(values))
    )


@pytest.mark.slow
@pytest.mark.parametrize("prevalence", [0.04, pytest.param(0.96, marks=pytest.mark.slow)])
def test_a_size_and_its_down_sampling_are_described_as_full_data_would_be(prevalence):
    n, truth, threshold = 2500, FullData(prevalence), prevalence + 0.01
    found = sample_size(population=stated(prevalence), test="exposed", n=n, thresholds=[threshold])
    assert (found.n, found.n_low, found.n_high, found.events) == (n, n, n, n * prevalence)
    assert found.downsampling["ratio"].tolist() == [20, 5, 1]
    wholes, losses = [], {ratio: [] for ratio in (5, 1)}
    for _ in range(150):
        X, y = truth.draw(n)
        whole, is_rarer = fit(X, y), y == (prevalence < 0.5)
        q = whole.predict(truth.X)
        benefit = np.mean((q >= threshold) * (truth.p - threshold)) / (1 - threshold)
        wholes.append([whole.tvalues[2] > Z, whole.bse[2], np.abs(q - truth.p).mean(), benefit])
        for ratio, own in losses.items():
            others = np.flatnonzero(~is_rarer)
            kept = truth.rng.choice(others, ratio * is_rarer.sum(), replace=False)
            rows, w = np.append(np.flatnonzero(is_rarer), kept), len(kept) / len(others)
            part = fit(X[rows], y[rows])
            r = part.predict(truth.X)
            r = w * r / (w * r + 1 - r) if prevalence < 0.5 else r / (r + w - w * r)
            more_loss = (truth.log_loss(r) - truth.log_loss(q)) / truth.log_loss(truth.p)
            own.append([part.bse[2] / whole.bse[2] - 1, more_loss, truth.auc(q) - truth.auc(r)])
    rejects, se, risk_error, benefit = np.array(wholes).T
    model, performance = by_quantity(found.model)["median"], by_quantity(found.performance)
    assert performance.loc["power", "value"] == pytest.approx(rejects.mean(), abs=0.12)
    assert model["se"] == pytest.approx(np.median(se), rel=0.025)
    assert model["risk_error"] == pytest.approx(np.median(risk_error), rel=0.12)
    assert found.thresholds["median"][0] == pytest.approx(np.median(benefit), rel=0.04)
    for ratio, own in losses.items():
        row = found.downsampling.set_index("ratio").loc[ratio]
        columns = "se_rise", "log_loss_rise", "auc_fall"
        for column, values in zip(columns, np.array(own).T, strict=True):
            assert_same_mean(row, column, values)
        # The shift takes the odds among the rows that are kept back to the population's.
        odds_kept = 1 / ratio if prevalence < 0.5 else ratio
        assert math.log(odds_kept) + row["intercept_shift"] == pytest.approx(logit(prevalence))


@pytest.mark.slow
@pytest.mark.parametrize("n", [400, 1e6])
def test_the_summary_shows_the_monte_carlo_error_of_each_loss_from_down_sampling(n):
    found = sample_size(population=stated(0.02), n=n)
    line = next(line for line in found.summary.splitlines() if line.startswith("  5 "))
    row = found.downsampling.set_index("ratio").loc[5]
    factors = {"se_rise": 100, "log_loss_rise": 100, "auc_fall": -1}
    for cell, column in zip(re.split(r"  +", line.strip())[4:7], factors, strict=True):
        mean, _, reach = cell.replace("%", "").partition(" ± ")
        last_place = 10.0 ** -len(mean.partition(".")[2])
        true_reach = abs(factors[column]) * (row[f"{column}_high"] - row[column])
        assert float(mean) == pytest.approx(factors[column] * row[column], abs=last_place / 2)
        assert float(reach or 0) == pytest.approx(true_reach, abs=last_place / 2)
        assert last_place == 1 or true_reach < 10 * last_place  # no digit is mere noise


def test_the_oracles_auc_is_scikit_learns():
    truth = FullData(0.1)
    q, y = truth.X[:, 1], np.repeat([1, 0], len(truth.p))
    weighted = roc_auc_score(y, np.tile(q, 2), sample_weight=np.append(truth.p, 1 - truth.p))
    assert truth.auc(q) == pytest.approx(weighted)


@pytest.mark.slow
@pytest.mark.parametrize("assumed", [0.7, pytest.param(1.2, marks=pytest.mark.slow)])
def test_full_data_have_the_power_at_the_detectable_odds_ratio(assumed):
    found = sample_size(
        population=stated(0.1), test="exposed", odds_ratio=assumed, n=800, power=0.8
    )
    value, low, high = found.detectable_odds_ratio
    assert low < value < high < 1.15 * low
    assert (value < 1) == (assumed < 1)
    truth = FullData(0.1, exposed=value)
    power = np.mean([abs(fit(*truth.draw(800)).tvalues[2]) > Z for _ in range(700)])
    assert power == pytest.approx(0.8, abs=0.055)
    assert f"Wald test of exposed at level 0.05 is {value:.3g}," in " ".join(found.summary.split())


def power_of_tables(n, prevalence, share, theta, alpha=0.05):
    """For a binary X, whose samples are tables of four counts."""
    mass, effect = np.array([share, 1 - share]), np.array([theta, 0])
    p = expit(effect + optimize.brentq(lambda k: mass @ expit(k + effect) - prevalence, -99, 50))
    counts = np.random.default_rng(0).multinomial(n, np.append(mass * p, mass * (1 - p)), 100_000)
    counts = np.where(counts > 0, counts, np.nan)
    statistic = np.log(counts) @ [1, -1, -1, 1] / np.sqrt((1 / counts).sum(axis=1))
    return np.mean(np.abs(statistic) > stats.norm.isf(alpha / 2))


@pytest.mark.parametrize(
    ("n", "prevalence", "share", "assumed", "alpha"),
    [
        (400, 0.2, 0.3, 2, 0.05),
        (10**5, 0.01, 0.2, 0.9, 5e-8),
        (10**10, 1e-9, 1e-5, 2, 0.05),  # the formula's effect would separate every sample
    ],
)
def test_the_detectable_odds_ratio_of_a_binary_x(n, prevalence, share, assumed, alpha):
    asked = {"prevalence": prevalence, "odds_ratio": assumed, "distribution": f"binary:{share}"}
    value, low, high = sample_size(**asked, n=n, power=0.8, alpha=alpha).detectable_odds_ratio
    powers = [power_of_tables(n, prevalence, share, math.log(x), alpha) for x in (value, low, high)]
    assert powers[0] == pytest.approx(0.8, abs=0.035)
    assert 0.02 < abs(powers[1] - powers[2]) < 0.12


def test_no_protective_effect_can_be_detected_among_few_exposed_events():
    assert max(power_of_tables(1000, 0.05, 0.1, -t) for t in np.geomspace(0.5, 8, 8)) < 0.3
    found = sample_size(
        prevalence=0.05, odds_ratio=0.5, distribution="binary:0.1", n=1000, power=0.8
    )
    assert np.isnan(found.detectable_odds_ratio).all()
    assert (found.power_curve["odds_ratio"] < 1).all() and found.power_curve["power"].max() < 0.3
    assert "No odds ratio from" in found.summary


def test_a_test_that_rejects_a_true_null_detects_nothing():
    found = sample_size(prevalence=0.001, odds_ratio=2, n=5000, power=0.8, estimator="balanced")
    assert not by_quantity(found.performance).loc["type_1_error", "met"]
    assert np.isnan(found.detectable_odds_ratio).all()
    assert "cannot be relied on" in " ".join(found.summary.split())


def test_aims_are_met_or_not():
    """100 rare events under a normal X give a standard error of 0.1."""
    found = sample_size(prevalence=1e-6, odds_ratio=3, n=1e8, se=0.09, calibration_slope=0.9)
    met = by_quantity(found.performance)["met"]
    assert not met["se"] and met["calibration_slope"] and pd.isna(met["power"])
    text = " ".join(found.summary.split())
    assert "log odds ratio is not met." in text and "within 0.1 of 1 is met." in text


@pytest.mark.slow
@pytest.mark.parametrize("predictors", [1, 3])
def test_the_net_benefit_of_a_known_line(predictors):
    def fixed(X, y, weights, rng):
        return -3.5, [0.7, 0.3, 0.4][:predictors]

    thresholds, blur = np.array([0.02, 0.1]), 0.5 if predictors > 1 else 1e-12
    asked = {"prevalence": 0.02, "odds_ratio": math.e, "predictors": predictors}
    found = sample_size(**asked, n=200, estimator=fixed, thresholds=thresholds)
    x = stats.norm.ppf((np.arange(10**6) + 0.5) / 10**6)
    p = expit(x + optimize.brentq(lambda k: expit(k + x).mean() - 0.02, -9, 0))
    for row, t in zip(found.thresholds.itertuples(), thresholds, strict=True):
        gain, flagged = p - (1 - p) * t / (1 - t), stats.norm.cdf(0.7 * x - 3.5, logit(t), blur)
        assert row.median == pytest.approx(np.mean(flagged * gain), rel=1e-3)
        assert row.ideal == pytest.approx(gain.clip(0).mean(), rel=1e-3)
        assert row.treat_all == pytest.approx(gain.mean(), abs=1e-9)


@pytest.mark.parametrize("prevalence", [1e-9, 1 - 1e-9])
def test_with_a_faint_effect_r_for_each_multiply_the_variance_by_one_plus_one_over_r(prevalence):
    table = sample_size(prevalence=prevalence, odds_ratio=1.01, n=1e13).downsampling
    expected = np.sqrt(1 + 1 / table["ratio"]) - 1
    assert table["se_rise"].tolist() == pytest.approx(expected.tolist(), rel=0.03)
    assert table["log_loss_rise"].abs().max() < 1e-5  # an uncorrected fit would lose far more


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"predictors": 10}, r"at 100,000,000 rows \(1 event\).*too few events"),
        ({"estimator": "smote"}, "nearest neighbours.*Lower n"),
        ({"estimator": "ridge", "prevalence": 1e-6, "se": 1}, "reports no standard error"),
        ({"estimator": lambda *_: 1 / 0}, "failed on every sample"),
        ({"population": stated(1e-9), "prevalence": None, "odds_ratio": None}, "too few for its"),
    ],
)
def test_a_size_that_cannot_be_simulated_is_refused(asked, cause):
    with pytest.raises(Refusal, match=cause):
        sample_size(**{"prevalence": 1e-8, "odds_ratio": 2, "n": 1e8} | asked)


def test_a_terms_name_cannot_act_on_the_terminal():
    rng, name = np.random.default_rng(0), "dose\x1b[2J" + "x" * 200
    table = pd.DataFrame({name: rng.normal(size=300)})
    table["risk"] = expit(table[name] - 1)
    summary = sample_size(population=table, risk="risk", n=100, se=0.5).summary
    assert "odds ratio of dose" in summary
    assert all(line.isprintable() and len(line) <= 110 for line in summary.splitlines())


def test_out_holds_the_tables_of_the_last_question_alone(tmp_path):
    asked = {"prevalence": 0.01, "odds_ratio": 2, "power": 0.8, "out": tmp_path}
    found = sample_size(**asked, n=1234, thresholds=[0.02])
    assert found.summary.startswith("1,234 rows") and 1234 in found.curve["n"].tolist()
    tables = {"curve", "performance", "model", "comparisons"}
    for name in tables | {"downsampling", "thresholds", "power_curve"}:
        written, own = pd.read_csv(tmp_path / f"{name}.csv"), getattr(found, name)
        numbers = own.select_dtypes("number")
        np.testing.assert_allclose(written[numbers.columns], numbers, rtol=1e-5)
    sample_size(**asked)
    assert {path.stem for path in tmp_path.glob("*.csv")} == tables


@pytest.mark.slow
def test_a_plain_run_imports_neither_pandas_nor_matplotlib():
    program = (
        "import sys; from noiselevel import sample_size\n"
        "for n in (None, 1e6): sample_size(prevalence=1e-4, auc=0.7, se=1, n=n).summary\n"
        "assert not {'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", program], check=True, cwd=Path(noiselevel.__file__).parents[1]
    )


@pytest.mark.parametrize("population", [{"predictors": 1}, {"population": stated(0.5)}])
def test_a_size_at_which_no_fit_exists_is_described_as_such(population):
    result = sample_size(n=20, prevalence=1e-9, auc=0.7, calibration_slope=0.9, **population)
    assert "no sample gives a calibration slope" in " ".join(str(result).split())


def test_a_size_at_which_no_interval_exists_is_described_as_such():
    result = sample_size(n=20, prevalence=1e-9, auc=0.7, se=0.1)
    assert "no sample gives a 95% interval" in " ".join(str(result).split())


def test_no_loss_from_down_sampling_is_claimed_from_a_handful_of_fits():
    result = sample_size(n=50, prevalence=1e-4, auc=0.7)
    assert "too few events to simulate what is lost" in str(result)
