"""The model's terms: redundant ones, categories, columns that are left out, and formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from noiselevel import measure
from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from tables import assert_same, entropy, of, simulated, words

RNG = np.random.default_rng(5)
FRAME = simulated(1500, intercept=-1.5).assign(
    sex=RNG.choice(["f", "m"], 1500), ward=RNG.integers(1, 5, 1500), y=lambda f: 1 * f["y"]
)


def terms(frame, **options):
    return [term.name for term in build_design(build_table(frame, Options("y", **options))).terms]


def test_nested_and_repeated_columns_are_left_out_as_in_r():
    online = RNG.choice(["dsl", "fibre", "no"], 1500)
    extras = {n: np.where(online == "no", "no", RNG.choice(["off", "on"], 1500)) for n in "pq"}
    frame = FRAME[["a", "b", "y"]].assign(online=online, **extras, total=FRAME["a"] + FRAME["b"])
    result = measure(frame, "y", ["a", "b", "online", "p", "q", "total"])
    assert "imply them: 'p[on]', 'q[on]', 'total'." in words(result)
    peer = smf.logit("y ~ a + b + online + I(p == 'off') + I(q == 'off')", frame).fit(disp=0)
    assert entropy(result)[["gain_in_sample", "p_value"]].tolist() == pytest.approx(
        [peer.prsquared, peer.llr_pvalue]
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_term_is_kept_if_and_only_if_it_raises_the_rank(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 5)) @ rng.choice([-1, 0, 0, 0, 2], (5, 12)) * 10.0 ** (seed - 2)
    ranks = [np.linalg.matrix_rank(np.c_[np.ones(80), X[:, :j]]) for j in range(13)]
    frame = pd.DataFrame(X).add_prefix("x").assign(y=np.arange(80) % 2)
    assert terms(frame, independent=True)[1:] == [f"x{j}" for j in np.flatnonzero(np.diff(ranks))]


def test_more_columns_than_rows_lose_no_signal():
    X = RNG.normal(size=(60, 90))
    X[:20, 75:] += 1.2
    result = measure(pd.DataFrame(X).assign(y=np.arange(60) < 20), "y", estimators="ridge")
    assert entropy(result)["verdict"] == "learned"
    assert entropy(result)["gain"] > 0.3


def test_excluded_columns_are_as_good_as_absent():
    frame = FRAME.assign(notes=np.where(FRAME["a"] > 2, "x", FRAME["a"].astype(str)), gap=np.nan)
    result = measure(frame, "y", exclude=["NOTES", "gap"])
    assert result.summary == measure(FRAME, "y").summary
    with pytest.raises(ValueError, match="there is no column 'note'"):
        measure(frame, "y", exclude="note")
    with pytest.raises(ValueError, match="'a' is both chosen and excluded"):
        measure(frame, "y", ["a", "b"], exclude="a")


def test_an_excluded_identifier_still_marks_groups():
    table = build_table(FRAME.assign(id=np.arange(1500) // 5), Options("y", exclude=["id"]))
    assert table.group.max() == 299


def test_a_categorical_column_is_kept_whatever_its_name():
    found = terms(FRAME.assign(site_id=np.arange(1500) % 12), categorical=["site_id", "ward"])
    assert found[4:8] == ["ward[2]", "ward[3]", "ward[4]", "site_id[1]"]


@pytest.mark.parametrize("codes", [3, 7, 24])
def test_codes_that_were_fitted_as_a_number_are_named(codes):
    ward = np.arange(4000) % codes
    effect = np.minimum(ward, codes - 1 - ward) % 2  # symmetric, so that a line sees nothing
    frame = pd.DataFrame({"ward": ward + 1, "y": RNG.random(4000) < expit(2 * effect - 3)})
    result, told = measure(frame, "y"), entropy(measure(frame, "y", categorical="ward"))
    assert entropy(result)["verdict"] == "inconclusive"
    (found,) = result.notices
    assert (found.kind, found.columns) == ("category", ["ward"])
    assert found.details["gain"].value == pytest.approx(told["gain"], abs=0.002)


def test_a_count_with_a_straight_effect_is_left_alone():
    frame = pd.DataFrame({"visits": np.arange(4000) % 8})
    frame["y"] = RNG.random(4000) < expit(0.4 * frame["visits"] - 4)
    assert not measure(frame, "y").notices


def test_the_rare_levels_of_a_long_tail_are_pooled():
    town = np.minimum(RNG.zipf(1.4, 3000), 400)
    frame = simulated(3000).assign(town=[f"town {number}" for number in town])
    rare = frame["town"].map(frame["town"].value_counts()) < 20
    pooled = frame.assign(town=frame["town"].mask(rare, "~other"))
    found, expected = measure(frame, "y"), measure(pooled, "y")
    assert of(found, "firth").index[-1] == "town[(other)]"
    assert of(found, "firth")["estimate"].tolist() == pytest.approx(
        of(expected, "firth")["estimate"].tolist()
    )
    assert f"{frame['town'][rare].nunique()} of {frame['town'].nunique()} in 'town'" in words(found)


def test_labels_that_hardly_repeat_are_no_category():
    with pytest.raises(ValueError, match="'who' looks like an identifier: 1,000 different labels"):
        terms(FRAME.assign(who=[f"P{i % 1000}x" for i in range(1500)]), predictors=["a", "who"])


def test_several_wide_categories_share_the_room_for_terms():
    wide = {name: np.char.add(name, RNG.integers(150, size=9000).astype(str)) for name in "pqr"}
    assert 190 < len(terms(simulated(9000).assign(**wide))) <= 201


@pytest.mark.parametrize(
    "formula",
    [
        "bs(a, df=4) + sex * b",
        "C(ward) + a:sex + I(b ** 2)",
        "(a + b + sex) ** 2",
        "np.log(ward) + center(a) + C(sex, Treatment('m'))",
    ],
)
def test_formulas_match_statsmodels(formula):
    peer = smf.logit(f"y ~ {formula}", FRAME).fit(disp=0)
    result = measure(FRAME, "y", formula=formula)
    found = of(result, "cross_entropy").sort_values("estimate")
    assert found["estimate"].tolist() == pytest.approx(sorted(peer.params), rel=1e-6)
    assert found["se"].tolist() == pytest.approx(peer.bse[peer.params.sort_values().index].tolist())
    assert_same(result, measure(FRAME, "y", formula=f"y ~ {formula}"))


def test_a_splines_knots_count_every_repeated_row():
    frame = FRAME.assign(a=np.exp(FRAME["a"]).round())
    peer = smf.logit("y ~ bs(a, df=4)", frame).fit(disp=0)
    found = entropy(measure(frame, "y", formula="bs(a, df=4)"))
    assert found["gain_in_sample"] == pytest.approx(peer.prsquared)


def test_a_dot_stands_for_the_default_predictors():
    frame = FRAME.assign(id=range(1500), serial=range(7, 1507), notes=np.nan)
    expected = ["(intercept)", "a", "sex[T.m]", "I(a ** 2)"]
    assert terms(frame, formula=". - b + I(a**2)", exclude=["ward"]) == expected


def test_a_formulas_names_match_in_any_case():
    assert terms(FRAME, formula="log(Ward) + A") == ["(intercept)", "log(Ward)", "A"]


def test_a_formula_uses_only_its_own_columns_gaps():
    frame = FRAME.assign(b=FRAME["b"].where(FRAME["a"] > 0))
    assert terms(frame, formula="a * sex") == ["(intercept)", "a", "sex[T.m]", "a:sex[T.m]"]
    assert terms(frame, formula="a + bs(b, df=3)")[-2:] == ["bs(b, df=3)[3]", "b (missing)"]


def test_a_columns_name_is_never_run(tmp_path):
    name = f"open({str(tmp_path / 'ran')!r}, 'w')"
    frame = FRAME.rename(columns={"a": name, "b": "center", "ward": "stay (days)"})
    assert name in terms(frame, formula=".")
    assert terms(frame, formula=f"`{name}` + log(`stay (days)`) + center")[1:] == [
        name,
        "log(`stay (days)`)",
        "center",
    ]
    with pytest.raises(ValueError, match="has no function 'open'"):
        terms(frame, formula=name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "formula, cause",
    [
        ("a + c", "there is no column 'c'"),
        ("bs(c, df=4)", "there is no column 'c'"),
        ("a b", "cannot use the formula: Missing operator between `a` and `b`"),
        ("bs(a, df=", "cannot use the formula"),
        ("bs(sex, df=4)", "cannot use the formula: Unable to evaluate"),
        ("a - 1", "must keep its intercept"),
        ("b ~ a", "with or without 'y ~'"),
        ("a + y", "'y' is given twice"),
        ("1", "there is no predictor"),
        ("log(a)", "term 'log\\(a\\)' is not a number in row 2"),
        ("C(a)", "the limit is 300"),
    ],
)
def test_a_bad_formula_is_explained(formula, cause):
    with pytest.raises(ValueError, match=cause):
        measure(FRAME, "y", formula=formula)
