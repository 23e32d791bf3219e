import re

import numpy as np
import pandas as pd
import pytest

from noiselevel import measure
from noiselevel.data.notices import sentence
from noiselevel.data.options import Options
from noiselevel.data.reading import table_file
from noiselevel.data.table import build_table
from noiselevel.measurement.outputs import result_files
from noiselevel.result_folders.manifest import MANIFEST
from small_table import CLEAN, FRAME, command, written

FILES = result_files(None)


def with_value(column, value):
    frame = FRAME.astype(object)
    frame.loc[5, column] = value
    return written(frame)


def relabelled(no, yes):
    return written(FRAME.assign(sick=[[no, yes][y][i % 2] for i, y in enumerate(FRAME["sick"])]))


SAVED = {
    "semicolons and decimal commas": written(sep=";", decimal=","),
    "semicolons and points": written(sep=";"),
    "quoted decimal commas": written(decimal=","),
    "tabs": written(sep="\t"),
    "byte-order mark and CRLF": "\ufeff" + written(lineterminator="\r\n"),
    "CR": written(lineterminator="\r"),
    "title": "Trial 7,,\n\n,,\n" + CLEAN,
    "title that names the outcome": "sick\n" + CLEAN,
    "separator hint": "sep=;\n" + written(sep=";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n", 3),
    "line break in a cell": CLEAN.replace("None", '"None\n"'),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "all quoted": written(quoting=1),
    "padding": written(FRAME.map(" {} ".format).rename(columns=" {} ".format)),
    "yes and no": relabelled(["no", "NO"], ["Yes", "yes"]),
    "true and false": relabelled(["False", "false"], ["TRUE", "True"]),
    "decimal outcome": relabelled(["0.0", "0"], ["1.0", "1"]),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_saved_give_the_clean_result(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    found = measure(table_file.read_table(tmp_path / "t.csv", "sick"), "sick")
    assert found.summary == measure(FRAME, "sick").summary


def test_parquet_keeps_coded_categories_and_a_named_index(tmp_path):
    frame = FRAME.assign(site=FRAME["site"].str.len().astype("category"))
    frame.set_index("dose").to_parquet(tmp_path / "t.parquet")
    found = measure(table_file.read_table(tmp_path / "t.parquet", "sick"), "sick", ["dose", "site"])
    assert found.coefficients["term"][:3].tolist() == ["(intercept)", "dose", "site[8]"]


@pytest.mark.parametrize("dtype", ["str", "category", "string[pyarrow]", "object"])
def test_missing_markers_in_any_type_of_text(dtype):
    frame = FRAME.assign(site=FRAME["site"].mask(FRAME.index == 3, "NA").astype(dtype))
    assert "1 in 'site'" in measure(frame, "sick").summary


@pytest.mark.parametrize(
    "dtype", ["str", "datetime64[s]", "timestamp[ms, UTC][pyarrow]", "date32[pyarrow]"]
)
def test_dates_are_days_in_any_type(dtype):
    days = np.r_[2932896, 19000 + 100 * FRAME["dose"][1:]].round()  # the first is 9999-12-31
    dates = pd.Series(days.astype("datetime64[D]").astype("datetime64[s]"))
    dates = dates.dt.tz_localize("UTC") if "UTC" in dtype else dates
    found, plain = (
        measure(FRAME.assign(dose=d), "sick", ["dose"]) for d in (dates.astype(dtype), days)
    )
    pd.testing.assert_frame_equal(found.losses, plain.losses)


def test_parquet_with_other_labels(tmp_path):
    FRAME.assign(sick=FRAME["sick"] + 1.0, site=FRAME["site"].astype("category")).to_parquet(
        tmp_path / "t.parquet"
    )
    found = measure(table_file.read_table(tmp_path / "t.parquet", "sick"), "sick", positive="2")
    assert found.summary == measure(FRAME, "sick").summary


THOUSANDS = FRAME.assign(dose=[f"{value:,}" for value in range(900, 1500, 10)])
REFUSED = {
    "no column 'sick'; the columns are 'dose', 'site', 'ill'": CLEAN.replace("sick", "ill"),
    "'dose' has 'pending' in row 6 among": with_value("dose", "pending"),
    "'dose' has '1,500' in row 6 among": with_value("dose", "1,500"),
    "'dose' has '$": written(FRAME.assign(dose=["$", "£"] * 30 + FRAME["dose"].astype(str))),
    "separate the cells by commas": written(FRAME[["dose", "sick"]], sep=":"),
    "'dose' has an infinite value in row 6": with_value("dose", "inf"),
    "',' could mark decimals or thousands": written(THOUSANDS, sep="\t"),
    "'.' could mark decimals or thousands": written(THOUSANDS, sep=";").replace("1,", "1."),
    "'sick' has 'maybe' in row 6": with_value("sick", "maybe"),
    "'dose' has '60 kg' in row 1": written(
        FRAME.assign(dose=[f"{60 + i % 20} kg" for i in range(60)])
    ),
    "'dose' has '-' in row 1": written(FRAME.assign(dose=["-"] * 45 + list(range(15)))),
    "'dose' has 'unknown' in row 1": written(
        FRAME.assign(dose=["unknown", *(f"2024-03-{1 + i % 15:02}" for i in range(59))])
    ),
    "has '1.000' in row 11": written(THOUSANDS, sep="\t").replace("1,", "1."),
    "'note' opens a quote in row 2": written(FRAME.assign(note="a"))
    .replace(",a\n", ',"a\n', 2)
    .replace('"a', "a", 1)
    .replace('"Nice, FR"', "Nice"),
    "the --positive option": relabelled(["well"] * 2, ["ill"] * 2),
    "one class only": written(FRAME.assign(sick=0)),
    "no rows": "dose,sick\n",
    "is empty": "",
    "no predictor beside the outcome 'sick'. Left out as constant: 'k'": written(
        FRAME[["sick"]].assign(k=3)
    ),
    "more than one column is called 'dose'": CLEAN.replace("site", "dose"),
    "Expected 3 columns, got 2": CLEAN + "1.5,1\n",
    "save it as CSV UTF-8": CLEAN.encode() + CLEAN.encode("cp1252"),
    "301 predictors; the limit is 300": written(pd.DataFrame(np.eye(301)).assign(sick=1)),
}


@pytest.mark.parametrize("cause, content", REFUSED.items(), ids=REFUSED)
def test_a_bad_table_is_explained_and_leaves_nothing(cause, content, tmp_path, monkeypatch):
    file = tmp_path / "t.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(SystemExit, match=re.escape(cause)):
        command(monkeypatch, file, "--outcome", "sick", "--out", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [file]


def test_columns_with_no_name_are_left_out():
    frame = FRAME.assign(a=FRAME["dose"] ** 2, b="note").rename(columns={"a": "", "b": " "})
    table = build_table(frame, Options("sick"))
    assert [column.name for column in table.columns] == ["dose", "site"]
    assert [*map(sentence, table.notices)] == ["Left out for having no name: 2 columns."]


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as stream:
        stream.truncate(table_file.MAX_BYTES + 1)
    with pytest.raises(SystemExit, match="bytes; the limit is"):
        command(monkeypatch, tmp_path / "t.csv", "--outcome", "y")


def test_the_input_is_never_overwritten(tmp_path, monkeypatch):
    (tmp_path / "losses.csv").write_text(CLEAN)
    with pytest.raises(SystemExit, match="would overwrite"):
        command(monkeypatch, tmp_path / "losses.csv", "--outcome", "sick", "--out", tmp_path)


def test_names_stay_text(tmp_path, monkeypatch, capsys):
    names = {"dose": "=1+2", "site": r"$\bad{_x$", "sick": r"$a_b_c$"}
    (tmp_path / "t.csv").write_text(written(FRAME.rename(columns=names)))
    command(monkeypatch, tmp_path / "t.csv", "--outcome", names["sick"], "--out", tmp_path / "out")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {*FILES, MANIFEST}
    table = pd.read_csv(tmp_path / "out/coefficients.csv")
    assert list(table)[:7] == ["estimator", "term", "estimate", "se", "status", "low", "high"]
    assert table["term"][1] == table["variable"][1] == "'=1+2"
    assert (tmp_path / "out/summary.txt").read_text() in capsys.readouterr().out
