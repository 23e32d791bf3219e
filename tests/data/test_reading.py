"""Each kind of file, date and label, up to the columns that a fit would be given."""

import bz2
import datetime
import gzip
import lzma
import re
import unicodedata
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from noiselevel.data.limits import TableError
from noiselevel.data.notices import sentence
from noiselevel.data.options import Options
from noiselevel.data.preparation.selection import select_columns
from noiselevel.data.reading import delimited, table_file, workbooks
from noiselevel.data.reading.columns import cleaned, interpret
from noiselevel.data.reading.dates import as_dates, in_days
from noiselevel.data.reading.formats import table_name
from noiselevel.data.reading.labels import events
from noiselevel.data.reading.table_file import read_table
from noiselevel.pipeline.jobs.resources import table_megabytes

RNG = np.random.default_rng(3)
DAYS = 19500 + RNG.permutation(400)[:40]
FRAME = pd.DataFrame(
    {
        "dose": RNG.gamma(2, size=40).round(2),
        "site": RNG.choice(["Köln", "Šibenik €", "None"], 40),
        "seen": pd.to_datetime(DAYS, unit="D"),
        "y": (np.arange(40) % 7 == 0) * 1,
    }
)
TEXT = FRAME.to_csv(index=False)
CSV = TEXT.encode()
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]


def assert_clean(path):
    frame = read_table(path, "y")
    assert frame.index.tolist() == list(range(1, 41))
    y, (dose, site, seen), *_ = select_columns(frame, Options("y"))[0]
    assert dose.tolist() == FRAME["dose"].tolist()
    assert site.tolist() == FRAME["site"].tolist()
    assert seen.tolist() == DAYS.tolist()
    assert y.tolist() == FRAME["y"].tolist()


def read(values, missing=None, dtype=None):
    (column,), found = interpret([cleaned(pd.Series(values, dtype=dtype, name="x"), missing)], ",")
    return in_days(column) if column.dtype.kind in "mM" else column, " ".join(map(sentence, found))


def refused(cause):
    return pytest.raises(TableError, match=re.escape(cause))


def saved(path, content):
    path.write_bytes(content)
    return path


def workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def archive(path, files):
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return path


FILES = {
    "t.csv.gz": gzip.compress(CSV),
    "t.CSV.BZ2": bz2.compress(CSV),
    "t.csv.xz": lzma.compress(CSV),
    "t.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "windows.csv": FRAME.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "utf16.txt": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "utf16 unmarked.txt": TEXT.encode("utf-16-le"),
    "utf16 big-endian.txt": ("\ufeff" + TEXT).encode("utf-16-be"),
    "rows end in a comma.csv": CSV.replace(b"\n", b",\n").replace(b",\n", b"\n", 1),
    "header ends in commas.csv": CSV.replace(b"\n", b",,\n", 1),
    "broken header.csv": CSV.replace(b"dose", b'"dose\n(mg)"').replace(b"\n", b"\r\n"),
    "broken title.csv": b'"Trial\n7",,,\n' + CSV,
    "text.xls": CSV,
    "upper case.csv": CSV.replace(b",y\n", b",Y\n"),
    "starts as a bitmap does.csv": CSV.replace(b"dose", b"BMI"),
}


@pytest.mark.parametrize("name", FILES)
def test_text_files_give_the_clean_columns(name, tmp_path):
    assert_clean(saved(tmp_path / name, FILES[name]))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("plain_rows, accented_rows", [(0, 1), (10**5, 1), *enumerate([9999] * 3)])
def test_accents_are_read_however_few_or_late(encoding, plain_rows, accented_rows, tmp_path):
    text = "x,y\n" + "ab,0\n" * plain_rows + "ñøèñøèñøè,1\n" * accented_rows
    frame = read_table(saved(tmp_path / "t.csv", text.encode(encoding)), "y")
    assert frame["x"].iloc[-1] == "ñøèñøèñøè"


def test_the_outcomes_name_as_a_value_is_no_header(tmp_path):
    file = saved(tmp_path / "t.csv", b"x,FRAUD\n1,fraud\n2,fair\n")
    assert list(read_table(file, "fraud")) == ["x", "FRAUD"]


BAD_FILES = {
    "row 41 is '1,5,Köln,2024-01-01,1'. Expected 4": ("t.csv", TEXT + "1,5,Köln,2024-01-01,1\n"),
    "row 1 is 'r1,5,0'. Expected 2 columns, got 3": ("t.csv", "x,y\nr1,5,0\nr2,6,1\n"),
    "line 3 has the bytes f6 6c, which are not UTF-8, though line 2 has UTF-8": (
        "t.csv",
        b"x,y\nK\xc3\xb6ln,1\nK\xf6ln,0\n",
    ),
    "line 30003 has the bytes f6 2c": (
        "t.csv",
        b"x,y\n\xc3\xb6,1\n" + b"a,1\n" * 30000 + b"\xf6,0\n",
    ),
    "t.xls: Cannot detect file format": ("t.xls", b"\xd0\xcf\x11\xe0" + bytes(999)),
    "t.csv.gz: Compressed file ended": ("t.csv.gz", gzip.compress(CSV)[:99]),
    **{f"t.{kind}: ": (f"t.{kind}", CSV) for kind in ["xz", "bz2", "zst", "zip", "dta", "pq"]},
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_explained(cause, tmp_path):
    name, content = BAD_FILES[cause]
    with refused(cause):
        read_table(
            saved(tmp_path / name, content.encode() if type(content) is str else content), "y"
        )


def test_a_zip_holds_one_table_of_any_kind(tmp_path):
    book = workbook(tmp_path / "t.xlsx", data=ROWS).read_bytes()
    assert_clean(archive(tmp_path / "t.zip", {"a/": "", "a/t.xlsx": book, "__MACOSX/._t": "?"}))
    with refused("holds 'a.csv', 'b.csv'"):
        read_table(archive(tmp_path / "t.zip", {"a.csv": CSV, "b.csv": CSV}), "y")


def test_the_limits_hold_for_what_a_file_expands_to(tmp_path, monkeypatch):
    monkeypatch.setattr(table_file, "MAX_UNPACKED_BYTES", 10**5)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 10**4)
    monkeypatch.setattr(delimited, "MAX_ROWS", 39)
    with refused("unpacks to more than"):
        read_table(saved(tmp_path / "t.csv.gz", gzip.compress(CSV * 200)), "y")
    with refused("bytes when unpacked"):
        read_table(workbook(tmp_path / "t.xlsx", data=ROWS), "y")
    with refused("40 rows"):
        read_table(saved(tmp_path / "t.csv", CSV), "y")


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "t.xlsx")
    with refused("reaches cell XFD1048576"):
        read_table(tmp_path / "t.xlsx", "y")


def test_the_table_is_found_among_titles_and_other_sheets(tmp_path):
    book = workbook(
        tmp_path / "t.xlsx",
        codebook=[["name", "meaning"], ["y", "died"], ["dose", "mg"]],
        summary=[["y", "rows"], [0, 34], [1, 6]],
        old=ROWS[:20],
        data=[[], ["Trial 7"], [], *([None, *row] for row in ROWS)],
        hidden=["old"],
    )
    assert_clean(book)
    with refused("the sheets 'train', 'test' each have"):
        read_table(workbook(tmp_path / "t.xlsx", train=ROWS[:20], test=ROWS[:9]), "y")


def test_cells_keep_their_types_and_digits(tmp_path):
    rows = [
        ["small", "mixed", "failed", "code", "y"],
        [1.23456789e-12, "NA", "#DIV/0!", "007", True],
        [1 / 3, 2e-12, 4, "A7", False],
        [5, "3.5", 5, 8, False],
    ]
    frame = read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")
    small, mixed, failed = interpret([cleaned(frame[name]) for name in rows[0][:3]], ",")[0]
    assert small.tolist() == [1.23456789e-12, 1 / 3, 5]
    np.testing.assert_array_equal([mixed, failed], [[np.nan, 2e-12, 3.5], [np.nan, 4, 5]])
    assert cleaned(frame["code"]).tolist() == ["007", "A7", "8"]
    assert events(cleaned(frame["y"]), None).tolist() == [1, 0, 0]


def test_a_number_in_a_sheet_is_no_thousand_beside_decimal_commas(tmp_path):
    rows = [["dose", "ratio", "y"], ["5,79", 1.234, 0], ["4,1", 2, 1]]
    frame = read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")
    dose, ratio = interpret([cleaned(frame["dose"]), cleaned(frame["ratio"])], ",")[0]
    assert (dose.tolist(), ratio.tolist()) == ([5.79, 4.1], [1.234, 2])


HOURS, LAST_DAY = datetime.timedelta(hours=1), datetime.datetime(9999, 12, 31)
SHEET_COLUMNS = {
    "durations": ([6 * HOURS, 36 * HOURS, 0], [0.25, 1.5, 0]),
    "times": ([datetime.time(6), datetime.time(18)], [0.25, 0.75]),
    "dates": ([datetime.datetime(1970, 1, 3, 12), datetime.date(1970, 1, 4)], [2.5, 3]),
    "a date as a marker": ([datetime.datetime(1970, 1, 3), LAST_DAY], [2, np.nan]),
}


@pytest.mark.parametrize("cells, days", SHEET_COLUMNS.values(), ids=SHEET_COLUMNS)
@pytest.mark.parametrize("gap", [None, "NA", " "])
def test_a_gap_does_not_change_what_the_other_cells_mean(cells, days, gap, tmp_path):
    rows = [["x", "y"], *([cell, 0] for cell in [*cells, gap])]
    column = read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")["x"]
    np.testing.assert_array_equal(read(column, ["NA", "9999-12-31"])[0], [*days, np.nan])


def test_false_among_numbers_is_no_zero(tmp_path):
    rows = [["x", "y"], *([cell, 0] for cell in [0, 5, 7, False])]
    with refused("'False' in row 4"):
        read(read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")["x"])


def test_a_hidden_table_is_named(tmp_path):
    with refused("Hidden sheets are not read: 'data'"):
        read_table(workbook(tmp_path / "t.xlsx", data=ROWS, hidden=["data"]), "y")


@pytest.mark.parametrize("no, yes", [(".00", "1.00"), (",0", "1,0"), ("-0.0", "1.000e+00")])
def test_an_outcomes_numbers_may_take_any_form(no, yes):
    assert events(pd.Series([no, yes, "0", "1"]), None).tolist() == [0, 1, 0, 1]
    assert events(pd.Series([no, yes]), 0).tolist() == [1, 0]


def test_true_and_one_are_one_category():
    assert read(["TRUE", "1", "FALSE", "No", "yes"])[0].tolist() == ["true"] * 2 + ["false"] * 2 + [
        "true"
    ]


def test_thousands_typed_as_text_in_a_sheet_are_not_taken_for_decimals(tmp_path):
    rows = [["dose", "income", "y"], ["5,79", "55.912", 0], ["4,1", "900", 1]]
    frame = read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")
    (_, income), _ = interpret([cleaned(frame["dose"]), cleaned(frame["income"])])
    assert income.tolist() == [55912, 900]


def test_a_late_word_in_a_sheet_is_named(tmp_path):
    rows = [["x", "y"], *([i, i % 2] for i in range(1100)), ["pending", 0]]
    frame = read_table(workbook(tmp_path / "t.xlsx", data=rows), "y")
    with refused("'pending' in row 1101"):
        interpret([cleaned(frame["x"])], ",")


def test_stata_labels_and_dates(tmp_path):
    FRAME.astype({"site": "category"}).to_stata(
        tmp_path / "t.dta",
        write_index=False,
        version=118,
        convert_dates={"seen": "td"},
        value_labels={"y": {0: "alive", 1: "dead"}},
    )
    assert_clean(tmp_path / "t.dta")


def test_statas_missing_codes(tmp_path):
    frame = pd.DataFrame({"age": np.int8([30, 77, 99, 41]), "y": np.int8([0, 1, 0, 1])})
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels={"age": {99: "Refused"}})
    coded = (tmp_path / "t.dta").read_bytes().replace(bytes([77, 1, 99]), bytes([102, 1, 99]))  # .a
    age = read_table(saved(tmp_path / "t.dta", coded), "y")["age"]
    np.testing.assert_array_equal(age, [30, np.nan, 99, 41])


ARROW = {
    "nanoseconds": (pa.array([86400 * 10**9 + 1, None], pa.timestamp("ns")), 1),
    "zone": (pa.array([43200, None], pa.timestamp("s", "Asia/Tokyo")), 0.5),
    "date": (pa.array([datetime.date(9999, 12, 31), None]), 2932896),
    "duration": (pa.array([datetime.timedelta(hours=36), None]), 1.5),
    "decimal": (pa.array([Decimal("1.250"), None]), 1.25),
    "unsigned": (pa.array([7, None], pa.uint8()), 7),
    "dictionary": (pa.array(["a", None]).dictionary_encode(), "a"),
    "binary": (pa.array(["Köln".encode(), None]), "Köln"),
    "binary dictionary": (pa.array([b"\xff", None]).dictionary_encode(), r"\xff"),
    "fixed binary": (pa.array([b"\xff", None], pa.binary(1)), r"\xff"),
    "list": (pa.array([["a"], None]), "['a']"),
}


@pytest.mark.parametrize("values, first", ARROW.values(), ids=ARROW)
def test_arrow_types_in_parquet_and_in_a_frame(values, first, tmp_path):
    pyarrow.parquet.write_table(pa.table({"x": values}), tmp_path / "t.parquet")
    stored = read_table(tmp_path / "t.parquet", "y")["x"]
    assert stored.index.tolist() == [1, 2]
    for given in (stored, pd.arrays.ArrowExtensionArray(values)):
        column, _ = read(given)
        assert column.iloc[0] == pytest.approx(first)
        assert column.isna().tolist() == [False, True]


def test_sparks_last_date_does_not_wrap_round(tmp_path):
    table = pa.table({"x": [datetime.datetime(9999, 12, 31)]})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet", **options)
    assert read(read_table(tmp_path / "t.parquet", "y")["x"])[0].tolist() == [2932896]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%-d %b %Y", "%B %-d, %Y", "%d-%b-%Y", "%d%b%Y"),
        *("%d.%m.%Y %-H:%M", "%-m/%-d/%Y %-I:%M:%S %p", "%Y/%m/%d %H:%M:%S UTC"),
        *("%d/%m/%Y %H:%M%z", "%Y-%m-%dT%H:%M:%S.000000001"),
        *("%-m/%-d/%y", "%d-%b-%y"),
    ],
)
def test_dates_are_days_in_any_order_of_the_rows(form):
    days = np.sort(DAYS) + ("%M" in form) * (np.arange(40) % 8 / 8)
    times = pd.to_datetime(days, unit="D", utc=True)
    text = (times.tz_convert("Europe/Paris") if "%z" in form else times).strftime(form)
    for order in (slice(None), slice(None, None, -1)):
        column, _ = read([*text[order], ""])
        assert column.name == "x (days)"
        np.testing.assert_allclose(column, [*days[order], np.nan], rtol=1e-12)


def test_one_row_settles_the_order_of_day_and_month():
    column, note = read(["02/01/1970", "13/01/1970"])
    assert (column.tolist(), note) == ([1, 12], "The dates in 'x' are read with the day first.")
    assert read(["02/01/1970", "01/13/1970"])[0].tolist() == [31, 12]


MARCH = [f"{day}.03.2024" for day in range(10, 30)]
BAD_DATES = {
    "'01/02/2024' in row 1, and no row shows whether": ["01/01/2024", "01/02/2024"],
    "'03.14.2024' in row 20, which is not a date": [*MARCH, "03.14.2024"],
    "'31.02.2024' in row 20, which is not a date": [*MARCH, "31.02.2024"],
    "'2024-03-01' in row 20, which is not a date": [*MARCH, "2024-03-01"],
    "'1.3.2024 25:00' in row 20, which is not a date": [*MARCH, "1.3.2024 25:00"],
    "'soon' in row 20 among": [*(day.replace(".03.", " Mar ") for day in MARCH), "soon"],
    "'44800' in row 20 among": [*(f"2024-03-{day}" for day in range(10, 30)), "44800"],
    "'10/03/24' in row 0, where the year lacks": [f"{day}/03/24" for day in range(10, 30)],
    "'3/15/60' in row 0, where the year lacks": [f"3/15/{year}" for year in range(60, 80)],
}


@pytest.mark.parametrize("cause", BAD_DATES)
def test_doubtful_dates_are_explained(cause):
    with refused(cause):
        read(BAD_DATES[cause])


def test_new_rows_have_short_years_only_if_the_fitted_rows_had():
    short = pd.Series([f"3/{day}/45" for day in range(10, 30)], name="x")
    _, (found,) = as_dates(short)
    (alone,), _ = as_dates(pd.Series(["5/6/07"], name="x"), found.details["order"])
    assert alone == pd.Timestamp("2007-05-06", tz="UTC")
    with refused("lacks its century"):
        as_dates(short, "month first")


def test_codes_in_three_parts_are_no_dates():
    assert read(["1-2-10", "1-3-0"])[0].tolist() == ["1-2-10", "1-3-0"]


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
@pytest.mark.parametrize(
    "usual, slip",
    [
        *(("north", "North"), ("McDonald", "mcdonald"), ("M", "m"), ("NY", "ny")),
        *(("New York", "New\u00a0York"), ("Lyon", "Lyon."), ("Lyon", "\uff2cyon")),
        ("Lyon", "Lyon\0"),
        ("Köln", unicodedata.normalize("NFD", "Köln")),
    ],
)
def test_a_slip_joins_the_commonest_spelling(usual, slip, dtype):
    column, note = read([slip, usual, usual, "other"], dtype=dtype)
    assert column.tolist() == [usual, usual, usual, "other"]
    assert set(column.cat.categories) == {usual, "other"}
    assert f"{slip!r} is read as {usual!r}" in note


def test_a_tie_between_spellings_does_not_go_to_the_first_row():
    assert set(read(["north", "North"])[0]) == set(read(["North", "north"])[0]) == {"North"}


@pytest.mark.parametrize("codes", ["AA Aa aa", "AABB AaBb aabb", "A a", "DCe dce", "AB Ab aB ab"])
def test_codes_that_differ_by_case_stay_apart(codes):
    column, note = read(codes.split())
    assert column.tolist() == codes.split()
    assert "kept apart" in note


@pytest.mark.parametrize("marker", [-999, "-999", "-999.0", "-999,0"])
@pytest.mark.parametrize(
    "values, dtype",
    [
        *(([-999, 5], dtype) for dtype in ("int64", "Int64", "float32", "double[pyarrow]", object)),
        *(([text, "5"], "str") for text in ("-999", "-999.00", "-999,0")),
    ],
)
def test_a_numeric_marker_matches_by_value(marker, values, dtype):
    np.testing.assert_array_equal(read(values, [marker], dtype)[0], [np.nan, 5])


def test_markers_in_other_types():
    last = pd.Series(["9999-12-31", "2024-01-01"], dtype="datetime64[s]")
    for values, marker in [
        (last, "9999-12-31"),
        (np.float32([99.9, 1]), "99.9"),
        (pd.Categorical([9, 1]), "9.0"),
    ]:
        assert read(values, [marker])[0].isna().tolist() == [True, False]


@pytest.mark.parametrize("missing, gaps", [(None, [1, 1, 1]), ([], [0, 0, 1]), (["?"], [0, 1, 1])])
def test_markers_take_the_place_of_the_default_ones(missing, gaps):
    assert read(["NA", "?", " "], missing)[0].isna().tolist() == gaps


def test_minitabs_star_is_missing():
    assert read(["4752.00", "*", "3941.00"])[0].isna().tolist() == [False, True, False]


def test_a_tables_name_has_no_suffix():
    names = ["a.1.csv", "a.1.csv.gz", "a.1.xlsx", "a.1.CSV.ZIP"]
    assert {table_name(Path(name)) for name in names} == {"a.1"}


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.dta", "t.parquet"])
def test_a_packed_file_asks_for_more_memory_than_text_of_its_size(name, tmp_path):
    packed, text = (table_megabytes(str(saved(tmp_path / n, CSV))) for n in (name, "t.csv"))
    assert packed > 2 * text > 0
