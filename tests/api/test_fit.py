import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from firthmodels import FirthLogisticRegression
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from noiselevel import fit
from noiselevel.estimators.registry import ESTIMATORS
from noiselevel.populations.one_predictor.model import Model
from oracles import best_step, full_sample, grid_search
from running import ROOT, call

OWEN = pd.read_csv(Path(__file__).parents[1] / "reference/owen2007-table1.csv")
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)


def table(rows=600, predictors=3, seed=0, intercept=-1.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, predictors))
    return X, rng.random(rows) < expit(intercept + X @ np.linspace(1, -0.5, predictors))


def beta(result):
    return np.r_[result.intercept, result.coef]


@pytest.mark.parametrize("row", list(OWEN.itertuples()), ids=lambda row: str(row.N))
def test_owens_table(row):
    x = np.r_[ndtri((np.arange(row.N) + 0.5) / row.N), 1]
    found = fit(x, np.arange(row.N + 1) == row.N)
    assert found.intercept == pytest.approx(row.alpha, abs=0.01)
    assert row.N * np.exp(found.intercept) == pytest.approx(row.N_exp_alpha, abs=1e-4)
    assert found.coef[0] == pytest.approx(row.beta, abs=1e-4)


@pytest.mark.parametrize("rows", [600, 150_000])  # the second starts from a thinned fit
def test_cross_entropy_matches_statsmodels(rows):
    X, y = table(rows)
    peer, found = sm.Logit(y, sm.add_constant(X)).fit(disp=0, tol=1e-12), fit(X, y)
    assert beta(found) == pytest.approx(peer.params, rel=1e-9)
    assert np.r_[found.intercept_se, found.se] == pytest.approx(peer.bse, rel=1e-6)


@pytest.mark.parametrize("separate", [False, True])
def test_firth_matches_firthmodels(separate):
    X, y = table(60)
    y = X[:, 0] > 0.5 if separate else y
    peer = FirthLogisticRegression(max_iter=500, xtol=1e-7, gtol=1e-7).fit(X, y)
    assert beta(fit(X, y, "firth")) == pytest.approx(np.r_[peer.intercept_, peer.coef_], abs=1e-6)


@pytest.mark.parametrize("rows", [40, 400_000])
def test_firth_adds_a_half_to_each_count_of_a_saturated_model(rows):
    levels = 8  # at 400,000 rows this is past the budget for the exact Hessian
    level = np.arange(rows) % levels
    y = np.arange(rows) // levels < level % 4
    events = np.bincount(level, y)
    log_odds = np.log((events + 0.5) / (rows / levels - events + 0.5))
    found = fit(np.eye(levels)[level, 1:], y, "firth")
    assert beta(found) == pytest.approx(np.r_[log_odds[0], log_odds[1:] - log_odds[0]], abs=1e-6)


@pytest.mark.parametrize("rows, predictors", [(600, 3), (130_000, 1)])
def test_squared_error_and_its_sandwich_match_statsmodels(rows, predictors):
    X, y = table(rows, predictors)
    with pytest.warns(Warning, match="link"):
        family = sm.families.Gaussian(sm.families.links.Logit(), check_link=False)
        model = sm.GLM(1.0 * y, sm.add_constant(X), family)
    peer = model.fit(np.zeros(predictors + 1), tol=1e-14, tol_criterion="params")
    found = fit(X, y, "squared_error")
    assert beta(found) == pytest.approx(peer.params, abs=1e-7)
    bread = np.linalg.inv(model.hessian(peer.params, scale=1))
    scores = model.score_obs(peer.params, scale=1)
    assert found.se == pytest.approx(np.sqrt(np.diag(bread @ scores.T @ scores @ bread))[1:], 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("model", [Model(30, 1, 12, 1), Model(150, -1, 6, 1), Model(150, 1, 8, 4)])
def test_squared_error_finds_the_global_minimum_or_the_step(model, ties):
    rng, statuses = np.random.default_rng(4), set()
    for _ in range(25):
        x, y = full_sample(model, rng)
        x = x.round(1) if ties else x
        found = fit(x, y, "squared_error")
        statuses.add(found.status)
        if found.status == "ok":
            loss = np.sum((y - expit(found.intercept + found.coef * x)) ** 2)
            assert loss < min(best_step(x, y), grid_search(x, y) + 1e-7)
        elif found.status == "unbounded":
            assert best_step(x, y) <= grid_search(x, y) + 1e-7
    assert "ok" in statuses
    assert "not_converged" not in statuses


def test_a_step_is_reported_without_an_estimate():
    found = fit([-9, 1, 2, 3, 4, 5, 6], [1, 0, 0, 0, 1, 1, 1], "squared_error")
    assert found.status == "unbounded"
    assert np.isnan([*beta(found), *found.se]).all()


@each_estimator
@pytest.mark.parametrize("predictors", [1, 3])
def test_a_weight_of_three_is_three_rows(estimator, predictors):
    X, y = table(200, predictors)
    weights = np.random.default_rng(5).integers(0, 4, len(y))
    weighted, repeated = (
        fit(X, y, estimator, weights),
        fit(X.repeat(weights, 0), y.repeat(weights), estimator),
    )
    assert [*beta(weighted), *weighted.se] == pytest.approx([*beta(repeated), *repeated.se], 1e-6)


@each_estimator
@pytest.mark.parametrize("scale, shift", [(1e150, 0), (1e-200, 0), (1, 2020), (86400, 1.7e9)])
def test_units_and_origin_do_not_matter(estimator, scale, shift):
    X, y = table()
    plain = fit(X, y, estimator)
    X[:, 0] = X[:, 0] * scale + shift
    found = fit(X, y, estimator)
    assert found.coef * [scale, 1, 1] == pytest.approx(plain.coef, rel=1e-8)
    assert found.se * [scale, 1, 1] == pytest.approx(plain.se, rel=1e-6)


@each_estimator
@pytest.mark.parametrize("outlier", ["none", "both", "one", "another"])
def test_nearly_collinear_columns_give_the_fit_to_their_difference(estimator, outlier):
    apart, y = table(intercept=-0.5)
    apart = np.column_stack([apart, np.arange(len(y)) % 7 == 0])
    if outlier != "none":  # a value in both of the similar columns, in one of them, or in another
        apart[np.argmax(y), {"both": 0, "one": 1, "another": 2}[outlier]] = (
            -1e7 if outlier == "one" else 1e4
        )
    mixing = np.eye(4)
    mixing[:, 1] = [1.08, 3e-6, 0, 1]
    found, plain = fit(apart @ mixing, y, estimator), fit(apart, y, estimator)
    assert found.status == plain.status == "ok"
    assert mixing @ found.coef == pytest.approx(plain.coef, abs=1e-5)
    assert found.se[1:3] * [3e-6, 1] == pytest.approx(plain.se[1:3], rel=1e-4)


@each_estimator
def test_swapping_the_classes_flips_the_signs(estimator):
    X, y = table()
    assert beta(fit(X, ~y, estimator)) == pytest.approx(-beta(fit(X, y, estimator)))


@pytest.mark.parametrize("estimator", ["cross_entropy", "squared_error"])
def test_an_extreme_row_on_the_right_side_changes_nothing(estimator):
    X, y = table()
    found = fit(np.vstack([X, [1e9, 0, 0]]), np.r_[y, True], estimator)
    assert beta(found) == pytest.approx(beta(fit(X, y, estimator)), rel=1e-6)


@pytest.mark.parametrize("estimator", ["cross_entropy", "firth"])
@pytest.mark.parametrize("coding", [0, 1])
def test_a_rare_flag_among_the_events(estimator, coding):
    X, y = table(20_000, 1, intercept=-5)
    flag = np.isin(np.arange(len(y)), np.flatnonzero(y)[:4])
    flag[np.argmin(y)] = estimator == "cross_entropy"  # one non-event, so that the fit is finite
    X = np.column_stack([X, flag == coding])
    if estimator == "firth":
        expected = FirthLogisticRegression(max_iter=200, xtol=1e-6, gtol=1e-6).fit(X, y).coef_
    else:
        expected = sm.GLM(y, sm.add_constant(X), sm.families.Binomial()).fit().params[1:]
    assert fit(X, y, estimator).coef == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("code", [-999, -9999999])
def test_firth_is_not_trapped_by_an_outlier(code):
    X, y = table(3000, 1, intercept=-3)
    without = fit(X, y, "firth").coef
    assert fit(np.vstack([X, [code]]), np.r_[y, False], "firth").coef == pytest.approx(without)


def test_one_event_in_1e15():
    x = np.linspace(-8, 8, 161)
    found = fit(np.r_[x, 1.5], np.r_[0 * x, 1], weights=np.r_[1e15 * np.exp(-x * x / 2), 1])
    assert found.coef[0] == pytest.approx(1.5, abs=1e-8)  # Owen's limit: the event's own x


@pytest.mark.parametrize(
    "X, y, status",
    [
        ([1, 2, 3, 4], [0, 0, 1, 1], "separated"),
        ([1, 2, 2, 4], [1, 1, 0, 0], "separated"),
        ([1, 2 + 1e-9, 2, 4], [0, 0, 1, 1], "ok"),
        ([[0, 3], [3, 0], [1, 1], [0, 4], [4, 0], [2, 2]], [0, 0, 0, 1, 1, 1], "separated"),
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1], "ok"),
        ([1, 2, 3], [0, 0, 0], "one_class"),
    ],
)
def test_statuses(X, y, status):
    found = fit(X, y)
    assert found.status == status
    assert np.isnan(found.coef).all() == (status != "ok")


def test_separation_agrees_with_a_vanishing_loss():
    statuses = []
    for seed in range(40):
        X, y = table(14, 4, seed, intercept=0)
        signed = sm.add_constant(X) * np.where(y, 1, -1)[:, None]
        least = minimize(lambda b, Z=signed: np.logaddexp(0, -Z @ b).sum(), np.zeros(5)).fun
        statuses.append(fit(X, y).status)
        assert statuses[-1] == ("separated" if least < 0.1 else "ok")
    assert len(set(statuses)) == 2


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([1, 2, 3], [0, 1]), "y has shape"),
        ((np.zeros((2, 2, 2)), [0, 1]), "X has shape"),
        (([], []), "X has shape"),
        (([1, 2], [1, 2]), "label 2"),
        (([1, 2], ["a", "b"]), "y has the labels 'a', 'b'"),
        (([1, np.nan], [0, 1]), "X has a non-finite value .* row 1"),
        (([[1, 5], [2, 5], [3, 5]], [0, 1, 0]), "column 1 of X is constant"),
        (([[1, 7, 3], [2, 1, 5], [3, 4, 7], [4, 4, 9]], [0, 1, 0, 1]), r"\[0, 2\] .* collinear"),
        (([1, 2], [0, 1], "hinge"), "choose from cross_entropy"),
        (([1, 2], [0, 1], "firth", [1, -1]), "negative"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fit(*arguments)


LABELS = {
    "numbers": pd.RangeIndex(600),
    "mixed": pd.Index([None, *range(299), *map(str, range(300))]),
    "dates": pd.date_range("2020", periods=600, tz="UTC"),
    "levels": pd.MultiIndex.from_product([range(300), ["a", "b"]]),
    "categories": pd.CategoricalIndex(range(600)),
}


def labelled(index):
    X, y = table()
    weights = np.arange(600) % 3 + 1.0
    parts = {"X": pd.DataFrame(X, index), "y": pd.Series(y, index)}
    return parts | {"weights": pd.Series(weights, index)}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("shuffled", ["X", "y", "weights"])
def test_the_same_labels_in_another_order_are_refused(labels, shuffled):
    given = labelled(LABELS[labels])
    given[shuffled] = given[shuffled].sample(frac=1, random_state=0)
    second = "weights" if shuffled == "weights" else "y"
    with pytest.raises(ValueError, match=rf"different orders.*Pass {second}\.loc\[X\.index\]"):
        fit(**given)
    X, y, weights = given["X"], *(given[name].loc[given["X"].index] for name in ("y", "weights"))
    peer = sm.GLM(y * 1.0, sm.add_constant(X), sm.families.Binomial(), freq_weights=weights).fit()
    assert fit(X, y, weights=weights).coef == pytest.approx(peer.params.to_numpy()[1:], rel=1e-6)


def test_y_and_weights_are_compared_when_x_has_no_index_and_labels_may_repeat():
    X, y, weights = labelled(np.arange(600) // 2).values()
    with pytest.raises(ValueError, match=r"y and weights have the same.*Labels repeat"):
        fit(X.to_numpy(), y, weights=weights[::-1])


@pytest.mark.parametrize("index", [np.arange(600.0), np.arange(600, 0, -1), *LABELS.values()])
def test_other_indexes_are_paired_by_position(index):
    X, y = table()
    found = fit(pd.DataFrame(X), pd.Series(y, index))
    assert found.coef == pytest.approx(sm.Logit(y, sm.add_constant(X)).fit(disp=0).params[1:])


def test_plain_arrays_are_fitted_without_pandas():
    code = "import sys, noiselevel; noiselevel.fit([0, 1, 2, 3], [0, 1, 0, 1]); print(*sys.modules)"
    assert "pandas" not in call([sys.executable, "-c", code], cwd=ROOT / "workflow").split()
