"""Resampling and recalibration around any method, against imbalanced-learn and scikit-learn."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import noiselevel
from noiselevel.errors import Refusal
from noiselevel.estimators.estimator import Needs
from noiselevel.estimators.registry import RESAMPLINGS, as_entry, build_estimator

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 3)) * [1, 20, 0.05]
Y = (RNG.random(1500) < expit(-3.2 + X @ [1, 0.03, 0])).astype(int)


def line(entry, seed=0):
    fit = noiselevel.fit(X, Y, entry, seed=seed)
    return np.append(fit.intercept, fit.coef)


def peer(X, y, **options):
    model = LogisticRegression(C=0.02, solver="newton-cholesky", tol=1e-12, **options).fit(X, y)
    return np.append(model.intercept_, model.coef_)


def test_balanced_weights_before_ridge_are_those_of_scikit_learn():
    found = line({"method": "ridge", "penalty": 50, "resample": "balanced"})
    assert found == pytest.approx(peer(X, Y, class_weight="balanced"), rel=1e-6)


def test_smote_before_ridge_keeps_the_terms_own_units():
    entry = {"method": "ridge", "penalty": 50, "resample": "smote", "ratio": 2, "neighbours": 3}
    ours = np.array([line(entry, seed) for seed in range(20)])
    resamplers = (SMOTE(sampling_strategy=0.5, k_neighbors=3, random_state=s) for s in range(20))
    theirs = np.array([peer(*smote.fit_resample(X, Y)) for smote in resamplers])
    error = np.hypot(ours.std(axis=0), theirs.std(axis=0)) / np.sqrt(20)
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()


@pytest.mark.parametrize("resample", RESAMPLINGS)
@pytest.mark.parametrize("method", ["cross_entropy", "firth", "ridge_cv"])
def test_recalibration_keeps_the_slopes_and_predicts_the_events_as_drawn(method, resample):
    entry = {"method": method, "resample": resample}
    plain, refitted = line(entry), line(entry | {"recalibrate": True})
    assert list(refitted[1:]) == list(plain[1:])
    assert expit(plain[0] + X @ plain[1:]).sum() > 3 * Y.sum()
    assert expit(refitted[0] + X @ refitted[1:]).sum() == pytest.approx(Y.sum())


@pytest.mark.parametrize("name", RESAMPLINGS)
def test_a_resampling_alone_is_its_chain_around_maximum_likelihood(name):
    assert list(line(name)) == list(line({"method": "cross_entropy", "resample": name}))


def test_a_resampling_takes_its_parameters_beside_it_or_with_it():
    beside = {"method": "firth", "resample": "undersampled", "ratio": 3}
    assert as_entry({"method": "firth", "resample": "undersampled:ratio=3"}) == beside
    nested = {"method": "undersampled", "ratio": 3}
    assert as_entry({"method": "firth", "resample": nested}) == beside
    assert as_entry("firth:resample=undersampled,ratio=3") == beside


@pytest.mark.parametrize(
    ("entry", "needs"),
    [
        ({"method": "firth", "resample": "balanced"}, Needs.REBALANCED_SUMS),
        ({"method": "squared_error", "resample": "undersampled"}, Needs.REAL_ROWS),
        ({"method": "ridge_cv", "resample": "smote", "recalibrate": True}, Needs.NEIGHBOURS),
        ({"model": LogisticRegression, "resample": "oversampled"}, Needs.FRESH_ROWS),
    ],
)
def test_a_chain_needs_what_its_most_demanding_link_does(entry, needs):
    assert build_estimator(entry).needs is needs


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"method": "firth", "resample": "ridge"}, "resample is 'ridge'; choose from undersampled"),
        ({"method": "smote", "resample": "balanced"}, "resamples already"),
        ({"method": "firth", "resample": "balanced", "ratio": 2}, "has no parameter 'ratio'"),
        ({"method": "firth", "resample": "smote", "ratio": 0.5}, "at least 1"),
        ({"method": "firth", "recalibrate": "yes"}, "true or false"),
        ({"method": "firth", "formula": "a"}, "the table's own"),
        ("sklearn.naive_bayes.GaussianNB", "no coefficients"),
    ],
)
def test_a_bad_chain_is_refused_with_its_cause(entry, cause):
    with pytest.raises(Refusal, match=cause):
        line(entry)
