"""`size` for a stated population, a pilot table and a table of risks."""

import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from noiselevel import sample_size
from noiselevel.api.size_population import read_rows
from noiselevel.cli import main
from noiselevel.errors import Refusal
from noiselevel.estimators.registry import build_estimator
from noiselevel.sizing.aims import CalibrationSlope, riley_for
from noiselevel.sizing.follow_ups import pilot_range
from noiselevel.sizing.formulas import riley_criteria
from noiselevel.sizing.simulation import Progress, Simulation

CLINIC = Path(__file__).parents[1] / "reference/clinic.yaml"
TWO = {"prevalence": 0.1, "predictors": [{"name": "a", "odds_ratio": 2}, {"name": "b"}]}


def table(rows=600, effect=1.0, seed=1):
    rng = np.random.default_rng(seed)
    age = rng.standard_normal(rows)
    exposed = (age + rng.standard_normal(rows) > 0.7).astype(int)
    risk = expit(-1.5 + effect * (age + 0.5 * exposed))
    return pd.DataFrame({"age": age, "exposed": exposed, "died": rng.random(rows) < risk}), risk


def simulation_of(population, odds_ratio=None, **keys):
    assumed = read_rows(population, keys, odds_ratio, [], True)
    return Simulation(assumed, build_estimator("cross_entropy"), 1, Progress(False))


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*options):
        monkeypatch.setattr(sys, "argv", ["noiselevel", "size", *map(str, options)])
        main()
        return " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.slow
def test_a_pilots_power_is_that_of_full_data():
    pilot, _ = table()
    keys = {"outcome": "died", "test": "exposed"}
    found = sample_size(population=pilot, **keys, odds_ratio=3, power=0.8, progress=False)
    truth = simulation_of(pilot, 3, **keys).population.source.coefficients
    assert truth[2] == pytest.approx(math.log(3))
    design, rng, rejected = (
        sm.add_constant(pilot[["age", "exposed"]].to_numpy()),
        np.random.default_rng(2),
        [],
    )
    for _ in range(600):
        rows = design[rng.integers(len(design), size=found.n)]
        fit = sm.Logit(rng.random(found.n) < expit(rows @ truth), rows).fit(disp=0)
        rejected.append(fit.pvalues[2] < 0.05)
    assert np.mean(rejected) == pytest.approx(0.8, abs=0.05)
    assert "test of exposed" in " ".join(found.summary.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("aim", "rows"),
    [({"calibration_slope": 0.9}, 5400), ({"power": 0.8, "test": "diabetes"}, 14_700)],
)
def test_the_clinic_needs_the_rows_that_full_data_do(aim, rows):
    assert sample_size(population=CLINIC, **aim).n == pytest.approx(rows, rel=0.05)


@pytest.mark.slow
def test_a_case_control_size_is_gails():
    """His package samplesizelogisticcasecontrol gives 644 cases and controls."""
    found = sample_size(
        population={"predictors": [{"name": "x"}]},
        prevalence=0.01,
        odds_ratio=math.exp(0.26),
        power=0.9,
        estimator="undersampled:ratio=1",
    )
    assert 2 * found.events == pytest.approx(644, rel=0.05)


def test_correlation_inflates_the_variance_as_in_a_linear_model():
    """With rare events and normal predictors, the factor is 1 / (1 - r²) (Hsieh and others)."""
    apart, together = (
        simulation_of(TWO | {"correlation": r}, prevalence=1e-6).population.information().slope
        for r in (0, 0.6)
    )
    assert (apart, together) == pytest.approx((1e-6, 0.64e-6), rel=0.01)


@pytest.mark.parametrize("n", [40, 10**9])
def test_the_control_variates_are_standard_even_under_a_wrong_model(n):
    rows, risk = table(150)
    rows = rows.assign(died=risk * np.where(rows.age > 0, 1, 0.3))
    scores = simulation_of(rows, risk="died", test="exposed").fit(n, 6000, "test")["scores"]
    assert scores.mean(axis=0) == pytest.approx(np.zeros(4), abs=0.045)
    assert np.cov(scores.T) == pytest.approx(np.eye(4), abs=0.12)


def test_the_control_variates_follow_the_tested_estimate():
    fits = simulation_of(TWO | {"correlation": 0.5}, test="b").fit(10**6, 200, "test")
    assert sm.OLS(fits["theta_hat"], fits["scores"]).fit().rsquared > 0.99


def test_the_null_population_keeps_the_prevalence_and_the_other_effects():
    both = TWO | {"predictors": [{"name": "a", "odds_ratio": 2}, {"name": "b", "odds_ratio": 3}]}
    simulation = simulation_of(both, test="b")
    null = simulation.without_effect.population.source
    assert null.coefficients[1:] == pytest.approx([math.log(2), 0])
    assert null.prevalence == pytest.approx(0.1)
    assert np.mean(simulation.null_statistics(500, 1500, "test") > 1.96) == pytest.approx(
        0.05, abs=0.018
    )


def test_a_null_with_no_effects_at_all_reduces_to_few_rows():
    null = simulation_of({"predictors": 10, "prevalence": 0.01, "auc": 0.5}).population.source
    assert len(null.coarse) <= 1.01 * null.coarse_size


@pytest.mark.slow
def test_the_ends_of_a_pilots_interval_are_the_sizes_for_those_aucs():
    asked = {"population": table(300)[0], "outcome": "died", "assurance": 0.8, "progress": False}
    found = sample_size(**asked)
    auc, most, least = found.pilot_range
    assert least.n < found.allowance.n < most.n == pytest.approx(found.n, rel=0.2)
    assert f"{auc.low:.3f} to {auc.high:.3f}" in " ".join(found.summary.split())
    at_end = simulation_of(table(300)[0], outcome="died", auc=auc.low)
    slopes = at_end.fit(most.n, 1500, "test", ["calibration_slope"])["calibration_slope"]
    assert np.mean(np.abs(slopes - 1) <= 0.15) == pytest.approx(0.8, abs=0.07)
    assert pilot_range(at_end, [CalibrationSlope(0.9)], most.n) is None


def test_an_end_of_a_pilots_interval_has_the_same_odds_ratios_at_any_prevalence():
    pilot = table(300)[0]
    expected = simulation_of(pilot, outcome="died", auc=0.7).population.source.coefficients[1:]
    rare = simulation_of(pilot, outcome="died", prevalence=1e-5).population.with_pilot_auc(0.7)
    assert rare.source.coefficients[1:] == pytest.approx(expected, rel=1e-9)
    assert rare.source.prevalence == pytest.approx(1e-5)


@pytest.mark.parametrize("truth", ["outcome", "risk"])
@pytest.mark.parametrize(
    "formula, test", [("age * exposed", "age:exposed"), ("I(age**2) + age", "I(age ** 2)")]
)
def test_setting_a_higher_order_effect_gives_the_same_risks_wherever_zero_lies(
    truth, formula, test
):
    pilot, risk = table()
    pilot["died"] = pilot["died"] if truth == "outcome" else risk
    keys = {truth: "died", "test": test}
    centred, shifted = (
        simulation_of({"file": frame, "formula": formula}, 1.2, **keys).population.source
        for frame in (pilot, pilot.assign(age=pilot["age"] + 6))
    )
    assert shifted.coefficients[1 + shifted.tested] == pytest.approx(math.log(1.2))
    by_age = [
        p.rows.logit[p.rows.design[1 + p.terms.index("age")].argsort()] for p in (shifted, centred)
    ]
    assert by_age[0] == pytest.approx(by_age[1], abs=1e-5)


@pytest.mark.parametrize(
    "formula, test",
    [
        ("age + ward", "ward[T.c]"),
        ("age + I(ward == 'b') + I(ward == 'c')", "I(ward == 'c')"),
        ("exposed + I(age**2) + age", "age"),
    ],
)
def test_setting_the_effect_of_a_level_or_a_linear_term_moves_no_other(formula, test):
    entry = {"file": table()[0].assign(ward=list("abc") * 200), "formula": formula}
    own, moved = (
        simulation_of(entry, ratio, outcome="died", test=test).population.source
        for ratio in (None, 3)
    )
    assert moved.coefficients[1:] == pytest.approx([*own.coefficients[1:3], math.log(3)])


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"formula": "age * exposed"}, "also has 'age:exposed', so the odds ratio of 'exposed'"),
        ({"gaps": "keep"}, "gaps in 'age', and every fit and test uses those rows"),
        ({"gaps": "drop"}, "A sample's size does not count such rows"),
        ({"auc": 0.8}, "is set to 2, after all effects were scaled to an AUC of 0.8."),
    ],
)
def test_the_assumptions_say_what_the_tested_effect_and_the_size_refer_to(keys, said):
    pilot = table()[0]
    pilot.loc[::9, "age"] = np.nan
    simulation = simulation_of({"file": pilot, **keys}, 2, outcome="died", test="exposed")
    assert said in simulation.population.assumptions


def test_rileys_criteria_take_the_auc_that_the_terms_can_reach():
    rng = np.random.default_rng(0)
    x, unmeasured = rng.standard_normal((2, 1500))
    risk = expit(-3 + 0.5 * x + 1.5 * unmeasured)
    assumed = simulation_of(pd.DataFrame({"x": x, "p": risk}), risk="p").population
    y, weights = np.repeat([1, 0], len(x)), np.append(risk, 1 - risk)
    reached = roc_auc_score(y, np.tile(x, 2), sample_weight=weights)
    assert assumed.auc > reached + 0.15
    expected = riley_criteria(risk.mean(), reached, 1).n
    assert riley_for(assumed, []).n == pytest.approx(expected, rel=0.01)


def test_a_term_that_a_table_of_risks_ignores_has_no_effect_to_detect():
    frame = table()[0].drop(columns="died")
    frame["p"] = expit(frame["age"] - 2)
    with pytest.raises(Refusal, match="nothing to detect"):
        sample_size(population=frame, risk="p", test="exposed", power=0.8)


@pytest.mark.slow
def test_down_sampling_under_a_wrong_model_is_said_to_move_the_effect():
    x = np.linspace(-2.5, 2.5, 400)
    risk, n = expit(-5 + 0.3 * x + 0.6 * x**2), 200_000
    found = sample_size(population=pd.DataFrame({"x": x, "p": risk}), risk="p", n=n)
    row = found.downsampling.set_index("ratio").loc[1]

    def limit(kept):  # the fit to the expected counts, with this share of the non-events
        counts = np.column_stack([risk, kept * (1 - risk)]) * n / len(x)
        return sm.GLM(counts, sm.add_constant(x), sm.families.Binomial()).fit()

    whole, part = limit(1), limit(row["share_kept"])
    shift = (part.params[1] - whole.params[1]) / whole.bse[1]
    assert row["effect_shift"] == pytest.approx(shift, rel=0.05)
    assert "moves the log odds ratio of x by -" in " ".join(found.summary.split())
    right = sample_size(population=TWO, n=n)
    assert "moves the log odds ratio" not in " ".join(right.summary.split())


@pytest.mark.slow
def test_separation_among_the_kept_controls_is_counted_and_its_term_named():
    rare = {"name": "rare", "distribution": "binary:0.02", "odds_ratio": 20}
    stated = {"prevalence": 0.01, "predictors": [{"name": "a", "odds_ratio": 2}, rare]}
    asked = {"test": "rare", "power": 0.8, "estimator": "undersampled:ratio=1", "progress": False}
    found = sample_size(population=stated, **asked)
    # The rare term has many events, in 12% of its rows, so a control has it with a chance of 1.78%.
    no_control = math.exp(-0.0178 * found.events)
    assert found.separation.rare_terms == {"rare": pytest.approx(no_control, rel=0.05)}
    assert found.separation.chance == pytest.approx(no_control, abs=0.04)
    assert found.separation.firth.n < found.n


@pytest.mark.slow
def test_an_end_at_one_half_has_no_size_unless_an_effect_is_set():
    pilot, aims = table(200, 0.35)[0], [CalibrationSlope(0.8)]
    simulation = simulation_of(pilot, outcome="died", test="age", odds_ratio=1.4)
    ends = pilot_range(simulation, aims, 500)
    assert ends.auc.low == 0.5 and ends.at_low_auc  # since the tested effect remains
    ends = pilot_range(simulation.varied(simulation.population.with_effect(0)), aims, 500)
    assert ends.at_low_auc is None


@pytest.mark.slow
def test_a_rare_term_that_drives_the_answer_is_named():
    rare = {"name": "rare", "distribution": "binary:0.02", "odds_ratio": 30}
    stated = {"prevalence": 0.1, "predictors": [{"name": "a", "odds_ratio": 2}, rare]}
    found = sample_size(population=stated, test="rare", power=0.8, progress=False)
    assert list(found.separation.rare_terms) == ["rare"]
    assert found.separation.firth.n < found.n
    assert "Firth" in found.summary and "separat" in found.summary


@pytest.mark.slow
def test_a_rare_term_does_not_take_away_the_power_for_another():
    plain, rare = {"name": "a", "odds_ratio": 2}, {"name": "rare", "distribution": "binary:0.02"}
    without, found = (
        sample_size(
            population={"prevalence": 0.1, "predictors": terms}, test="a", power=0.8, progress=False
        )
        for terms in ([plain], [plain, rare])
    )
    # Two samples in three have no event with the rare term, and so are separated.
    assert found.n == pytest.approx(without.n, rel=0.08) and 0.998**found.n > 0.6
    assert found.separation is None


@pytest.mark.slow
def test_power_needs_no_pilot_that_has_learned_but_calibration_does():
    asked = {"population": table(effect=0)[0], "outcome": "died", "progress": False}
    found = sample_size(**asked, test="age", odds_ratio=2, power=0.8)
    assert 100 < found.n < 250
    assert found.separation is None
    with pytest.raises(Refusal, match="does not show that its predictors have any effect"):
        sample_size(**asked, calibration_slope=0.9)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"test": None}, "name it with `test`; choose from"),
        ({"test": "c"}, "no term"),
        ({"test": "b"}, "odds ratio of b is 1"),
        ({"distribution": "t5"}, "leave `distribution` out"),
        ({"predictors": 3}, "lists its own predictors"),
        ({"population": TWO | {"prevalence": [0.1, 0.2]}}, "several populations"),
        ({"outcome": "died"}, "has no `outcome`"),
        ({"auc": 0.5, "power": None, "assurance": 0.8}, "nothing to predict"),
        ({"population": None, "prevalence": 0.1, "auc": 0.7}, "`test` needs a population's file"),
        ({"population": None, "test": None, "auc": 0.7}, "give `prevalence`"),
        ({"population": table()[0]}, "either `outcome`"),
        ({"population": table()[0], "outcome": "died"}, "too noisy"),
        ({"population": table()[0], "outcome": "died", "predictors": 2}, "lists its columns"),
        ({"thresholds": [0.1]}, "give `n`"),
        ({"n": 3}, "above the 3 coefficients"),
        ({"n": 100, "thresholds": [2]}, "a threshold is 2"),
    ],
)
def test_meaningless_mixtures_are_refused(changes, cause):
    with pytest.raises(Refusal, match=cause):
        sample_size(**{"population": TWO, "test": "a", "power": 0.8} | changes)


def test_a_clustered_table_is_refused():
    subjects = table(300)[0].assign(patient_id=np.arange(300) + 1000)
    with pytest.raises(Refusal, match="independent rows"):
        sample_size(population=pd.concat([subjects] * 3), outcome="died", assurance=0.8)


def test_the_command_reads_a_table_with_the_options_of_measure(command, tmp_path):
    rows, risk = table(200)
    rows.assign(p=risk, w=2.0).to_csv(file := tmp_path / "rows.csv", index=False)
    options = [file, "--risk", "p", "--weights", "w", "--predictors", "exposed", "age"]
    printed = command(*options, "--test", "age", "--se", 0.1, "--prevalence", 0.05)
    entry = {"file": rows.assign(p=risk), "risk": "p", "predictors": ["exposed", "age"]}
    found = sample_size(population=entry, test="age", se=0.1, prevalence=0.05)
    assert f"You need {found.n:,} rows" in printed
    assert "a prevalence of 0.05" in printed and "2 terms" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--predictors", "age"], "Without a FILE it is a whole number"),
        (["--weights", "w"], "--weights needs a population's file"),
        (["pilot.csv", "--outcome", "y", "--group", "id"], "samples are of independent rows"),
    ],
)
def test_the_command_refuses_options_that_do_not_fit(command, options, cause):
    with pytest.raises(SystemExit, match=cause):
        command(*options, "--prevalence", 0.1, "--auc", 0.7, "--assurance", 0.8)
