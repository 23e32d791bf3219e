"""data/ alone leads from a file or a DataFrame to terms, points and a sampling design."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from noiselevel.data.design import build_design
from noiselevel.data.notices import Notice, sentence
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.data.terms import INTERCEPT, Term, short_term_names
from running import ROOT

FRAME = pd.DataFrame(
    {
        "site[old]": [0.5, 1.5, 1.5, 3.0, 0.5, 2.0],
        "site": ["a", "b", "c", "a", "b", "c"],
        "year": 2020,
        "n": [5, 1, 7, 2, 9, 3],
        "y": [0, 1, 0, 1, 0, 1],
    }
)
OPTIONS = Options("y", counts="n")


@pytest.fixture
def file(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_a_term_knows_its_variable_whatever_its_name_looks_like():
    terms = build_design(build_table(FRAME, OPTIONS)).terms
    assert terms == [INTERCEPT, Term("site[old]"), Term("site", "b", "a"), Term("site", "c", "a")]
    assert [term.name for term in terms[1:]] == ["site[old]", "site[b]", "site[c]"]


def test_a_long_name_is_shortened_before_its_level():
    assert short_term_names([Term("a[" + "x" * 40, "north")], 16) == ["a[xx…xxx[north]"]


def test_a_file_and_a_frame_give_the_same_points(file):
    from_frame = build_design(build_table(FRAME, OPTIONS))
    assert (from_frame.cases.units(), from_frame.cases.rate) == (27, 6 / 27)
    for source in (file, str(file)):
        design = build_design(build_table(source, OPTIONS))
        assert design.terms == from_frame.terms
        assert all(map(np.array_equal, design.points, from_frame.points))


def test_preparation_returns_its_notices_as_data():
    (found,) = build_table(FRAME, OPTIONS).notices
    assert found == Notice("constant", ["year"])
    assert sentence(found) == "Left out as constant: 'year'."


def test_reading_a_table_imports_neither_measurement_nor_matplotlib(file):
    script = """
import sys
from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
print(len(build_design(build_table(sys.argv[1], Options("y", counts="n"))).terms))
print(any(name.startswith(("noiselevel.measurement", "matplotlib")) for name in sys.modules))
"""
    command = [sys.executable, "-c", script, file]
    printed = subprocess.check_output(command, text=True, cwd=ROOT / "workflow")
    assert printed.split() == ["4", "False"]
