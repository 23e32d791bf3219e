"""Tables on which a careless measurement gives the wrong answer under default settings."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import verdicts
from scipy.special import expit
from scipy.stats import chi2, fisher_exact
from sklearn.metrics import log_loss, roc_auc_score

from noiselevel import measure
from noiselevel.data import cases
from noiselevel.data.notices import sentence
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.measurement.inference import assessment, nonlinearity
from noiselevel.measurement.inference.outliers import find_codes
from noiselevel.measurement.presentation import figure
from noiselevel.report.plots.style import Style
from tables import assert_same, entropy, of, simulated, words


def noise(rows, predictors, events, seed=0, decimals=2):
    X = np.random.default_rng(seed).normal(size=(rows, predictors)).round(decimals)
    return pd.DataFrame(X).add_prefix("x").assign(y=np.arange(rows) < events)


def prepared(frame, **options):
    return build_table(frame, Options("y", **options))


def notes_of(table):
    return [sentence(found) for found in table.notices]


def test_a_gain_whose_interval_includes_zero_can_be_learned():
    frame = verdicts.subjects(np.random.default_rng(3), auc=0.7, predictors=3)
    result = measure(frame, "y")
    row, peer = entropy(result), sm.Logit(frame["y"], sm.add_constant(frame.drop(columns="y")))
    assert row["gain_low"] < 0 < row["gain"]
    assert row["verdict"] == "learned"
    assert row["p_value"] == pytest.approx(peer.fit(disp=0).llr_pvalue)
    assert 0.6 < row["auc"] < roc_auc_score(frame["y"], peer.fit(disp=0).predict())


@pytest.mark.parametrize(
    "frame, verdict, opening",
    [
        (noise(4000, 2, 400), "no_gain", "no gain."),
        (noise(300, 4, 12), "inconclusive", "inconclusive, because 12 events are too few"),
        (noise(300, 1, 9), "inconclusive", "inconclusive, because there are too few events"),
    ],
)
def test_noise_has_no_gain_only_if_the_events_can_show_it(frame, verdict, opening):
    result = measure(frame, "y")
    assert entropy(result)["verdict"] == verdict
    assert words(result).startswith(f"Verdict: {opening}")


@pytest.mark.parametrize("options", [{}, {"group": "g"}, {"time": "g"}, {"prevalence": 0.01}])
def test_shuffling_changes_nothing(options):
    frame = simulated(300).round(1).assign(g=np.arange(300) % 40)
    frame = pd.concat([frame, frame[:20]], ignore_index=True)
    found, expected = (measure(f, "y", ["a"], **options) for f in (frame.sample(frac=1), frame))
    assert found.summary == expected.summary
    assert_same(found, expected)


@pytest.mark.parametrize("copies", [0, 40])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_the_order_of_the_columns_changes_no_fold(copies, decimals):
    frame = simulated(300).round(decimals).assign(site=["a", "b", "c"] * 100, sex=[0, 1] * 150)
    frame = pd.concat([frame, frame[:copies]], ignore_index=True)
    found, expected = (entropy(measure(f, "y")) for f in (frame.iloc[:, ::-1], frame))
    pd.testing.assert_series_equal(found, expected)


def test_copies_are_groups_and_none_is_dropped():
    subjects = noise(150, 6, 25)
    frame = subjects.loc[subjects.index.repeat(8)]
    result = measure(frame, "y")
    assert_same(result, measure(frame.assign(who=frame.index), "y", group="who"))
    assert "200 events in 1,200 rows" in words(result)
    assert "1,050 rows repeat others" in words(result)
    assert entropy(result)["gain"] < 0
    as_cases = measure(subjects.assign(n=8), "y", counts="n")
    assert entropy(as_cases)["verdict"] == "learned"  # the leak that grouping prevents


@pytest.mark.parametrize("predictors, decimals", [(8, 1), (2, 2), (1, 2), (1, 9)])
def test_oversampled_events_stay_together(predictors, decimals):
    frame = noise(800, predictors, 25, decimals=decimals)
    table = prepared(pd.concat([frame, *[frame[:25]] * 9]))
    assert len(np.unique(table.group[table.y])) <= 25


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("events_only", [True, False])
def test_copies_are_not_put_down_to_one_column(seed, events_only):
    subjects = noise(900, 4, 25, seed, decimals=6)
    for column in range(4):  # in each, two events tie by chance
        subjects.iloc[2 * column, column] = subjects.iloc[2 * column + 1, column]
    table = prepared(pd.concat([subjects, *[subjects[:25] if events_only else subjects] * 3]))
    assert table.group.max() + 1 == len(subjects)
    assert table.notices[0].kind == "copies"


def coarse_tables():
    rng = np.random.default_rng(1)
    age, x = rng.integers(18, 90, 3000), rng.normal(size=3000).round(3)
    small = rng.beta(0.3, 6, 3000)
    active = rng.random((3000, 1)) < 0.3
    yield "age and sex", {"age": age, "sex": age % 2 == rng.integers(2, size=3000)}
    yield "powers", {"age": age, "squared": (age - 50) ** 2, "log": np.log(age)}
    yield "a fine value and its square", {"x": x, "squared": x**2}
    yield "doses", {"dose": 10.0 ** rng.integers(-3, 4, 3000)}
    yield "indicators", dict(enumerate(rng.random((25, 3000)) < 0.04))
    yield "mostly zeros", dict(enumerate((active * rng.normal(size=(3000, 12))).T))
    yield "small scores", {"p": small.round(6), "q": (20 * small / (1 + 19 * small)).round(6)}


@pytest.mark.parametrize("columns", dict(coarse_tables()).values(), ids=dict(coarse_tables()))
def test_rows_that_agree_by_chance_are_not_copies(columns):
    frame = pd.DataFrame(columns)
    assert frame.duplicated().any()
    assert prepared(frame.assign(y=np.arange(3000) % 20 == 0)).group is None


def test_an_identifier_that_repeats_marks_groups():
    frame, _ = verdicts.visits(np.random.default_rng(0), 0.5)
    frame = frame.rename(columns={"who": "PatientID"})
    found, told = prepared(frame), prepared(frame, group="PatientID")
    assert found.group.tolist() == told.group.tolist()
    assert "identifier in 'PatientID'" in " ".join(notes_of(found))


def ten_visits():
    rng, subjects = np.random.default_rng(0), noise(200, 8, 24, decimals=1)
    frame = subjects.loc[subjects.index.repeat(10)].rename_axis("who").reset_index()
    unnamed, varying = frame.drop(columns="who"), rng.normal(size=2000)
    yield "a visit number", unnamed.assign(visit=np.arange(2000) % 10)
    yield "a measurement", unnamed.assign(pressure=varying)
    yield (
        "a number under any name",
        frame[["y"]].assign(firm=rng.permutation(200)[frame["who"]], z=varying),
    )
    named = frame[["y"]].assign(patient_id=frame["who"], z=varying)
    yield "a finer identifier", named.assign(visit_id=np.arange(2000) // 2)
    yield (
        "a row number that was copied",
        frame[["who", "x0", "y"]].round().rename(columns={"who": ""}),
    )


@pytest.mark.parametrize("frame", dict(ten_visits()).values(), ids=dict(ten_visits()))
def test_a_subjects_rows_are_found_without_exact_copies(frame):
    table = prepared(frame)
    subjects = pd.Series(table.guess if "firm" in frame else table.group).groupby(
        np.arange(2000) // 10
    )
    assert (subjects.nunique() == 1).all()
    assert subjects.first().nunique() > 190


def test_labels_given_after_copying_do_not_part_the_copies():
    frame, _ = verdicts.oversampled(np.random.default_rng(0), 0.5)
    table = prepared(frame.assign(g=range(len(frame))), group="g")
    assert len(np.unique(table.group[table.y])) == 30


@pytest.mark.parametrize("conditions, slope", [(6, 1), (30, 1), (60, 6)])
def test_conditions_that_many_rows_share_are_not_subjects(conditions, slope):
    rng = np.random.default_rng(0)
    frame = noise(conditions, 1 + (conditions < 60), 0, decimals=3).sample(
        2000, replace=True, random_state=0
    )
    assert prepared(frame.assign(y=rng.random(2000) < expit(slope * frame["x0"] - 3))).group is None


@pytest.mark.parametrize(
    "name, values",
    [
        ("n", np.arange(200)),
        ("code", 5000 + np.random.default_rng(0).permutation(230)[:200]),
        ("key", 10 * np.arange(200)),
        ("accession", np.r_[10_000:10_020, 20_000:20_180]),
        ("No", np.r_[0:199, 5]),
        ("X", np.sort(np.random.default_rng(0).permutation(700)[:200])),
        ("customer_id", 7919 * np.arange(200)),
        ("Unnamed: 0", np.arange(200) % 100),
        ("", np.arange(200)),
        ("who", [f"P{number}x" for number in range(200)]),
        ("k", 3),
        ("empty", np.nan),
    ],
)
def test_identifiers_and_constants_are_left_out_and_named(name, values):
    table = prepared(noise(200, 1, 20, decimals=9).assign(**{name: values}))
    assert [column.name for column in table.columns] == ["x0"]
    assert len(table.y) == 200
    assert (repr(name) if name else "a column with no name") in notes_of(table)[0]


def test_columns_that_only_resemble_identifiers_stay():
    frame = noise(200, 1, 20).assign(index=lambda f: f["x0"] ** 3, patient=np.arange(200) % 2)
    frame["PID"], frame["pay"] = np.arange(200) % 7, np.random.default_rng(0).choice(10**6, 200)
    assert len(prepared(frame).columns) == 5
    assert len(prepared(frame.assign(id=range(200)), predictors=["id"]).columns) == 1
    assert "Left out as constant: 'k'" in words(measure(frame.assign(k=1), "y", ["x0", "k"]))


def test_names_match_in_any_case_unless_that_is_ambiguous():
    frame = noise(60, 1, 12).rename(columns={"y": "Y"})
    assert prepared(frame, predictors=["X0"]).outcome == "Y"
    with pytest.raises(ValueError, match="more than one column is called 'ab'"):
        prepared(frame.assign(AB=1, Ab=2), predictors=["ab"])


@pytest.mark.parametrize("name, unlisted", [("count", 0), ("people", 0), ("Freq", 9)])
@pytest.mark.parametrize("predictors", [None, ["age"]])
def test_counts_are_not_read_as_cases(name, unlisted, predictors):
    cells = pd.MultiIndex.from_product(
        [[1, 0], range(20, 80, 10), [*"FM"]], names=["y", "age", "sex"]
    )
    frame = cells.to_frame(index=False).assign(**{name: np.r_[1:13, 900:912]})[unlisted:]
    with pytest.raises(ValueError, match=f"looks like counts.*'{name}'"):
        measure(frame, "y", predictors)
    assert len(prepared(frame, predictors=["age", name]).y) == len(frame)


TALLY = pd.DataFrame({"age": np.repeat(range(20, 80, 5), 2), "y": [0, 1] * 12})
TALLY["Freq"] = np.where(TALLY["y"], 5, 900) + np.arange(24) % 7


@pytest.mark.parametrize(
    "frame, options",
    [
        (TALLY.assign(X=range(1, 25), percent=TALLY["Freq"] / 109), {}),
        (TALLY.assign(Freq=TALLY["Freq"] / 2), {}),
        (pd.concat([TALLY, TALLY]), {}),
        (TALLY[:4].rename(columns={"Freq": "people"}), {}),
        (TALLY.assign(age=TALLY["age"] / 100), {"predictions": ["age"]}),
    ],
    ids=["further columns", "fractions", "stacked", "two by two", "predictions"],
)
def test_counts_in_other_layouts(frame, options):
    with pytest.raises(ValueError, match="looks like counts"):
        prepared(frame, **options)


def test_matched_pairs_are_not_counts():
    smoked = np.random.default_rng(0).poisson(10, 100)
    assert (
        len(
            prepared(
                pd.DataFrame({"pair": np.arange(100) // 2, "y": [0, 1] * 50, "cigs": smoked})
            ).y
        )
        == 100
    )


def test_survey_weights_are_not_read_as_a_predictor():
    frame = simulated()
    for name, values in (("wt", np.where(frame["a"] > 0, 50, 950)), ("pweight", frame["a"] + 9)):
        with pytest.raises(ValueError, match=f"'{name}' looks like survey weights"):
            measure(frame.assign(**{name: values}), "y")
    assert len(prepared(frame.assign(weight=70 + 9 * frame["a"] ** 3)).columns) == 3


def test_an_outlier_is_named_with_the_gain_without_it():
    frame = simulated(slopes=(2, 0), intercept=-4)
    row = frame["y"].idxmin()
    frame.loc[row, "a"] = 800
    result, without = measure(frame, "y"), entropy(measure(frame.drop(index=row), "y"))
    assert entropy(result)["gain"] < -1
    low, high = frame["a"].drop(index=row).agg(["min", "max"])
    beyond = f"beyond the other rows by {round((800 - high) / (high - low), -1):.0f} times their"
    assert f"'a' is far out in row {row}, {beyond}" in words(result)
    assert "800" not in result.summary  # which may be shared
    assert f"Without that row the gain is {100 * without['gain']:.3g}%" in words(result)
    assert not re.search(r"-\d{3}", result.summary.replace("below -100%", ""))


def test_a_far_row_that_changes_nothing_is_not_mentioned():
    frame = simulated()
    frame.loc[frame["y"].idxmin(), "a"] = -800
    assert "far out" not in measure(frame, "y").summary


@pytest.mark.parametrize("code, share", [(-999, 0.04), (365243, 0.3)])
def test_a_code_is_pointed_out_and_can_be_declared(code, share):
    frame = simulated().assign(a=lambda f: (60 + 5 * f["a"]).round())
    coded = frame.assign(a=frame["a"].mask(frame.index < share * len(frame), code))
    assert f"'a' is {code} in rows 0, 1, 2 and" in words(measure(coded, "y"))
    empty = coded.assign(a=coded["a"].mask(coded["a"] == code))
    advised = re.findall(r"give '(.*?)' as the `missing`", words(measure(coded, "y")))
    assert advised == [f"a={code}"]
    assert_same(measure(coded, "y", missing=advised), followed := measure(empty, "y"))
    gain = f"the gain is {100 * entropy(followed)['gain']:.3g}%"
    assert f"{'24 rows' if share < 0.2 else 'values'} {gain}" in words(measure(coded, "y"))


@pytest.mark.parametrize("wrong", [-999, -400.5])
def test_the_column_whose_odds_ratio_is_reversed_is_named_first(wrong):
    frame = simulated(3000, slopes=(0.3, 2)).assign(c=np.arange(3000) % 50.0)
    frame = frame[["c", "b", "a", "y"]]
    frame.loc[:5, "c"], frame.loc[frame["y"].idxmax(), "a"] = 999, wrong
    slopes = [
        sm.Logit(rows["y"], sm.add_constant(rows[["a", "b"]])).fit(disp=0).params["a"]
        for rows in (frame, frame[frame["a"] != wrong])
    ]
    assert slopes[0] < 0 < slopes[1]
    said = words(measure(frame, "y"))
    assert said.index("'a' is") < said.index("That reverses its odds") < said.index("'c' is 999")
    assert said.count("That reverses") == 1


AGES, RATINGS = np.arange(600) % 62 + 18, np.arange(600) % 5 + 1
INCOMES = np.random.default_rng(0).lognormal(10, 1, 600).round()


@pytest.mark.parametrize(
    "values, code",
    [*((AGES, code) for code in (-9, -1, 99, 777, -888)), (INCOMES, -99), (RATINGS, 9)],
)
def test_customary_codes_are_found(values, code):
    assert find_codes(np.r_[values, [code] * 20].astype(float)).nonzero()[0].tolist() == [
        *range(600, 620)
    ]


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2, 3, 7],
        [9, 19, 29, 99],
        [-1, 0, 1],
        range(18, 100),
        range(-9, 30),
        [0] * 900 + [*INCOMES],
        [0] * 900 + [*range(50, 90)],
    ],
)
def test_real_values_are_no_codes(values):
    assert not find_codes(np.repeat(values, 5).astype(float)).any()


def test_a_block_in_other_units_is_named():
    frame = simulated(1000).assign(a=lambda f: (70 + 10 * f["a"]) * np.where(f.index < 30, 1e3, 1))
    assert "Without those 30 rows" in words(measure(frame, "y"))


def test_a_column_that_gives_the_outcome_away_is_named():
    frame = simulated().assign(w=lambda f: np.exp(f["b"] / 9 - 3 * f["y"]))
    assert "given away by 'w'." in words(measure(frame, "y"))


def test_a_full_set_of_indicators_is_one_category():
    frame = simulated().assign(site=np.resize([*"nsw"], 600))
    found, expected = measure(pd.get_dummies(frame), "y"), measure(frame, "y")
    pd.testing.assert_frame_equal(found.losses[["in_sample"]], expected.losses[["in_sample"]])
    assert "imply them: 'site_w'" in words(found)
    assert_same(measure(frame.assign(number=np.resize([1, 2, 5], 600)), "y"), expected)


def test_the_likelihood_ratio_under_separation_is_that_of_the_limit():
    frame = noise(600, 2, 150).assign(rare=np.arange(600) >= 592)
    rest = frame[:592]  # the other rows have no event, so in the limit they cost nothing
    least = sm.Logit(rest["y"], sm.add_constant(rest[["x0", "x1"]])).fit(disp=0).llf
    ratio = 2 * (least - 150 * np.log(0.25) - 450 * np.log(0.75))
    assert measure(frame, "y").losses["p_value"][0] == pytest.approx(chi2.sf(ratio, 3))


def test_a_curve_that_gains_too_little_in_sample_is_not_cross_validated(monkeypatch):
    frame = noise(8000, 1, 0)
    x, tried = frame["x0"], []
    frame["y"] = np.random.default_rng(1).logistic(size=8000) < 2 * x + 0.2 * x**2 - 1
    assert sm.Logit(frame["y"], np.c_[x**0, x, x**2]).fit(disp=0).pvalues.iloc[2] < 1e-5
    monkeypatch.setattr(nonlinearity, "_gain_with", lambda *given: tried.append(given))
    assert not measure(frame, "y").notices
    assert not tried


def test_a_curve_is_named_with_its_gain():
    frame = simulated(2000, seed=2)
    frame["y"] = np.random.default_rng(1).random(2000) < expit(-4.5 + frame["b"] ** 2)
    result = measure(frame, "y")
    squared = sm.Logit(frame["y"], sm.add_constant(frame["b"] ** 2)).fit(disp=0)
    (gain,) = re.findall(r"curve in '(\w+)' would raise the gain to ([\d.]+)%", words(result))
    assert gain[0] == "b"
    assert float(gain[1]) == pytest.approx(100 * squared.prsquared, abs=3)
    assert entropy(result)["verdict"] == "inconclusive"
    assert "curve" not in measure(frame.assign(c=frame["b"] ** 2), "y").summary


def drifting():
    frame = simulated(1200, slopes=(0, 0))
    slope = np.where(frame.index < 900, 1.5, -1.5)
    frame["y"] = np.random.default_rng(1).random(1200) < expit(slope * frame["a"] - 2.5)
    return frame.assign(b=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index // 4, "D"))


def test_time_holds_out_the_last_quarter_against_the_earlier_rate():
    frame = drifting()
    earlier, later = frame[:900], frame[900:]
    peer = sm.Logit(earlier["y"], sm.add_constant(earlier["a"])).fit(disp=0)
    q = peer.predict(sm.add_constant(later["a"]))
    gain = 1 - log_loss(later["y"], q) / log_loss(later["y"], [earlier["y"].mean()] * 300)
    result = measure(frame, "y", time="b")
    assert entropy(result)[["gain", "auc"]].tolist() == pytest.approx(
        [gain, roc_auc_score(later["y"], q)]
    )
    assert of(result, "firth").index.tolist() == ["(intercept)", "a"]
    assert "does not turn into better predictions" in words(result)
    assert f"before it, and the gain is {100 * gain:.3g}%" in words(measure(frame, "y"))


def test_a_code_among_dates_is_shown_as_a_date():
    frame = drifting().astype({"b": "datetime64[s]"})
    frame.loc[::40, "b"] = pd.Timestamp("9999-12-31")
    said = words(measure(frame, "y"))
    assert "'b' is 9999-12-31 in rows 0, 40, 80" in said
    assert "give 'b=9999-12-31' as" in said
    assert "(30 in 'b" in words(measure(frame, "y", missing=["b=9999-12-31"]))


def test_a_number_of_days_is_no_date():
    frame = drifting().assign(b=np.arange(1200) // 4).rename(columns={"b": "stay (days)"})
    assert "`time` option" not in words(measure(frame, "y"))


@pytest.mark.parametrize("lost_events, noted", [(0, True), (20, False), (27, False), (60, True)])
@pytest.mark.parametrize("positive", [True, False])
def test_gaps_with_another_event_rate_are_pointed_out(lost_events, noted, positive):
    frame = noise(1000, 2, 100)
    frame.loc[[*range(lost_events), *range(800 + lost_events, 1000)], "x0"] = np.nan
    way = "commoner" if (lost_events > 20) == positive else "rarer"
    notes = " ".join(notes_of(prepared(frame, positive=positive, gaps="drop")))
    assert (f"Events are much {way}" in notes) == noted
    assert noted == (
        fisher_exact(
            [[lost_events, 200 - lost_events], [100 - lost_events, 700 + lost_events]]
        ).pvalue
        < 1e-3
    )


def test_a_missing_outcome_is_not_counted_as_no_event():
    frame = noise(100, 2, 20).astype(float)
    frame.loc[:4, "y"] = np.nan
    assert notes_of(prepared(frame))[0].endswith("5 rows, with 0 known events.")


def test_a_tiny_prevalence_gives_no_absurd_gain():
    frame = simulated(20_000, intercept=-6, slopes=(1.2, 0))
    result = measure(frame[frame["y"] | (frame.index < 1500)], "y", prevalence=1e-5)
    assert abs(result.losses["gain"][1]) < 0.001
    assert not (result.precision.filter(like="efficiency") > 1.5).any(axis=None)


def test_the_strongest_of_many_terms_are_shown():
    frame = noise(1500, 30, 200)
    frame["x29"] += frame["y"]
    frame["x0"] = (frame.index == 1499) * 1.0  # it has no finite estimate, and is too weak to show
    result = measure(frame, "y")
    assert "x29" in result.summary
    assert len(result.summary.splitlines()) <= 40
    with Style().applied():
        (effects,) = [ax for ax in figure.page(result).axes if "Effects" in ax.get_title()]
    labels = [label.get_text() for label in effects.get_yticklabels()]
    assert labels[0] == "x29"
    assert ("†" in effects.get_xlabel()) == any("†" in label for label in labels)


@pytest.mark.parametrize("alone", [False, True])
def test_a_level_of_one_row_gets_no_odds_ratio(alone):
    frame = noise(300, 1, 30).assign(site="a")
    frame.loc[frame["y"].idxmax(), "site"] = "b"
    result = measure(frame, "y", predictors=["site"] if alone else None)
    assert "There are too few rows for an odds ratio in 'site[b]'." in words(result)
    assert not re.search(r"^ +site\[b\]", result.summary, re.MULTILINE)
    assert result.coefficients.query("term == 'site[b]'")["estimate"].iloc[0] > 2  # Firth's
    with Style().applied():
        labels = [
            text.get_text() for ax in figure.page(result).axes for text in ax.get_yticklabels()
        ]
    assert not any("site" in label for label in labels)


def test_many_notes_leave_the_summary_on_one_screen():
    frame = noise(1500, 14, 150).assign(id=range(1500), k=1, site=["n1", "N1", "s1"] * 500)
    frame["x13"] += frame["y"]
    frame["x12"] *= 1 + 2 * frame["y"]
    frame["twice"] = 2 * frame["x11"]
    frame.loc[::25, "x0"], frame.loc[:40, "x1"], frame.loc[900, "x13"] = -999, np.nan, 900
    result = measure(pd.concat([frame, frame[::7]]), "y")
    assert len(result.summary.splitlines()) == 40
    assert re.search("Of the 15 terms, these ([3-9]|10) have the most evidence", words(result))


@pytest.mark.slow
@pytest.mark.parametrize("design", ["Independent rows", *list(verdicts.DESIGNS)[1:4:2]])
def test_noise_is_seldom_learned_and_a_real_effect_usually_is(design):
    assert verdicts.share_learned(design, auc=0.5) <= 0.07
    assert verdicts.share_learned(design, auc=0.8, tables=50) >= 0.9


@pytest.mark.parametrize(("slope", "is_refitted"), [(0, False), (1, True)])
def test_the_gain_without_a_code_is_that_of_the_other_rows(slope, is_refitted, monkeypatch):
    frame = simulated(6000, slopes=(1.5, slope))
    frame.loc[:39, "b"] = -999
    expected = entropy(measure(frame[40:], "y"))
    folded = []
    assign = assessment.assign_folds
    monkeypatch.setattr(assessment, "assign_folds", lambda c: folded.append(c) or assign(c))
    (found,) = (found for found in measure(frame, "y").notices if found.kind == "outliers")
    limits = expected[["gain", "gain_low", "gain_high"]].tolist()
    assert list(found.details["gain"]) == pytest.approx(limits, abs=0.002)
    assert len(folded) == 1 + is_refitted


def test_thinned_rows_show_the_same_giveaways(monkeypatch):
    monkeypatch.setattr(cases, "_THINNED", 200)
    frame, rng = simulated(4000), np.random.default_rng(1)
    frame["told"] = rng.normal(4 * frame["y"])
    # These gaps would follow the outcome closely if the classes were of one size.
    frame["gappy"] = np.where(frame["y"] | (rng.random(4000) < 0.2), np.nan, rng.normal(size=4000))
    found = [(f.kind, f.columns) for f in measure(frame, "y").notices if "giveaway" in f.kind]
    assert found == [("giveaway", ["told"])]
