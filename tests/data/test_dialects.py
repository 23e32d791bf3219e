"""What Python's own writer saves, in any dialect and under any title, comes back whole."""

import csv
import io

import numpy as np
import pytest

from noiselevel.data.limits import TableError
from noiselevel.data.reading.table_file import read_table

NAMES = ["x", "Age, years", "dose (mg; oral)", "patient's site", "x|y", 'size 5"']
TITLES = ["Trial 7", "Exported 3 May, 2024", "Source: registry; 2020 to 2024", ""]
LABELS = ["north", "Nice, FR", "O'Brien", "'s Hertogenbosch", '12" pipe']
PHRASES = ["fell", 'said "no",', "'stable';", "at home,", "\n", "BP 120/80;"]


def cells(rng, rows, decimal):
    mark = rng.choice(list(",;|"))
    kinds = [
        lambda: f"{rng.normal(5, 3):.2f}".replace(".", decimal),
        lambda: rng.choice(["", str(rng.integers(90))]),
        lambda: rng.choice(LABELS),
        lambda: mark.join(rng.choice(list("abc"), 3)),
        lambda: " ".join(rng.choice(PHRASES, rng.integers(6))),
    ]
    kind = kinds[rng.integers(len(kinds))]
    return [kind() for _ in range(rows)]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("decimal", ".,")
def test_written_cells_are_read_back(delimiter, decimal, tmp_path):
    rng = np.random.default_rng([ord(delimiter), ord(decimal)])
    for _ in range(40):
        width, length = rng.choice([1, 2, 6]), rng.choice([5, 100])
        columns = [[f"{rng.choice(NAMES)}{i}", *cells(rng, length, decimal)] for i in range(width)]
        labels = ["0", "1"] if rng.random() < 0.5 else [f"0{decimal}0", f"1{decimal}0"]
        columns.insert(rng.integers(width + 1), ["y", *rng.choice(labels, length)])
        rows = np.transpose(columns).tolist()

        text = io.StringIO()
        text.writelines(f"{title}\n" for title in rng.choice(TITLES, rng.integers(3)))
        ending, quoting = rng.choice(["\n", "\r\n"]), int(rng.choice([0, 0, csv.QUOTE_ALL]))
        writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        for row in rows:
            writer.writerow(row)
            text.write(f" {ending}" * (rng.random() < 0.05))
        (tmp_path / "t.csv").write_bytes(text.getvalue().encode())

        frame = read_table(tmp_path / "t.csv", "y")
        assert [list(frame), *frame.to_numpy().tolist()] == rows


CELLS = [["y", "home town", "dose"], ["0", "Nice, FR", "1,5"], ["1", 'a "b"', "NA"], ["1", "", "2"]]
SPACED = {
    "aligned": ' y   "home town"  dose \r\n 0   "Nice, FR"   1,5\r\n\r\n'
    ' 1\t"a \\"b\\""  NA  \r\n 1   ""  2',
    "under a note": "Here y is 1 for a sore throat, and else 0\n\n"
    'y "home town" dose\n0 "Nice, FR" 1,5\n1 "a ""b""" NA\n1 "" 2\n',
}


@pytest.mark.parametrize("form", SPACED)
def test_any_run_of_spaces_separates_cells(form, tmp_path):
    (path := tmp_path / "t.dat").write_bytes(SPACED[form].encode())
    frame = read_table(path, "y")
    assert [list(frame), *frame.to_numpy().tolist()] == CELLS


@pytest.mark.parametrize("delimiter", " \t,;")
def test_row_names_have_no_heading_in_r(delimiter, tmp_path):
    text = '"x" "y"\n"7" 1.5 0\n"8" 2.5 1\n"9" 2.5 1\n'.replace(" ", delimiter)
    (path := tmp_path / "t.txt").write_text(text)
    columns = {"": ["7", "8", "9"], "x": ["1.5", "2.5", "2.5"], "y": ["0", "1", "1"]}
    assert read_table(path, "y").to_dict("list") == columns
    path.write_text(text.replace("9", "8"))  # row names never repeat, so a heading is lacking
    with pytest.raises(TableError, match="Expected 2 columns, got 3"):
        read_table(path, "y")


def test_decimal_commas_after_an_identifier_are_no_row_names(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,x,y\n7,1,5,0\n8,2,5,1\n9,2,5,1\n")
    with pytest.raises(TableError, match="Expected 3 columns, got 4"):
        read_table(path, "y")


def test_a_blank_among_spaces_shifts_no_cell(tmp_path):
    (path := tmp_path / "t.txt").write_text("y x z\n0 1 2\n1   3\n1 4 5\n")
    with pytest.raises(TableError, match=r"row 2 .* Expected 3 columns, got 2"):
        read_table(path, "y")
    with pytest.raises(TableError, match="no column 'w'; the columns are 'y', 'x', 'z'"):
        read_table(path, "w")


def test_a_word_of_a_longer_name_is_no_column(tmp_path):
    (path := tmp_path / "t.csv").write_text("age,vital status\n50,dead\n60,alive\n")
    with pytest.raises(TableError, match="the columns are 'age', 'vital status'"):
        read_table(path, "status")
