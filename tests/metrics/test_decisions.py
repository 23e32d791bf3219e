"""The rule q ≥ t beside scikit-learn, and the default thresholds."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import precision_score, recall_score

from noiselevel.metrics.decisions import decide, default_thresholds
from noiselevel.populations.population import Predictions


def test_weighted_points_match_scikit_learn_at_thresholds_in_any_order():
    rng = np.random.default_rng(0)
    z, positives, negatives = rng.normal(size=200), *rng.random((2, 200))
    thresholds = [0.6, 0.1, 0.6, 0.35]
    found = decide(Predictions(z, positives, negatives), thresholds)
    y, weights = np.repeat([True, False], 200), {"sample_weight": np.r_[positives, negatives]}
    for i, threshold in enumerate(thresholds):
        act = np.tile(expit(z) >= threshold, 2)
        assert found.sensitivity[i] == pytest.approx(recall_score(y, act, **weights))
        assert found.specificity[i] == pytest.approx(recall_score(~y, ~act, **weights))
        assert found.ppv[i] == pytest.approx(precision_score(y, act, **weights))


def test_a_risk_that_equals_a_threshold_reaches_it_and_no_higher_one():
    risks = np.arange(1, 1000) / 1000
    found = decide(Predictions(logit(risks), np.ones(999), np.ones(999)), risks)
    assert 999 * found.sensitivity == pytest.approx(np.arange(999, 0, -1))


def test_tiny_shares_keep_their_digits():
    points = Predictions(np.array([-50.0, -30]), np.array([1e-20, 3e-20]), np.array([1, 1e-18]))
    found = decide(points, [1e-15])
    assert [*found.sensitivity, *found.ppv] == pytest.approx([3 / 4, 3 / 103])


@pytest.mark.parametrize("rate", [1e-12, 1e-5, 0.015, 0.25, 0.4, 0.5, 0.9, 1 - 1e-5])
def test_default_thresholds_are_round_and_lie_on_both_sides_of_the_rate(rate):
    risks = default_thresholds(rate)
    assert len(risks) == 5
    assert 0 < risks[0] < rate < risks[-1] < 1
    assert np.abs(logit(risks) - logit(rate)).max() < np.log(15)
    assert all(len(str(risk)) <= 8 for risk in risks)


def test_more_thresholds_than_a_byte_can_count():
    logit, thresholds = np.linspace(-6, 6, 401), np.linspace(0.001, 0.999, 300)
    found = decide(Predictions(logit, np.ones(401), np.ones(401)), thresholds)
    flagged = 1 / (1 + np.exp(-logit)) >= thresholds[:, None]
    assert found.sensitivity == pytest.approx(flagged.mean(axis=1))
