import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from noiselevel import LogisticClassifier, fit, measure
from noiselevel.estimators.registry import METHODS
from running import ROOT, call
from tables import clinic, simulated

DATA = Path(__file__).parents[1] / "reference"
FRAME = clinic()
X, y = FRAME[["age", "ward"]], FRAME["y"]


@parametrize_with_checks([LogisticClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("outcome", ["rare", "separated"])
def test_the_default_is_logistfs_flac(outcome):
    rows, terms = pd.read_csv(DATA / "small_table.csv"), ["x1", "x2", "x3"]
    expected = pd.read_csv(DATA / "logistf.csv", index_col=[0, 1]).loc[(outcome, "flac"), :]
    model = LogisticClassifier().fit(rows[terms], rows[outcome])
    assert model.coef_[0] == pytest.approx(expected[terms].tolist(), abs=1e-6)
    assert model.intercept_[0] == pytest.approx(expected["intercept"], abs=1e-6)


def test_a_pipeline_is_scored_and_tuned_as_scikit_learns_own_ridge_is():
    ours = make_pipeline(StandardScaler(), LogisticClassifier("ridge"))
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    found, expected = (cross_val_score(m, X, y, scoring="neg_log_loss") for m in (ours, theirs))
    assert found == pytest.approx(expected, rel=1e-6)
    entries = [{"method": "ridge", "penalty": 1e6}, "ridge"]
    search = GridSearchCV(ours, {"logisticclassifier__estimator": entries}, scoring="neg_log_loss")
    assert search.fit(X, y).best_score_ == pytest.approx(expected.mean(), rel=1e-6)


@pytest.mark.parametrize("formula", [None, "site * scale(age)"])
def test_a_table_with_categories_and_labels_survives_pickling(formula):
    table, labels = FRAME.drop(columns="y"), y.map({0: "alive", 1: "dead"})
    model = pickle.loads(pickle.dumps(LogisticClassifier(formula=formula).fit(table, labels)))
    expected = fit(table, y, "flac", formula=formula)
    assert model.terms_ == expected.terms
    assert model.predict_proba(table.iloc[:, ::-1])[:, 1] == pytest.approx(expected.predict(table))
    assert model.predict(table)[0] == "alive"
    with pytest.raises(ValueError, match=r"missing value .* row 1000"):
        model.predict(table.assign(age=np.nan))


def test_a_redundant_column_gets_a_coefficient_of_zero():
    wide = X.assign(constant=1, total=X.sum(axis=1), site="east")
    model = LogisticClassifier().fit(wide, y)
    assert model.term_coef_ == pytest.approx([*fit(X, y, "flac").coef, 0, 0], abs=0)
    assert LogisticClassifier().fit(wide[["constant"]], y).coef_.tolist() == [[0]]


@pytest.mark.parametrize("estimator", METHODS)
def test_priors_give_the_populations_risks_with_any_estimator(estimator):
    # Unit normal classes one apart have the log odds logit(prevalence) + x - 1/2.
    labels = np.arange(4000) % 4 == 0
    x = np.random.default_rng(0).normal(labels)[:, None]
    model = LogisticClassifier(estimator, priors=[0.999, 1e-3]).fit(x, labels)
    assert model.decision_function([[0.5]])[0] == pytest.approx(np.log(1 / 999), abs=0.1)


@pytest.mark.parametrize("event, other", [("case", "control"), ("dead", "alive"), (1, 2)])
def test_priors_follow_the_classes_even_when_the_labels_are_renumbered(event, other):
    labels = np.where(y, event, other)
    priors = [0.002 if label == event else 0.998 for label in np.unique(labels)]
    risks = cross_val_predict(LogisticClassifier(priors=priors), X, labels, method="predict_proba")
    assert risks[:, np.argmin(priors)].mean() == pytest.approx(0.002, rel=0.2)


def test_a_methods_parameter_is_tuned_as_scikit_learns_own_is():
    penalties = np.array([1, 100, 10_000])
    ours = make_pipeline(StandardScaler(), LogisticClassifier("ridge"))
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    grids = (
        {"logisticclassifier__estimator__penalty": penalties},
        {"logisticregression__C": 1 / penalties},
    )
    found, expected = (
        GridSearchCV(model, grid, scoring="neg_log_loss").fit(X, y).cv_results_["mean_test_score"]
        for model, grid in zip((ours, theirs), grids, strict=True)
    )
    assert found == pytest.approx(expected, rel=1e-6)


def test_a_methods_parameters_are_listed_and_set_without_changing_the_users_entry():
    entry = {"method": "smote", "ratio": 2}
    model = LogisticClassifier(entry).set_params(estimator__neighbours=3)
    assert model.get_params().items() >= {"estimator__ratio": 2, "estimator__neighbours": 3}.items()
    assert entry == {"method": "smote", "ratio": 2}
    assert LogisticClassifier("ridge").get_params()["estimator__penalty"] == 1
    with pytest.raises(ValueError, match="flac has no parameter 'penalty'"):
        LogisticClassifier().set_params(estimator__penalty=3).fit(X, y)


def test_coef_lines_up_with_the_columns_or_is_absent():
    table = pd.DataFrame({"signal": np.where(X["age"] > 50, "old", "young"), "noise": X["ward"]})
    selector = SelectFromModel(LogisticClassifier()).fit(table, y)
    assert selector.get_feature_names_out().tolist() == ["signal"]
    model = selector.estimator_
    assert not hasattr(model.fit(FRAME[["site", "age"]], y), "coef_")
    assert model.term_coef_ == pytest.approx(fit(FRAME[["site", "age"]], y, "flac").coef)
    with pytest.raises(ValueError, match="coef_"):
        SelectFromModel(LogisticClassifier(formula="noise + signal")).fit(table, y).get_support()


@pytest.mark.parametrize(
    "table", [pa.table, lambda f: f.to_dict("list"), lambda f: f.to_records(index=False)]
)
@pytest.mark.parametrize("names", [["age", "ward"], ["age", "site"]])
def test_any_table_with_names_is_read_by_name(table, names):
    frame = FRAME[names].reset_index(drop=True)
    swapped, expected = table(frame[names[::-1]]), fit(frame, y.array, "flac").predict(frame)
    for rows in (frame, table(frame)):
        assert fit(rows, y.array, "flac").predict(swapped) == pytest.approx(expected)
        model = LogisticClassifier().fit(rows, y.array)
        assert model.predict_proba(swapped)[:, 1] == pytest.approx(expected)
    whole = frame.assign(y=y.array)
    assert measure(table(whole), "y").predict(swapped) == pytest.approx(
        measure(whole, "y").predict(frame)
    )


def test_priors_are_king_and_zengs_correction_of_a_weighted_fit():
    table = simulated()
    weights = np.arange(len(table)) % 3
    arguments = table[["a", "b"]], table["y"], weights
    plain, corrected = (LogisticClassifier(priors=p).fit(*arguments) for p in (None, [0.99, 0.01]))
    odds = (weights @ table["y"]) / (weights @ ~table["y"])
    assert corrected.intercept_ == pytest.approx(plain.intercept_ - np.log(99 * odds))
    assert corrected.coef_ == pytest.approx(plain.coef_)


@pytest.mark.parametrize(
    "parameters, labels, cause",
    [
        ({"estimator": "cross_entropy"}, X["age"] > 50, "separate the classes. Use .*'flac'"),
        ({}, 0 * y, "one class"),
        ({}, X["ward"], "Only binary"),
        ({}, y[::-1], "different orders"),
        ({"priors": 0.01}, y, "priors is 0.01; it must be two"),
        ({"priors": [0.5, 0.1]}, y, "sum to 1"),
        ({"priors": [0, 1]}, y, "positive"),
        ({"estimator": "lasso"}, y, "choose from"),
    ],
)
def test_a_fit_that_cannot_be_made_raises(parameters, labels, cause):
    with pytest.raises(ValueError, match=cause):
        LogisticClassifier(**parameters).fit(X, labels)


def test_only_the_classifier_needs_scikit_learn():
    code = """
import inspect, sys
sys.modules["sklearn"] = None
import noiselevel
from noiselevel import *
inspect.getmembers(noiselevel)
try:
    noiselevel.LogisticClassifier
except ImportError as error:
    print(error)
"""
    assert "pip install" in call([sys.executable, "-c", code], cwd=ROOT / "workflow")
