"""`fit` of a DataFrame or a formula, and its result's table, covariance and predictions."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from scipy.stats import chi2

from noiselevel import fit, measure, sample_size
from tables import clinic, of

DATA = Path(__file__).parents[1] / "reference"
FRAME = clinic()


@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_firths_table_matches_logistf(outcome):
    rows = pd.read_csv(DATA / "small_table.csv")
    limits = pd.read_csv(DATA / "logistf_limits.csv").query("outcome == @outcome")
    table = fit(rows[["x1", "x2", "x3"]], rows[outcome], "firth").table()
    for end in ("low", "high"):
        assert table[end].tolist() == pytest.approx(limits[end].tolist(), abs=1e-5)
        assert table[f"odds_ratio_{end}"].tolist() == pytest.approx(np.exp(limits[end]), rel=1e-4)
    rows["band"] = pd.cut(rows["x1"], [-np.inf, -0.5, 0.5, np.inf], labels=list("abc"))
    tests = pd.read_csv(DATA / "logistf_tests.csv").query("outcome == @outcome")
    table = fit(rows, formula=f"{outcome} ~ x2 + x3 + band", estimator="firth").table()
    assert table["p_value"].tolist() == pytest.approx(tests["p_value"].tolist(), rel=1e-4)


def test_maximum_likelihoods_table_matches_statsmodels():
    model = fit(FRAME[["site", "age", "y"]], "y")
    peer, table = smf.logit("y ~ site + age", FRAME).fit(disp=0), model.table()
    assert table["term"].tolist() == ["(intercept)", "site[north]", "site[west]", "age"]
    assert table["odds_ratio"].to_numpy() == pytest.approx(np.exp(peer.params), rel=1e-6)
    assert table["se"].to_numpy() == pytest.approx(peer.bse, rel=1e-6)
    assert model.covariance == pytest.approx(peer.cov_params().to_numpy(), rel=1e-5)

    def statistic(place, value):  # of the likelihood-ratio test, with one coefficient held
        X, family = peer.model.exog, sm.families.Binomial()
        held = sm.GLM(FRAME["y"], np.delete(X, place, 1), family, offset=value * X[:, place])
        return 2 * (peer.llf - held.fit().llf)

    for place, row in table.iterrows():
        ends = [statistic(place, row[end]) for end in ("low", "high")]
        assert ends == pytest.approx([chi2.ppf(0.95, 1)] * 2, rel=1e-5)
        assert row["p_value"] == pytest.approx(chi2.sf(statistic(place, 0), 1), rel=1e-5)


@pytest.mark.parametrize("estimator", ["cross_entropy", "firth", "flac", "ridge"])
def test_the_table_is_the_one_that_measure_gives(estimator):
    found = fit(FRAME, "y", estimator).table().set_index("term")
    expected = of(measure(FRAME, "y", estimators=[estimator]), estimator)
    columns = ["estimate", "se", "low", "high", "p_value"]
    pd.testing.assert_frame_equal(found[columns], expected[columns], rtol=1e-5)


@pytest.mark.parametrize(
    "formula",
    [
        "bs(age, df=4) + site",
        "scale(age) * site + C(ward)",
        "np.log(age) + I(age > 60) + C(site, Sum)",
    ],
)
def test_a_formula_predicts_one_new_row_as_statsmodels_does(formula):
    peer = smf.logit(f"y ~ {formula}".replace("scale", "standardize"), FRAME).fit(disp=0)
    model = pickle.loads(pickle.dumps(fit(FRAME, formula=f"y ~ {formula}")))
    new = FRAME.iloc[:3, ::-1].assign(age=[45.5, 50, 70])
    found = [model.predict(new.iloc[[row]])[0] for row in range(3)]
    assert found == pytest.approx(peer.predict(new).tolist(), rel=1e-6)


@pytest.mark.parametrize("formula", ["cr(`Age now`, df=3, constraints='center')", "poly(seen, 2)"])
def test_knots_are_stored_for_an_unusual_name_and_for_a_date(formula):
    frame = FRAME.rename(columns={"age": "Age now"})
    model = fit(frame, "y", formula=formula)
    risks = model.predict(frame)
    assert risks.sum() == pytest.approx(frame["y"].sum())
    assert model.predict(frame.iloc[:5]) == pytest.approx(risks[:5])


def test_a_redundant_part_of_a_formulas_term_is_left_out_and_named():
    frame = FRAME.query("site != 'west' or ward != 3")
    model = fit(frame, formula="y ~ site * C(ward)")
    rates = frame.groupby(["site", "ward"])["y"].transform("mean")
    assert model.predict(frame) == pytest.approx(rates.tolist())
    assert "imply them: 'site[T.west]:C(ward)[T.3]'" in " ".join(repr(model).split())


def test_new_rows_are_read_as_the_fitted_rows_were():
    typed = FRAME.assign(seen=FRAME["seen"].dt.strftime("%d/%m/%Y"), ward=FRAME["ward"] > 1)
    typed.loc[typed.index[:20], "site"] = typed["site"][:20].str.upper()
    model = fit(typed, "y")
    days = (FRAME["seen"] - pd.Timestamp(0)).dt.days
    peer = smf.logit("y ~ age + site + I(ward > 1) + days", FRAME.assign(days=days)).fit(disp=0)
    expected = peer.predict(pd.DataFrame({"age": [50], "site": "west", "ward": 2, "days": 19784}))[
        0
    ]
    new = pd.DataFrame({"seen": "02/03/2024", "ward": [True, None], "site": " West", "AGE": 50})
    assert model.predict(new) == pytest.approx([expected, np.nan], nan_ok=True)
    assert model.predict(new.assign(seen=pd.Timestamp("2024-03-02")))[0] == pytest.approx(expected)
    assert "is read as" in " ".join(repr(model).split())


@pytest.mark.parametrize("no, yes", [("No", "Yes"), ("FALSE", " true"), ("0", "1.0")])
@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_an_outcome_of_words_is_read_as_measure_reads_it(no, yes, dtype):
    words = FRAME["y"].map({0: no, 1: yes}).astype(dtype)
    expected = smf.logit("y ~ age", FRAME).fit(disp=0).params["age"]
    frame = FRAME[["age"]].assign(y=words)
    for model in fit(frame, "y"), fit(frame, formula="y ~ ."), fit([*frame["age"]], [*words]):
        assert model.coef == pytest.approx([expected])


def test_codes_of_dtype_category_are_levels_whatever_their_type_in_new_rows():
    model = fit(FRAME["ward"].astype("category"), FRAME["y"])
    rates = FRAME.groupby("ward")["y"].mean()
    for codes in ([3, 1], [3.0, 1.0], ["3", "1"]):
        assert model.predict(pd.DataFrame({"ward": codes})) == pytest.approx(rates[[3, 1]].tolist())


def test_numbers_are_found_by_name_in_a_frame_and_by_position_in_an_array():
    X = FRAME[["age", "ward"]]
    named, plain = fit(X, FRAME["y"]), fit(X.to_numpy(), FRAME["y"])
    assert named.coef.tolist() == plain.coef.tolist()
    assert (named.terms, plain.terms) == (["age", "ward"], ["x0", "x1"])
    expected = sm.Logit(FRAME["y"], sm.add_constant(X)).fit(disp=0).predict()
    for found in named.predict(FRAME.iloc[:, ::-1]), named.predict(X.to_numpy()), plain.predict(X):
        assert found == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"needs \(rows, 2\)"):
        plain.predict([50, 1])


def test_no_column_is_screened_out_and_a_row_without_weight_adds_no_level():
    frame = FRAME[["site", "y"]].assign(id=np.arange(len(FRAME))).replace("east", "NA")
    weights = (frame["site"] != "west") * 2
    assert fit(frame, "y", weights=weights).terms == ["site[north]", "id"]
    assert fit(frame, frame["y"], formula=".").terms == ["site[T.north]", "site[T.west]", "id"]


@pytest.mark.parametrize(
    "frame, arguments, cause",
    [
        (FRAME.assign(site=FRAME["site"].shift()), {}, "'site' has 1 missing .* row 1000"),
        (FRAME.assign(age=np.inf), {}, "'age' has 600 missing or infinite"),
        (FRAME.assign(site="east"), {}, "'site' is constant"),
        (FRAME.assign(ward=1), {}, "'ward' is constant"),
        (FRAME.assign(ward=FRAME["site"] == "west"), {}, r"'site\[west\]', 'ward' are collinear"),
        (FRAME[["age", "y"]].assign(b=2 * FRAME["age"]), {}, r"collinear \('age', 'b'\)"),
        (FRAME, {"formula": "age + I(2 * age)"}, "are collinear"),
        (FRAME.assign(age=[*(str(i % 50) for i in range(599)), "NA"]), {}, "the dtype category"),
        (FRAME, {"formula": "y ~ weight"}, "no column 'weight'"),
        (FRAME, {"formula": "y ~ 1"}, "names no predictor"),
        (FRAME, {"formula": "age + y"}, "cannot also be a predictor"),
        (FRAME, {"formula": "age", "y": None}, "give the outcome"),
        (FRAME, {"formula": "y ~ age", "y": 1 - FRAME["y"]}, "give only one"),
        (FRAME.assign(y=FRAME["y"].map({0: "b", 1: "a"})), {}, "'a'.* pass y == the event's label"),
        (FRAME.assign(y=FRAME["y"].map({1: "Yes"})), {}, "y has a non-finite value"),
        (FRAME.to_numpy(), {"formula": "age"}, "must be a DataFrame"),
    ],
)
def test_a_table_that_cannot_be_fitted_is_refused(frame, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fit(frame, **{"y": "y"} | arguments)


@pytest.mark.parametrize(
    "formula, new, cause",
    [
        (None, FRAME.assign(site="south"), "'site' has 'south' in row 1000; .* no such level"),
        ("site", FRAME.assign(site="south"), "'site' has 'south'"),
        ("site + C(ward)", FRAME.assign(ward=7), r"C\(ward\) was fitted to no such level as 7$"),
        ("bs(age, df=4)", FRAME.assign(age=200), "extrapolation"),
        ("np.log(age)", FRAME.assign(age=-1), "not a number in row 1000"),
        (None, FRAME.drop(columns="age"), "no column 'age'"),
        (None, FRAME.assign(age="old"), "'age' has 'old' .* fitted to numbers"),
        (None, FRAME.assign(age=np.inf), "must be finite"),
        (None, FRAME.assign(seen=3), "fitted to dates"),
        (None, FRAME.to_numpy(), "must be a DataFrame with the columns 'age'"),
    ],
)
def test_new_rows_that_cannot_be_predicted_are_refused(formula, new, cause):
    with pytest.raises(ValueError, match=cause):
        fit(FRAME, "y", formula=formula).predict(new)


def test_a_fit_with_no_estimate_says_what_to_use():
    model = fit([1, 2, 3, 4], [0, 0, 1, 1])
    assert model.table().drop(columns="term").isna().all(axis=None)
    assert "'flac' or 'firth'" in " ".join(repr(model).split())
    with pytest.raises(ValueError, match=r"separate the classes\. Use the estimator 'flac'"):
        model.predict([1])


def test_a_pickled_fit_keeps_its_intervals_and_none_of_its_rows():
    frame = clinic(5000)
    saved = pickle.dumps(fit(frame, formula="y ~ bs(age, df=4) + site"))
    assert len(saved) < 2 * len(frame)
    expected = fit(frame, formula="y ~ bs(age, df=4) + site").table()
    pd.testing.assert_frame_equal(pickle.loads(saved).table(), expected)


def test_a_tiny_risk_keeps_its_digits():
    model = fit([0, 0, 1, 1], [0, 1, 0, 1], weights=[1e15, 1, 1e12, 1])
    assert model.predict([0, -9]) == pytest.approx(expit(np.log([1e-15, 1e-42])), rel=1e-6, abs=0)


@pytest.mark.slow
def test_a_size_shows_its_summary_and_its_curve():
    size = sample_size(prevalence=1e-4, odds_ratio=1.5, power=0.8)
    assert repr(size) == size.summary
    assert size.summary.splitlines()[0] in size._repr_html_()
    figure = size.plot()
    assert figure.get_suptitle().startswith(f"{size.n:,} rows are needed")
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_notebook_shows_a_users_text_as_text():
    frame = FRAME.replace("west", "<b>west</b>").rename(columns={"age": "<i>age"})
    for result in fit(frame, "y"), measure(frame, "y"):
        html = result._repr_html_()
        assert "&lt;i&gt;age" in html
        assert "<i>" not in html
        assert "<b>" not in html
        assert "<i>age" in repr(result)
