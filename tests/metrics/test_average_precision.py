"""The average precision, against scikit-learn and against integrals on a plain grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import average_precision_score

from noiselevel.metrics.by_quadrature.lookup import look_up
from noiselevel.metrics.definitions import AVERAGE_PRECISION
from noiselevel.populations.distribution_text import read_distribution
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.population import Predictions


@pytest.mark.parametrize("decimals", [-2, 0, 6])
def test_a_stack_with_ties_and_weights_agrees_with_scikit_learn(decimals):
    rng = np.random.default_rng(0)
    logit, weight = rng.normal(size=(5, 200)).round(decimals), rng.integers(0, 4, 200)
    y = rng.random(200) < expit(logit[0] - 2)
    found = AVERAGE_PRECISION.of_stack(Predictions(logit, weight * y, weight * ~y))
    assert found == pytest.approx(
        [average_precision_score(y, z, sample_weight=weight) for z in logit]
    )


def on_a_grid(model, x, mass, slope, noise):
    """Integrate the precision over the events' scores, with the noise's exact tail areas."""
    p = expit(model.kappa + model.slope * x)
    if not noise:
        score = np.tile(slope * x, 2)
        weight = np.r_[mass * p, mass * (1 - p)]
        return average_precision_score(np.repeat([1, 0], len(x)), score, sample_weight=weight)
    reach = np.abs(slope * x).max() + 9 * noise
    above = stats.norm.cdf(slope * x, np.linspace(reach, -reach, 3001)[:, None], noise)
    events, cases = above @ (mass * p), above @ mass
    return np.trapezoid(events / cases, events) / events[-1]


@pytest.mark.parametrize(("slope", "noise"), [(1, 0), (-2, 0), (1, 0.2), (0.5, 1.5), (-1, 1)])
@pytest.mark.parametrize(("n", "theta"), [(100, 1), (10**12, 2.3), (10**4, -4)])
@pytest.mark.parametrize("binary", [False, True])
def test_one_predictor_agrees_with_a_plain_grid(binary, n, theta, slope, noise):
    distribution = read_distribution(stats.bernoulli(0.1) if binary else "normal")
    model = Model(n, theta, 10, 1.0, distribution=distribution)
    x, mass = np.array([0.0, 1]), np.array([0.9, 0.1])
    if not binary:
        x = np.linspace(-11, 11, 1001 if noise else 200_001)
        mass = stats.norm.pdf(x) / stats.norm.pdf(x).sum()
    found = look_up(model, np.array([[0, slope]]), np.array([noise]), ["average_precision"])
    expected = on_a_grid(model, x, mass, slope, noise)
    assert found["average_precision"][0] == pytest.approx(expected, rel=5e-3, abs=0)
