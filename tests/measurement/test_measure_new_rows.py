"""The predictions of `measure`'s result: for new rows, and for its own rows when held out."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

from noiselevel import fit, measure
from tables import clinic, entropy

FRAME = clinic()


@pytest.mark.parametrize("options", [{}, {"time": "seen"}, {"formula": "bs(age, df=4) + site"}])
def test_predict_is_maximum_likelihood_on_all_rows(options):
    frame = FRAME.assign(twice=2 * FRAME["age"])  # which is redundant
    predictors = None if "formula" in options else ["age", "twice", "site"]
    result = pickle.loads(pickle.dumps(measure(frame, "y", predictors, **options)))
    peer = smf.logit("y ~ " + options.get("formula", "age + site"), frame).fit(disp=0)
    assert result.predict(frame.iloc[:9, ::-1]) == pytest.approx(peer.predict()[:9], rel=1e-6)


def test_predict_gives_the_populations_risks_after_a_case_control_sample():
    risk = measure(FRAME, "y", prevalence=0.01).predict(FRAME)
    means = pd.Series(risk).groupby(FRAME["y"].to_numpy()).mean()
    assert means @ [0.99, 0.01] == pytest.approx(0.01)


def test_predict_gives_the_event_rate_even_when_it_rests_on_firths_fit():
    frame = FRAME[["age", "site"]].assign(y=np.arange(len(FRAME)) < 2)
    result = measure(frame, "y")
    assert result.held_out.isna().all() and result.coefficients["estimator"][0] == "firth"
    assert result.predict(frame).mean() == pytest.approx(frame["y"].mean())


@pytest.mark.parametrize("predictors", [["age", "ward"], ["ward", "age"]])
def test_predict_gives_no_risk_if_gaps_that_always_came_together_come_apart(predictors):
    gap = np.arange(len(FRAME)) % 3 == 0
    frame = FRAME.assign(age=FRAME["age"].mask(gap), ward=FRAME["ward"].mask(gap))
    new = pd.DataFrame({"age": [np.nan, np.nan, 50, 50], "ward": [np.nan, 2, np.nan, 2]})
    risks = measure(frame, "y", predictors).predict(new)
    assert np.isnan(risks).tolist() == [False, True, True, False]


def test_predict_is_the_ridge_fit_when_that_made_the_held_out_predictions():
    frame = FRAME[["age", "ward", "y"]][:120].assign(both=FRAME["age"] + 9 * FRAME["ward"])
    frame["noise"] = np.random.default_rng(0).normal(1e6, 1e3, 120)
    result = measure(frame, "y")
    assert entropy(result)["estimator"] == "ridge"
    # At a ridge fit's minimum, each standardised term's score is the penalty times its slope.
    X = frame.drop(columns="y")
    risk, spread = result.predict(X), X.std(ddof=0)
    slopes = [logit(result.predict(X + spread * (X.columns == c)))[0] - logit(risk[0]) for c in X]
    scores = ((X - X.mean()) / spread).T @ (frame["y"] - risk)
    assert scores.to_numpy() == pytest.approx(scores["age"] / slopes[0] * np.array(slopes), abs=0.3)
    assert 0 < slopes[0] < fit(frame["age"], frame["y"]).coef[0] * spread["age"]
    assert risk.sum() == pytest.approx(frame["y"].sum(), abs=0.3)


def test_predict_is_the_summarys_fit_when_no_rows_can_be_held_out():
    frame = FRAME[["age", "y"]][:30]
    result = measure(frame, "y")
    assert result.held_out.isna().all()
    assert result.predict(frame) == pytest.approx(smf.logit("y ~ age", frame).fit(disp=0).predict())


@pytest.mark.parametrize("formula", [None, "age + site"])
def test_gaps_in_new_rows_get_the_fitted_filling_and_indicator(formula):
    place = np.arange(len(FRAME))
    frame = FRAME[["y"]].assign(site=FRAME["site"].mask(place % 5 == 0))
    frame["age"] = FRAME["age"].mask(place % 3 == 0).fillna(-99)
    result = measure(frame, "y", missing=[-99], formula=formula)
    gap = frame["age"] == -99
    X = pd.get_dummies(frame["site"].fillna("none")).assign(age=frame["age"] * ~gap, gap=gap)
    expected = sm.Logit(frame["y"], X.astype(float)).fit(disp=0).predict()
    found = [result.predict(frame.iloc[[row]])[0] for row in range(6)]
    assert found == pytest.approx(expected[:6], rel=1e-6)


def test_a_pooled_level_gets_the_pools_risk_and_an_unseen_level_is_refused():
    rare = [f"rare {number}" for number in range(40)]
    frame = pd.DataFrame({"town": ["big"] * 200 + ["large"] * 200 + rare * 5})
    frame["y"] = np.r_[np.arange(400) % 10 == 0, np.arange(200) % 3 == 0]
    result = measure(frame, "y", independent=True)
    found = result.predict(pd.DataFrame({"town": ["Rare 7", "big"]}))
    assert found == pytest.approx([67 / 200, 0.1])
    with pytest.raises(ValueError, match="'town' has 'new'"):
        result.predict(pd.DataFrame({"town": ["new"]}))


@pytest.mark.parametrize("predictors", [["age", "site"], ["site"]])  # the second has equal rows
def test_held_out_risks_follow_the_users_rows(predictors):
    frame = FRAME.assign(site=FRAME["site"].shift(2)).set_axis(np.arange(600)[::-1] // 2)
    result = measure(frame, "y", predictors)
    assert result.held_out.index.equals(frame.index)
    assert result.held_out.isna().tolist() == [True] * 2 + [False] * 598
    assert np.isnan(result.predict(frame)).tolist() == result.held_out.isna().tolist()
    risk, y = result.held_out.iloc[2:], frame["y"].iloc[2:]
    assert log_loss(y, risk) == pytest.approx(entropy(result)["cross_validated"])
    assert roc_auc_score(y, risk) == pytest.approx(result.metrics["auc"])


def test_with_a_time_only_the_later_rows_are_held_out():
    risk = measure(FRAME, "y", ["age", "site"], time="seen").held_out
    earlier, later = FRAME[risk.isna()], FRAME[risk.notna()]
    assert earlier["seen"].max() < later["seen"].min()
    peer = smf.logit("y ~ age + site", earlier).fit(disp=0)
    assert risk.dropna().to_numpy() == pytest.approx(peer.predict(later), rel=1e-6)


def test_a_row_of_counts_or_trials_gets_the_mean_over_its_cases():
    frame = FRAME[["site", "ward", "y"]].assign(risk=measure(FRAME, "y", ["site", "ward"]).held_out)
    counts = frame.groupby(["site", "ward", "y"])["risk"].agg(n="size", mean="mean").reset_index()
    found = measure(counts, "y", ["site", "ward"], counts="n").held_out
    assert found.tolist() == pytest.approx(counts["mean"].tolist())
    by_cell = frame.groupby(["site", "ward"])
    trials = by_cell.agg(y=("y", "sum"), n=("y", "size"), mean=("risk", "mean")).reset_index()
    found = measure(trials, "y", ["site", "ward"], trials="n").held_out
    assert found.tolist() == pytest.approx(trials["mean"].tolist())


def test_given_predictions_can_be_plotted_but_leave_no_model():
    result = measure(FRAME.assign(p=FRAME["age"] / 400), "y", predictions="p")
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="no model is fitted"):
        result.predict(FRAME)
