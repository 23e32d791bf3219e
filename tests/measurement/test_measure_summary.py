"""What the summary puts first, what it names, and the counts beside each level."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from noiselevel import measure
from tables import clinic, entropy, flagged, of, simulated, words


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_columns_that_give_the_outcome_away_together_are_named(seed):
    result = measure(flagged(seed=seed), "y")
    assert words(result).startswith("Verdict: learned, but perhaps from a leak.")
    (found,) = (found for found in result.notices if found.kind.startswith("giveaway"))
    assert sorted(found.columns) == ["flag0", "flag1", "flag2", "flag3"]
    assert "the other odds ratios mean little" in words(result)
    assert "leak" not in measure(flagged(seed=seed), "y", exclude=found.columns).summary


def test_two_dates_whose_difference_is_the_outcome_are_named():
    frame, rng = clinic(), np.random.default_rng(0)
    stay = np.where(frame["y"], 60, 0) + rng.integers(1, 30, 600)
    result = measure(frame.assign(left=frame["seen"] + pd.to_timedelta(stay, "D")), "y")
    assert re.search("given away by ('(seen|left)',? ){2}together", words(result))


def test_a_leak_that_holds_in_later_rows_is_no_drift():
    frame = clinic()[["seen", "y"]].assign(told=lambda f: f["y"])
    assert "same period" not in words(measure(frame, "y", independent=True))


def test_a_gain_that_the_test_has_no_power_to_confirm_is_called_that():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 70))).assign(y=np.arange(120) % 2)
    frame = frame.assign(signal=frame.pop(0) + 3 * frame["y"], pair=np.arange(120) % 60)
    result = measure(frame, "y", group="pair")
    assert entropy(result)["gain_low"] > 0
    assert entropy(result)["p_value"] > 0.05
    assert "inconclusive, because the held-out rows show a gain that the test" in words(result)


@pytest.mark.parametrize("rows", [150, 2000])  # for a ridge fit and for maximum likelihood
def test_the_columns_that_the_gain_rests_on_are_named_unless_the_user_chose_them(rows):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.3
    frame = pd.DataFrame(rng.normal(size=(rows, 6)) * 1e3).assign(y=y)
    frame["ward"] = np.where(rng.random(rows) < np.where(y, 0.75, 0.25), "a", "b")
    frame["left"] = pd.to_datetime(18_000 + rng.normal(-150 * y, 100), unit="D")
    assert "follow 'left' and 'ward' most closely, and the gain" in words(measure(frame, "y"))
    assert "follow" not in words(measure(frame, "y", ["left", "ward"]))
    assert "follow" not in words(measure(frame.assign(y=np.roll(y, 1)), "y"))


def test_columns_whose_parts_cancel_do_not_carry_the_gain():
    rng = np.random.default_rng(0)
    games, made, missed = rng.normal(size=(3, 3000))
    frame = pd.DataFrame({"games": games, "made": 20 * made, "tried": 20 * made + missed})
    frame["y"] = rng.random(3000) < expit(1.5 * games + 0.3 * missed)
    assert "follow 'games' most closely" in words(measure(frame, "y"))


def test_a_few_whole_numbers_are_said_to_be_taken_as_amounts():
    rng = np.random.default_rng(0)
    drawn = {"race": [1, 2, 3], "sex": [1, 2], "age": range(20, 80), "dose": [0.5, 1, 2]}
    frame = pd.DataFrame({name: rng.choice(values, 500) for name, values in drawn.items()})
    frame["y"] = rng.random(500) < 0.3
    assert "The few whole numbers in 'race' are taken as amounts" in words(measure(frame, "y"))
    assert "amounts" not in words(measure(frame, "y", categorical=["race"]))


def test_strong_honest_predictors_are_no_leak():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    result = measure(pd.DataFrame(X).assign(y=rng.random(1500) < expit(4 * X.sum(axis=1))), "y")
    assert entropy(result)["auc"] > 0.98
    assert "leak" not in result.summary


def test_terms_come_in_the_order_of_their_evidence():
    frame = simulated(slopes=(0.6, -1.2)).assign(site="north")
    frame.loc[[frame["y"].idxmax(), frame["y"].idxmin()], "site"] = "south"
    result = measure(frame[["site", "a", "b", "y"]], "y")
    firth = of(result, "firth").drop("(intercept)")
    assert firth["estimate"].abs().idxmax() == "site[south]"
    lines = re.findall(r"^  (a|b|site\S+) .*?(1 of 2)?$", result.summary, re.MULTILINE)
    assert lines == [("b", ""), ("a", ""), ("site[south]", "1 of 2")]


@pytest.mark.parametrize("options", [{}, {"counts": "n"}, {"weights": "n"}])
def test_each_level_has_its_rows_and_events(options):
    frame = clinic().assign(n=np.arange(600) % 3 + 1, male=np.arange(600) % 2)
    found = of(measure(frame, "y", ["age", "site", "male"], **options), "firth")
    cases = frame.loc[frame.index.repeat(frame["n"] if "counts" in options else 1)]
    for term, y in {
        "(intercept)": cases["y"],
        "site[west]": cases.query("site == 'west'")["y"],
        "male": cases.query("male == 1")["y"],
    }.items():
        assert found.loc[term, ["rows", "events"]].tolist() == [len(y), y.sum()]
    assert found.loc["age", ["rows", "events"]].isna().all()


def test_names_to_be_typed_are_whole_and_on_one_line():
    question = "How many days, in the twelve months before this interview, did you spend in a ward"
    frame = simulated().assign(a=lambda f: f["a"].mask(f.index < 20, -999))
    leaks = {
        f"{question} of kind {kind}": frame["b"] + (20 + kind) * frame["y"] for kind in range(8)
    }
    summary = measure(frame.rename(columns={"a": question}).assign(**leaks), "y").summary
    assert all(repr(name) in summary for name in [*leaks, f"{question}=-999"])


def test_a_column_of_codes_is_seen_to_be_fitted_as_a_number():
    frame = simulated()[["y"]]
    frame = frame.assign(race=frame.index % 4, male=frame.index // 4 % 2)
    lines = re.findall(r"^  (race|male) .*?\)( per 1)? ", measure(frame, "y").summary, re.MULTILINE)
    assert dict(lines) == {"race": " per 1", "male": ""}
