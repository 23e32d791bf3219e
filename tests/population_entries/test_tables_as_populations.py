"""Pilot tables and tables of risks, against statsmodels and scikit-learn."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import noiselevel
from noiselevel.errors import Refusal
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.populations.weighted_rows.targets import Targets
from tables import firms, flagged


def cohort(n=3000, seed=0, effect=1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n).round(1),
            "ill": 1 * (rng.random(n) < 0.1),
            "ward": rng.choice(["a", "b", "c"], n),
        }
    )
    risk = expit(-3.5 + effect * (0.07 * (frame.age - 60) + 1.5 * frame.ill + (frame.ward == "c")))
    return frame.assign(y=1 * (rng.random(n) < risk)), risk


def assumed(frame, needs_learned=True, **keys):
    entry, frame = read_argument({"file": frame, **keys})
    return assume(entry, Path(), frame=frame, needs_learned=needs_learned)


def true_auc(risk, share):
    y, weight = np.repeat([1, 0], len(risk)), np.append(share * risk, share * (1 - risk))
    return roc_auc_score(y, np.tile(risk, 2), sample_weight=weight)


def test_a_pilot_is_its_fit_scaled_to_the_mean_auc(tmp_path):
    frame, _ = cohort()
    frame.assign(id=frame.index).to_csv(tmp_path / "pilot.csv", index=False)
    pilot = assumed(tmp_path / "pilot.csv", outcome="y")
    fit = smf.logit("y ~ age + ill + ward", frame).fit(disp=0)
    expected = fit.params.iloc[[0, 3, 4, 1, 2]].to_numpy()
    assert pilot.terms == ("age", "ill", "ward[b]", "ward[c]")
    assert pilot.fitted == pytest.approx(expected, rel=1e-6)
    assert (pilot.cases, pilot.events) == (3000, frame.y.sum())
    assert "'id'" in pilot.notices[0]
    held_out = noiselevel.measure(frame, "y").metrics["auc"]
    assert pilot.auc.value == pytest.approx((roc_auc_score(frame.y, fit.predict()) + held_out) / 2)

    population = pilot.population(Targets())
    factors = population.coefficients[1:] / expected[1:]
    assert factors == pytest.approx([factors[0]] * 4, rel=1e-5) and 0.9 < factors[0] < 1.05
    X = frame[["age", "ill"]].assign(b=frame.ward == "b", c=frame.ward == "c").astype(float)
    risk = expit(population.coefficients[0] + X.to_numpy() @ population.coefficients[1:])
    assert risk.mean() == pytest.approx(frame.y.mean())
    assert true_auc(risk, 1) == pytest.approx(pilot.auc.value, abs=1e-6)
    distinct = X.value_counts(normalize=True).sort_index()
    assert population.rows.design[1:].T.tolist() == list(map(list, distinct.index))
    assert population.rows.share == pytest.approx(distinct.to_numpy())


@pytest.mark.slow
def test_the_interval_of_the_auc_is_as_wide_as_the_bootstrap_s():
    frame, risk = cohort()
    auc = assumed(frame, outcome="y").auc
    resamples = np.random.default_rng(0).integers(3000, size=(300, 3000))
    areas = [roc_auc_score(frame.y[rows], risk[rows]) for rows in resamples]
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * np.std(areas), rel=0.15)


def test_counts_and_a_shuffle_give_the_same_population():
    frame = cohort()[0].round()
    counted = frame.value_counts().reset_index(name="cases").sample(frac=1, random_state=0)
    first = assumed(frame, outcome="y").population(Targets())
    second = assumed(counted, outcome="y", counts="cases").population(Targets())
    assert np.array_equal(first.rows.design, second.rows.design)
    assert second.rows.share == pytest.approx(first.rows.share)
    assert second.coefficients == pytest.approx(first.coefficients)


def test_rows_are_merged_by_their_terms_and_redundant_terms_are_named():
    frame, _ = cohort()
    pilot = assumed(frame, outcome="y", formula="I(1 * (age > 60)) + ill + I(2 * ill)")
    assert len(pilot.terms) == 2 and len(pilot.rows) == 4
    assert any("redundant" in sentence for sentence in pilot.notices)


def test_kept_gaps_are_terms():
    frame, _ = cohort()
    frame.loc[::3, "age"] = np.nan
    pilot = assumed(frame, outcome="y")
    assert pilot.terms[-1] == "age (missing)"
    assert pilot.rows.design[-1] @ pilot.rows.share == pytest.approx(1 / 3)


def test_a_weighted_case_control_pilot_recovers_the_cohort():
    frame, risk = cohort(60_000)
    events, rate = frame.y.sum(), frame.y.mean()
    sample = frame.groupby("y").head(events)
    sample = sample.assign(w=np.where(sample.y, rate, 1 - rate))
    population = assumed(sample, outcome="y", weights="w").population(Targets())
    assert sample.ill.mean() > 0.18
    assert population.rows.design[2] @ population.rows.share == pytest.approx(0.1, abs=0.01)
    assert population.prevalence == pytest.approx(rate)
    assert population.auc == pytest.approx(true_auc(risk.to_numpy(), 1), abs=0.01)


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_prevalence_reweights_the_cases_and_the_controls(weights):
    frame, risk = cohort(60_000)
    sample = frame.groupby("y").head(frame.y.sum())
    sample = sample.assign(w=1 + (sample.ward == "b") if weights else 1)
    pilot = assumed(sample, outcome="y", weights=weights, predictors=["age", "ill", "ward"])
    X = sample[["age", "ill"]].assign(b=sample.ward == "b", c=sample.ward == "c").astype(float)
    within_class = sample.w / sample.groupby("y").w.transform("sum")
    for prevalence in (1e-6, frame.y.mean(), 0.9):
        population = pilot.population(Targets(prevalence))
        means = (within_class * np.where(sample.y, prevalence, 1 - prevalence)) @ X
        assert population.rows.design[1:] @ population.rows.share == pytest.approx(means.to_numpy())
        assert population.prevalence == pytest.approx(prevalence)
        assert population.auc == pytest.approx(pilot.auc.value, abs=0.01)
    assert pilot.auc.value == pytest.approx(true_auc(risk.to_numpy(), 1), abs=0.015)


def test_a_pilot_s_prevalence_keeps_its_odds_ratios_and_its_auc_scales_them():
    pilot = assumed(cohort()[0], outcome="y")
    own, rare = (pilot.population(Targets(prevalence)) for prevalence in (None, 1e-6))
    assert pilot.population(Targets(own.prevalence)).rows.share == pytest.approx(own.rows.share)
    assert rare.rows.share @ expit(rare.coefficients @ rare.rows.design) == pytest.approx(1e-6)
    for moved in (rare, pilot.population(Targets(0.6))):
        assert moved.coefficients[1:] == pytest.approx(own.coefficients[1:], rel=1e-12)
    rows = pilot.population(Targets(1e-3, 0.9)).rows
    assert true_auc(expit(rows.logit), rows.share) == pytest.approx(0.9, abs=1e-6)


def test_a_separated_pilot_is_fitted_by_flac():
    frame = cohort()[0].drop(columns="ward")
    frame["rare"] = 1 * frame.index.isin(frame.index[frame.y == 0][:8])
    pilot = assumed(frame, outcome="y")
    flac = noiselevel.fit(frame[["age", "ill", "rare"]], frame.y, "flac")
    assert pilot.fitted[1:] == pytest.approx(flac.coef, rel=1e-5)
    assert "FLAC" in pilot.notices[-1]


@pytest.mark.parametrize("n", [40, 1000])
def test_a_pilot_that_has_not_learned_needs_an_auc(n):
    frame = cohort(1000, effect=0)[0].sort_values("y", kind="stable")
    frame = frame if n == 1000 else pd.concat([frame.head(n), frame.tail(1)])
    with pytest.raises(Refusal, match="Give the `auc`"):
        assumed(frame, outcome="y")
    pilot = assumed(frame, outcome="y", auc=0.7)
    assert pilot.population(Targets(auc=0.7)).auc == pytest.approx(0.7)
    assert "chance" in pilot.notices[-1]
    pilot = assumed(frame, needs_learned=False, outcome="y", test="ill")
    assert pilot.auc.low == 0.5
    assert pilot.population(Targets(effect=0.4)).coefficients[2] == 0.4


def test_a_giveaway_and_repeated_subjects_are_refused():
    frame, _ = cohort(1000)
    with pytest.raises(Refusal, match="given away by 'bill'"):
        assumed(frame.assign(bill=frame.age + 100 * frame.y), outcome="y", auc=0.7)
    visits = pd.concat([frame.assign(patient_id=frame.index)] * 3, ignore_index=True)
    with pytest.raises(Refusal, match=r"depend on each other.*`independent`"):
        assumed(visits, outcome="y")
    assert assumed(visits, outcome="y", independent=True).cases == 3000


def test_columns_that_give_the_outcome_away_together_are_refused():
    with pytest.raises(Refusal, match=r"given away by ('flag\d',? ){4}together"):
        assumed(flagged(), outcome="y")


def test_a_guess_at_groups_is_a_note_and_its_noise_is_not_learned():
    pilot = assumed(firms(), needs_learned=False, outcome="y", auc=0.7)
    assert pilot.verdict != "learned"
    assert "same 'size' share their outcomes. If that column marks" in " ".join(pilot.notices)
    assert pilot.rate == assumed(firms(), False, outcome="y", auc=0.7, independent=True).rate


def risks(n=500):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=n), "sex": rng.choice(["f", "m"], n)})
    risk = expit(-4 + frame.x + 0.3 * frame.x**2 + (frame.sex == "m"))
    return frame.assign(p=risk, w=rng.uniform(1, 5, n))


def test_the_truth_of_a_table_of_risks_is_its_best_logistic_fit(tmp_path):
    (frame := risks()).to_parquet(tmp_path / "rows.parquet")
    table = assumed(tmp_path / "rows.parquet", risk="p", weights="w")
    population = table.population(Targets())
    fit = smf.glm("p ~ x + sex", frame, family=sm.families.Binomial(), var_weights=frame.w).fit()
    assert population.terms == ("x", "sex[m]")
    assert population.coefficients == pytest.approx(fit.params.iloc[[0, 2, 1]].to_numpy(), rel=1e-6)
    assert population.prevalence == pytest.approx(np.average(frame.p, weights=frame.w))
    assert population.auc == pytest.approx(true_auc(frame.p.to_numpy(), frame.w.to_numpy()))
    rows = table.population(Targets(1e-4, 0.7)).rows
    assert true_auc(expit(rows.logit), rows.share) == pytest.approx(0.7, abs=1e-6)
    assert np.corrcoef(rows.logit, logit(frame.sort_values("x").p))[0, 1] == pytest.approx(1)


def test_rows_of_risks_are_merged_only_if_their_risks_are_equal_too():
    frame = pd.DataFrame(
        {"x": [0, 0, 0, 1, 1], "p": [0.1, 0.1, 0.3, 1e-12, None], "k": [3, 7, 6, 4, 9]}
    )
    table = assumed(frame, risk="p", counts="k")
    assert table.rows.design[1].tolist() == [0, 0, 1]
    assert table.rows.share == pytest.approx([0.5, 0.3, 0.2])
    assert table.rows.logit == pytest.approx(logit([0.1, 0.3, 1e-12]))
    assert "1 in 'p'" in table.notices[0]


@pytest.mark.parametrize(
    ("value", "keys", "cause"),
    [
        (0, {}, "has 0 in row 3; a true risk of 0 or 1"),
        (1, {}, "has 1 in row 3; a true risk of 0 or 1"),
        (-0.1, {}, "from 0 to 1"),
        (12, {}, "divide percentages by 100"),
        (0.1, {"risk": "q"}, "there is no column 'q'"),
        (0.1, {"risk": None}, "either `outcome`"),
        (0.1, {"outcome": "sex"}, "either `outcome`"),
        (0.1, {"trials": "w"}, "a table of risks has no `trials`"),
        (0.1, {"correlation": 0.2}, "a table of risks has no `correlation`"),
        (0.1, {"group": "sex"}, "samples are of independent rows"),
        (0.1, {"test": "age"}, "no term"),
    ],
)
def test_a_mistake_in_a_table_is_refused_with_its_cause(value, keys, cause):
    frame = risks()
    frame.loc[3, "p"] = value
    with pytest.raises(Refusal, match=re.escape(cause)):
        assumed(frame, **{"risk": "p", **keys})
