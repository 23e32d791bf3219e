"""The interface of a population is all that replicates and metrics need of it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from noiselevel.estimators.models import Lines
from noiselevel.estimators.registry import build_estimator
from noiselevel.metrics.evaluation import ideal_value, metric_values
from noiselevel.numerics.points import Points
from noiselevel.populations.population import Predictions
from noiselevel.simulation.replicates import COEFFICIENTS, Replicates, fit_samples

CELLS = np.array([[1.0, 1, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1]])  # ones, and two binary terms
SHARES = np.array([0.4, 0.3, 0.2, 0.1])


@dataclass(frozen=True)
class TwoFactors:
    """Four cells, whose counts are an exact sample of any size. The second term is 0 or 10."""

    n: int
    coefficients = np.array([-9, 0.5, -0.1])
    drawn_terms = 2
    scales, centres = np.array([1.0, 10]), np.array([0.5, 0.5])
    chunk, kind, tested = 250, "compact", 0

    def _logits(self, coefficients):
        return (coefficients * np.append(1, self.scales)) @ CELLS

    @property
    def _outcomes(self):
        return SHARES * expit(np.outer([1, -1], self._logits(self.coefficients)))

    def stream(self, seed, *purpose):
        return np.random.default_rng([seed, *repr(purpose).encode()])

    def compact_sampler(self, needs=None):
        return self

    def why_unfit_for(self, needs):
        return None

    def draw(self, rng, count):
        counts = rng.multinomial(self.n, self._outcomes.ravel(), count).astype(float)
        return Points(np.tile(CELLS, (count, 1, 1)), counts[:, :4], counts[:, 4:])

    def predictions(self, models):
        every, design = np.flatnonzero(models.exist), np.append(1, self.scales)[:, None] * CELLS
        yield every, Predictions(models.logits(every, design), *self._outcomes)


@pytest.mark.parametrize("estimator", ["cross_entropy", "firth", "ridge"])
def test_every_coefficient_is_recovered_in_its_own_units(estimator):
    population = TwoFactors(10**10)
    samples = Replicates(population, 1, 0, 250).samples(population.compact_sampler())
    fits = fit_samples(population, 1, samples, build_estimator(estimator))
    assert fits[COEFFICIENTS].mean(axis=0) == pytest.approx(population.coefficients, rel=2e-3)


def test_the_metrics_come_from_its_weighted_points():
    population = TwoFactors(10**10)
    judge = partial(metric_values, population)
    fits = Replicates(population, 1, 0, 20).fit(build_estimator("cross_entropy"), judge)
    ((_, truth),) = population.predictions(Lines(population.coefficients[None]))
    weights = np.append(truth.positives, truth.negatives)
    auc = roc_auc_score(np.repeat([1, 0], 4), np.tile(truth.logit[0], 2), sample_weight=weights)
    assert ideal_value(population, "auc") == pytest.approx(auc)
    assert fits["auc"] == pytest.approx(auc)
    assert fits["calibration_slope"] == pytest.approx(1, abs=0.01)
    assert fits["calibration_intercept"] == pytest.approx(0, abs=0.01)
