"""The value labels of SPSS and Stata describe a column, and do not replace it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from noiselevel.data.limits import TableError
from noiselevel.data.notices import sentence
from noiselevel.data.options import Options
from noiselevel.data.preparation.selection import select_columns
from noiselevel.data.reading.columns import cleaned
from noiselevel.data.reading.table_file import read_table
from noiselevel.population_entries.table_rows import sentences

RNG = np.random.default_rng(2)
AGES = np.r_[99, 89, RNG.integers(18, 90, 298)]
FRAME = pd.DataFrame(
    {"age": AGES, "g": RNG.integers(1, 4, 300), "y": (RNG.random(300) < 0.2) * 1}, dtype=float
)


@pytest.fixture(params=["sav", "dta"])
def read(request, tmp_path):
    def read(labels, frame=FRAME, **options):
        path = tmp_path / f"t.{request.param}"
        write = getattr(pyreadstat, f"write_{request.param}")
        write(frame, str(path), variable_value_labels=labels)
        return select_columns(read_table(path, "y"), Options("y", **options))

    return read


@pytest.mark.parametrize(
    "labels, positive, event",
    [
        *(({0: "Yes", 1: "No"}, positive, 0) for positive in (None, "Yes", "true", "0")),
        *(({0: "Yes", 1: "No"}, positive, 1) for positive in ("no", 1)),
        *(({1: "Yes", 2: "No"}, positive, 1) for positive in (None, "1")),
        *(({0: "alive", 1: "dead"}, positive, 1) for positive in (None, "Dead", "1.0")),
        *(({1: "alive", 2: "dead"}, positive, 2) for positive in ("dead", 2)),
        *(({1: "0", 2: "1"}, positive, 2) for positive in (None, "1")),  # as R exports a factor
        ({0: "alive", 1: "dead"}, "alive", 0),
    ],
)
def test_the_labels_decide_the_event(labels, positive, event, read):
    codes = FRAME["y"] + min(labels)
    chosen, found = read({"y": labels}, FRAME.assign(y=codes), positive=positive)
    assert chosen.outcome.tolist() == (codes == event).tolist()
    assert sentence(found[0]) == f"The event is the value labelled {labels[event]!r}."


@pytest.mark.parametrize(
    "labels, positive, cause",
    [
        ({0: "Yes, died", 1: "No"}, None, "say which is the event"),
        ({0: "Yes"}, None, "say which is the event"),
        ({0: "dead", 1: "alive"}, "yes", "no label 'yes'"),
    ],
)
def test_an_event_in_doubt_is_refused(labels, positive, cause, read):
    with pytest.raises(TableError, match=cause):
        read({"y": labels}, positive=positive)


@pytest.mark.parametrize(
    "labels, is_noted",
    [
        ({89: "89 or older"}, True),
        ({age: str(age) for age in range(18, 100)}, False),
        ({age: f"{age} years" for age in range(18, 100)}, False),
        ({age: f"{age} years" for age in range(18, 90)} | {99: "Refused"}, True),
    ],
)
def test_a_labelled_measurement_stays_a_number(labels, is_noted, read):
    chosen, found = read({"age": labels})
    assert chosen.columns[0].tolist() == AGES.tolist()
    assert [f.kind for f in found] == ["labelled_numbers"] * is_noted


@pytest.mark.parametrize(
    "names", ["1. Wed|2. Single|3. Other", "Ward 1|Ward 2|Ward 3", "1st|2nd|3rd", "low|high|3"]
)
def test_codes_with_names_are_a_category(names, read):
    names = names.split("|")
    g = read({"g": dict(enumerate(names, 1))})[0].columns[1]
    assert g.tolist() == [names[int(code) - 1] for code in FRAME["g"]]


def test_scales_with_the_same_labels_share_one_note(read):
    ends = {18: "Low", 89: "High"}
    frame = FRAME.assign(a=18.0 + np.arange(300) % 72, b=89.0 - np.arange(300) // 4 % 72)
    _, found = read({"a": ends, "age": {99: "Refused"}, "b": ends}, frame)
    (said,) = map(sentence, found)
    assert "labels: 'age' ('99: Refused'); 'a', 'b' ('18: Low', '89: High'). If" in said
    assert "as in 'age=99'" in said


def test_the_advice_on_a_labelled_number_works(read):
    labels = {"age": {99: "Refused"}, "g": {3: "other"}}
    _, found = read(labels)
    assert "If a label means missing, give it to `missing`, as in 'age=99'" in sentence(found[0])
    assert "99" not in sentences(found)[0]  # a pilot's notes quote no row
    for marker in ("age=99", "age=Refused", "Refused"):
        chosen, found = read(labels, missing=[marker], categorical=["g"])
        np.testing.assert_array_equal(chosen.columns[0], [np.nan, *AGES[1:]])
        assert cleaned(FRAME["age"], chosen.variables["age"].missing).count() == 299  # in new rows
        assert (list(chosen.columns[1].cat.categories), found) == (["1", "2", "other"], [])


def test_a_labelled_time_is_its_code(read):
    chosen, _ = read({"g": {1: "spring", 2: "summer", 3: "autumn"}}, time="g")
    assert chosen.roles["time"].tolist() == FRAME["g"].tolist()


def with_windows_byte(path):
    path.write_bytes(path.read_bytes().replace(b"don't", b"don\x92t"))
    return path


def test_a_windows_byte_in_stata_spoils_no_other_text(tmp_path):
    labels = {"größe": {1: "sûr", 2: "no", 3: "don't know"}}
    frame, path = FRAME.astype(int).rename(columns={"g": "größe"}), tmp_path / "t.dta"
    frame.to_stata(path, write_index=False, version=118, value_labels=labels)
    g = select_columns(read_table(with_windows_byte(path), "y"), Options("y"))[0].columns[1]
    assert (g.name, *g.cat.categories) == ("größe", "sûr", "no", "don\u2019t know")
    assert g.cat.codes.tolist() == (FRAME["g"] - 1).tolist()


def test_a_windows_byte_in_sas_spoils_no_other_text(tmp_path):
    frame, path = pd.DataFrame({"x": ["Köln", "don't"], "y": [0, 1]}), tmp_path / "t.xpt"
    pyreadstat.write_xport(frame, str(path), column_labels=["don't ask", None])
    assert read_table(with_windows_byte(path), "y")["x"].tolist() == ["Köln", r"don\x92t"]


def test_a_file_that_breaks_its_stated_encoding_is_explained(tmp_path):
    pyreadstat.write_sav(FRAME, str(path := tmp_path / "t.sav"), column_labels={"g": "don't ask"})
    with pytest.raises(TableError, match="text in another encoding"):
        read_table(with_windows_byte(path), "y")
