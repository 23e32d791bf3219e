"""Studies in which many samples are awkward, straight from their tables and figures."""

import numpy as np
import pandas as pd
import pytest

import noiselevel
from running import ROOT, run
from two_classes import two_normal_classes

pytestmark = pytest.mark.slow

SHRUNK = '''
import numpy as np

import noiselevel


def fit(X, y, weights, rng):
    """Maximum likelihood, shrunk by a heuristic factor that is now and then 0."""
    model, null = noiselevel.fit(X, y, weights=weights), np.log(weights @ y / (weights @ (1 - y)))
    without, fitted = (
        2 * weights @ (np.logaddexp(0, logit) - y * logit)
        for logit in (null, model.intercept + X @ model.coef)
    )
    factor = max(0, 1 - X.shape[1] / (without - fitted))
    return null + factor * (model.intercept - null), factor * model.coef
'''


@pytest.mark.parametrize("prevalence", [0.5, 0.2, 0.02])
def test_undersampling_gives_the_published_medians_which_count_separated_fits(tmp_path, prevalence):
    published = pd.read_csv(ROOT / "tests/reference/carriero2025.csv")
    published = published.query("correction == 'undersample' and event_fraction == @prevalence")
    two_normal_classes(2**15, prevalence).to_parquet(tmp_path / "classes.parquet")
    entry = {"name": "classes", "file": "classes.parquet", "risk": "risk", "weights": "weight"}
    study = {"estimators": ["undersampled"], "sample_sizes": published["n"].tolist()}
    table = "results/tables/performance.csv"
    run(tmp_path, table, populations=[entry], replicates=2000, **study)
    found = pd.read_csv(tmp_path / table)
    slopes, aucs = found["median_calibration_slope"], found["median_auc"]
    assert list(slopes) == pytest.approx(list(published["slope_p50"]), abs=0.02)
    # R ties the extreme risks of separated fits, which with the noise of the authors' validation
    # sets lowers their median by 0.009 at n = 899; see docs/rebalancing.md.
    untied = published["median_auc"] + 0.009 * (published["n"] == 899)
    assert list(aucs) == pytest.approx(list(untied), abs=0.005)


def test_fits_that_keep_no_term_rank_highest_and_blank_nothing(tmp_path):
    (tmp_path / "shrunk.py").write_text(SHRUNK)
    plain = {"name": "plain", "predictors": 5, "prevalence": 0.1, "auc": 0.75}
    estimators = [{"name": "shrunk", "file": "shrunk.py"}, "cross_entropy"]
    said = run(tmp_path, populations=[plain], sample_sizes=[20, 250], estimators=estimators)
    tables = tmp_path / "results/tables"
    slopes = pd.read_parquet(tables / "replicates.parquet").query("n == 250")
    slopes = slopes.query("estimator == 'shrunk'")["calibration_slope"]
    row = (
        pd.read_csv(tables / "performance.csv").query("n == 250 and estimator == 'shrunk'").iloc[0]
    )
    assert 0 < np.isinf(slopes).sum() < 30
    assert row["median_calibration_slope"] == pytest.approx(np.median(slopes))
    assert row["median_calibration_slope"] == pytest.approx(0.99, abs=0.04)
    drawn = noiselevel.plot("calibration", tmp_path / "results").axes[1].lines
    assert any(
        row["median_calibration_slope"] == pytest.approx(y)
        for line in drawn
        for y in line.get_xydata().ravel()
    )
    assert (
        "cross_entropy mostly failed for plain, at n = 20. The commonest cause was `separated`"
        in " ".join(said.split())
    )
