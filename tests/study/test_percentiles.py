"""The spread between samples, against NumPy on the replicates."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from noiselevel.population_entries.building import assume, read_argument
from noiselevel.study.outputs import PERCENTILES
from noiselevel.study.percentiles import percentiles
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
def test_a_sample_without_a_value_ranks_as_the_worst(slopes, expected, population):
    rows = percentiles(population, defaultdict(lambda: np.array(slopes, float)))
    (row,) = (row for row in rows if row["measure"] == "calibration_slope")
    assert [row[p] for p in PERCENTILES] == pytest.approx(expected, nan_ok=True)


@pytest.fixture(scope="module")
def population():
    entry, _ = read_argument({"predictors": 2, "prevalence": 0.02, "auc": 0.75})
    return assume(entry, Path()).population(*entry.variants).at(1000)
