"""Follow CONTRIBUTING.md: add its examples, and run the workflow with them."""

import os
import re
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from running import HEALTH, ROOT, call, copy_project, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = copy_project(tmp_path_factory.mktemp("code"))
    recipes = re.findall(
        r"```(python|snakemake)\n# (\S+)\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S
    )
    assert len(recipes) == 8
    for language, file, code in recipes:
        folder = home / "workflow/noiselevel" if language == "python" else home
        with (folder / file).open("a") as stream:
            stream.write(f"\n\n{code}")
    return home


@pytest.fixture(scope="module")
def results(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "scores.csv").write_text("y,p\n" + "1,0.2\n0,0.2\n0,0.1\n0,0.3\n" * 5)
    scores = {"name": "scores", "file": "scores.csv", "outcome": "y", "predictions": "p"}
    settings = {
        "distributions": ["normal", "secant"],
        "links": ["logit", "cauchit"],
        "calibrations": ["exact"],
        "sample_sizes": [1000],
        "scalings": [{"name": "constant"}],
        "replicates": 50,
        "estimators": ["cubed", {"name": "light", "method": "lightly_focal", "gamma": 0.25}],
        "datasets": [HEALTH, scores],
    }
    run(folder, home=home, **settings)
    return folder / "results"


def rows(results, table, query):
    return pd.read_csv(results / f"tables/{table}.csv").query(query)


def test_an_improper_loss_has_its_own_optimum_below_the_truths_risk(results):
    usual = "distribution == 'normal' and link == 'logit'"
    optima = rows(results, "optima", f"loss == 'cubed' and {usual}")
    x = np.linspace(-9, 9, 721)
    p = special.expit(rows(results, "population", usual)["kappa"].iloc[0] + x)

    def risk(line):
        q = special.expit(line[0] + line[1] * x)
        return np.average(p * (1 - q) ** 3 + (1 - p) * q**3, weights=stats.norm.pdf(x))

    best = optimize.minimize(risk, [-2, 0], method="Nelder-Mead", tol=1e-12)
    exact = optima.query("method == 'exact'").iloc[0]
    assert list(exact[["theta_opt", "noise_level"]]) == pytest.approx([best.x[1], best.fun])
    assert exact["noise_level"] < exact["noise_at_truth"]
    assert set(optima["method"]) == {"exact", "fixed_sample", "fresh_draws"}


def test_the_new_step_has_its_own_table(results):
    cell = "distribution == 'secant' and link == 'logit' and loss == 'cubed'"
    estimates = rows(results, "noise_at_truth", cell)["noise_at_truth"]
    (row,) = rows(results, "spread", cell).itertuples()
    assert (row.min, row.max) == pytest.approx((estimates.min(), estimates.max()))
    assert row.min < row.max and row.repeats == len(estimates) == 2


def test_the_new_estimators_are_fitted(results):
    fits = rows(results, "performance", "distribution == 'normal' and link == 'logit'")
    bias = fits.set_index("estimator")["median_bias"]
    assert bias["cubed"] < bias["light"] < 0


def test_the_new_distribution_and_link_expect_lambda_positives(results):
    row = rows(results, "population", "distribution == 'secant' and link == 'cauchit'").iloc[0]
    secant = stats.hypsecant(scale=2 / np.pi)
    rate = secant.expect(lambda x: stats.cauchy.cdf(row["kappa"] + x), lb=-60, ub=60)
    assert 1000 * rate == pytest.approx(10, rel=1e-6)


def test_the_report_includes_them(results):
    claims = (results / "claims.md").read_text()
    assert "secant" in claims
    assert "cauchit" in claims
    assert {"distributions.png", "links.png"} <= {file.name for file in results.glob("figures/*")}


def test_the_new_metric_is_in_a_studys_tables(results):
    usual = "distribution == 'normal' and link == 'logit' and estimator == 'light'"
    fits = pd.read_parquet(results / "tables/replicates.parquet").query(
        f"{usual} and status == 'ok'"
    )
    x = np.linspace(-9, 9, 721)
    risks = special.expit(fits[["kappa_hat"]].to_numpy() + np.outer(fits["theta_hat"], x))
    expected = 10 / 1000 / np.average(risks, axis=1, weights=stats.norm.pdf(x))
    assert fits["oe_ratio"].to_numpy() == pytest.approx(expected, rel=1e-5)
    summary = rows(results, "performance", usual).iloc[0]
    assert summary["median_oe_ratio"] == pytest.approx(np.median(expected), rel=1e-5)


def test_measure_and_size_report_the_new_metric_too(home, results):
    judged = pd.read_csv(results / "datasets/scores/predictions.csv")
    assert judged["oe_ratio"].to_numpy() == pytest.approx(0.25 / 0.2)
    size = "from noiselevel import *; print(sample_size(prevalence=0.1, auc=0.7, se=0.1).summary)"
    summary = call([sys.executable, "-c", size], env=os.environ | {"PYTHONPATH": home / "workflow"})
    assert re.search(r"observed/expected ratio +1\.00 +1\.0\d", summary)


def test_the_new_check_is_in_the_summary(results):
    summary = " ".join((results / "datasets/health/summary.txt").read_text().split())
    assert "'physlm' is zero in 83% of the rows." in summary
