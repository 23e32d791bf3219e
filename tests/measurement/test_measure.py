from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, log_loss

import noiselevel
from noiselevel import measure
from noiselevel.estimators.squared_error import least_squares
from tables import of, simulated, words

HEALTH = Path(__file__).parents[2] / "examples/rand_health.csv"


def test_the_health_example():
    frame = pd.read_csv(HEALTH)
    result = measure(frame, "hlthp", ["physlm", "disea", "mdvis"])
    expected = [-5.646464, 2.053305, 0.048885, 0.027842]
    assert of(result, "cross_entropy")["estimate"].tolist() == pytest.approx(expected, abs=1e-6)
    assert "302 events in 20,190 rows" in words(result)
    assert result.summary.startswith("Verdict: learned.")
    assert "repeat others" not in words(result)  # most of its rows repeat, but by chance
    assert len(result.summary.splitlines()) < 30

    y, X = frame["hlthp"], sm.add_constant(frame[["physlm", "disea", "mdvis"]])
    losses = result.losses.set_index("loss")
    for name, score in (
        ("cross_entropy", log_loss),
        ("squared_error", lambda *a: brier_score_loss(*a) ** 0.5),
    ):
        row, q = losses.loc[name], expit(X @ of(result, "cross_entropy")["estimate"].to_numpy())
        assert row["in_sample"] == pytest.approx(score(y, q))
        assert row["base_rate"] == pytest.approx(score(y, np.full(len(y), y.mean())))
        assert row["in_sample"] < row["cross_validated"] < row["base_rate"]
    assert result.calibration[["rows", "events"]].sum().tolist() == [20190, 302]


def test_four_separated_rows():
    result = measure(pd.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}), "y")
    assert result.coefficients["estimator"].iloc[0] == "firth"
    assert of(result, "firth")["estimate"].notna().all()
    assert of(result, "cross_entropy")[["estimate", "se"]].isna().all(axis=None)
    assert result.losses["in_sample"].tolist() == [0, 0]
    assert "separated by 'x'" in words(result)
    assert "too few events to cross-validate" in words(result)


@pytest.mark.parametrize("prevalence", [None, 0.01])
@pytest.mark.parametrize("as_factor", [False, True])
@pytest.mark.parametrize("count", [1, 40])  # a single row leaves one training fold without it
def test_a_group_without_events(as_factor, count, prevalence):
    frame = simulated()
    member = frame.index.isin(frame.index[~frame["y"]][:count])
    frame["g"] = (
        np.where(member, "east", np.where(frame.index % 2, "north", "west"))
        if as_factor
        else member
    )
    result, term = measure(frame, "y", prevalence=prevalence), "g[east]" if as_factor else "g"
    assert f"separated by '{term}', so" in words(result)
    assert of(result, "firth").loc[term, "se"] > 1
    entropy = of(result, "cross_entropy")
    assert entropy.query("status != 'ok'").index.tolist() == [term]
    assert result.losses["cross_validated"].notna().all()
    if not as_factor and prevalence is None:
        rest = frame[~member]
        peer = sm.Logit(rest["y"], sm.add_constant(rest[["a", "b"]])).fit(disp=0)
        assert entropy["estimate"].dropna().to_numpy() == pytest.approx(peer.params.to_numpy())


def test_many_small_groups_without_events_keep_the_gain():
    frame = simulated(4000, intercept=-5, slopes=(1.3, 0))
    groups = np.where(frame.index < 60, (frame.index // 3).astype(str) + "-group", "rest")
    plain, grouped = (
        measure(f, "y").losses["gain"][0] for f in (frame, frame.assign(g="g" + groups))
    )
    assert grouped > 0.8 * plain > 0


def test_a_level_of_cases_alone_leaves_the_other_errors_alone():
    frame = simulated()
    frame["g"] = frame.index.isin(frame.index[frame["y"]][:4])
    result = measure(frame, "y", prevalence=1e-6)
    errors = [of(result, name).loc["a", "se"] for name in ("firth", "cross_entropy")]
    assert errors[0] == pytest.approx(errors[1], rel=0.1)


def test_only_the_separating_predictor_is_blamed():
    frame = simulated(100).assign(y=lambda f: f["b"] > 0.8)
    assert "effects? 'b' can tell every row's outcome" in words(measure(frame, "y"))


def test_22_predictors_on_76_separable_rows():
    X = np.random.default_rng(1).normal(size=(76, 22))
    y = X.sum(axis=1) > 2
    result = measure(pd.DataFrame(X).assign(y=y), "y")
    assert (of(result, "cross_entropy")["status"] == "separated").all()
    Z = sm.add_constant(X)
    q = expit(Z @ of(result, "firth")["estimate"].to_numpy())
    hat = q * (1 - q) * np.diag(Z @ np.linalg.solve(Z.T * q * (1 - q) @ Z, Z.T))
    assert Z.T @ (y - q + hat * (0.5 - q)) == pytest.approx(0, abs=1e-8)  # Firth's equations


@pytest.mark.parametrize(
    "recode, unit",
    [
        (lambda a: a * 1e18, 1e18),
        (lambda a: 2020 + a, 1),
        (lambda a: 1.7e9 + 3600 * a, 3600),
        (lambda a: pd.Timestamp("2024-06-01") + pd.to_timedelta(30 * a, unit="D"), 30),
    ],
    ids=["huge units", "year", "epoch", "timestamp"],
)
def test_units_change_only_the_coefficient(recode, unit):
    frame = simulated()
    plain, found = measure(frame, "y"), measure(frame.assign(a=recode(frame["a"])), "y")
    slopes = [result.coefficients["estimate"][1::3].to_numpy() for result in (found, plain)]
    assert unit * slopes[0] == pytest.approx(slopes[1], rel=1e-6)
    pd.testing.assert_frame_equal(found.losses, plain.losses)


@pytest.mark.parametrize("separating", [False, True])
def test_one_amount_in_two_currencies(separating):
    frame = simulated(intercept=-1)
    euros = (5000 + 1000 * frame["a"]).round(2)
    frame = frame.assign(a=euros, b=(1.0873 * euros).round(2))
    frame["g"] = frame.index < 20 if not separating else (frame.index < 20) & ~frame["y"]
    result = measure(frame, "y")
    rest = frame[~(frame["g"] & separating)]
    X = sm.add_constant(rest.assign(b=rest["b"] - 1.0873 * rest["a"]).drop(columns="y"))
    peer = sm.Logit(rest["y"], X.drop(columns=["g"] * separating).astype(float)).fit(disp=0)
    assert of(result, "cross_entropy").loc["b", ["estimate", "se"]].tolist() == pytest.approx(
        [peer.params["b"], peer.bse["b"]], rel=1e-5
    )
    assert (of(result, "firth")["status"] == "ok").all()
    assert result.losses["cross_validated"].notna().all()
    assert ("separated by 'g', so" in words(result)) == separating


@pytest.mark.parametrize("swapped, separating", [(False, False), (True, False), (False, True)])
def test_a_folds_better_line_mends_a_failed_search(swapped, separating, monkeypatch):
    frame = simulated()
    frame.loc[frame["y"].idxmin(), "a"] = 1e4
    if separating:
        frame["g"] = (frame.index > 580) & ~frame["y"]
    frame["y"] ^= swapped
    right = measure(frame, "y")

    # With one start the outlier holds the slope near 0, except in the fold that lacks it.
    monkeypatch.setattr(least_squares, "_first_lines", lambda points, smooth: smooth[None])
    for starts in ("reclassified", "perturbed"):
        monkeypatch.setattr(least_squares, starts, lambda points, beta, *_: beta[None])
    assert abs(noiselevel.fit(frame[["a", "b"]], frame["y"], "squared_error").coef[0]) < 0.01
    mended = measure(frame, "y")
    assert mended.losses["in_sample"].tolist() == pytest.approx(right.losses["in_sample"].tolist())
    pd.testing.assert_frame_equal(mended.coefficients, right.coefficients)


def test_float32_with_probabilities_that_round_to_one():
    frame = simulated(2000, intercept=0, slopes=(12, 0)).astype("float32")
    result = measure(frame, "y", "a")
    peer = sm.Logit(frame["y"].astype(float), sm.add_constant(frame["a"].astype(float))).fit(disp=0)
    assert peer.predict().astype("float32").max() == 1
    assert of(result, "cross_entropy")["estimate"].to_numpy() == pytest.approx(
        peer.params.to_numpy()
    )
    assert np.isfinite(result.losses.select_dtypes("number")).all(axis=None)


def test_case_control_errors_match_the_two_by_two_table():
    counts = {(1, 1): 30, (0, 1): 50, (1, 0): 20, (0, 0): 140}
    frame = pd.DataFrame(
        [cell for cell, count in counts.items() for _ in range(count)], columns=["x", "y"]
    )
    result = measure(frame, "y", prevalence=0.002, estimators=["cross_entropy", "squared_error"])
    for estimator in ("cross_entropy", "squared_error"):
        fitted = of(result, estimator)
        assert fitted["estimate"].tolist() == pytest.approx(
            [logit(0.002) + np.log(50 / 80 / (140 / 160)), np.log(30 * 140 / (50 * 20))]
        )
        woolf = sum(1 / count for count in counts.values())
        variances = [1 / 50 - 1 / 80 + 1 / 140 - 1 / 160, woolf]
        assert fitted["se"].tolist() == pytest.approx(np.sqrt(variances))
    assert result.losses["base_rate"].iloc[1] == pytest.approx(np.sqrt(0.002 * 0.998))
    for table in (result.precision, measure(frame, "y").precision):
        assert table["se_10x_events"][0] ** 2 == pytest.approx(1 / 300 + 1 / 500 + 1 / 20 + 1 / 140)
        assert table["se_10x_non_events"][0] ** 2 == pytest.approx(
            1 / 30 + 1 / 50 + 1 / 200 + 1 / 1400
        )


def test_few_controls_cannot_vouch_for_the_region_of_the_cases():
    frame = simulated(20_000, intercept=-7, slopes=(2, 0))
    sample = frame[frame["y"] | (frame.index < 100)]
    result = measure(sample, "y", prevalence=frame["y"].mean())
    row = result.losses.iloc[1]
    q = expit(
        sm.add_constant(frame[["a", "b"]]) @ of(result, row["estimator"])["estimate"].to_numpy()
    )
    assert (
        row["cross_validated_low"]
        < brier_score_loss(frame["y"], q) ** 0.5
        < row["cross_validated_high"]
    )


def test_efficiency_approaches_the_population_value():
    theory = noiselevel.population(n=2e4, theta=1, lam=4e3, sigma=1).iloc[0]
    found = measure(
        simulated(20_000, intercept=theory["kappa"], slopes=(1, 0)),
        "y",
        ["a"],
        estimators=["cross_entropy", "squared_error"],
    ).precision
    assert found.filter(like="efficiency").iloc[0].tolist() == pytest.approx(
        [theory["squared_error_efficiency"]] * 2, rel=0.06
    )


@pytest.mark.slow
def test_the_interval_covers_the_fitted_models_true_risk():
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    a, b = np.meshgrid(nodes, nodes)
    p, mass, covered = expit(-2.5 + a - 0.5 * b), np.outer(weights, weights) / (2 * np.pi), []
    for seed in range(40):
        result = measure(simulated(seed=seed), "y")
        intercept, *slopes = of(result, "cross_entropy")["estimate"]
        z = intercept + slopes[0] * a + slopes[1] * b
        low, high = result.losses[["cross_validated_low", "cross_validated_high"]].iloc[0]
        assert high < 1.6 * low
        covered.append(low < np.sum(mass * (np.logaddexp(0, z) - p * z)) < high)
    assert np.mean(covered) >= 0.85  # benchmarks/accuracy.py measures it properly


def test_missing_rows_and_lost_events_are_counted():
    frame = simulated()
    frame.loc[frame.index[frame["y"]][:3], "a"] = np.nan
    frame.loc[frame.index[~frame["y"]][:4], "b"] = np.nan
    result = measure(frame, "y")
    assert "3 in 'a', 4 in 'b') removed another 7 rows, with 3 events" in words(result)
    pd.testing.assert_frame_equal(result.coefficients, measure(frame.dropna(), "y").coefficients)
