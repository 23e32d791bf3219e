"""Few events for each term: the tuned ridge, and tests that are valid there and under groups."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import verdicts
from scipy.special import expit
from sklearn.metrics import brier_score_loss

from noiselevel import fit, measure
from noiselevel.data.design import build_design
from noiselevel.data.options import Options
from noiselevel.data.table import build_table
from noiselevel.measurement.inference.assessment import assess
from noiselevel.measurement.inference.cross_validation import assign_folds, validate_ridge
from tables import entropy, simulated, words


def wide(seed=0, rows=300, terms=50, effect=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, terms))
    y = rng.random(rows) < expit(effect * X.sum(axis=1) - 2.8)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def assessed(frame, **options):
    return assess(build_design(build_table(frame, Options("y", **options))))


def test_a_long_table_with_an_implied_term_is_tuned_on_a_subsample():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 21_000))
    frame = pd.DataFrame({"x": x, "z": z, "y": rng.random(len(x)) < expit(1.5 * x - 8.4)})
    plain, implied = assessed(frame), assessed(frame.assign(copy=z))
    assert plain.is_shrunk and implied.design.redundant
    assert implied.gain.value == pytest.approx(plain.gain.value, abs=0.02)
    assert implied.gain.value > 0.05


@pytest.mark.parametrize("name", ["ridge_cv", "lasso_cv"])
def test_a_tuned_estimator_keeps_each_group_in_one_fold(name):
    """Each subject's rows are near copies, so folds that split them reward an overfitted model."""
    rng, subjects = np.random.default_rng(0), wide(rows=120, terms=12, effect=0)
    frame = subjects.assign(y=np.arange(120) < 30, g=np.arange(120)).loc[np.arange(600) % 120]
    frame.iloc[:, :12] += rng.normal(0, 0.05, (600, 12))
    grouped = measure(frame, "y", group="g", estimators=name).coefficients.query(
        "estimator == @name"
    )
    by_row = fit(frame.iloc[:, :12], frame["y"], name)
    assert np.linalg.norm(grouped["estimate"][1:]) < np.linalg.norm(by_row.coef) / 2


def test_the_shrunk_predictions_are_those_of_ridge_cv():
    frame = wide(terms=8)
    result = measure(frame, "y", estimators="ridge_cv")
    line = result.coefficients.query("estimator == 'ridge_cv'")["estimate"].to_numpy()
    assert result.predict(frame) == pytest.approx(expit(line[0] + frame.iloc[:, :8] @ line[1:]))


def test_signal_that_maximum_likelihood_would_drown_is_learned():
    result = measure(wide(), "y", estimators="ridge")
    assert result.losses["estimator"].tolist() == ["ridge", "ridge"]
    assert entropy(result)["verdict"] == "learned"
    assert entropy(result)["gain"] > 0.1
    assert "for 50 terms, a ridge fit" in words(result)


@pytest.mark.parametrize("events, estimator", [(19, "ridge"), (20, "cross_entropy")])
def test_ten_events_a_term_are_enough_for_maximum_likelihood(events, estimator):
    assert assessed(simulated().assign(y=np.arange(600) < events)).held_out.estimator == estimator


def test_a_shrunk_fit_never_says_no_gain():
    main = assessed(wide(rows=2000, terms=20, effect=0))
    assert main.test.p_value > 0.05
    assert main.gain.high < 0.02
    assert main.verdict == "inconclusive"


@pytest.mark.parametrize("options", [{}, {"time": "x0"}, {"group": "g"}])
def test_no_outcome_reaches_the_tuning_of_its_own_prediction(options):
    frame = wide(terms=10).assign(g=np.arange(300) % 60)
    design = build_design(build_table(frame, Options("y", exclude=["g"], **options)))
    folds = assign_folds(design.cases)
    own = folds.fold == folds.judged[0]
    flipped = type(folds.pieces)(
        **vars(folds.pieces.take(slice(None))) | {"y": folds.pieces.y ^ own}
    )
    before, after = (
        validate_ridge(design.by_term, these).logit[own[folds.pieces.judged]]
        for these in (folds, folds._replace(pieces=flipped))
    )
    assert after == pytest.approx(before, abs=1e-6)


def test_squared_errors_row_is_the_brier_skill_of_the_same_predictions():
    result = measure(simulated(), "y")
    logit, events, _ = result.held_out_points
    skill = 1 - brier_score_loss(events, expit(logit)) / events.var()
    assert result.losses["gain"][1] == pytest.approx(skill)
    assert result.losses["estimator"][1] == "cross_entropy"


@pytest.mark.parametrize("seed", range(3))
def test_the_permutation_test_matches_a_full_enumeration(seed):
    X = np.random.default_rng(seed).exponential(size=(16, 3))
    X[:4] += 0.4
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    inverse = np.linalg.inv(np.corrcoef(X.T) + 3 / 16 * np.eye(3))
    scores = np.array([Z[list(rows)].sum(axis=0) for rows in combinations(range(16), 4)])
    statistics = np.vecdot(scores @ inverse, scores)
    exact = np.mean(statistics >= statistics[0])
    found = assessed(pd.DataFrame(X).assign(y=np.arange(16) < 4)).test
    assert found.name == "permutation score test"
    assert found.p_value == pytest.approx(exact, abs=3.5 * np.sqrt(exact * (1 - exact) / 1999))


def test_the_permutation_test_takes_counts_of_any_size():
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [9e12, 3, 1e12, 3]})
    exact = 1 - sum(binomial * 0.1**k * 0.9 ** (6 - k) for k, binomial in enumerate([1, 6, 15]))
    assert assessed(frame, counts="n").test.p_value == pytest.approx(exact, abs=0.008)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dependence", ["intercepts", "slopes", "neighbours"])
def test_with_many_groups_the_test_is_the_cluster_robust_walds(dependence, seed):
    rng = np.random.default_rng(seed)
    who, visit = np.divmod(np.arange(3200), 4)
    X = pd.DataFrame({"age": visit - 1.5, "odd": visit % 2, "smoker": who % 3 == 0}).astype(float)
    own = {
        "intercepts": 2 * rng.normal(size=800)[who],
        "slopes": 2 * rng.normal(size=800)[who] * X["age"],
        "neighbours": 3 * rng.normal(size=1600)[np.arange(3200) // 2],
    }[dependence]
    y = rng.random(3200) < expit(own - 0.15 * X["age"] - 2)
    peer = sm.Logit(y, sm.add_constant(X)).fit(disp=0, cov_type="cluster", cov_kwds={"groups": who})
    wald = peer.wald_test(np.eye(4)[1:], scalar=True).pvalue
    found = assessed(X.assign(y=y, who=who), group="who").test.p_value
    assert np.log(found) == pytest.approx(np.log(wald), rel=0.1, abs=0.05)


@pytest.mark.parametrize("rows", [12, 60, 2000])
@pytest.mark.parametrize("options", [{}, {"group": "pair"}, {"weights": "pair"}])
def test_an_exact_null_is_never_significant(rows, options):
    once = simulated(rows).assign(pair=np.arange(1, rows + 1))
    twins = pd.concat([once.assign(y=True), once.assign(y=False)])
    assert assessed(twins, predictors=["a", "b"], **options).test.p_value > 0.999


def test_a_giveaway_is_named_although_an_outlier_hides_its_gain():
    frame = simulated().assign(spent=lambda f: np.where(f["y"], f["a"] ** 2 + 1, 0))
    frame.loc[frame["y"].idxmin(), "spent"] = 1e6
    result = measure(frame, "y")
    assert entropy(result)["gain"] < 0.2
    assert "given away by 'spent'." in words(result)


def test_a_category_can_give_the_outcome_away():
    frame = simulated()
    status = np.where(frame["y"], np.resize(["heart", "lung", "other"], 600), "alive")
    frame["status"] = np.where(~frame["y"] & (frame["a"] > 0), "moved", status)
    said = words(measure(frame, "y"))
    assert said.startswith("Verdict: learned, but perhaps from a leak.")
    assert "given away by 'status'." in said


def test_the_summary_says_what_acting_at_a_given_threshold_does():
    frame = simulated()
    result = measure(frame, "y", thresholds=[0.2, 0.999])
    flagged = result.held_out >= 0.2
    found, right = flagged[frame["y"]].mean(), frame["y"][flagged].mean()
    assert f"20% finds {found:.0%} of the events, and {right:.0%} of those" in words(result)
    assert "99.9% flags no row" in words(result)
    assert "Acting at" not in words(measure(frame, "y"))


@pytest.mark.slow
@pytest.mark.parametrize("design", ["50 terms for 40 events", "Gaps in most rows"])
def test_wide_or_gappy_noise_is_seldom_learned(design):
    assert verdicts.share_learned(design, auc=0.5, tables=100) <= 0.07
