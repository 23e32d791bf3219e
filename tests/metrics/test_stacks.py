"""The metrics of a stack of models, beside peers that take one model at a time."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from noiselevel.estimators.models import Lines
from noiselevel.metrics.definitions import (
    AUC,
    CALIBRATION_INTERCEPT,
    CALIBRATION_SLOPE,
    Metric,
    shares_below,
)
from noiselevel.metrics.evaluation import decision_values, excess_risks, risk_errors
from noiselevel.populations.population import Predictions
from noiselevel.populations.weighted_rows.population import RowPopulation
from noiselevel.populations.weighted_rows.rows import Rows

RNG = np.random.default_rng(0)
X = RNG.normal(size=300)
POSITIVES, NEGATIVES = RNG.poisson([expit(X - 1), expit(1 - X)]).astype(float)
# Models that are smooth, tied, reversed, constant, far too steep and far too low.
LOGITS = np.array([X, X.round(), 2 - X**3, np.full(300, 0.1), 200 * X, X - 500])
STACK = Predictions(LOGITS, POSITIVES, NEGATIVES)


def test_aucs_match_scikit_learn():
    y, weight = np.repeat([1, 0], 300), np.append(POSITIVES, NEGATIVES)
    peer = [roc_auc_score(y, np.tile(z, 2), sample_weight=weight) for z in LOGITS]
    assert AUC.of_stack(STACK) == pytest.approx(peer, abs=1e-13)


def test_missing_values_tie_for_the_last_rank():
    found = shares_below(np.array([np.nan, 1, np.nan, np.inf]), np.ones(4))
    assert found.tolist() == [6 / 8, 1 / 8, 6 / 8, 3 / 8]


@pytest.mark.parametrize("rarity", [1, 1e-12])
def test_calibration_intercepts_match_brents_method_for_either_rare_class(rarity):
    events = rarity * POSITIVES
    peer = np.array(
        [
            brentq(lambda s, z=z: (events + NEGATIVES) @ expit(z + s) - events.sum(), -900, 900)
            for z in LOGITS
        ]
    )
    found = CALIBRATION_INTERCEPT.of_stack(Predictions(LOGITS, events, NEGATIVES))
    mirrored = CALIBRATION_INTERCEPT.of_stack(Predictions(-LOGITS, NEGATIVES, events))
    assert found == pytest.approx(peer, abs=1e-10)
    assert mirrored == pytest.approx(-peer, abs=1e-10)


def test_calibration_slopes_match_statsmodels():
    y, weight = np.repeat([1, 0], 300), np.append(POSITIVES, NEGATIVES)
    for z, found in zip(LOGITS, CALIBRATION_SLOPE.of_stack(STACK), strict=True):
        if np.ptp(z):
            design = sm.add_constant(np.tile(z, 2))
            peer = sm.GLM(y, design, sm.families.Binomial(), freq_weights=weight).fit()
            assert found == pytest.approx(peer.params[1])
        else:
            assert found == np.inf


def test_a_metric_of_one_model_serves_a_stack():
    metric = Metric("top", "top", lambda one: one.logit[one.positives > 0].max(), ideal=None)
    assert (metric.of_stack(STACK) == LOGITS[:, POSITIVES > 0].max(axis=1)).all()


class Bent(Lines):
    """Models that are no lines, to show that the judges need only logits."""

    def logits(self, chosen, design):
        return 3 * np.tanh(self.coefficients[chosen] @ design)


@pytest.mark.parametrize("kind", [Lines, Bent])
def test_risk_errors_excess_risks_and_decisions_are_sums_over_the_rows(kind):
    design, truth = np.array([np.ones(300), X]), np.array([-1.0, 1.5])
    share = RNG.dirichlet(np.ones(300))
    population = RowPopulation(("x",), truth, 0, Rows(design, share, truth @ design)).at(100)
    fitted = truth + RNG.normal(0, 0.3, (200, 2))
    fitted[3] = np.nan
    models, p = kind(fitted), expit(truth @ design)
    q = expit(3 * np.tanh(fitted @ design) if kind is Bent else fitted @ design)
    same = np.testing.assert_allclose
    same(risk_errors(population, models)["risk_error"], np.abs(q - p) @ share)
    same(excess_risks(population, models)["excess_squared_error"], np.square(q - p) @ share)
    found = decision_values(population, models, [0.4, 0.1])
    for column, threshold in enumerate([0.4, 0.1]):
        act = np.where(np.isnan(q), np.nan, q >= threshold)
        true, false = act @ (share * p), act @ (share * (1 - p))
        same(found["sensitivity"][:, column], true / (share @ p))
        same(found["specificity"][:, column], 1 - false / (share @ (1 - p)))
        same(found["ppv"][:, column], true / (true + false))
        same(found["net_benefit"][:, column], true - false * threshold / (1 - threshold))


@pytest.mark.parametrize("steepness", [1e-3, 1, 100, 1e6])
def test_a_calibration_slope_follows_the_logits_scale_and_is_missing_under_separation(steepness):
    x, events = np.array([-2.0, -1, 0, 0, 1, 2]), np.array([0.0, 0, 0, 1, 1, 1])
    assert np.isnan(CALIBRATION_SLOPE.compute(Predictions(steepness * x, events, 1 - events)))
    risk = 1 / (1 + np.exp(1 - 0.7 * x))
    found = CALIBRATION_SLOPE.compute(Predictions(steepness * x, risk, 1 - risk))
    assert found == pytest.approx(0.7 / steepness, rel=1e-7)
