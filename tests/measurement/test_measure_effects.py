"""The tests in coefficients.csv beside statsmodels and logistf, and the `estimators` option."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.linalg import eigh
from scipy.special import expit
from scipy.stats import chi2, f, t
from sklearn.linear_model import LogisticRegression

from noiselevel import fit, measure
from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.estimators.registry import METHODS
from noiselevel.measurement.inference import few_groups
from noiselevel.measurement.inference.effects import estimate_effects
from noiselevel.measurement.inference.fits import fit_likelihood
from running import ROOT
from tables import of, simulated, words

DATA = Path(__file__).parents[1] / "reference"
RNG = np.random.default_rng(1)
FRAME = simulated(500, intercept=-1.5).assign(
    a=lambda frame: 40 + 12 * frame["a"],
    site=RNG.choice(list("pqrs"), 500),
    g=np.arange(500) % 57,
    w=RNG.lognormal(size=500),
)
COLUMNS = ["a", "b", "site"]
X = sm.add_constant(pd.get_dummies(FRAME[COLUMNS], drop_first=True, dtype=float))


def effects(frame=FRAME, columns=COLUMNS, estimators=None, **options):
    design = build_design(build_table(frame, Options("y", columns, **options)))
    return estimate_effects(design, fit_likelihood(design), estimators, lambda stage: None)


def test_likelihood_ratio_tests_match_statsmodels():
    def p_value(*dropped):
        whole, part = (sm.Logit(FRAME["y"], x).fit(disp=0) for x in (X, X.drop(columns=[*dropped])))
        return chi2.sf(2 * (whole.llf - part.llf), len(dropped))

    found = effects().main
    assert list(found.columns[-6:-2]) == ["high", "p_value", "variable", "joint_p_value"]
    assert list(found["variable"]) == ["(intercept)", "a", "b", *["site"] * 3]
    assert list(found["p_value"]) == pytest.approx([p_value(name) for name in X], rel=1e-6, abs=0)
    joint = [np.nan] * 3 + [p_value(*X.columns[3:])] * 3
    assert list(found["joint_p_value"]) == pytest.approx(joint, nan_ok=True)


@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_penalised_tests_match_logistf(outcome):
    frame = pd.read_csv(DATA / "small_table.csv").rename(columns={outcome: "y"})
    frame["band"] = pd.cut(frame["x1"], [-np.inf, -0.5, 0.5, np.inf], labels=list("abc"))
    found = of(effects(frame.astype({"band": str}), ["x2", "x3", "band"]), "firth")
    expected = pd.read_csv(DATA / "logistf_tests.csv").query("outcome == @outcome")
    assert list(found["p_value"].iloc[1:3]) == pytest.approx(list(expected["p_value"])[1:3], 1e-5)
    assert found["joint_p_value"].iloc[-1] == pytest.approx(expected["band"].iloc[0], rel=1e-5)


def kish(sizes):
    return sizes.sum() ** 2 / (sizes**2).sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("groups", [7, 57, 450])
def test_intervals_under_groups_are_bell_and_mccaffreys_by_the_whole_hat_matrix(
    groups, weighted, monkeypatch
):
    monkeypatch.setattr(few_groups, "_BATCH", 1000)  # so that the terms take several batches
    group = (groups * np.linspace(0, 0.999, 500) ** 1.5).astype(int)  # of unequal sizes
    frame = FRAME.assign(g=group, b=1.0 * (group < 2))
    design, weight = X.assign(b=frame["b"]).to_numpy(), frame["w"].to_numpy() ** weighted
    peer = sm.GLM(frame["y"], design, sm.families.Binomial(), var_weights=weight).fit(tol=1e-14)
    root = np.sqrt(weight * peer.predict() * (1 - peer.predict()))
    influence = np.linalg.pinv(design * root[:, None])
    residual_maker = np.eye(500) - (design * root[:, None]) @ influence
    members = np.equal.outer(np.unique(group), group)
    most = kish(members @ (weight * frame["y"].to_numpy(float))) - 1

    def distribution(own, estimate):
        totals = (members * own) @ residual_maker
        sizes = np.linalg.eigvalsh(totals @ totals.T)
        se = np.linalg.norm((members * own) @ peer.resid_pearson) * np.sqrt(own @ own / sizes.sum())
        return se, t(min(kish(sizes), most), estimate, se)

    found = effects(frame, group="g", weights="w" if weighted else None).main
    error = 1e-2 if groups > 120 else 1e-6  # only the most influential groups are examined
    for row, own, estimate in zip(found.itertuples(), influence, peer.params, strict=True):
        se, student = distribution(own, estimate)
        assert row.se == pytest.approx(se, rel=error)
        assert (row.low, row.high) == pytest.approx(
            student.interval(0.95), abs=error * (row.high - estimate)
        )
        assert student.isf(row.p_value / 2) - estimate == pytest.approx(abs(estimate), rel=error)

    # The site's contrasts that are uncorrelated both by the model and by the sandwich.
    site, count = influence[3:], len(members)
    totals = members @ (site * peer.resid_pearson.to_numpy()).T
    contrasts = eigh(totals.T @ totals, site @ site.T)[1].T
    tails = [distribution(c @ site, c @ peer.params[3:])[1].cdf(0) for c in contrasts]
    adjusted = np.mean(t.ppf(tails, count - 1) ** 2) * (count - 3) / (count - 1)
    assert found["joint_p_value"].iloc[-1] == pytest.approx(f.sf(adjusted, 3, count - 3), rel=error)


@pytest.mark.parametrize("option", ["group", "weights"])
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_with_many_events_and_groups_the_tests_are_statsmodels(option):
    rng, frame = np.random.default_rng(3), simulated(20_000, intercept=-1)
    frame = frame.assign(site=rng.choice(list("pqrs"), len(frame)), w=rng.uniform(1, 3, len(frame)))
    design = sm.add_constant(pd.get_dummies(frame[COLUMNS], drop_first=True, dtype=float))
    frame["g"], is_grouped = frame.index // 4, option == "group"
    weights = None if is_grouped else frame["w"]
    model = sm.GLM(frame["y"], design, family=sm.families.Binomial(), var_weights=weights)
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": frame["g"]}}
    peer = model.fit(**robust) if is_grouped else model.fit(cov_type="HC0")
    found = effects(frame, **{option: "g" if is_grouped else "w"}).main
    assert list(found["p_value"])[3:] == pytest.approx(list(peer.pvalues)[3:], rel=0.01)
    joint = peer.wald_test(np.eye(6)[3:], scalar=True).pvalue
    assert found["joint_p_value"].iloc[-1] == pytest.approx(joint, rel=0.01)


def test_under_weights_the_effective_events_give_the_degrees_of_freedom():
    found = effects(weights="w").main
    student = t(kish(FRAME["w"][FRAME["y"] == 1]) - 1, found["estimate"], found["se"])
    assert pytest.approx(np.array(student.interval(0.95))) == found[["low", "high"]].to_numpy().T
    assert list(found["p_value"]) == pytest.approx(2 * np.minimum(student.cdf(0), student.sf(0)))


@pytest.mark.slow
def test_a_term_that_rests_on_two_groups_is_covered():
    group, covered = np.arange(720) // 60, 0
    for rng in map(np.random.default_rng, range(200)):
        y = rng.random(len(group)) < expit(rng.normal(-1.5, 0.8, 12)[group])
        frame = pd.DataFrame({"y": y, "g": group, "treated": 1.0 * (group < 2)})
        covered += (
            effects(frame, ["treated"], ["cross_entropy"], group="g").main["p_value"][1] > 0.05
        )
    assert 184 <= covered <= 198  # the plain sandwich with t on 11 degrees of freedom covers 160


@pytest.mark.parametrize("sites", [list("ppppppppppqqqqqqqqrs"), list("pqrstu")])
def test_levels_that_lie_in_one_group_do_not_make_noise_significant(sites):
    significant = 0
    for seed in range(30):
        rng, group = np.random.default_rng(seed), np.arange(40 * len(sites)) // 40
        y = rng.random(len(group)) < expit(rng.normal(-1, 0.5, len(sites))[group])
        site, a = np.array(sites)[group], rng.normal(size=len(group))
        frame = pd.DataFrame({"y": y, "g": group, "site": site, "a": a})
        found = effects(frame, ["a", "site"], group="g").coefficients
        significant += (found["joint_p_value"] < 0.05).any()
    assert significant <= 4


@pytest.mark.parametrize("is_separated", [False, True])
def test_a_level_that_is_a_group_has_no_error_or_test(is_separated):
    frame = FRAME.assign(y=FRAME["y"] & ~(is_separated & (FRAME["site"] == "s")), g=FRAME["site"])
    found = effects(frame, group="g")
    errors = found.coefficients.set_index("variable")[["se", "low", "p_value", "joint_p_value"]]
    assert errors.loc["site"].isna().all(axis=None)
    assert errors.loc[["a", "b"], "se"].notna().all()
    assert list(found.precision["se"].isna()) == [False] * 2 + [True] * 3
    summary = words(measure(frame, "y", COLUMNS, group="g"))
    assert "cannot be told from the group" in summary and "none to none" not in summary


def test_every_method_gives_the_fit_that_it_gives_an_array():
    random = ("undersampled", "oversampled", "smote", "ridge_cv", "lasso_cv")  # by the rows' order
    names = [name for name in METHODS if name not in random]
    found = effects(estimators=names)
    assert list(found.coefficients["estimator"].unique()) == names
    for name in names:
        own, rows = fit(X.iloc[:, 1:], FRAME["y"], name), of(found, name).iloc[1:]
        assert list(rows["estimate"]) == pytest.approx(own.coef, rel=1e-5)
        assert list(rows["se"]) == pytest.approx(own.se, rel=1e-5, nan_ok=True)
        assert list(rows["p_value"] < 0.05) == list(rows["low"] * rows["high"] > 0)


def test_entries_and_functions_fit_in_the_terms_own_units():
    def mine(X, y, weights, rng):
        assert set(X[:, 2:].flat) == {0, 1}
        model = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
        return model.intercept_, model.coef_

    entries = [{"name": "strong", "method": "ridge", "penalty": 10}, mine, "undersampled"]
    result, again = (measure(FRAME, "y", COLUMNS, estimators=entries) for _ in range(2))
    assert list(of(result, "strong")["estimate"]) == pytest.approx(of(result, "mine")["estimate"])
    assert of(result, "mine")[["se", "low", "p_value", "joint_p_value"]].isna().all(axis=None)
    pd.testing.assert_frame_equal(result.coefficients, again.coefficients)


def test_under_groups_only_a_sandwich_gives_a_standard_error():
    found = effects(estimators=list(METHODS), group="g").coefficients
    with_errors = set(found.dropna(subset="se")["estimator"])
    assert with_errors >= {"cross_entropy", "squared_error", "firth", "focal"}
    assert not with_errors & {"flic", "flac", "balanced", "ridge", "undersampled"}


def test_under_separation_firth_comes_first_and_infinite_terms_have_no_test():
    found = effects(FRAME.assign(y=FRAME["y"] & (FRAME["site"] != "s")))
    assert list(found.coefficients["estimator"].unique()) == ["firth", "cross_entropy"]
    assert [term.name for term in found.separating] == ["site[s]"]
    likelihood = of(found, "cross_entropy")
    assert list(likelihood["p_value"].isna()) == [False] * 5 + [True]
    assert likelihood["joint_p_value"].isna().all()
    assert found.main["joint_p_value"].iloc[-1] < 1e-6


def test_the_observed_efficiency_needs_squared_error_to_be_named():
    column, named = "squared_error_efficiency_observed", effects(estimators=["squared_error"])
    assert effects().precision[column].isna().all()
    ratio = named.main["se"].to_numpy() / of(named, "squared_error")["se"].to_numpy()
    assert list(named.precision[column]) == pytest.approx(ratio[1:] ** 2)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["frith"], "choose from cross_entropy"),
        (["firth", "firth"], "two estimators are called firth"),
        ([{"name": "firth", "method": "ridge"}], "built-in method"),
        ([], "is empty"),
    ],
)
def test_bad_estimators_are_refused_before_the_table_is_read(entries, message):
    with pytest.raises(ValueError, match=message):
        measure(pd.DataFrame(), "y", estimators=entries)


def test_an_ordinary_fit_imports_no_linear_programme():
    code = (
        "import sys, numpy as np, noiselevel; rng = np.random.default_rng(0);"
        "found = noiselevel.fit(rng.normal(size=(300, 4)), rng.random(300) < 0.2);"
        "sys.exit(found.status != 'ok' or 'scipy.optimize' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT / "workflow").returncode == 0


def said(result):
    return " ".join(result.summary.split())


@pytest.mark.parametrize("formula", [None, "province + district + a"])
def test_districts_keep_their_meaning_beside_their_provinces(formula):
    district = np.arange(900) % 9
    frame = simulated(900, intercept=-0.5)[["a", "y"]].assign(
        province=[f"p{d // 3}" for d in district], district=[f"d{d}" for d in district]
    )
    result = measure(frame, "y", formula=formula)
    found = of(result, "cross_entropy").query("variable in ('district', 'province')")
    X = np.column_stack([np.ones(900), frame["a"], district[:, None] == np.arange(1, 9)])
    expected = sm.Logit(frame["y"].to_numpy(), X).fit(disp=0).params[2:]
    np.testing.assert_allclose(found["estimate"], expected, atol=1e-6)
    assert "Levels are compared with 'd0' for 'district'." in said(result)
    with pytest.raises(ValueError, match="province"):
        fit(frame, "y", formula=formula)


def test_a_level_of_one_row_does_not_lead_by_its_own_p_value():
    frame = simulated(400, slopes=(0.45, 0), intercept=-2)
    frame["site"] = [f"s{row % 15}" for row in range(400)]
    frame.loc[0, ["a", "site", "y"]] = -200, "tiny", True
    result = measure(frame, "y")
    p = result.coefficients.query("estimator == 'firth'").set_index("term")
    assert p["p_value"]["site[tiny]"] < p["p_value"]["a"] < p["joint_p_value"]["site[tiny]"]
    assert re.search(r"p-value +events\n +(\S+)", result.summary)[1] == "a"


def test_an_outcome_that_lies_in_a_small_difference_is_given_away():
    rng = np.random.default_rng(0)
    frame = simulated(400, intercept=-1).assign(stay=rng.integers(1, 3000, 400))
    frame["followed"] = frame["stay"] + np.where(frame["y"], 0, rng.integers(1, 4, 400))
    words = said(measure(frame, "y"))
    assert re.search(r"given away by '(stay|followed)'\W+(and )?'(stay|followed)' together", words)
    assert "the data determine no odds ratio" in words
    assert "odds ratio (95% interval)" not in words


def test_rows_that_alone_tell_a_column_from_the_others_reverse_nothing():
    frame = simulated(1500, intercept=-1).assign(route=np.tile(list("pqr"), 500))
    frame["miles"] = frame["route"].map({"p": 170.0, "q": 200, "r": 230})
    frame.loc[:30:3, "miles"] += 1
    words = said(measure(frame, "y"))
    assert "'miles' is far from what the other predictors imply" in words
    assert "its odds ratio and theirs rest on that difference" in words
    assert "reverses" not in words
