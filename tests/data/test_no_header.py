"""A file with no row of names gets a message, and an option that reads it."""

import subprocess
import sys

import numpy as np
import pytest

import noiselevel
from noiselevel.data.limits import TableError
from noiselevel.data.options import Options
from noiselevel.data.reading.table_file import read_table
from noiselevel.data.table import build_table
from noiselevel.pipeline.settings.entries import Dataset
from noiselevel.population_entries.entry import read_entry
from running import ROOT
from tables import assert_same, simulated

FRAME = simulated(200).round(2).astype({"y": int}).set_axis(["V1", "V2", "V3"], axis="columns")
BARE = {"header": False, "index": False}
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path, **BARE),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", **BARE),
    "t.txt": lambda path: FRAME.to_csv(path, sep="\t", encoding="utf-16", **BARE),
    "t.xlsx": lambda path: FRAME.to_excel(path, **BARE),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_message_names_the_option_that_reads_every_row(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    for outcome in ("0", "1", "y"):
        with pytest.raises(TableError, match="no header, give the `no_header` option"):
            read_table(path, outcome)
    table = build_table(path, Options("V3", no_header=True))
    np.testing.assert_array_equal([*table.columns, table.y], FRAME.T)
    with pytest.raises(TableError, match=r"no column 'y'; the columns are 'V1', 'V2', 'V3'$"):
        read_table(path, "y", no_header=True)


def test_a_row_of_labels_is_no_header(tmp_path):
    (path := tmp_path / "t.csv").write_text("red,flat,bad\nblue,flat,good\nred,round,bad\n")
    with pytest.raises(TableError, match="holds values, and not names"):
        read_table(path, "bad")


@pytest.mark.parametrize("names", [["0", "1", "2"], ["1", "2", "3"], ["y", "2019", "2020"]])
def test_numbers_can_be_names(names, tmp_path):
    FRAME.iloc[:, ::-1].to_csv(path := tmp_path / "t.csv", header=names, index=False)
    assert list(read_table(path, names[0])) == names


@pytest.mark.slow
def test_every_interface_has_the_option(tmp_path):
    WRITERS["t.csv"](path := tmp_path / "t.csv")
    assert_same(noiselevel.measure(path, "V3", no_header=True), noiselevel.measure(FRAME, "V3"))
    entry = {"name": "t", "file": "t.csv", "outcome": "V3", "no_header": True}
    assert read_entry(entry, "it").options.no_header
    assert Dataset(**entry).options(tmp_path)["no_header"]
    command = [sys.executable, "-c", "from noiselevel.cli import main; main()", "measure", path]
    command += ["--outcome", "V3", "--no-header", "--out", tmp_path / "out"]
    printed = subprocess.check_output(command, cwd=ROOT / "workflow", text=True)
    assert f"{FRAME['V3'].sum()} events in 200 rows" in printed


def test_the_advice_suits_a_file_with_notes_above_it(tmp_path):
    path, notes = tmp_path / "t.dat", "Data on a, b and the outcome, from a trial\n\n"
    path.write_text(notes + FRAME.to_csv(sep=" ", index=False))
    np.testing.assert_array_equal(read_table(path, "V3").astype(float), FRAME)
    path.write_text(FRAME.to_csv(sep=" ", index=False, header=False))
    np.testing.assert_array_equal(read_table(path, "V3", no_header=True).astype(float), FRAME)
    path.write_text(notes + FRAME.to_csv(**BARE))
    with pytest.raises(TableError, match=r"`no_header` option.* remove any lines above the data"):
        read_table(path, "V3")
