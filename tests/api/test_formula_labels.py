"""A formula's labels and a DataFrame's codes mean what their owner typed, as in statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from noiselevel import LogisticClassifier, fit, measure
from tables import clinic, of

FRAME = clinic()[["age", "site", "y"]]
CODES = np.random.default_rng(0).integers(1, 4, len(FRAME))
FRAME["smokes"] = np.where(np.arange(len(FRAME)) % 3, "No", "Yes")
FRAME["partner"] = np.where(CODES == 1, "Yes", "No")
FRAME["code"], FRAME["grade"] = pd.Categorical(CODES), pd.Categorical(CODES, ordered=True)


@pytest.mark.parametrize(
    "formula",
    [
        "I((smokes == 'Yes') | (age > 60))",
        "age + C('Yes' != smokes)",
        "np.where(np.equal(smokes, 'No'), age, 0)",
        "C(smokes, Treatment('Yes'))",
        "C(smokes, levels=['Yes', 'No']) * age",
        "I((code == 3) | (age > 60))",
        "C(code, levels=[3, 1, 2])",
        "I(grade > 1)",
        "C(site, levels=None)",
        "C(np.where(age > 45, smokes, 'No'))",
        "I(np.where(age > 50, smokes, 'No') == 'Yes')",
        "I(smokes == 'Yes') + I(smokes == partner)",
    ],
)
def test_a_label_in_a_formula_is_the_level_that_the_table_had(formula):
    peer = smf.logit(f"y ~ {formula}", FRAME).fit(disp=0)
    model = pickle.loads(pickle.dumps(fit(FRAME, formula=f"y ~ {formula}")))
    assert sorted(model.coef) == pytest.approx(sorted(peer.params.iloc[1:]), rel=1e-6)
    assert model.predict(FRAME[:5]) == pytest.approx(peer.predict()[:5], rel=1e-6)


def test_a_label_in_a_formula_meets_a_files_column_with_an_unusual_name(tmp_path):
    FRAME.rename(columns={"smokes": "Smokes now?"}).to_csv(tmp_path / "rows.csv", index=False)
    formula = "I((`smokes now?` == 'Yes') | (age > 60))"
    found = measure(tmp_path / "rows.csv", "y", formula=formula)
    peer = smf.logit("y ~ I((smokes == 'Yes') | (age > 60))", FRAME).fit(disp=0)
    assert of(found, "cross_entropy")["estimate"].tolist() == pytest.approx(peer.params.tolist())


@pytest.mark.parametrize(
    "formula, cause",
    [
        ("I((site == 'south') | (age > 60))", "'south' for 'site', whose levels are 'east'"),
        ("I((code == 9) | (age > 60))", "9 for 'code', whose levels are '1', '2', '3'"),
        ("I((age == '60') | (site == 'east'))", "the text '60' for 'age', which holds numbers"),
        ("I(smokes == 'Yes') + I(smokes == 'yes'):age", "both 'Yes' and 'yes'"),
        ("C(site, levels=['west', 'east'])", "list of levels lacks 'north'"),
        ("site + C(age > 999)", r"'C\(age > 999\)' is constant"),
    ],
)
def test_a_label_that_is_no_level_is_refused(formula, cause):
    with pytest.raises(ValueError, match=cause):
        fit(FRAME, "y", formula=formula)


def test_a_list_of_levels_may_hold_one_that_no_row_has():
    model = fit(FRAME, "y", formula="C(site, levels=['west', 'north', 'east', 'south'])")
    assert model.predict(FRAME) == pytest.approx(FRAME.groupby("site")["y"].transform("mean"))


def test_many_different_numbers_as_text_are_ambiguous():
    with pytest.raises(ValueError, match=r"'age' holds 51 different numbers as text"):
        fit(FRAME[["age"]].round().astype(str), FRAME["y"])


def test_a_category_of_one_level_in_a_formula_is_reported_as_redundant():
    formula = "age + C(age > 999)"
    assert LogisticClassifier(formula=formula).fit(FRAME, FRAME["y"]).term_coef_[1] == 0
    assert "'C(age > 999)'" in " ".join(measure(FRAME, "y", formula=formula).summary.split())


@pytest.mark.parametrize("dtype", ["str", object])
def test_text_of_digits_is_a_category(dtype):
    codes = FRAME["site"].map({"east": "428.0", "north": "428.00", "west": "101"}).astype(dtype)
    model = fit(codes.to_frame(), FRAME["y"])
    assert model.predict(codes) == pytest.approx(FRAME["y"].groupby(codes).transform("mean"))
    with pytest.raises(ValueError, match="no such level"):
        model.predict(pd.DataFrame({"site": ["999"]}))
