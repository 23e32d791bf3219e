"""Rows that only seem to depend on each other, and rows that do although they have distinct ids."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from noiselevel import measure
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from tables import entropy, firms, of, words


def prepared(frame, **options):
    return build_table(frame, Options("y", **options))


def noise(rows=600, events=30):
    X = np.random.default_rng(0).normal(size=(rows, 8)).round(1)
    return pd.DataFrame(X).add_prefix("x").assign(y=np.arange(rows) < events)


def oversampled(frame):
    return pd.concat([frame, *[frame[frame["y"]]] * 12], ignore_index=True)


def distinct_people():
    rng, rows = np.random.default_rng(0), 2000
    region, size = rng.integers(10, size=rows), rng.integers(1, 5, rows)
    population, belief = rng.lognormal(13, 1, 10).round()[region], rng.integers(4, size=rows)
    answers = {
        "belief": belief,
        "school": rng.integers(6, size=rows),
        "sex": rng.random(rows) < 0.5,
    }
    survey = {"population": population, "share": population * size / 997, **answers}
    yield "a survey with fine numbers for a few regions", survey, 1.2 * belief - 4

    scores = (50 * rng.normal(12, 2, (2, rows)).round()).clip(200, 800)
    scores += rng.integers(1, 50, scores.shape) * (rng.random(scores.shape) < 0.05)
    pupils = {"verbal": scores[0], "maths": scores[1], "sex": answers["sex"]}
    yield "heaped scores", pupils, scores[0] / 70 - 10

    levels = pd.DataFrame(rng.choice([*"abcdef"], (rows, 3)))
    yield "full sets of indicators", pd.get_dummies(levels), 2.0 * (levels < "c").sum(axis=1) - 5

    income = rng.integers(20, 200, rows) / 20
    spent = rng.lognormal(size=rows) * (rng.random(rows) < 0.8)
    card = {"income": income, "spent": spent, "share": (spent + 0.01) / income}
    yield (
        "a ratio that ties among events",
        card | {"age": rng.normal(size=rows)},
        3 - 9 * (spent > 0),
    )


@pytest.mark.parametrize(
    "columns, logit", [pytest.param(*t[1:], id=t[0]) for t in distinct_people()]
)
def test_distinct_people_with_a_strong_effect_are_not_grouped(columns, logit):
    y = np.random.default_rng(1).random(len(logit)) < expit(logit)
    table = prepared(pd.DataFrame(columns).assign(y=y))
    assert table.group is None
    assert table.guess is None


def test_an_amount_that_is_mostly_zero_marks_no_groups():
    rng = np.random.default_rng(0)
    code = rng.integers(1, 60, 3000) * (rng.random(3000) < 0.2)
    y = np.where(code > 0, code % 2, rng.random(3000) < 0.2)  # each amount fixes the outcome
    table = prepared(pd.DataFrame({"gain": code**2, "x": rng.normal(size=3000), "y": y}))
    assert table.group is None
    assert table.guess is None


@pytest.mark.slow
def test_a_guess_from_one_column_guards_the_verdict_and_changes_no_standard_error():
    fooled = 0
    for frame in map(firms, range(10)):
        result = measure(frame, "y")
        peer = sm.Logit(frame["y"], sm.add_constant(frame[["size", "z"]])).fit(disp=0)
        assert of(result, "cross_entropy")["se"].tolist() == pytest.approx(peer.bse.tolist(), 1e-5)
        assert "Rows with the same 'size' share their outcomes" in words(result)
        named = measure(frame.assign(firm=frame["size"]), "y", group="firm")
        assert entropy(result)["p_value"] == pytest.approx(entropy(named)["p_value"])
        assert entropy(result)["verdict"] != "learned"
        fooled += entropy(measure(frame, "y", independent=True))["verdict"] == "learned"
    assert fooled >= 3
    assert "100 groups by 'size'" in words(measure(frame, "y", group="size"))


@pytest.mark.parametrize("with_id", [False, True])
@pytest.mark.parametrize("repeated", [[0, 1, 2], [0, 100, 200], range(100, 120)])
def test_a_few_repeated_rows_change_nothing(repeated, with_id):
    frame = noise().assign(id=range(600)) if with_id else noise()
    assert prepared(pd.concat([frame, frame.iloc[repeated]])).group is None


@pytest.mark.parametrize("name", ["id", "n"])
@pytest.mark.parametrize("numbered", ["before", "after"])
def test_oversampled_noise_is_not_learned_whenever_its_rows_were_numbered(numbered, name):
    frame = oversampled(noise().assign(**{name: range(600)}))
    if numbered == "after":
        frame[name] = range(len(frame))
    table = prepared(frame)
    assert len(table.columns) == 8
    assert len(np.unique(table.group[table.y])) == 30
    assert entropy(measure(frame, "y"))["verdict"] != "learned"


def test_copies_are_found_beside_a_fresh_key_that_passes_for_a_predictor():
    frame = oversampled(noise())
    table = prepared(frame.assign(key=np.random.default_rng(1).choice(10**9, len(frame))))
    assert len(table.columns) == 9
    assert len(np.unique(table.group[table.y])) == 30


def test_a_class_that_was_oversampled_past_the_other_is_found():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300).round(2), "y": np.arange(300) < 30})
    table = prepared(oversampled(frame))
    assert table.y.mean() > 0.5
    assert len(np.unique(table.group[table.y])) <= 30


def test_the_identifier_is_named_before_a_number_that_gives_nearly_its_groups():
    subjects = noise(200, 60).assign(id=range(200), x0=np.r_[np.arange(60) // 1.02, 60:200])
    subjects["x0"] = np.random.default_rng(0).normal(size=200)[subjects["x0"].astype(int)]
    frame = subjects.loc[subjects.index.repeat(5), ["id", "x0", "y"]]
    table = prepared(frame.assign(z=np.random.default_rng(1).normal(size=1000)))
    assert table.group.max() + 1 == 200


def test_a_measurement_and_its_bands_are_no_serial_number():
    age = np.random.default_rng(0).integers(18, 90, 300)
    frame = pd.DataFrame({"age": age, "decade": age // 10, "y": np.arange(300) < 40})
    assert len(prepared(frame).columns) == 2


def test_independent_rows_are_never_grouped():
    frame = oversampled(noise().assign(id=range(600)))
    assert prepared(frame).group is not None
    assert prepared(frame, independent=True).group is None


def test_independent_rows_are_not_taken_for_counts():
    frame = pd.DataFrame({"age": np.repeat(range(20, 80, 5), 2), "y": [0, 1] * 12})
    frame["count"] = 3 + np.arange(24) % 7
    with pytest.raises(ValueError, match=r"looks like counts.*`independent`"):
        prepared(frame)
    assert [c.name for c in prepared(frame, independent=True).columns] == ["age", "count"]


def test_independent_trials_stay_so_when_overdispersed():
    events = np.random.default_rng(0).integers(5, 90, 40)
    frame = pd.DataFrame({"dose": np.arange(40), "n": 500, "y": events})
    grouped, told = (measure(frame, "y", trials="n", independent=flag) for flag in (False, True))
    assert [found.kind for found in grouped.notices].count("overdispersion") == 1
    assert "overdispersion" not in [found.kind for found in told.notices]


@pytest.mark.parametrize(("spread", "groups"), [(0.7, 500), (0, None)])
def test_many_rows_of_one_subject_are_grouped_if_their_outcomes_are_at_all_alike(spread, groups):
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(500), 8)
    frame = pd.DataFrame(rng.integers(8, size=(500, 10))[subject]).add_prefix("trait")
    frame["offer"] = rng.normal(size=4000)
    frame["y"] = rng.logistic(size=4000) < spread * rng.normal(size=500)[subject]
    group = build_table(frame, Options("y")).group
    assert (None if group is None else group.max() + 1) == groups
