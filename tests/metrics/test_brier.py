"""The Brier score in a population, against integrals on a plain grid."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from noiselevel.estimators.models import Lines
from noiselevel.metrics.evaluation import ideal_value, metric_values, prediction_measures
from noiselevel.populations.distributions import NORMAL
from noiselevel.populations.links import LINKS
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.population import OnePredictor


@pytest.mark.parametrize("link, risk", [("logit", expit), ("probit", norm.cdf)])
@pytest.mark.parametrize("n", [100, 10**9])
def test_it_is_the_expected_squared_error_under_any_link(link, risk, n):
    model = Model(n=n, theta=1, lam=10, sigma=1, distribution=NORMAL, link=LINKS[link])
    x, step = np.linspace(-15, 15, 6001, retstep=True)
    weight, p, q = step * norm.pdf(x), risk(model.kappa + x), expit(np.log(10 / n) + 0.5 * x)
    population, line = OnePredictor(model), Lines(np.array([[np.log(10 / n), 0.5]]))
    expected = weight @ (p * (1 - q) ** 2 + (1 - p) * q**2)
    for judge in (prediction_measures, metric_values):
        assert judge(population, line)["brier"][0] == pytest.approx(expected, rel=1e-6, abs=0)
    assert ideal_value(population, "brier") == pytest.approx(weight @ (p - p**2), rel=1e-6, abs=0)
