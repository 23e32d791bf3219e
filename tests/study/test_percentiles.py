"""The spread between samples, against NumPy on the replicates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from noiselevel.estimators.models import Lines
from noiselevel.metrics.calibration_curves import CURVE, calibration_curves, curve_risks
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.study.outputs import PERCENTILES
from noiselevel.study.percentiles import CurveTable, percentiles
from noiselevel.study.tables import read_tables

NAN, INF = np.nan, np.inf


@pytest.mark.slow
def test_the_percentiles_are_those_of_the_replicates(results_of):
    folder = results_of("two_populations") / "tables"
    tables, fits = (
        read_tables(folder.glob("p*.csv")),
        pd.read_parquet(folder / "replicates.parquet"),
    )
    key = ["population", "prevalence", "n"]
    medians, samples = tables["performance"].set_index(key), fits.groupby(key)
    for row in tables["percentiles"].to_dict("records"):
        cell, measure = tuple(row[column] for column in key), row["measure"]
        median = medians.loc[cell, f"median_{measure}"]
        assert row["p50"] == pytest.approx(median, rel=1e-12, abs=0, nan_ok=True)
        if cell[0] == "NA" and np.isfinite(values := samples.get_group(cell)[measure]).all():
            expected = np.percentile(values, [5, 25, 50, 75, 95])
            assert [row[p] for p in PERCENTILES] == pytest.approx(expected, rel=1e-12, abs=0)
    assert {"brier", "calibration_slope", "risk_error"} < set(tables["percentiles"]["measure"])


@pytest.mark.parametrize(
    "slopes, expected",
    [
        ([NAN, 0.5, 0.6, 0.7, 0.8], [NAN, 0.5, 0.6, 0.7, 0.78]),
        ([NAN, 2, 3, 4, 5], [2.2, 3, 4, 5, NAN]),
        ([1, 2, 3, 4, INF], [1.2, 2, 3, 4, INF]),
        ([NAN] * 5, [NAN] * 5),
        ([1], [NAN] * 5),
    ],
)
def test_a_sample_without_a_value_ranks_as_the_worst(slopes, expected):
    rows = percentiles({"calibration_slope": np.array(slopes, float)}, lambda name: 1)
    (row,) = (row for row in rows if row["measure"] == "calibration_slope")
    assert [row[p] for p in PERCENTILES] == pytest.approx(expected, nan_ok=True)


def test_the_calibration_curve_of_the_truth_is_the_diagonal(population):
    lines = Lines(np.array([population.coefficients, [NAN] * 3, [-3, 0, 0]]))
    truth, missing, constant = calibration_curves(population, lines, 0.02)[CURVE]
    risks, known = curve_risks(0.02), ~np.isnan(truth)
    assert known.sum() > 8 and truth[known] == pytest.approx(risks[known], rel=1e-9)
    assert np.isnan(missing).all()
    assert constant[np.isfinite(constant)] == pytest.approx([0.02], rel=1e-3)


@pytest.mark.parametrize("shift, stretch", [(0, 1), (3.9, 1), (1, 2), (0, 0.8)])
def test_a_calibration_curve_is_the_mean_true_risk_at_each_prediction(population, shift, stretch):
    """The model leaves out the second predictor, over which the true risk is then averaged."""
    intercept, first, second = population.coefficients
    line = Lines(np.array([[intercept + shift, stretch * first, 0]]))
    (curve,) = calibration_curves(population.judged_on(population.source.rows), line, 0.02)[CURVE]
    x = (logit(curve_risks(0.02)) - intercept - shift) / (stretch * first)
    z, weight = np.polynomial.hermite_e.hermegauss(30)
    expected = expit(intercept + first * x[:, None] + second * z) @ weight / weight.sum()
    middle = np.abs(x) < 1.8
    assert middle.sum() >= 4 and curve[middle] == pytest.approx(expected[middle], rel=0.03)
    assert np.isnan(curve[np.abs(x) > 4]).all()


def test_the_band_of_curves_is_over_the_models_that_predict_each_risk():
    curves = np.full((10, len(curve_risks(0.5))), NAN)
    curves[:5, 1], curves[:, 2] = np.arange(5), np.arange(10)
    table = CurveTable(0.5)
    for part in (curves[:3], curves[3:]):
        table.add({CURVE: part})
    rows = pd.DataFrame(table.rows())[["share_predicting", "p25", "p50"]].to_numpy()
    assert rows[:3] == pytest.approx(
        np.array([[0, NAN, NAN], [0.5, 1, 2], [1, 2.25, 4.5]]), nan_ok=True
    )


@pytest.fixture(scope="module")
def population():
    entry, _ = read_argument({"predictors": 2, "prevalence": 0.02, "auc": 0.75})
    return assume(entry, Path()).population(*entry.variants).at(1000)
