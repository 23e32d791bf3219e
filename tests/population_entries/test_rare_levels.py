"""A table's rare levels and single rows decide no population, and are quoted in no note."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from noiselevel import measure, sample_size
from noiselevel.errors import Refusal
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.populations.weighted_rows.targets import Targets


def clean(truth="outcome"):
    """A table whose first ten rows have the commonest level of each category."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(size=800).round(1)})
    frame["sex"] = rng.choice(["female", "male"], 800, p=[0.4, 0.6])
    frame["ward"] = rng.choice([1.0, 2.0, 3.0], 800, p=[0.2, 0.5, 0.3])
    frame.loc[:9, ["sex", "ward"]] = "male", 2
    risk = expit(-1.5 + frame.age + (frame.sex == "male") - (frame.ward == 3))
    frame["y"] = risk if truth == "risk" else 1 * (rng.random(800) < risk)
    frame.loc[:1, "y"] = [0.2, 0.4] if truth == "risk" else [0, 1]
    return frame


def with_label(frame, column, label, rows):
    frame = frame.copy()
    frame.loc[: rows - 1, column] = label
    return frame


def assumed(frame, truth="outcome", **keys):
    entry, frame = read_argument({"file": frame, truth: "y", **keys})
    return assume(entry, Path(), frame=frame)


def assert_same(found, expected):
    assert found.terms == expected.terms
    found, expected = found.population(Targets()), expected.population(Targets())
    assert found.coefficients == pytest.approx(expected.coefficients, rel=1e-9)
    assert found.rows.share == pytest.approx(expected.rows.share)


@pytest.mark.parametrize("truth", ["outcome", "risk"])
@pytest.mark.parametrize(
    ("column", "label", "keys"),
    [
        ("sex", "femal", {}),  # which sorts first, and so would be the reference
        ("sex", "femal", {"formula": "age * SEX + I(ward > 2)"}),
        ("ward", 22, {"categorical": ["ward"]}),
        ("ward", 22, {"formula": "age + sex + C(ward)"}),
    ],
)
def test_a_slip_gives_the_population_of_the_table_without_it(truth, column, label, keys):
    found = assumed(with_label(clean(truth), column, label, 4), truth, **keys)
    assert_same(found, assumed(clean(truth), truth, **keys))
    notes = " ".join(found.notices)
    assert f"In '{column}', the commonest level takes in 1 level" in notes
    assert "(4 rows in all)" in notes and str(label) not in notes


@pytest.mark.parametrize("truth", ["outcome", "risk"])
def test_five_cases_make_a_level_in_any_number_of_rows(truth):
    assert "sex[other]" in assumed(with_label(clean(truth), "sex", "other", 5), truth).terms
    frame = with_label(clean(truth), "sex", "other", 1).assign(k=1)
    for cases, is_kept in ((4, False), (5, True)):
        frame.loc[0, "k"] = cases
        assert ("sex[other]" in assumed(frame, truth, counts="k").terms) == is_kept


@pytest.mark.parametrize("truth", ["outcome", "risk"])
@pytest.mark.parametrize("usual", ["none", None])
@pytest.mark.parametrize("formula", [None, "age + sex + ward + comment + age:comment"])
def test_private_remarks_are_in_no_term_and_no_note(truth, usual, formula):
    frame = clean(truth).assign(comment=["secret one", "secret two", *[usual] * 798])
    found = assumed(frame, truth, formula=formula)
    assert "secret" not in " ".join([*found.terms, *found.notices])
    if formula is None:
        assert_same(found, assumed(clean(truth), truth))
        assert found.notices[1] == "Left out as constant: 'comment'."
        assert "gaps" not in " ".join(found.notices)


@pytest.mark.parametrize(
    ("keys", "term"),
    [
        ({"test": "sex[diverse]"}, "sex[diverse]"),
        ({"test": "sex[T.diverse]", "formula": "age + sex"}, "sex[T.diverse]"),
        ({"formula": "age + sex + I(sex == 'Diverse')"}, "sex[T.Diverse]"),
        ({"test": "C(ward)[T.22]", "formula": "age + C(ward)"}, "C(ward)[T.22]"),
        ({"formula": "age + C(ward, levels=[1, 2, 3, 22])"}, "[T.22]"),
    ],
)
def test_a_level_that_is_named_is_kept_and_others_are_not(keys, term):
    frame = with_label(with_label(clean(), "sex", "slip", 4), "sex", "diverse", 3)
    found = assumed(with_label(frame, "ward", 22, 3), **keys)
    (place,) = (j for j, name in enumerate(found.terms, 1) if name.endswith(term))
    assert found.rows.design[place] @ found.rows.share == pytest.approx(3 / 800)
    assert "slip" not in " ".join([*found.terms, *found.notices])


@pytest.mark.parametrize("keys", [{"test": "dialysis"}, {"predictors": ["dialysis"]}])
def test_a_needed_column_that_is_left_with_one_level_is_refused(keys):
    frame = with_label(clean().assign(dialysis="no"), "dialysis", "yes", 3)
    with pytest.raises(Refusal, match=r"'dialysis' is left with one level.*name it in `test`"):
        assumed(frame, **keys)


def test_a_typed_grid_of_risks_keeps_its_levels():
    grid = pd.DataFrame({"sex": list("ffmm"), "ward": list("abab"), "y": [0.1, 0.2, 0.3, 0.4]})
    assert assumed(grid, "risk").terms == ("sex[m]", "ward[b]")


def test_the_notes_quote_no_value_or_label_of_a_single_row():
    frame = with_label(clean(), "sex", "MaLe", 1).assign(type=["Aa", *["AA", "aa"] * 399, "aA"])
    frame.loc[0, "age"], frame.loc[5, "ward"] = 4321.5, -999
    frame.index = [f"patient{row}" for row in frame.index]
    private = ["MaLe", "'Aa'", "4321", "-999", "patient0", "patient5"]
    told = measure(frame, "y").summary
    assert [word for word in private if word not in told] == ["4321"]
    notes = " ".join(assumed(frame, auc=0.7).notices)
    assert [word for word in private if word in notes.replace("4,321", "4321")] == []
    assert "'age' is far out in 1 row." in notes and "'ward' has an odd value in 1 row" in notes


@pytest.mark.slow
def test_a_slip_changes_no_size_and_reaches_no_file(tmp_path):
    asked = {"outcome": "y", "test": "age", "odds_ratio": 2, "power": 0.8, "progress": False}
    slipped = with_label(clean(), "sex", "mael", 1)
    found = sample_size(population=slipped, **asked, out=tmp_path)
    assert found.n == sample_size(population=clean(), **asked).n
    assert not any(b"mael" in file.read_bytes() for file in tmp_path.iterdir())
