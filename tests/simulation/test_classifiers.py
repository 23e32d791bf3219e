"""Any classifier as an estimator, against our own fits and against plain scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import noiselevel
from noiselevel.errors import Refusal
from noiselevel.estimators.classifier_class import fitting_function
from noiselevel.estimators.registry import build_estimator
from noiselevel.numerics.points import Points
from noiselevel.population_entries.building import assume, read_argument
from noiselevel.simulation.replicates import Replicates

REFERENCE = Path(__file__).parents[1] / "reference"
RARE = {"name": "rare", "distribution": "binary:0.004", "odds_ratio": 2}
SMALL = {"predictors": [RARE, {"name": "x", "odds_ratio": 2.5}], "prevalence": 0.1, "test": "x"}
RIDGE = {"model": "sklearn.linear_model.LogisticRegression", "parameters": {"tol": "1e-10"}}
MEASURES = ["auc", "average_precision", "calibration_slope", "calibration_intercept", "risk_error"]


def simulate(estimator, n=200, replicates=6, population=SMALL):
    return noiselevel.simulate_fits(
        n=n, population=population, estimator=estimator, replicates=replicates, prediction=True
    )


@pytest.fixture(scope="module")
def small():
    entry, _ = read_argument(SMALL)
    return assume(entry, Path()).population(*entry.variants)


@pytest.mark.slow
@pytest.mark.parametrize("links", [{}, {"resample": "balanced", "recalibrate": True}])
def test_a_logistic_classifier_gets_the_measures_of_the_same_line(links):
    found, expected = simulate(RIDGE | links), simulate({"method": "ridge"} | links)
    assert 0 < expected["coefficient_rare"].isna().sum() < 6  # some samples lack the level
    pd.testing.assert_frame_equal(found[MEASURES], expected[MEASURES], atol=0.004)
    assert (found["status"] == "ok").all()
    assert found.filter(regex="coefficient|^se_|_hat").isna().all(axis=None)


@pytest.mark.slow
def test_a_function_may_return_a_classifier_and_then_gets_real_rows():
    def fit(X, y, weights, rng):
        return LogisticRegression(tol=1e-10).fit(X, y, sample_weight=weights)

    found = simulate(fit, n=20_000, replicates=2)
    assert set(found["sample_kind"]) == {"real"}
    pd.testing.assert_frame_equal(found, simulate(RIDGE, n=20_000, replicates=2), atol=1e-5)


def test_a_risk_of_0_or_1_is_moved_in_by_the_event_rate_over_n():
    x = np.arange(50.0)
    events = (x >= 45).astype(float)
    points = Points.on_line(x[None], events[None], 1 - events[None])
    (tree,) = build_estimator(DecisionTreeClassifier).fit(points).classifiers.values()
    assert tree.logits(points.design[0])[[0, -1]] == pytest.approx(np.log([0.1 / 50, 50 / 0.1]))


class Recorder:
    """A classifier without `get_params`, which notes how it was made and what it was given."""

    calls = []  # noqa: RUF012

    def __init__(self, depth=None, random_state=None, n_jobs=-1):
        self.depth, self.random_state, self.n_jobs = depth, random_state, n_jobs

    def fit(self, X, y):
        self.calls.append(vars(self) | {"X": X, "y": y})

    def predict_proba(self, X):
        return np.full((len(X), 2), [0.9, 0.1])


def recorded(population, start, stop, **entry):
    Recorder.calls.clear()
    Replicates(population, 1, start, stop).fit(build_estimator({"model": Recorder, **entry}))
    return list(Recorder.calls)


def test_each_replicate_is_seeded_and_fitted_once_however_the_jobs_are_cut(small):
    whole = recorded(small.at(30_000), 0, 23, parameters={"depth": ["1e-3", "100", "sqrt"]})
    assert len(whole) == len({call["random_state"] for call in whole}) == 23
    assert repr(whole[0]["depth"]) == "[0.001, 100, 'sqrt']" and whole[0]["n_jobs"] == 1
    assert len(np.unique(whole[0]["X"], axis=0)) == 30_000
    for call, expected in zip(recorded(small.at(30_000), 13, 23), whole[13:], strict=True):
        assert call["random_state"] == expected["random_state"]
        assert np.array_equal(call["X"], expected["X"])


def test_over_sampling_gives_a_classifier_copies_and_not_weights(small):
    (call,) = recorded(small.at(300), 0, 1, resample="oversampled")
    assert call["y"].mean() == 0.5 and len(np.unique(call["X"], axis=0)) == 300


class LikeLightGBM(ClassifierMixin, BaseEstimator):
    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), [0.9, 0.1])


def test_a_pipelines_step_from_another_library_gets_one_thread():
    fit = fitting_function(make_pipeline(StandardScaler(), LikeLightGBM()), {})
    fitted = fit(np.eye(2), np.arange(2.0), np.ones(2), np.random.default_rng(0))
    assert fitted[-1].n_jobs == 1


def test_the_steps_of_a_pipeline_are_seeded_and_the_users_own_is_left_unfitted(small):
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(3))

    def risks(models):
        return {"logits": models.logits(np.arange(1), small.coarse.design[:, :50])}

    first, again = (
        Replicates(small.at(100), 1, 0, 2).fit(build_estimator(pipeline), risks) for _ in "ab"
    )
    assert np.array_equal(first["logits"], again["logits"])
    assert not hasattr(pipeline[-1], "estimators_")


class TakesAnyKeyword(Recorder):
    def __init__(self, max_depth=3, **further):
        self.max_depth = max_depth

    def get_params(self):
        return {"max_depth": self.max_depth}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"model": "os.remove", "parameters": {"path": "x"}}, "no class with `fit` and `predict_"),
        ({"model": "sklearn.linear_model.Ridge"}, "no class with `fit` and `predict_proba`"),
        ({"model": "sklearn.linear_model.SGDClassifier"}, "no `predict_proba` with these param"),
        ({"model": "absent.Model"}, "No module named 'absent'"),
        (RIDGE | {"parameters": {"toll": 1}}, "unexpected keyword argument 'toll'"),
        (RIDGE | {"tol": 1}, "Put its own under `parameters`"),
        ({"model": TakesAnyKeyword, "parameters": {"max_dept": 1}}, "did you mean 'max_depth'"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(entry, cause):
    with pytest.raises(Refusal, match=cause):
        build_estimator(entry)


def test_a_classifier_is_refused_where_it_cannot_be_judged(small):
    with pytest.raises(Refusal, match="judges only lines"):
        noiselevel.simulate_fits(n=100, theta=1, lam=30, sigma=1, estimator=RIDGE)
    with pytest.raises(Refusal, match="drawn only up to n = 1,000,000"):
        recorded(small.at(10**7), 0, 1)
    table = pd.DataFrame({"x": np.sin(np.arange(100)), "risk": np.linspace(0.1, 0.3, 100)})
    with pytest.raises(Refusal, match="would repeat a row"):
        simulate(lambda X, y, *_: Recorder(), population={"file": table, "risk": "risk"})
