"""Missing predictors: which rows give the verdict and the odds ratios, and gaps that leak."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from noiselevel import measure
from tables import assert_same, entropy, of, simulated, words


def with_gaps(events, non_events):
    """1,000 rows with 100 events, of which so many lack `b`."""
    frame = simulated(1000).assign(y=np.arange(1000) < 100)
    frame.loc[[*range(events), *range(100, 100 + non_events)], "b"] = np.nan
    return frame


def logit_fit(y, X):
    return sm.Logit(1.0 * y, sm.add_constant(X.astype(float))).fit(disp=0)


@pytest.mark.parametrize(
    "events, non_events, kept", [(20, 180, False), (21, 0, True), (0, 201, True), (3, 30, False)]
)
@pytest.mark.parametrize("positive", [True, False])
def test_complete_cases_must_hold_four_fifths(events, non_events, kept, positive):
    frame = with_gaps(events, non_events)
    result = measure(frame, "y", positive=positive)
    assert result.calibration["rows"].sum() == (1000 if kept else 1000 - events - non_events)
    assert ("are kept for the verdict" in words(result)) == kept


def test_the_option_overrides_the_share():
    many, few = with_gaps(40, 400), with_gaps(2, 20)
    assert_same(measure(many, "y", gaps="drop"), measure(many.dropna(), "y"))
    assert measure(few, "y", gaps="keep").calibration["rows"].sum() == 1000
    with pytest.raises(ValueError, match="gaps is 'fill'; choose from drop, keep"):
        measure(few, "y", gaps="fill")


def test_a_row_without_its_outcome_or_group_is_never_kept():
    frame = with_gaps(40, 400).astype(float).assign(g=np.arange(1000.0) % 250)
    frame.loc[900:909, "y"], frame.loc[950:954, "g"] = np.nan, np.nan
    assert measure(frame, "y", group="g").calibration["rows"].sum() == 985


def test_odds_ratios_escape_the_confounding_that_an_indicator_leaves():
    rng = np.random.default_rng(0)
    confounder = rng.normal(size=6000)
    frame = pd.DataFrame({"x": 1 * (rng.random(6000) < expit(confounder)), "c": confounder})
    frame["y"] = rng.random(6000) < expit(confounder - 2)
    frame.loc[::2, "c"] = np.nan
    result, complete = measure(frame, "y"), frame.dropna()

    found = of(result, "cross_entropy")
    assert found["estimate"].tolist() == pytest.approx(
        logit_fit(complete["y"], complete[["x", "c"]]).params.tolist()
    )
    assert found.loc["x", "low"] < 0 < found.loc["x", "high"]
    assert not found["partly_adjusted"].any()
    assert f"the 3,000 with a value in 'c', who have {complete['y'].sum()} of" in words(result)
    indicated = logit_fit(frame["y"], frame[["x", "c"]].fillna(0).assign(gap=frame["c"].isna()))
    assert indicated.conf_int().loc["x", 0] > 0
    assert entropy(result)["gain_in_sample"] == pytest.approx(indicated.prsquared)


@pytest.mark.parametrize("as_category", [False, True])
def test_a_column_that_one_sex_lacks_loses_neither_the_rows_nor_sex(as_category):
    frame = simulated(1500).assign(male=np.arange(1500) % 2, births=np.arange(1500.0) % 3)
    frame.loc[(frame["male"] == 1) | (frame.index < 200), "births"] = np.nan
    X = frame.drop(columns="y").fillna(0).assign(gap=frame["births"].isna())
    if as_category:
        X = pd.get_dummies(X, columns=["births"], drop_first=True)
    result = measure(frame, "y", categorical=["births"] if as_category else None)
    found = of(result, "cross_entropy")
    assert found.loc["male", "estimate"] == pytest.approx(logit_fit(frame["y"], X).params["male"])
    assert found.index[-1] == "births (missing)"
    assert found["partly_adjusted"].all()
    assert "say nothing of 'male'. They are only partly adjusted" in words(result)


@pytest.mark.parametrize("filled_for", [True, False])
@pytest.mark.parametrize("kind", ["number", "category"])
def test_a_column_that_only_one_class_has_is_a_giveaway(filled_for, kind):
    frame = simulated()
    values = frame["b"].round(1) if kind == "number" else np.where(frame["b"] > 0, "heart", "lung")
    result = measure(frame.assign(b=pd.Series(values).where(frame["y"] == filled_for)), "y")
    assert "given away by the gaps in 'b'." in words(result)
    assert "partly adjusted" in words(result)
    assert result.calibration["rows"].sum() == 600


def test_visits_that_end_with_the_event_are_a_giveaway():
    frame = simulated()
    last = np.where(frame["y"], np.arange(600) % 5, 5)
    for visit in range(1, 5):
        frame[f"week{visit}"] = np.where(last >= visit, frame["a"].shift(visit, fill_value=0), None)
    assert "given away by the gaps in 'week3', 'week4'." in words(measure(frame, "y"))


def test_gaps_at_random_give_nothing_away():
    assert "given away" not in words(measure(with_gaps(50, 450), "y"))


def test_columns_that_are_empty_together_share_an_indicator():
    frame = with_gaps(100, 300).assign(c=lambda f: f["b"] ** 2)
    found = of(measure(frame, "y"), "firth")
    assert found.index.tolist() == ["(intercept)", "a", "b", "c", "b (missing)"]


def test_a_handful_of_complete_cases_gives_no_odds_ratios():
    frame = simulated(4000).assign(site=np.resize([*"pqrstuv"], 4000), days=np.nan)
    frame.loc[:159, "days"] = np.arange(160.0) % 20
    X = pd.get_dummies(frame.drop(columns="y"), drop_first=True)
    peer = logit_fit(frame["y"], X.fillna(0).assign(gap=frame["days"].isna()))
    result = measure(frame, "y")
    found = of(result, "cross_entropy").loc[["a", "site[q]"]]
    assert found["estimate"].tolist() == pytest.approx(peer.params[["a", "site_q"]].tolist())
    assert "since 160 complete cases cannot support 9 terms" in words(result)
