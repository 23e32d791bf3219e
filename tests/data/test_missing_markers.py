"""Which values are missing, in which columns."""

import numpy as np
import pandas as pd
import pytest

import noiselevel
from noiselevel.data.limits import TableError
from noiselevel.data.options import Options
from noiselevel.data.preparation.selection import select_columns
from noiselevel.data.reading.columns import cleaned
from noiselevel.pipeline.settings.entries import Dataset
from noiselevel.population_entries.entry import read_entry
from tables import assert_same, simulated

FRAME = pd.DataFrame(
    {
        "days": ["999", "NA", "3", "4", "5"],
        "a=b": [999, 1, 2, 3, 4],
        "note": ["NA", "<=5", "days=3", "?", "fine"],
        "y": [0, 1, 0, 1, 0],
    }
)


def gaps(options):
    columns = select_columns(FRAME, options)[0].columns
    return [np.flatnonzero(column.isna()).tolist() for column in columns]


@pytest.mark.parametrize(
    "missing, rows",
    [
        (None, [[1], [], [0, 3]]),
        (["days=999"], [[0, 1], [], [0, 3]]),
        ([" DAYS = 999.0", "days=4"], [[0, 1, 3], [], [0, 3]]),
        (["a=b=999"], [[1], [0], [0, 3]]),
        (["note=days=3"], [[1], [], [0, 2, 3]]),
        (["<=5", "days=NA"], [[1], [], [1]]),
        (["", "days=NA"], [[1], [], []]),
        ([999, "NA"], [[0, 1], [0], [0]]),
    ],
)
def test_a_marker_may_name_its_column(missing, rows):
    assert gaps(Options("y", missing=missing)) == rows


def test_a_data_set_and_a_pilot_take_the_same_form():
    entry = {"name": "t", "file": "t.csv", "outcome": "y", "missing": "days=999"}
    for options in (read_entry(entry, "it").options, Options(**Dataset(**entry).options(None))):
        assert gaps(options) == [[0, 1], [], [0, 3]]


@pytest.mark.parametrize(
    "missing, cause", [("dyas=999", "no column 'dyas'"), ({"days": 999}, "takes a list")]
)
def test_a_marker_that_would_do_nothing_is_refused(missing, cause):
    with pytest.raises(TableError, match=cause):
        noiselevel.measure(FRAME, "y", missing=missing)


def test_new_rows_have_each_columns_own_markers():
    frame = simulated(300)
    frame.loc[:3, "a"], frame.loc[4:7, "b"] = 2, 2
    result = noiselevel.measure(frame, "y", missing="a=2")
    assert_same(result, noiselevel.measure(frame.replace({"a": {2: np.nan}}), "y"))
    assert np.isnan(result.predict(frame[:8])).tolist() == [True] * 4 + [False] * 4


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#WERT!", "#¡REF!", "Err:502"])
def test_a_spreadsheets_error_is_missing_whatever_the_markers(error):
    column = cleaned(pd.Series([error, "#1", "#wow!", "Err", "4"]), [])
    assert column.isna().tolist() == [True, False, False, False, False]
