"""Which columns are categories, and the order of their levels."""

import numpy as np
import pandas as pd
import pytest

from noiselevel.data.design import build_design
from noiselevel.data.limits import TableError
from noiselevel.data.notices import sentence
from noiselevel.data.options import Options
from noiselevel.data.preparation.selection import select_columns
from noiselevel.data.reading.columns import cleaned, interpret
from noiselevel.data.reading.table_file import read_table
from noiselevel.data.table import build_table


def read(values, missing=None, **told):
    return interpret([cleaned(pd.Series(values, name="x"), missing)], ",", **told)[0][0]


def levels(column):
    return column.cat.categories.tolist()


def table(**columns):
    rng = np.random.default_rng(0)
    drawn = {name: rng.choice(values, 200) for name, values in columns.items()}
    return pd.DataFrame({**drawn, "y": rng.integers(2, size=200)})


IN_ORDER = [
    ["0", "1", "2", "3+"],
    ["<=60", "61-70", ">70"],
    ["<5", "5-9", "10-99", "100+"],
    ["<2", "2", ">2"],
    ["-2", "-1", "0", "0.25", "0.5", "none"],
    ["$500", "$1,000", "$20,000+"],
    ["(0,5]", "(5,10]", "(10,100]"],
    ["ward 2", "ward 10", "ward 10b"],
    [f"{number} Main St" for number in range(1, 30)],
    ["01", "02", "07", "10"],
    ["00501", "02134", "90210"],
    ["042", "250", "0389"],
    [f"{age}-{age + 4}" for age in range(0, 85, 5)] + ["85+"],
]


@pytest.mark.parametrize("labels", IN_ORDER, ids=lambda labels: labels[0])
def test_labels_with_digits_are_categories_in_their_natural_order(labels):
    values = [*reversed(labels), *labels, *labels]
    column = read([*values, ""])
    assert levels(column) == labels
    assert column.dropna().tolist() == values


@pytest.mark.parametrize("text", ["0.5 0.25 10", "0 1 10", "7 08 9", "007 12 40", "-05 01", "01.5"])
def test_other_zeros_leave_numbers_as_numbers(text):
    assert read(text.split()).tolist() == [float(value) for value in text.split()]


@pytest.mark.parametrize("stray", ["pending", "<0.5", "40+", "12 mg"])
def test_a_stray_value_among_many_different_numbers_is_an_error(stray):
    with pytest.raises(TableError) as error:
        read([*map(str, range(40))] * 5 + [stray])
    assert f"{stray!r} in row 200 among numbers" in str(error.value)


def tickets(form, lettered, rows=200):
    serial = np.random.default_rng(1).permutation(10**5)[:rows] + 10**5
    return [form.format(n) if i < lettered else str(n) for i, n in enumerate(serial)]


@pytest.mark.parametrize("form", ["PC {}", "A/5 {}", "c{}", "{}B", "{}-6314"])
@pytest.mark.parametrize("lettered", [2, 50, 150])
def test_mostly_distinct_codes_are_left_out_with_no_advice_to_keep_them(form, lettered):
    frame = table(x=[1.5, 2.5]).assign(ticket=tickets(form, lettered))
    chosen, (found,) = select_columns(frame, Options("y"))
    assert [column.name for column in chosen.columns] == ["x"]
    assert sentence(found) == "Left out as a row number or identifier: 'ticket'."


def test_recurring_zip_codes_with_some_long_ones_are_a_category():
    codes = [*(str(94000 + i) for i in range(40))] * 5 + [f"94{i:03}-1855" for i in range(13)]
    assert read(codes).tolist() == codes
    assert len(levels(read(codes))) == 53


def test_the_identifiers_that_are_offered_can_be_kept():
    frame = table(x=[1.5, 2.5]).assign(id=[*map(str, range(200))], case_id=tickets("A{}", 200))
    _, (found,) = select_columns(frame, Options("y"))
    assert "To keep 'id', name it" in sentence(found)
    assert build_table(frame, Options("y", ["id"])).columns[0].tolist() == [*range(200)]


def test_a_column_that_a_join_copied_is_used_once():
    frame = table(x=[1.5, 2.5], z=["a", "b"])
    chosen, _ = select_columns(frame[["x", "z", "x", "y"]], Options("y"))
    assert [c.tolist() for c in chosen.columns] == [frame["x"].tolist(), frame["z"].tolist()]


@pytest.mark.parametrize("form", ["{:,.2f}", "${:,.2f} ", "£{:.2f}", "{:,.2f} €"])
@pytest.mark.parametrize("marks", [",.", ".,"])
def test_amounts_are_read_as_a_spreadsheet_shows_them(form, marks):
    amounts = [84835.0, -12.5, 0.75, 1234567.89, 999999.0]
    text = [form.format(a).translate(str.maketrans(",.", marks)) for a in amounts]
    assert read(text).tolist() == amounts
    assert [read([one]).item() for one in text] == amounts  # as new rows may come
    found = read(["NA", *text], missing=["NA", "999999"])
    np.testing.assert_array_equal(found, [np.nan, *amounts[:-1], np.nan])


def test_a_currency_sign_does_not_settle_what_a_comma_means():
    with pytest.raises(TableError, match="could mark decimals or thousands"):
        interpret([pd.Series(["$1,200", "$850"], name="x")], "\t")


@pytest.mark.parametrize(
    "delimiter, mark, other", [(",", ",", "2"), ("\t", ",", "2.5"), (";", ".", "2,5")]
)
def test_the_table_settles_a_thousands_separator(delimiter, mark, other):
    amounts = [1369, 850, 9000, 12000, 9999]
    text = [f"{amount:,}".replace(",", mark) for amount in amounts]
    frame = table(z=[other, "3"]).assign(x=text * 40)
    frame.attrs["delimiter"] = delimiter
    built = build_table(frame, Options("y", missing=["x=9", "x=9999"], gaps="keep"))
    np.testing.assert_array_equal(built.columns[1][:5], [*amounts[:4], np.nan])
    assert f"{mark!r} is read as a thousands separator in 'x'" in sentence(built.notices[0])
    encoder = build_design(built).encoder
    assert [encoder.encode(frame.iloc[[row]])[0, 1] for row in range(4)] == amounts[:4]


@pytest.mark.parametrize("mark", ",.")
def test_a_column_settles_its_own_thousands_separator(mark):
    text = pd.Series(["1,369", "850", "2,000,000"], name="x").str.replace(",", mark)
    assert interpret([text], ";")[0][0].tolist() == [1369, 850, 2_000_000]


@pytest.mark.parametrize("name", ["SCHOOLID", "famid", "hospitalid", "lipid", "PAID", "humid"])
def test_a_unit_that_runs_into_id_names_groups(name):
    built = build_table(table(**{name: [*range(0, 400, 10)]}, z=[1.5, 2, 4]), Options("y"))
    is_measurement = name in ("lipid", "PAID", "humid")
    assert (name in built.variables, built.group is None) == (is_measurement, is_measurement)


def test_codes_that_recur_are_a_category():
    codes = [*(f"{250 + i}.1" for i in range(40)), *(f"V{i}" for i in range(13))]
    assert set(levels(read(codes * 3))) == set(codes)


@pytest.mark.parametrize(
    "values, advice",
    [
        ([*map(str, range(50))] * 3 + ["x=?"] * 50, {"missing": ["x=x=?"], "categorical": ["x"]}),
        ([f"{i}.5" for i in range(198)] + ["about 3", "about 4"], {"missing": None}),
        (tickets("LINE", 3), {"missing": ["x=LINE"]}),
        (tickets("{} kg", 200), {}),
    ],
)
def test_each_fix_for_a_stray_value_works(values, advice):
    frame = table(z=[1.5, 2.5]).assign(x=values)
    with pytest.raises(TableError, match="leave the column out") as error:
        build_table(frame, Options("y"))
    assert [key for key in ("missing", "categorical") if f"`{key}`" in str(error.value)] == [
        *advice
    ]
    for key, given in advice.items():
        if given:
            assert repr(given[0]) in str(error.value)
            assert len(build_table(frame, Options("y", **{key: given})).columns) == 2


@pytest.mark.parametrize("options", [{}, {"predictors": ["age"]}])
def test_other_columns_settle_a_decimal_mark(options):
    frame = table(age=["60.667", "75"], level=["1.9", "2.25", "0.5", "1,83"])
    frame.attrs["delimiter"] = ";"
    for column in select_columns(frame, Options("y", **options))[0].columns:
        assert column.tolist() == [float(cell.replace(",", ".")) for cell in frame[column.name]]
    with pytest.raises(TableError, match="could mark decimals or thousands"):
        select_columns(frame.replace({"1.9": "1,9", "2.25": "2"}), Options("y", **options))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_padded_codes_in_a_file(suffix, tmp_path):
    frame, path = table(ward=["01", "02", "07"]), tmp_path / f"t.{suffix}"
    frame["serial"] = [f"{7**20 + i:022}" for i in range(200)]  # too long for a float
    getattr(frame, f"to_{suffix}")(path, index=False)
    chosen, _ = select_columns(read_table(path, "y"), Options("y"))
    assert [column.tolist() for column in chosen.columns] == [frame["ward"].tolist()]
    assert [column.tolist() for column in chosen.identifiers] == [frame["serial"].tolist()]


def test_a_time_or_a_prediction_is_never_a_category():
    frame = table(month=["01", "02", "11"], risk=["0.1", "0.2", "low"], x=[1.5, 2.5])
    chosen, _ = select_columns(frame, Options("y", ["x"], time="month"))
    assert set(chosen.roles["time"]) == {1, 2, 11}
    with pytest.raises(TableError, match=r"'low' in row \d+ among numbers"):
        select_columns(frame, Options("y", predictions=["risk"]))
    with pytest.raises(TableError, match="'month' must hold numbers"):
        select_columns(frame, Options("y", time="month", categorical=["month"]))


@pytest.mark.parametrize(
    "values",
    [
        [10, 2, 1, None],
        pd.array([10, 2, 1, None], "Int64"),
        pd.array([10, 2, 1, None], "float[pyarrow]"),
        pd.Categorical([10.0, 2.0, 1.0, None]),
        ["10", "2.0", "1,00", "NA"],
    ],
)
def test_numbers_that_are_named_as_categories_become_plain_labels(values):
    column = read(values, categorical=["x"])
    assert levels(column) == ["1", "2", "10"]
    assert column.cat.codes.tolist() == [2, 1, 0, -1]


def test_a_named_category_may_hold_anything():
    labels = [*map(str, range(40)), "1.000", "other"]
    assert sorted(read(labels, categorical=["x"])) == sorted(labels)


def test_the_option_matches_names_as_the_others_do():
    frame = table(Ward=[1, 2, 10], dose=[1, 2, 10])
    ward, dose = select_columns(frame, Options("y", categorical=["ward"]))[0].columns
    assert (levels(ward), dose.dtype) == (["1", "2", "10"], float)
    with pytest.raises(TableError, match="there is no column 'word'"):
        select_columns(frame, Options("y", categorical=["word"]))


def test_an_ordered_category_keeps_its_order_through_cleaning(tmp_path):
    order = ["unused", "none", "mild ", "NA", "Mild", "grave"]
    values = pd.Categorical(["grave", "Mild", "mild ", "mild ", "NA", "none"], order, ordered=True)
    pd.DataFrame({"x": values}).to_parquet(tmp_path / "t.parquet")
    for given in (values, read_table(tmp_path / "t.parquet", "y")["x"]):
        column = read(given)
        assert levels(column) == ["none", "mild", "grave"]
        assert column.cat.codes.tolist() == [2, 1, 1, 1, -1, 0]
    assert levels(read(values.as_unordered())) == ["grave", "mild", "none"]
